"""The Drift family: the cluster differs from Git, and Git has not changed."""
