"""The reads that name the guilty commit, its pull request and the line."""
