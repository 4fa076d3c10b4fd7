"""Which rendered fields a search follows."""
