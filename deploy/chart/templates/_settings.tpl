{{/* Each Argo CD's settings, by the prefix of its variables. */}}
{{- define "argo-why.argoCds" -}}
{{- if .Values.argocd.server }}
ARGOCD: {{ toJson .Values.argocd }}
{{- end }}
{{- range $name, $instance := .Values.instances }}
ARGOCD_{{ $name | upper | replace "-" "_" }}: {{ merge (dict) $instance (dict "tokenKey" (printf "argocd-%s-token" $name)) | toJson }}
{{- end }}
{{- end }}

{{/* The files that come from Secrets, by the variable that holds each one's path. */}}
{{- define "argo-why.secretFiles" -}}
{{- $files := dict "SLACK_BOT_TOKEN_FILE" (list .Values.slack "slack-bot-token") }}
{{- if eq .Values.slack.mode "socket" }}
  {{- $_ := set $files "SLACK_APP_TOKEN_FILE" (list .Values.slack "slack-app-token") }}
{{- else }}
  {{- $_ := set $files "SLACK_SIGNING_SECRET_FILE" (list .Values.slack "slack-signing-secret") }}
{{- end }}
{{- range $prefix, $argoCd := include "argo-why.argoCds" . | fromYaml }}
  {{- $_ := set $files (print $prefix "_AUTH_TOKEN_FILE") (list $argoCd $argoCd.tokenKey) }}
  {{- if $argoCd.headersKey }}
    {{- $_ := set $files (print $prefix "_HEADERS_FILE") (list $argoCd $argoCd.headersKey) }}
  {{- end }}
{{- end }}
{{- if .Values.webhooks.enabled }}
  {{- $_ := set $files "ARGO_WHY_WEBHOOK_TOKEN_FILE" (list .Values.webhooks "webhook-token") }}
{{- end }}
{{- if eq .Values.redis.mode "bundled" }}
  {{- $_ := set $files "REDIS_PASSWORD_FILE" (list .Values.redis "redis-password") }}
{{- else if eq .Values.redis.mode "external" }}
  {{- $_ := set $files "REDIS_URL_FILE" (list .Values.redis "redis-url") }}
{{- end }}
{{- if .Values.kubeconfig.contexts }}
  {{- $_ := set $files "KUBECONFIG" (list .Values.kubeconfig "kubeconfig") }}
{{- end }}
{{- $taken := keys $files }}
{{- $given := list }}
{{- range .Values.extraEnv }}
  {{- $given = append $given (trimSuffix "_FILE" .name) }}
{{- end }}
{{- range .Values.config.git }}
  {{- $name := .token_variable | default .private_key_variable | default "" | trimSuffix "_FILE" }}
  {{- if has (print $name "_FILE") $taken }}
    {{- fail (printf "%s holds another of the bot's secrets. Name a variable of its own in config.git." $name) }}
  {{- else if and $name (not (has $name $given)) }}
    {{- $_ := set $files (print $name "_FILE") (list ($.Values.git | default dict) ($name | lower | replace "_" "-")) }}
  {{- end }}
{{- end }}
{{- range $variable, $source := $files }}
{{ $variable }}: {{ dict "secret" ((first $source).secret | default $.Values.secret) "key" (last $source) | toJson }}
{{- end }}
{{- end }}

{{/* The text of the files that come from the ConfigMap, in the same way. */}}
{{- define "argo-why.configFiles" -}}
{{- with .Values.config }}
{{- /* The last line tells a reload that the file is whole. */}}
ARGO_WHY_CONFIG: {{ print (toYaml .) "\n...\n" | toJson }}
{{- end }}
{{- range $prefix, $argoCd := include "argo-why.argoCds" . | fromYaml }}
{{- with $argoCd.ca }}
{{ $prefix }}_CA_FILE: {{ toJson . }}
{{- end }}
{{- end }}
{{- with (.Values.git).ca }}
{{- /* The config file names this one itself. */}}
git-ca.crt: {{ toJson . }}
{{- end }}
{{- end }}

