"""Where in Git a patch belongs."""
