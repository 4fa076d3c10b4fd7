"""A source that is a folder of plain manifests, or of Jsonnet."""
