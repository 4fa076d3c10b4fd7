"""Ties a changed setting of the Application to a failing field. No render shows that: all use today's settings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from diagnostics.errors import RefusedError
from diagnostics.model.diagnosis import Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.diffs import as_text
from diagnostics.origins.common.inner_values import alike, value_in
from diagnostics.origins.model import RenderedField, Setting
from diagnostics.origins.tools import settings_of
from diagnostics.redaction.fields import dotted
from diagnostics.sources.argocd.field_diffs import differing_paths
from diagnostics.sources.argocd.stable_changes import Manifests
from diagnostics.sources.tracing.blame.fields.failing_fields import FailingField, fitting_fields, key_of
from diagnostics.sources.tracing.blame.fields.ties import Tie, Ties
from diagnostics.sources.tracing.blame.settings.changes import DeployedSettings, SettingChange, changes_of_settings
from diagnostics.text.quantities import quantity

_MOST_FIELDS = 40
_FILE_CHOOSERS = (("path",), ("helm", "valueFiles"), ("kustomize", "components"))


@dataclass(frozen=True)
class SettingFault:
    """A change that gave a failing field its value."""

    change: SettingChange
    sure: bool
    """The field is at fault, and not only suspected."""
    proven: bool
    """A render shows the change, or the field holds the setting's very value."""


@dataclass(frozen=True)
class _Suspect:
    field: FailingField
    culprit: Culprit
    settings: Sequence[Setting]


class SettingFaults:
    """For the fields that one read suspects, in the newest deploy."""

    def __init__(self, failing: DeployedSettings, read: Read) -> None:
        self._failing, self._read = failing, read
        self._manifests = manifests = failing.app.render(failing.revisions)
        sources = failing.sources(failing.revisions)
        found = [
            (FailingField(key, field.path, manifests), culprit)
            for key in dict.fromkeys(key_of(each.object, manifests) for each in read.suspects)
            for culprit in sorted(read.culprits, key=lambda culprit: not culprit.sure)
            for field in fitting_fields(manifests.get(key, Doc()), [culprit])
        ]
        self._suspects = [
            _Suspect(field, culprit, settings_of(sources, field.rendered)) for field, culprit in found[:_MOST_FIELDS]
        ]

    def between(self, earlier: DeployedSettings, later: DeployedSettings) -> list[SettingFault]:
        """Only the sure ones, if there are any."""
        today = self._failing.application.value
        changes = [each for each in changes_of_settings(earlier, later) if alike(each.new, value_in(today, each.path))]
        faults = [fault for suspect in self._suspects for fault in self._of_field(suspect, changes)]
        if not any(fault.sure for fault in faults):
            faults += self._of_pins([each for each in changes if each.is_pin])
        return [fault for fault in faults if fault.sure] or faults

    def _of_field(self, suspect: _Suspect, changes: list[SettingChange]) -> Iterator[SettingFault]:
        own = [each for each in changes if not each.is_pin]
        if not own or not own[0].earlier.is_comparable:
            return
        earlier, later, field = own[0].earlier, own[0].later, suspect.field.rendered
        # The old settings on the new files show what the settings alone did.
        former = settings_of(earlier.sources(later.revisions), field)
        for change in own:
            if change.within_source in _FILE_CHOOSERS:
                tied, proven = _chose_the_file(change, field, suspect.settings, former, own), False
            else:
                tied, proven = _sets(change, suspect, former)
            # The field's other words are as they were.
            old = as_text(field.value).replace(_telling(change.new), _telling(change.old)) if proven else change.old
            if tied and (tie := Ties(self._read, {}).of_change(suspect.field, old)):
                yield SettingFault(change, suspect.culprit.sure and tie is Tie.SURE, proven)

    def _of_pins(self, pins: list[SettingChange]) -> Iterator[SettingFault]:
        """Each is put back alone. Sources that share a repository can only move together."""
        for pin in pins if pins and pins[0].earlier.is_comparable else ():
            app, old, new = pin.later.app, pin.earlier.revisions, pin.later.revisions
            moved = old[pin.source_index], new[pin.source_index]
            back = tuple(was if (was, now) == moved else now for was, now in zip(old, new, strict=True))
            try:
                sure = self._differs(app.render(back), app.render(new)) if back != new else None
            except RefusedError:
                continue
            if sure is not None:
                yield SettingFault(pin, sure, proven=True)

    def _differs(self, before: Manifests, after: Manifests) -> bool | None:
        """Whether a sure suspect does. None if no suspect does."""
        ties, found = Ties(self._read, before), []
        for each in self._read.suspects if self._read.before else ():
            key = key_of(each.object, after | before)
            paths = differing_paths(before.get(key, Doc()), after.get(key, Doc()))
            paths = [()] if (key in before) != (key in after) else [at for at in paths if dotted(at) == each.path]
            found += [ties.of(FailingField(key, path, after)) for path in paths]
        found += [
            ties.of(each.field)
            for each in self._suspects
            if each.field.is_in(after) and not each.field.is_in(before)
            if _fits(each.culprit, each.field.value_in(before), each.field.value_in(after))
        ]
        return max(found) is Tie.SURE if any(found) else None


