"""Where an Application's own settings are in Git: in a parent app, an ApplicationSet or a generator's file."""
