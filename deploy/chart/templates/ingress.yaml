{{- if .Values.ingress.enabled -}}
{{- $paths := ternary (list "/slack/events") (list) (eq .Values.slack.mode "http") -}}
{{- if .Values.webhooks.enabled }}
  {{- $paths = concat $paths (list "/webhooks/alertmanager" "/webhooks/argocd") }}
{{- end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "argo-why.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.botLabels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - hosts: [{{ quote $.Values.ingress.host }}]
      secretName: {{ quote . }}
  {{- end }}
  rules:
    - host: {{ quote .Values.ingress.host }}
      http:
        paths:
          {{- range $paths }}
          - path: {{ . }}
            pathType: Exact
            backend:
              service:
                name: {{ include "argo-why.name" $ }}
                port: {name: http}
          {{- end }}
{{- end }}
