"""What lies around the checks of one app: its branch in Git, its child apps, and the other apps of the change."""
