"""YAML and JSON as text: where each value stands, and edits that leave the rest of a file as it was."""
