{{- /* Validation for which values.schema.json cannot give a clear error message. */ -}}
{{- $takesRequests := or (eq .Values.slack.mode "http") .Values.webhooks.enabled }}
{{- if not .Values.image.repository }}
  {{- fail "Set image.repository. No image is published: build the Dockerfile, and push it to your registry." }}
{{- end }}
{{- if not (or .Values.argocd.server .Values.instances) }}
  {{- fail "No Argo CD is named. Set argocd.server, or add one to instances." }}
{{- end }}
{{- if and (gt (int .Values.replicas) 1) (eq .Values.redis.mode "embedded") }}
  {{- fail "Replicas without a shared Redis would each post every incident. Set redis.mode to bundled or external, or replicas to 1." }}
{{- end }}
{{- if and .Values.ingress.enabled (not .Values.ingress.host) }}
  {{- fail "Set ingress.host." }}
{{- end }}
{{- if and .Values.ingress.enabled (not $takesRequests) }}
  {{- fail "The Ingress would have no route. Set slack.mode to http, or webhooks.enabled to true." }}
{{- end }}
{{- if and .Values.networkPolicy.enabled (not .Values.networkPolicy.from) (or $takesRequests .Values.serviceMonitor.enabled) }}
  {{- fail "The NetworkPolicy would keep Slack, the webhooks and Prometheus out. Name who may reach the bot in networkPolicy.from." }}
{{- end }}
{{- range .Values.config.git }}
  {{- if and (eq (.ca_file | default "") "/etc/argo-why/config/git-ca.crt") (not ($.Values.git).ca) }}
    {{- fail "An entry of config.git names git-ca.crt. Put that CA in git.ca." }}
  {{- end }}
{{- end }}
