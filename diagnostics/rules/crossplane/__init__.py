"""The Crossplane family: from a claim or composite down to the cloud."""
