"""The Custom family: custom resources, and Argo CD's health checks for them."""
