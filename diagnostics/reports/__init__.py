"""Answers other than a diagnosis: diff, history and status."""
