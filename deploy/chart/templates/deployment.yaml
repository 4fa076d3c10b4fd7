{{- $configFiles := include "argo-why.configFiles" . | fromYaml -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "argo-why.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.botLabels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if eq .Values.redis.mode "embedded" }}
    {{- /* Without a shared Redis, the old and new pods must not run at the same time. */}}
    type: Recreate
    {{- else }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {{- include "argo-why.botLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "argo-why.botLabels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        checksum/config: {{ include "argo-why.readAtStart" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      {{- include "argo-why.pod" . | nindent 6 }}
      {{- with .Values.affinity }}
      affinity: {{- toYaml . | nindent 8 }}
      {{- end }}
      serviceAccountName: {{ include "argo-why.name" . }}
      automountServiceAccountToken: {{ include "argo-why.usesThisCluster" . | default "false" }}
      terminationGracePeriodSeconds: 60
      containers:
        - name: argo-why
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [serve]
          env: {{- include "argo-why.env" . | trim | nindent 12 }}
          ports:
            - {name: http, containerPort: 3000}
          startupProbe:
            httpGet: {path: /healthz, port: 3000}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: 3000}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: 3000}
            timeoutSeconds: 5
          {{- if eq .Values.slack.mode "http" }}
          {{- /* Slack does not retry a command, so the pod listens until it has left the Service. The rest of
          the grace period is for graceful shutdown, which needs up to 55 s. */}}
          lifecycle:
            preStop:
              exec:
                command: [sleep, "4"]
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- include "argo-why.containerSecurity" . | nindent 12 }}
          volumeMounts:
            {{- /* No subPath: a file that is mounted with one never sees a rotated token or a new config. */}}
            - {name: secrets, mountPath: /etc/argo-why/secrets, readOnly: true}
            {{- if $configFiles }}
            - {name: config, mountPath: /etc/argo-why/config, readOnly: true}
            {{- end }}
            {{- /* The Kubernetes client writes a kubeconfig's certificates to files. */}}
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.config.git }}
            - {name: git-cache, mountPath: /var/cache/argo-why}
            {{- end }}
      volumes:
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range $variable, $source := include "argo-why.secretFiles" . | fromYaml }}
              - secret:
                  name: {{ quote $source.secret }}
                  items:
                    - {key: {{ quote $source.key }}, path: {{ $variable }}}
              {{- end }}
        {{- if $configFiles }}
        - name: config
          configMap:
            name: {{ include "argo-why.name" . }}
        {{- end }}
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 16Mi}
        {{- if .Values.config.git }}
        - name: git-cache
          emptyDir: {sizeLimit: {{ include "argo-why.gitVolumeSize" . }}}
        {{- end }}
