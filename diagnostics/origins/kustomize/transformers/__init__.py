"""The steps of a build, each as Kustomize does it."""
