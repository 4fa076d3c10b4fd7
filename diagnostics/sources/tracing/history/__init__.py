"""The commits to an app's files, deploy by deploy."""
