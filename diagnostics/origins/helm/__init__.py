"""Helm: the files that a release is rendered from, the value that sets a field, and a patch as values."""
