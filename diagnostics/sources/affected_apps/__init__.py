"""Which apps a revision of a repository changes, before any is rendered."""
