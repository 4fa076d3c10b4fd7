{{- if .Values.networkPolicy.enabled -}}
{{- $bundled := eq .Values.redis.mode "bundled" -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "argo-why.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.botLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "argo-why.botLabels" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  {{- /* A rule with an empty `from` would let everyone in. */}}
  {{- with .Values.networkPolicy.from }}
  ingress:
    - from: {{- toYaml . | nindent 8 }}
      ports:
        - {port: 3000, protocol: TCP}
  {{- end }}
  {{- with .Values.networkPolicy.egress }}
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
    {{- if $bundled }}
    - to:
        - podSelector:
            matchLabels: {{- include "argo-why.redisLabels" $ | nindent 14 }}
      ports:
        - {port: 6379, protocol: TCP}
    {{- end }}
    {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if $bundled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "argo-why.name" . }}-redis
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.redisLabels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "argo-why.redisLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {{- include "argo-why.botLabels" . | nindent 14 }}
      ports:
        - {port: 6379, protocol: TCP}
{{- end }}
{{- end }}
