"""What the checks share: the revision, the app as it would be, and what a check may yield."""
