"""An earlier import path of `source.errors`."""

from diagnostics.rules.source.errors import REDIS_DOWN, REPO_SERVER_DOWN, SourceFault, classify, innermost

__all__ = ["REDIS_DOWN", "REPO_SERVER_DOWN", "SourceFault", "classify", "innermost"]
