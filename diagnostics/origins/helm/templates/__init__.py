"""Follows values through Go templates. What it finds counts only where it agrees with Argo CD's render."""
