{{- if eq .Values.redis.mode "bundled" -}}
{{- $name := print (include "argo-why.name" .) "-redis" -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.redisLabels" . | nindent 4 }}
spec:
  selector: {{- include "argo-why.redisLabels" . | nindent 4 }}
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.redisLabels" . | nindent 4 }}
spec:
  replicas: 1
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "argo-why.redisLabels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "argo-why.redisLabels" . | nindent 8 }}
    spec:
      {{- include "argo-why.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: redis
          image: {{ quote .Values.redis.image }}
          command:
            - sh
            - -c
            - | {{- .Files.Get "files/start-redis.sh" | trim | nindent 14 }}
            - start-redis
          args: [--dir, /data, --maxmemory, {{ quote .Values.redis.maxMemory }}]
          env:
            - {name: REDIS_PASSWORD_FILE, value: /etc/argo-why/secrets/redis-password}
          ports:
            - {name: redis, containerPort: 6379}
          livenessProbe:
            tcpSocket: {port: redis}
            failureThreshold: 6
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 2
          resources: {{- toYaml .Values.redis.resources | nindent 12 }}
          securityContext: {{- include "argo-why.containerSecurity" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /etc/argo-why/secrets, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: {{ .Values.redis.secret | default .Values.secret | quote }}
            defaultMode: 288 # 0440
            items:
              - {key: redis-password, path: redis-password}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.redis.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ quote .Values.redis.storage }}
{{- end }}
