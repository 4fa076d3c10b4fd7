"""The answer to `why`: the five lines for the channel, their buttons, and their thread."""
