"""Fixes in Slack: the answers that offer them, their previews, and their progress."""
