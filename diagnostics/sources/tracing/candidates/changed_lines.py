"""The line that brings a foretold fault. It must spell out the failing field, or be the one edit that explains it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from diagnostics.errors import RefusedError
from diagnostics.model.base import Json
from diagnostics.model.diagnosis import Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.git import FieldOrigin
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.clues import ErrorClues, FieldClues
from diagnostics.origins.blame.diffs import as_text, is_data
from diagnostics.origins.blame.lines import line_of
from diagnostics.origins.blame.places import DiffPlaces, GuiltyLine
from diagnostics.origins.tools import settings_of
from diagnostics.redaction.allow_list import is_harmless_value
from diagnostics.redaction.fields import dotted
from diagnostics.rules.source.render_errors import render_error
from diagnostics.sources.argocd.stable_changes import Key, Manifests
from diagnostics.sources.tracing.blame.breaking_commit import named_line
from diagnostics.sources.tracing.blame.field_origins import MOST_FIELDS
from diagnostics.sources.tracing.blame.fields.failing_fields import FailingField, counterpart, fitting_fields, key_of
from diagnostics.sources.tracing.blame.search.commit_diffs import diff_between
from diagnostics.sources.tracing.common.dry_source import as_authored
from diagnostics.sources.tracing.common.inputs import inputs_with_links
from diagnostics.sources.tracing.common.redacted import origin_of
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.text.quantities import quantity
from diagnostics.text.words import is_commit

_LATER_DOCUMENT = re.compile(r"\S\s*\n---")


class _Change:
    """An app's files and renders without a change and with it. `before` is empty where it has had no revision."""

    def __init__(self, app: TracedApp, read: Read) -> None:
        self.app, self._before, self._after = as_authored(app), read.before, read.after
        self.sources = self.app.sources(read.after)

    @cached_property
    def new(self) -> Manifests:
        return self.app.render(self._after)

    @cached_property
    def old(self) -> Manifests:
        try:
            return self.app.render(self._before) if self._before else {}
        except RefusedError:
            return {}

    @cached_property
    def places(self) -> DiffPlaces | None:
        """None unless all that moved is one listed repository."""
        moved = [
            each for each in zip(self.app.app.sources, self._before, self._after, strict=False) if each[1] != each[2]
        ]
        if len({each[1:] for each in moved}) != 1:
            return None
        source, before, after = moved[0]
        if not (is_commit(before) and is_commit(after) and (clone := self.app.clone(source))):
            return None
        inputs = [*inputs_with_links(self.sources), *inputs_with_links(self.app.sources(self._before))]
        return DiffPlaces(diff_between(clone, before, after, inputs), *map(clone.at, (before, after, after)))

    def proven(self, line: GuiltyLine | None) -> FieldOrigin | None:
        return origin_of(self.app, line.setting, confirmed=True) if line and line.is_only else None


def read_changed_lines(app: TracedApp, read: Read) -> list[Json]:
    """Like `read_origins`, for the fields that the change sets. With `matching`, the place of that render error."""
    change = _Change(app, read)
    if read.matching:
        return [_shown("", _of_error(change, read.matching))]
    keys = [key_of(each.object, change.old | change.new) for each in read.suspects]
    fields = _changed_fields(change, keys, read.culprits) or _whole_objects(change, keys[0], read.culprits)
    if len(fields) > MOST_FIELDS:
        return []
    return [_shown(_value(change.app, each), _of_field(change, each)) for each in fields]


def _shown(value: str, origin: FieldOrigin | None) -> Json:
    return {"value": value, "origin": origin and origin.model_dump(mode="json")}


def _value(app: TracedApp, field: FailingField) -> str:
    value = field.rendered.value
    is_harmless = field.path and is_harmless_value(field.key[1], dotted(field.path), value)
    return app.tracer.redactor.allowed(as_text(value), field.path) if is_harmless else ""


def _changed_fields(change: _Change, keys: Sequence[Key], culprits: Sequence[Culprit]) -> list[FailingField]:
    """Those that the first culprit describes which describes any. The likeliest come first."""
    for culprit in sorted(culprits, key=lambda each: not each.sure):
        found: dict[object, FailingField] = {}
        for key in (key for key in keys if key in change.new and culprit.tie != "never"):
            earlier = change.old.get(counterpart(key, change.old), Doc())
            # In a new object every field has changed, which singles out none.
            sides = [change.new[key], earlier] if culprit.sure or earlier else []
            wanted = culprit.but(was="", value=culprit.was or culprit.value)
            for side in sides[1:] if culprit.was else sides[: 1 if culprit.value else 2]:
                fields = (FailingField(key, each.path, change.new) for each in fitting_fields(side, [wanted]))
                found |= {(key, each.path): each for each in fields if _moved(each, change.old, culprit)}
        if found:
            # Of a replaced item, the new one is to be corrected.
            return [each for each in found.values() if each.rendered.value is not None] or [*found.values()]
    return []


def _moved(field: FailingField, old: Manifests, culprit: Culprit) -> bool:
    before, after = field.value_in(old), field.rendered.value
    low, high = (quantity(as_text(each)) for each in (before, after))
    as_described = not culprit.moved or low is None or high is None or culprit.moved == ("up" if high > low else "down")
    return before != after and as_described


def _whole_objects(change: _Change, key: Key, culprits: Sequence[Culprit]) -> list[FailingField]:
    """One that leaves Git or, where the fault lies in none of its fields, a new one."""
    if key in change.old and key not in change.new:
        return [FailingField(key, (), change.new)]
    is_new = key in change.new and key not in change.old
    return [FailingField(key, ("kind",), change.new)] if is_new and not culprits else []


def _of_field(change: _Change, field: FailingField) -> FieldOrigin | None:
    if not field.path:
        return change.proven(change.places.of_object(field.key[3])) if change.places else None
    value, settings = as_text(field.rendered.value), settings_of(change.sources, field.rendered)
    if (best := next(iter(settings), None)) and best.literal and best.present and as_text(best.value) == value:
        return origin_of(change.app, best, confirmed=True) if best.file else None
    clues = FieldClues(settings, field.path, as_text(field.value_in(change.old)), value)
    return change.proven(change.places.of_field(clues)) if change.old and change.places else None


def _of_error(change: _Change, error: str) -> FieldOrigin | None:
    named = named_line(change.sources, error)
    text = named.files.read(named.file).get(named.file, "") if named and named.files else ""
    # A parser counts from the start of the document that it was given.
    if named and is_data(named.file) and "yaml: line" in error and _LATER_DOCUMENT.search(text):
        named = replace(named, line=0)
    clues = ErrorClues(
        render_error(error).reason, named.file if named else "", line_of(text, named.line) if named else ""
    )
    edited = change.proven(change.places.of_error(clues, named)) if change.places else None
    return edited or (origin_of(change.app, named, confirmed=True) if named else None)
