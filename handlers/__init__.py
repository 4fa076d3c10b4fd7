"""The use cases: who may ask what, and how it is answered. Knows nothing of Block Kit."""
