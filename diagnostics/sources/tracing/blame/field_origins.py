"""The line that sets a failing field, where no commit is to blame."""

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.diffs import as_text
from diagnostics.origins.model import AppSources, RenderedField
from diagnostics.origins.tools import settings_of
from diagnostics.redaction.allow_list import is_harmless_value
from diagnostics.redaction.fields import dotted
from diagnostics.sources.tracing.blame.fields.failing_fields import fitting_fields, key_of
from diagnostics.sources.tracing.blame.settings.reads import declared_origin
from diagnostics.sources.tracing.common.dry_source import as_authored, authored_revisions
from diagnostics.sources.tracing.common.redacted import origin_of
from diagnostics.sources.tracing.common.traced_app import TracedApp

MOST_FIELDS = 12
"""Culprits that describe more single out none."""


def read_origins(app: TracedApp, read: Read) -> list[Json]:
    """Each field of the suspects that fits the culprits: its `path`, its `value` if harmless, and its `origin`."""
    if not (revisions := authored_revisions(app, read.after)):
        return []
    app = as_authored(app)
    sources, manifests = app.sources(revisions), app.render(revisions)
    objects = (manifests.get(key_of(suspect.object, manifests), Doc()) for suspect in read.suspects)
    fields = [field for manifest in objects for field in fitting_fields(manifest, read.culprits)]
    return [_shown(app, sources, field) for field in fields] if len(fields) <= MOST_FIELDS else []


def field_origin(app: TracedApp, sources: AppSources, field: RenderedField) -> FieldOrigin | None:
    if not field.manifest or not (settings := settings_of(sources, field)):
        return None
    best = settings[0]
    if best.key.endswith("targetRevision") or (best.key.startswith("dependencies") and best.key.endswith(".version")):
        return None  # It is the default of a chart that is not in Git.
    if best.in_application and (declared := declared_origin(app, best.in_application, confirmed=False)):
        return declared
    agrees = best.literal and best.present and as_text(best.value) == as_text(field.value)
    return origin_of(app, best, confirmed=agrees)


def _shown(app: TracedApp, sources: AppSources, field: RenderedField) -> Json:
    redactor, path, origin = app.tracer.redactor, dotted(field.path), field_origin(app, sources, field)
    is_harmless = is_harmless_value(field.manifest.text("kind"), path, field.value)
    return {
        "path": redactor.text(path),
        "value": redactor.allowed(as_text(field.value), field.path) if is_harmless else "",
        "origin": origin and origin.model_dump(mode="json"),
    }
