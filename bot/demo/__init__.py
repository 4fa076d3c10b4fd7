"""A local Slack stand-in, a chat page for it, and recorded apps to ask about."""
