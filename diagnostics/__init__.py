"""From Argo CD and Kubernetes to a diagnosis. Knows nothing of Slack or Redis."""
