"""Real Argo CD on a real Kubernetes control plane, as plain processes on loopback. See docs/development.md."""
