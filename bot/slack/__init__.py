"""Talking to Slack."""
