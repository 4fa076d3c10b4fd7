"""A release: its charts, and its layers of values in the order in which Argo CD gives them to Helm."""
