"""From a button to a proven result: offer, approve, check again, write once, watch, and keep the record."""
