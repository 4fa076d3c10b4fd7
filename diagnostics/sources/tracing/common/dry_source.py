"""An app of the source hydrator, seen from the dry source that people edit. Hydrated commits are the hydrator's."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.origins.common.paths import resolve
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.words import is_commit
from diagnostics.views.application import Application

_METADATA = "hydrator.metadata"


class DryApp(TracedApp):
    """Its one source is the dry one, which is also what Argo CD renders when it is asked for a revision."""

    @cached_property
    def app(self) -> Application:
        doc = TracedApp(self.tracer, self.id, self.deadline).app.doc
        spec = {key: value for key, value in doc["spec"].value.items() if key not in ("sourceHydrator", "sources")}
        source = {"source": doc.get("spec.sourceHydrator.drySource")}
        status = {"resources": doc.get("status.resources")}
        return Application({"metadata": doc.get("metadata"), "spec": spec | source, "status": status})


def as_authored(app: TracedApp) -> TracedApp:
    return DryApp(app.tracer, app.id, app.deadline) if app.app.is_hydrated else app


def authored_revisions(app: TracedApp, synced: Sequence[str]) -> list[str]:
    """Empty where the hydrator has left no record of them."""
    if (known := app.app.authored_revisions([*synced])) is not None:
        return known
    source = app.sources(synced).sources[0]
    path = resolve(source.settings.text("path"), _METADATA)
    with suppress(ValueError, RecursionError):
        text = source.files.read(path).get(path, "") if source.files and path else ""
        if is_commit(dry := Doc(json.loads(text)).text("drySha")):
            return [dry]
    return []
