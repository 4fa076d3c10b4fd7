"""Blame for one of the Application's own settings, which no render of the app shows."""
