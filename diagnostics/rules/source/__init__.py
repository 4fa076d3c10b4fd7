"""The Source family: Argo CD cannot get sound manifests from Git, a chart or a registry."""

from diagnostics.rules.source.failures import source_errors
from diagnostics.rules.source.manifests import duplicate_resources, empty_source, unstable_render
from diagnostics.rules.source.pushes import POLLING_PERIOD, unseen_push

__all__ = ["POLLING_PERIOD", "duplicate_resources", "empty_source", "source_errors", "unseen_push", "unstable_render"]
