"""A module for each answer that is neither a diagnosis nor a fix."""
