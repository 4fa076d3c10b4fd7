"""The chart of an orders service, in the style of `helm create`, for the histories that are not about a tag."""

from tests.lab.monorepo import Monorepo, MonorepoApp
from tests.lab.node.image import Image

ORDERS = "charts/orders"
LIVE = "environments/production/orders.yaml"
DEFAULTS = """\
global: {}
replicaCount: 1
image:
  repository: registry.example/orders/api
  tag: "2.8.1"
podLabels: {}
serviceAccountName: default
strategy: RollingUpdate
database:
  host: ""
extraEnv: []
resources: {}
persistence:
  enabled: false
  storageClass: ""
  size: 1Gi
migrations:
  enabled: false
  image: ""
"""
HELPERS = """\
{{- define "orders.selectorLabels" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "orders.labels" -}}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{ include "orders.selectorLabels" . }}
{{- end }}
"""
WORKLOAD = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Chart.Name }}
  labels:
    {{- include "orders.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    type: {{ .Values.strategy }}
  selector:
    matchLabels:
      {{- include "orders.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "orders.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ .Values.serviceAccountName }}
      containers:
        - name: api
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
          env:
            - name: DB_HOST
              value: {{ required "database.host is required" .Values.database.host | quote }}
            {{- with .Values.global.databaseSecret }}
            - name: DB_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: {{ . }}
                  key: password
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
      {{- if .Values.persistence.enabled }}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Chart.Name }}-data
      {{- end }}
"""
CLAIM = """\
{{- if .Values.persistence.enabled }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Chart.Name }}-data
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: {{ .Values.persistence.storageClass | quote }}
  resources:
    requests:
      storage: {{ .Values.persistence.size }}
{{- end }}
"""
MIGRATION = """\
{{- if .Values.migrations.enabled }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Chart.Name }}-migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: {{ .Values.migrations.image }}
{{- end }}
"""
PRODUCTION = """\
---
podLabels:
  cost-centre: retail

database:
  host: orders.db.example.com
"""
RECHARGE = "cost-centre: retail", "cost-centre: online"


def orders_chart(folder: str = ORDERS) -> dict[str, str]:
    Image().publish("registry.example/orders/api:2.8.1")
    files = {
        "Chart.yaml": "apiVersion: v2\nname: orders\nversion: 0.3.0\n",
        "values.yaml": DEFAULTS,
        "templates/_helpers.tpl": HELPERS,
        "templates/deployment.yaml": WORKLOAD,
        "templates/pvc.yaml": CLAIM,
        "templates/migrate.yaml": MIGRATION,
    }
    return {f"{folder}/{name}": text for name, text in files.items()}


def orders_app(repo: Monorepo, more: str = "") -> MonorepoApp:
    repo.commit(orders_chart() | {LIVE: PRODUCTION + more}, "Add the orders service")
    return repo.app("", repo.source(ORDERS, helm={"valueFiles": [f"../../{LIVE}"]}))
