"""The Pods family: a pod cannot be created, placed or started, or does not stay up."""
