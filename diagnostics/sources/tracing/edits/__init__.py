"""The edit behind a pull request: a revert or a patch."""
