"""The reports outside Slack: for a terminal, and as JSON."""
