"""What every Git read starts from: the app with its files and renders, and how its commits and lines are shown."""
