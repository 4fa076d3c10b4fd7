"""Checks of the pods that a sync would start."""
