"""The output of `argo-why check`, for the terminal and as JSON."""
