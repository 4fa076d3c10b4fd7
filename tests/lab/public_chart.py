"""A Helm chart built as public ones are: helpers, a subchart, a tag from `appVersion`, and tests with random names."""

_HELPERS = """\
{{- define "web.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 }}
{{- end }}
{{- define "web.selector" -}}
app.kubernetes.io/name: {{ include "web.name" . }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}
{{- define "web.labels" -}}
{{ include "web.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
{{- define "web.image" -}}
{{ required "image.repository is needed" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}
"""
_DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "web.name" . }}
  labels: {{- include "web.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "web.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "web.labels" . | nindent 8 }}
      annotations:
        checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
        {{- if .Values.alwaysRestart }}
        rollme: {{ randAlphaNum 8 | quote }}
        {{- end }}
    spec:
      containers:
        - name: web
          image: {{ include "web.image" . }}
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{configMapRef: {name: {{ include "web.name" . }}}}]
          resources: {{- toYaml .Values.resources | nindent 12 }}
"""
_CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "web.name" . }}
data: {{- toYaml .Values.config | nindent 2 }}
"""
_SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: {{ include "web.name" . }}
  labels: {{- include "web.labels" . | nindent 4 }}
spec:
  selector: {{- include "web.selector" . | nindent 4 }}
  ports: [{port: 80, targetPort: http}]
"""
_TESTS = """\
{{- range list "test" "test-success" }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "web.name" $ }}-test-{{ randAlphaNum 5 | lower }}
  annotations:
    helm.sh/hook: {{ . }}
spec:
  restartPolicy: Never
  containers: [{name: probe, image: {{ include "web.image" $ | quote }}}]
{{- end }}
"""
_CACHE = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: cache}
  template:
    metadata:
      labels: {app.kubernetes.io/name: cache}
    spec:
      containers: [{name: cache, image: {{ .Values.image | quote }}}]
"""
_VALUES = """\
replicaCount: 2
alwaysRestart: false
image:
  repository: registry.example/shop/web
  tag: ""
resources: {}
config:
  MODE: live
cache:
  enabled: true
"""


def chart_yaml(app_version: str = "1.4.0") -> str:
    subchart = "dependencies:\n  - {name: cache, version: 0.1.0, condition: cache.enabled}\n"
    return f'apiVersion: v2\nname: web\nversion: 1.0.0\nappVersion: "{app_version}"\n{subchart}'


def public_chart() -> dict[str, str]:
    return {
        "Chart.yaml": chart_yaml(),
        "values.yaml": _VALUES,
        "templates/_helpers.tpl": _HELPERS,
        "templates/configmap.yaml": _CONFIG_MAP,
        "templates/deployment.yaml": _DEPLOYMENT,
        "templates/service.yaml": _SERVICE,
        "templates/tests/connection.yaml": _TESTS,
        "charts/cache/Chart.yaml": "apiVersion: v2\nname: cache\nversion: 0.1.0\n",
        "charts/cache/values.yaml": "image: registry.example/shop/web:1.4.0\n",
        "charts/cache/templates/deployment.yaml": _CACHE,
    }
