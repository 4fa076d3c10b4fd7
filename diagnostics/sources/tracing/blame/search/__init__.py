"""The search among commits, with renders as its tests."""
