"""What the tools share: paths, places in YAML files, and the settings of a source."""
