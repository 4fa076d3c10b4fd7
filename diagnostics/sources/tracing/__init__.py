"""Reads that join Git with Argo CD's renders: the guilty commit, the line, and the edit that puts it right."""
