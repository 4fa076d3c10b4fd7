"""A patch to a rendered object as a change to the values, or else to the template."""
