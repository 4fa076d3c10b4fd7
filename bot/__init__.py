"""The outside: Slack, HTTP, settings and the command line. No diagnosis and no policy live here."""
