{{- with include "argo-why.configFiles" . | fromYaml }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "argo-why.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "argo-why.botLabels" $ | nindent 4 }}
data: {{- toYaml . | nindent 2 }}
{{- end }}
