"""Follows a Kustomize build in its real order, and notes which line writes each value."""