def _sets(change: SettingChange, suspect: _Suspect, former: Sequence[Setting]) -> tuple[bool, bool]:
    """Whether the change gave the field its value, and whether the field's text bears that out."""
    shown = as_text(suspect.field.rendered.value)
    now, was = (_held_in(change, settings) for settings in (suspect.settings, former))
    if now and change.new is not None:
        new = _telling(change.new)
        olds = [change.old] if change.old is not None else [each.value for each in former if each.key == now.key]
        # A value that only moved here from a file has not changed.
        if new in map(_telling, [*olds, *(each.value for each in former if change.old is None)]):
            return False, False
        fits = _fits(suspect.culprit, next(iter(olds), None), change.new)
        return fits and (new in shown or now is suspect.settings[0]), new in shown
    named = any(each.key == _helm_key(change) for each in suspect.settings)
    if change.new is None and (was or named) and _telling(change.old) not in shown:
        return _fits(suspect.culprit, change.old, suspect.field.rendered.value), False
    return False, False


def _held_in(change: SettingChange, settings: Sequence[Setting]) -> Setting | None:
    """A tool may name an item by its index, and the change by its name."""
    both = [each.application.value for each in (change.earlier, change.later)]
    holders = [found for each in both if (found := value_in(each, change.path[:-1])) is not None]
    for setting in settings:
        if setting.present and setting.in_application[-1:] == change.path[-1:]:
            own = [value_in(each, setting.in_application[:-1]) for each in both]
            if setting.in_application == change.path or any(one is other for one in own for other in holders):
                return setting
    return None


def _helm_key(change: SettingChange) -> str:
    tool, group, *rest = (*change.within_source, "", "")
    if (tool, group) == ("helm", "parameters"):
        return rest[0][1:-1]
    return dotted(tuple(rest[:-2])) if tool == "helm" and group in ("values", "valuesObject") else ""


def _chose_the_file(
    change: SettingChange,
    field: RenderedField,
    now: Sequence[Setting],
    former: Sequence[Setting],
    changes: list[SettingChange],
) -> bool:
    """The switch alone brought the value: the other file had it before, and the old file still has not."""
    if not now or not now[0].file or sum(each.within_source in _FILE_CHOOSERS for each in changes) > 1:
        return False
    past = settings_of(change.earlier.sources(change.earlier.revisions), field)
    waiting = settings_of(change.later.sources(change.earlier.revisions), field)
    had_it = any(replace(each, files=None, line=0) == replace(now[0], files=None, line=0) for each in waiting)
    return had_it and now[0].value not in [each.value for each in (*past, *former)]


def _telling(value: object) -> str:
    """Of Kustomize's `old=new:tag`, what the field gets."""
    return as_text(value).rpartition("=")[2]


def _fits(culprit: Culprit, old: object, new: object) -> bool:
    before, after = quantity(as_text(old)), quantity(as_text(new))
    return not culprit.moved or before is None or after is None or (after > before) == (culprit.moved == "up")
