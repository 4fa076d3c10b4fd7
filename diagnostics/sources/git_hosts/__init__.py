"""The REST APIs of GitHub, GitLab and Gitea, through which pull requests are read and opened."""
