"""Edits that give a built object the fields of a patch."""
