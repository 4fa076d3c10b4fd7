"""The clones on disk: filling, locking, tidying and evicting them."""
