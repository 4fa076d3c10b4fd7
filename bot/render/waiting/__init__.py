"""The answer of `wait`."""
