"""Answers as Block Kit, as terminal text and as JSON."""
