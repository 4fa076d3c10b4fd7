"""Scores what the bot makes of people's own words. `python -m tests.phrasings FILE` runs it on a file."""
