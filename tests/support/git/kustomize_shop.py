"""A monorepo whose overlay uses most of what Kustomize has."""

from tests.support.git.source_trees import tree

SHOP = tree(
    """
    == README.md
    Deploys.
    == base/kustomization.yaml
    resources: [web.yaml, others.yaml]
    configMapGenerator:
      - name: settings
        literals:
          - COLOUR=blue
          - "SIZE=small"
        envs: [settings.env]
        files: [app.conf=conf/nginx.conf]
    images:
      - name: shop/web
        newName: registry.example.com/shop/web
        newTag: 1.0.0
    == base/settings.env
    # Shared by all.
    REGION=north
    TIMEOUT=30s
    == base/conf/nginx.conf
    listen 80;
    == base/unused.yaml
    kind: ConfigMap
    == base/web.yaml
    # The shop's front.
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
      labels:
        tier: front
    spec:
      replicas: 1
      selector:
        matchLabels: {app: web}
      template:
        metadata:
          labels: {app: web}
        spec:
          tolerations:
            - key: spot
          containers:
            - name: web
              image: shop/web:0.1.0
              args: [--port=80]
              envFrom:
                - configMapRef:
                    name: settings
              env:
                - name: LEVEL
                  value: info
                - name: DATABASE
                  value: none
                - name: OLD
                  value: unused
              ports:
                - containerPort: 80
              livenessProbe:
                httpGet: {path: /live, port: 80}
              readinessProbe:
                httpGet:
                  path: /ready
                  port: 80 # as above
            - name: proxy
              image: envoy:1.30
    == base/others.yaml
    apiVersion: v1
    kind: List
    items:
      - apiVersion: v1
        kind: Service
        metadata:
          name: web
        spec:
          selector: {app: web}
          ports:
            - port: 80
              targetPort: 80
            - port: 443
              targetPort: 443
      - apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: runner
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Rollout
    metadata:
      name: worker
    spec:
      template:
        spec:
          serviceAccountName: runner
          containers:
            - name: worker
              image: shop/worker:2.0.0
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata:
      name: runner
    roleRef: {kind: ClusterRole, name: view}
    subjects:
      - kind: ServiceAccount
        name: runner
    == components/tracing/kustomization.yaml
    apiVersion: kustomize.config.k8s.io/v1alpha1
    kind: Component
    patches:
      - target: {kind: Deployment, labelSelector: "tier in (front, back)"}
        path: tracing.yaml
    == components/tracing/tracing.yaml
    - op: add
      path: /spec/template/spec/containers/0/args/-
      value: --trace=on
    == components/debug/kustomization.yaml
    apiVersion: kustomize.config.k8s.io/v1alpha1
    kind: Component
    commonAnnotations:
      debug: enabled
    == overlays/prod/kustomization.yaml
    namespace: prod
    namePrefix: prod-
    resources:
      - ../../base
      - ./budget.yaml
    components: [../../components/tracing/]
    commonLabels:
      stage: live
    labels:
      - pairs:
          team: payments
    configMapGenerator:
      - name: settings
        behavior: merge
        literals:
          - SIZE=large
      - name: addresses
        options: {disableNameSuffixHash: true}
        literals:
          - database=db.prod
    secretGenerator:
      - name: login
        literals:
          - user=shop
    patchesStrategicMerge:
      - resources.yaml
    patches:
      # Inline, to keep it in sight.
      - patch: |-
          apiVersion: v1
          kind: Service
          metadata:
            name: web
          spec:
            ports:
              - port: 443
                targetPort: 8443
      - target:
          kind: Rollout
          name: work.*
        patch: |-
          - op: add
            path: /spec/strategy
            value:
              canary:
                maxSurge: 3
    replicas:
      - name: web
        count: 4
    images:
      - name: registry.example.com/shop/web
        newTag: 1.4.0
      - name: envoy
        newName: mirror.example.com/envoy
    replacements:
      - path: replacements.yaml
    transformers:
      - owner.yaml
    == overlays/prod/budget.yaml
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: web
    spec:
      minAvailable: 2
    == overlays/prod/resources.yaml
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: web
    spec:
      replicas: 3
      template:
        spec:
          containers:
            - name: web
              livenessProbe: null
              env:
                - name: LEVEL
                  value: warn
                - name: OLD
                  $patch: delete
              resources:
                limits:
                  memory: 256Mi
    == overlays/prod/replacements.yaml
    - source: {kind: ConfigMap, name: addresses, fieldPath: data.database}
      targets:
        - select: {kind: Deployment}
          fieldPaths:
            - spec.template.spec.containers.[name=web].env.[name=DATABASE].value
    == overlays/prod/owner.yaml
    apiVersion: builtin
    kind: PatchTransformer
    metadata: {name: owner}
    target: {kind: ServiceAccount}
    path: owner-patch.yaml
    == overlays/prod/owner-patch.yaml
    kind: Any
    metadata:
      name: any
      annotations:
        owner: platform
    == overlays/prod/notes.md
    Not deployed.
    == overlays/test/kustomization.yaml
    resources:
      - ../../base
    """
)
