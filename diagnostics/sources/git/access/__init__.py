"""The addresses that may be contacted, and their credentials."""
