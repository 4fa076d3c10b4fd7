"""For a chart whose templates are not in Git: keys found by their values and names."""
