{{- /* A unit test checks these roles against diagnostics/model/kubernetes_kinds.py. */ -}}
{{- define "argo-why.subjects" -}}
subjects:
  - kind: ServiceAccount
    name: {{ include "argo-why.name" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
{{- $name := include "argo-why.clusterWideName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "argo-why.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "argo-why.botLabels" . | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- if .Values.rbac.read }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "argo-why.botLabels" . | nindent 4 }}
rules:
  # Proof that this cluster is an app's destination. Listed pods are Argo CD's, a provider's, and those that use a claim.
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [get]}
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get]}
  # Objects that an app needs but does not own, suggestions for a misspelt name, and blocking NetworkPolicies.
  - {apiGroups: [""], resources: [configmaps, namespaces, persistentvolumeclaims], verbs: [get, list]}
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [list]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [ingressclasses, networkpolicies], verbs: [list]}
  # Services that an app calls or routes to, and the state of the nodes that its pods run on.
  - {apiGroups: [""], resources: [nodes, services], verbs: [get, list]}
  # What `check` foretells of a revision's pods.
  - {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
  # What keeps an app OutOfSync.
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations], verbs: [list]}
  # Following a failure to objects outside an app's resource tree.
  - {apiGroups: [""], resources: [events], verbs: [list]}
  - {apiGroups: [apiextensions.crossplane.io], resources: [compositeresourcedefinitions, compositions], verbs: [list]}
  - {apiGroups: [pkg.crossplane.io], resources: [providers], verbs: [list]}
  - {apiGroups: [external-secrets.io], resources: [externalsecrets], verbs: [list]}
  - {apiGroups: [external-secrets.io], resources: [clustersecretstores, secretstores], verbs: [get, list]}
  - {apiGroups: [cert-manager.io], resources: [clusterissuers, issuers], verbs: [get, list]}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: [list]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gatewayclasses, gateways], verbs: [get, list]}
  {{- with .Values.rbac.customGroups }}
  - {apiGroups: {{ toJson . }}, resources: ["*"], verbs: [get]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels: {{- include "argo-why.botLabels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
{{ include "argo-why.subjects" . }}
{{- range .Values.rbac.logNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}.logs
  namespace: {{ quote . }}
  labels: {{- include "argo-why.botLabels" $ | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}.logs
  namespace: {{ quote . }}
  labels: {{- include "argo-why.botLabels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}.logs}
{{ include "argo-why.subjects" $ }}
{{- end }}
{{- end }}
{{- with .Values.rbac.restartArgoCd }}
{{- if .enabled }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}.restart
  namespace: {{ quote .namespace }}
  labels: {{- include "argo-why.botLabels" $ | nindent 4 }}
rules:
  - {apiGroups: [argoproj.io], resources: [applications], verbs: [get]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, statefulsets], resourceNames: {{ toJson .workloads }}, verbs: [get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}.restart
  namespace: {{ quote .namespace }}
  labels: {{- include "argo-why.botLabels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}.restart}
{{ include "argo-why.subjects" $ }}
{{- end }}
{{- end }}
