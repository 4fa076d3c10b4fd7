image:
  # Required. No image is published: build the Dockerfile and push it to your registry.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# More than one needs a Redis that they share.
replicas: 1

# The existing Secret that holds every key named below. A section's own `secret` names another for that section.
# The chart makes no Secret, and takes no credential as a value.
secret: argo-why

slack:
  # Keys: slack-bot-token, and slack-app-token for `socket` or slack-signing-secret for `http`.
  mode: socket
  secret: ""
  # Another Web API base, ending in /api/.
  apiUrl: ""

argocd:
  # host:port, or a URL with a path prefix. Empty: only `instances` are used.
  server: argocd-server.argocd.svc
  secret: ""
  tokenKey: argocd-token
  # The key that holds headers for an authenticating proxy, if any.
  headersKey: ""
  # The PEM text of the CA of Argo CD's certificate. Default: the system's.
  ca: ""
  # As ARGOCD_OPTS, such as --plaintext for an Argo CD that runs with server.insecure.
  options: ""
  # The address for links. Default: Argo CD's own `url` setting.
  publicUrl: ""

# Further Argo CDs by name, each with the settings of `argocd`. Nothing is inherited; tokenKey is argocd-NAME-token.
#   eu:
#     server: argocd.eu.example.com
instances: {}

# Further destination clusters: contexts of the kubeconfig in the key `kubeconfig`. Its current-context must be one of
# them. The image has no login plugins, so give each a token or a certificate.
kubeconfig:
  contexts: []
  secret: ""

webhooks:
  # Opens the routes for Alertmanager and Argo CD Notifications. Key: webhook-token.
  enabled: false
  secret: ""

# The file of docs/configuration.md. A change restarts the bot.
config: {}

redis:
  # bundled: a persistent Redis of the chart's own. Key: redis-password.
  # external: yours. Key: redis-url, with any password in it.
  # embedded: none. A restart forgets approvals, fixes, the audit log and incidents.
  mode: bundled
  secret: ""
  # The rest is for the bundled one.
  image: docker.io/library/redis:7.4-alpine
  storage: 2Gi
  # Default: the cluster's.
  storageClass: ""
  # Past this Redis refuses writes. Keep it at half the memory limit: rewriting its log can double its use.
  maxMemory: 256mb
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}

serviceAccount:
  annotations: {}

rbac:
  # Reads of what lies outside an app's tree, in this cluster. Never of Secrets.
  read: true
  # Where it may read pods' logs: Argo CD's namespace, and Crossplane's if you have it. Each must exist.
  logNamespaces: [argocd]
  # Custom API groups whose objects it may get, such as those of your composites and Crossplane providers.
  customGroups: []
  # The only write: for the fixes restart-repo-server and restart-controller.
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
  # Lets only the bot reach the bundled Redis, and only `from` reach the bot.
  enabled: false
  # NetworkPolicy peers: your ingress controller, Prometheus, Alertmanager and Argo CD's notifications controller.
  from: []
  # NetworkPolicy egress rules for Slack, Argo CD and Kubernetes. DNS and the bundled Redis are added. Empty: no limit.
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

# Further variables, such as HTTPS_PROXY and NO_PROXY, as in a pod's `env`.
extraEnv: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
