"""Slack on loopback: the Web API, Socket Mode and signed HTTP, refusing what Slack refuses."""
