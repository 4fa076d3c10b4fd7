"""Undoes one commit's change to one app, and keeps what later commits did."""
