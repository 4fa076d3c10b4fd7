"""The Delete family: objects that should go, and stay."""
