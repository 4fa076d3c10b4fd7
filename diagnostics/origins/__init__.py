"""From a rendered field back to the file and key that set it, and the edits that change it. No I/O of its own."""
