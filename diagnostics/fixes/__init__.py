"""Fixes: each kind is a pure guard and a plan, in a file of its own. `catalogue.py` lists them."""
