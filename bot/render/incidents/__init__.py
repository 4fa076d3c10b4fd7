"""Incidents in Slack: the first message, the replies, and the links to their threads."""
