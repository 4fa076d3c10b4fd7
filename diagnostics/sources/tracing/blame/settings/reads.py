"""The reads that trace one of the Application's own settings to its commit and its line."""

from collections.abc import Sequence
from itertools import pairwise

from diagnostics.analysis.changed_values import changed_setting
from diagnostics.errors import RefusedError
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.diffs import as_text
from diagnostics.redaction.fields import Path, dotted
from diagnostics.rules.source.errors import classify
from diagnostics.sources.tracing.blame.settings.changes import (
    DeployedSettings,
    SettingChange,
    changes_of_settings,
    deploys_of,
)
from diagnostics.sources.tracing.blame.settings.commits import DeclaringCommit, declaring_commit
from diagnostics.sources.tracing.blame.settings.faults import SettingFault, SettingFaults
from diagnostics.sources.tracing.common.redacted import origin_of, shown_commit
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.parent_errors import without_details
from diagnostics.sources.tracing.declarations.setting_origins import declared_setting
from diagnostics.text.git_addresses import repository_key

_MOST_SETTINGS = 4
"""More that could each explain the fault single out none."""


def read_deployed_setting(app: TracedApp, read: Read) -> Json:
    """For a failing field: the setting that gave it its value, in the deploys since that of `history_id`."""
    deploys = deploys_of(app)
    first = next((at for at, each in enumerate(deploys) if each.record.number("id") == read.history_id), None)
    if first is None or not deploys[-1].is_comparable:
        return {}
    faults = SettingFaults(deploys[-1], read)
    by_deploy = [faults.between(earlier, later) for earlier, later in reversed([*pairwise(deploys[first:])])]
    sure = next((found for found in by_deploy if any(fault.sure for fault in found)), None)
    return _shown(app, sure or next(filter(None, by_deploy), []))


def read_faulty_setting(app: TracedApp, read: Read) -> Json:
    """For the `setting` at fault or, without one, for those that have broken the render since the last deploy."""
    now = DeployedSettings(app, app.app.source_settings, None)
    last = [each for each in deploys_of(app) if each.record.time("deployedAt")][-1:]
    changes = changes_of_settings(last[0], now) if last else []
    changes = [each for each in changes if each.path == read.setting] if read.setting else _breaking(app, changes)
    found = _shown(app, [SettingFault(each, sure=True, proven=True) for each in changes], breaks_the_render=True)
    if found or not read.setting:
        return found
    origin = declared_origin(app, read.setting)
    return {"origin": origin and origin.model_dump(mode="json")}


def declared_origin(app: TracedApp, path: Path, *, confirmed: bool = True) -> FieldOrigin | None:
    """`confirmed` says that this setting is known to be the one at fault."""
    if (found := declared_setting(app, path)) is None:
        return None
    origin = origin_of(app, found.setting, confirmed=confirmed and found.setting.literal)
    return origin.but(outside=app.tracer.redactor.text(found.outside))


def _breaking(app: TracedApp, changes: list[SettingChange]) -> list[SettingChange]:
    """Those that explain the error: with today's settings, the revision that was deployed fails in the same way."""
    errors = [fault for each in app.app.conditions("ComparisonError") if (fault := classify(each.text("message")))]
    if not changes or not errors or not changes[0].earlier.is_comparable:
        return []
    old = _error_at(app, changes[0].earlier.revisions)
    if old is None:
        # A branch may have been broken after the pin was moved to it.
        pins = [each for each in changes if each.is_pin]
        return [each for each in pins if not _is_branch(app, app.app.sources[each.source_index])]
    own = [each for each in changes if not each.is_pin] if old == app.tracer.redactor.text(errors[0].error) else []
    return [each for each in own if _is_named(each, old)] or own


def _error_at(app: TracedApp, revisions: Sequence[str]) -> str | None:
    try:
        app.render(revisions)
    except RefusedError as error:
        return fault.error if (fault := classify(error.message)) else ""
    return None


def _is_branch(app: TracedApp, source: Doc) -> bool:
    if source["chart"]:
        return any(mark in source.text("targetRevision") for mark in "*^~<>x")
    return (clone := app.clone(source)) is None or clone.branch(source.text("targetRevision")) is not None


def _is_named(change: SettingChange, error: str) -> bool:
    values = (
        [each for each in change.new if each not in (change.old or ())]
        if isinstance(change.new, list)
        else [change.new]
    )
    names = [step.strip("[]") for step in change.within_source[2:] if step != "value"]
    return any(len(word) > 2 and word in error for word in (*map(as_text, values), ".".join(names)))


def _shown(app: TracedApp, faults: list[SettingFault], *, breaks_the_render: bool = False) -> Json:
    """A commit is named only if it made every one of these changes."""
    faults = list({fault.change.path: fault for fault in sorted(faults, key=lambda fault: fault.proven)}.values())
    if not faults or len(faults) > _MOST_SETTINGS:
        return {}
    with without_details():
        commits = [declaring_commit(fault.change) for fault in faults]
    fault, found = faults[0], commits[0]
    if found is None or any(each is None or each.guilt.entry != found.guilt.entry for each in commits):
        origin = declared_origin(app, fault.change.path, confirmed=fault.proven) if len(faults) == 1 else None
        return {"origin": origin.model_dump(mode="json")} if origin and fault.sure else {}
    if breaks_the_render and _rendered_afterwards(app, fault.change, found):
        return {}
    redactor, change, confirmed = app.tracer.redactor, fault.change, found.confirmed and fault.proven
    origin = origin_of(app, found.setting, confirmed=confirmed and len(faults) == 1) if found.setting else None
    value = changed_setting(dotted(change.path[1:]), change.old, change.new)
    sides = {"before": redactor.allowed(value.before, change.path), "after": redactor.allowed(value.after, change.path)}
    return {
        "commit": shown_commit(app, found.clone, found.guilt.entry)
        .but(merge=found.guilt.merge)
        .model_dump(mode="json"),
        "confirmed": confirmed,
        "proven": fault.proven,
        "sure": fault.sure,
        "origin": origin and origin.model_dump(mode="json"),
        "value": value.but(path=redactor.text(value.path), **sides).model_dump(mode="json"),
    }


def _rendered_afterwards(app: TracedApp, change: SettingChange, found: DeclaringCommit) -> bool:
    """The commit that moved a folder and its `path` together is not the one that later deleted the folder."""
    if change.is_pin:
        return False
    pairs = zip(app.app.sources, change.earlier.revisions, strict=False)
    commit, own = found.guilt.merge or found.guilt.entry.revision, repository_key(found.clone.address)
    revisions = [commit if repository_key(source.text("repoURL")) == own else old for source, old in pairs]
    return commit in revisions and _error_at(app, revisions) is None
