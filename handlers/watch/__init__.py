"""Noticing, in a whole fleet, which apps need a look."""