{{/* What the bot cannot reload, as in bot/config/config_file.py. A change to it must restart the pods. */}}
{{- define "argo-why.readAtStart" -}}
{{- $files := include "argo-why.configFiles" . | fromYaml }}
{{- if .Values.restartOnConfigChange }}
{{- toJson $files }}
{{- else }}
{{- $config := .Values.config }}
{{- $fixes := pick ($config.fixes | default dict) "takeover_after" }}
{{- $watch := pick ($config.watch | default dict) "enabled" "interval" "list_every" }}
{{- $settings := list ($config.answers | default dict) ($config.git | default list) $fixes $watch }}
{{- /* A reload refuses to drop `teams`. */}}
{{- toJson (list (omit $files "ARGO_WHY_CONFIG") $settings (hasKey $config "teams")) }}
{{- end }}
{{- end }}

{{- define "argo-why.gitCacheSize" -}}
{{- (.Values.git).cacheSize | default "1Gi" }}
{{- end }}

{{/* A pod that overfills its emptyDir is evicted, and a fetch or a repack passes the cache's size for a moment. */}}
{{- define "argo-why.gitVolumeSize" -}}
{{- $size := include "argo-why.gitCacheSize" . }}
{{- mul 2 (regexFind "[0-9]+" $size) }}{{ regexFind "[MG]i" $size }}
{{- end }}

{{- define "argo-why.usesThisCluster" -}}
{{- if or .Values.rbac.read .Values.rbac.restartArgoCd.enabled }}true{{ end }}
{{- end }}

{{- define "argo-why.env" -}}
{{- $env := dict "ARGO_WHY_LISTEN" ":3000" "SLACK_API_URL" .Values.slack.apiUrl }}
{{- $_ := set $env "ARGO_WHY_INSTANCES" (keys .Values.instances | sortAlpha | join ",") }}
{{- range $prefix, $argoCd := include "argo-why.argoCds" . | fromYaml }}
  {{- $_ := set $env (print $prefix "_SERVER") $argoCd.server }}
  {{- $_ := set $env (print $prefix "_OPTS") $argoCd.options }}
  {{- $_ := set $env (print $prefix "_PUBLIC_URL") $argoCd.publicUrl }}
{{- end }}
{{- if eq .Values.redis.mode "bundled" }}
  {{- $_ := set $env "REDIS_URL" (printf "redis://%s-redis:6379/0" (include "argo-why.name" .)) }}
{{- end }}
{{- if .Values.config.git }}
  {{- $_ := set $env "ARGO_WHY_GIT_CACHE" "/var/cache/argo-why/git" }}
  {{- $_ := set $env "ARGO_WHY_GIT_CACHE_SIZE" (include "argo-why.gitCacheSize" .) }}
{{- end }}
{{- with .Values.kubeconfig.contexts }}
  {{- $own := ternary (list "in-cluster") (list) (eq (include "argo-why.usesThisCluster" $) "true") }}
  {{- $_ := set $env "ARGO_WHY_KUBE_CONTEXTS" (concat $own . | uniq | join ",") }}
{{- end }}
{{- range $variable, $_ := include "argo-why.secretFiles" . | fromYaml }}
  {{- $_ := set $env $variable (print "/etc/argo-why/secrets/" $variable) }}
{{- end }}
{{- range $variable, $_ := omit (include "argo-why.configFiles" . | fromYaml) "git-ca.crt" }}
  {{- $_ := set $env $variable (print "/etc/argo-why/config/" $variable) }}
{{- end }}
{{- range $name, $value := $env }}
{{- if $value }}
- name: {{ $name }}
  value: {{ quote $value }}
{{- end }}
{{- end }}
{{- if not (include "argo-why.usesThisCluster" .) }}
{{- /* Otherwise the bot would look for a service account's token, which is not mounted. */}}
- name: KUBERNETES_SERVICE_HOST
  value: ""
{{- end }}
{{- with .Values.extraEnv }}
{{ toYaml . }}
{{- end }}
{{- end }}
