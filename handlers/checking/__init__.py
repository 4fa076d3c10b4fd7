"""Checks a revision for one app, or for all that it changes."""
