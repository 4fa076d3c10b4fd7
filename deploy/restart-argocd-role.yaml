# Only for the fixes restart-repo-server and restart-controller. Apply it in Argo CD's namespace, and bind it to the
# bot's service account. Change the two names if your Argo CD has others.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: argo-why-restart
rules:
  # Proof that this cluster is Argo CD's own.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    resourceNames: [argocd-repo-server, argocd-application-controller]
    verbs: [get, patch]
