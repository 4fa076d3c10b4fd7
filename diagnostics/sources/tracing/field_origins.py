"""The line that sets a failing field, where no commit is to blame."""

from collections.abc import Sequence

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.git import Origin
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.diffs import as_text
from diagnostics.origins.model import AppSource, AppSources, RenderedField
from diagnostics.origins.tools import settings_of
from diagnostics.redaction.allow_list import is_harmless_value
from diagnostics.redaction.fields import dotted
from diagnostics.sources.tracing.failing_fields import fitting_fields, key_of
from diagnostics.sources.tracing.shown import origin_of
from diagnostics.sources.tracing.traced_app import TracedApp

MOST_FIELDS = 12
"""Culprits that describe more single out none."""


def read_origins(app: TracedApp, read: Read) -> list[Json]:
    """Each field of the suspects that fits the culprits: its `path`, its `value` if harmless, and its `origin`."""
    sources, manifests = _authored_sources(app, read.after), app.render(read.after)
    objects = (manifests.get(key_of(suspect.object, manifests), Doc()) for suspect in read.suspects)
    fields = [field for manifest in objects for field in fitting_fields(manifest, read.culprits)]
    return [_shown(app, sources, field) for field in fields] if len(fields) <= MOST_FIELDS else []


def field_origin(app: TracedApp, sources: AppSources, field: RenderedField) -> Origin | None:
    if not field.manifest or not (settings := settings_of(sources, field)):
        return None
    best = settings[0]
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


def _authored_sources(app: TracedApp, revisions: Sequence[str]) -> AppSources:
    """Under the source hydrator, people edit the dry source, and that is what Argo CD renders for the bot."""
    if not app.app.is_hydrated:
        return app.sources(revisions)
    source, dry = app.app.hydration.dry_source, app.app.authored_revisions([*revisions])
    if not dry or not (clone := app.clone(source)):
        return AppSources(app.app.doc, [])
    clone.fetch(dry[0])
    return AppSources(app.app.doc, [AppSource(source, ("spec", "sourceHydrator", "drySource"), clone.at(dry[0]))])
