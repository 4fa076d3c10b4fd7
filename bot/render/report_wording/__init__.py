"""What the reports say, in Slack and in a terminal alike."""
