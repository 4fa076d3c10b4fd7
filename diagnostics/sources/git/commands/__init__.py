"""Running `git`, here and against a host, and explaining its failures."""
