"""Typed, null-safe ways to look at a snapshot."""
