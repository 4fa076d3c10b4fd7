"""The Argo CD family: its own rules, and its own parts."""
