"""Checks of what a sync would do with each object."""
