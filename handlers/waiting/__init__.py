"""The loop behind `wait`."""
