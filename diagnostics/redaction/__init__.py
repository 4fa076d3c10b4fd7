"""What must never leave the collector, and how it is removed."""
