"""One thread for each incident: from a look at an app or an alert, to what is said in Slack."""
