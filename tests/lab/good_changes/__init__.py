"""Changes that sync and become healthy, and that `check` must not take for faults."""
