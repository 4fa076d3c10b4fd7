image:
  # Required. No image is published: build the Dockerfile and push it to your registry.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# More than one replica needs a shared Redis: `bundled` or `external`.
replicas: 1

# The existing Secret that holds every key named below. A section's own `secret` overrides it for that section.
# The chart creates no Secret, and accepts no credential as a value.
secret: argo-why

slack:
  # Keys: slack-bot-token, and slack-app-token for `socket` or slack-signing-secret for `http`.
  mode: socket
  secret: ""
  # A custom Slack Web API base URL, ending in /api/.
  apiUrl: ""

argocd:
  # host:port, or a URL with a path prefix. Empty: only `instances` are used.
  server: argocd-server.argocd.svc
  secret: ""
  tokenKey: argocd-token
  # The key that holds headers for an authenticating proxy, if any.
  headersKey: ""
  # The CA that signed Argo CD's TLS certificate, as PEM. Default: the system trust store.
  ca: ""
  # Sets ARGOCD_OPTS, such as --plaintext for an Argo CD that runs with server.insecure.
  options: ""
  # The address for links. Default: Argo CD's own `url` setting.
  publicUrl: ""

# Additional Argo CDs by name, each with the settings of `argocd`. Nothing is inherited; tokenKey is argocd-NAME-token.
#   eu:
#     server: argocd.eu.example.com
instances: {}

# Additional destination clusters: contexts of the kubeconfig in the Secret key `kubeconfig`. Its current-context must
# be one of them. The image has no exec credential plugins, so give each a token or a client certificate.
kubeconfig:
  contexts: []
  secret: ""

webhooks:
  # Enables the routes for Alertmanager and Argo CD Notifications. Key: webhook-token.
  enabled: false
  secret: ""

# The config file: see docs/configuration.md. The bot reloads it, and is restarted only for a setting that needs that.
config: {}
# true: every change of `config` restarts the bot, so that a bad one fails the rollout instead of only being logged.
restartOnConfigChange: false

# Applies only if `config.git` lists a repository.
git:
  # Keys: each entry's token_variable or private_key_variable, in lower case with dashes: github-token for GITHUB_TOKEN.
  # A variable that `extraEnv` sets needs no key.
  secret: ""
  # The CA of a Git host, as PEM. An entry uses it with `ca_file: /etc/argo-why/config/git-ca.crt`.
  ca: ""
  # For each replica's clones, in Mi or Gi. One repository may take half. The volume, an emptyDir, may take twice this.
  cacheSize: 1Gi

redis:
  # bundled: the chart deploys Redis, with AOF persistence. Key: redis-password.
  # external: your own Redis. Key: redis-url, with any password in it.
  # embedded: no persistence. A restart loses approvals, fixes, the audit log and incidents.
  mode: bundled
  secret: ""
  # The rest applies only to `bundled`.
  image: docker.io/library/redis:7.4-alpine
  storage: 2Gi
  # Default: the cluster's default StorageClass.
  storageClass: ""
  # Above this, Redis rejects writes. Keep it at half the memory limit: an AOF rewrite can double its memory use.
  maxMemory: 256mb
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}

serviceAccount:
  annotations: {}

rbac:
  # Read access to objects outside an app's resource tree, in this cluster. Never to Secrets.
  read: true
  # Namespaces in which the bot may read pod logs: Argo CD's, and Crossplane's if you have it. Each must exist.
  logNamespaces: [argocd]
  # Custom API groups whose objects it may get, such as Crossplane's, or others that your custom resources refer to.
  customGroups: []
  # The only write permission: for the fixes restart-repo-server and restart-controller.
  restartArgoCd:
    enabled: false
    namespace: argocd
    workloads: [argocd-repo-server, argocd-application-controller]

ingress:
  # Exposes /slack/events in `http` mode and the webhooks if they are enabled, and nothing else.
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  # Lets only the bot reach the bundled Redis, and only the peers in `from` reach the bot.
  enabled: false
  # NetworkPolicy peers: your ingress controller, Prometheus, Alertmanager and Argo CD's notifications controller.
  from: []
  # NetworkPolicy egress rules for Slack, Argo CD, Kubernetes and the hosts in `config.git`. DNS and the bundled Redis
  # are added. Empty: allow all.
  egress: []

serviceMonitor:
  # Needs the Prometheus Operator.
  enabled: false
  interval: 30s
  labels: {}

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 512Mi}

# The user and group of both pods. Set it to null where the cluster assigns them, as OpenShift does.
runAs: 10001

# Extra environment variables, such as HTTPS_PROXY and NO_PROXY, as in a pod's `env`.
extraEnv: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
