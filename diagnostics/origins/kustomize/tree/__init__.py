"""What a build reads and works on: kustomizations, objects and their values."""
