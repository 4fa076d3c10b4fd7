"""The Apply family: Kubernetes refuses an object."""
