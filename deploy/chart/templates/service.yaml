apiVersion: v1
kind: Service
metadata:
  name: {{ include "argo-why.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.botLabels" . | nindent 4 }}
spec:
  selector: {{- include "argo-why.botLabels" . | nindent 4 }}
  ports:
    - {name: http, port: 3000, targetPort: http}
