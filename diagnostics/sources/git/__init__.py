"""Reads Git with the `git` program, into bare clones without blobs."""
