"""Which function fetches each topic that is read through Git. All that they return is redacted."""

from diagnostics.model.snapshot import Read
from diagnostics.sources.common.fetchers import Fetchers
from diagnostics.sources.tracing.traced_app import TracedApp

GIT_FETCHERS: Fetchers[TracedApp, [Read]] = Fetchers()
