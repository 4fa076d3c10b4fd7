"""All of this package's I/O."""
