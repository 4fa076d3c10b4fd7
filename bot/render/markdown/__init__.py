"""Answers as Markdown for GitHub, GitLab and Gitea."""
