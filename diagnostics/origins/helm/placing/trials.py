"""Tries changes to the values on the outline of a template, to find those that give a wanted object."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from diagnostics.origins.helm.placing.pasting import is_harmless
from diagnostics.origins.helm.templates.outline import ChartOutliner, OutlinedObject, TemplateOutline
from diagnostics.origins.helm.templates.terms import ValueMark
from diagnostics.origins.helm.values.keys import Key, is_switch, starts_with, value_at, with_value, words
from diagnostics.origins.helm.values.schemas import is_forbidden
from diagnostics.text.yaml.values import ABSENT, merged, same

Changes = Mapping[Key, Any]
"""New values by key."""

_MOST_TRIALS = 40
_PROBE = "zqz{}zqz"
_PROBES = re.compile(r"zqz(\d+)zqz")
_FILLERS = words("spec template metadata name value probe")


def differences(have: Any, want: Any, key: Key = ()) -> Iterator[Key]:
    """The outermost fields that `have` lacks, and the innermost that differ."""
    if isinstance(have, dict) and isinstance(want, dict):
        for name in want | have:
            yield from differences(have.get(name, ABSENT), want.get(name, ABSENT), (*key, name))
    elif isinstance(have, list) and isinstance(want, list) and len(have) == len(want):
        for index, pair in enumerate(zip(have, want, strict=True)):
            yield from differences(*pair, (*key, index))
    elif not (_is_nothing(have) and _is_nothing(want)) and not same(have, want):
        yield key


def _is_nothing(value: Any) -> bool:
    return value is ABSENT or value is None


@dataclass(frozen=True)
class ValueTrials:
    """For one object."""

    outliner: ChartOutliner
    found: OutlinedObject

    def changes_for(self, wanted: Any) -> Changes | None:
        """Those that make the object so, and leave the release's other objects as they are."""
        ideas = islice(self._ideas(self.found, wanted, {}), _MOST_TRIALS)
        return next(filter(None, (self._finished(changes, wanted) for changes in ideas)), None)

    def shared_image(self, wanted: Any) -> Changes | None:
        """The values that give a container the wanted image, whichever others they give it too."""
        fields = list(differences(self.found.plain, wanted))
        if len(fields) != 1 or fields[0][-1] != "image":
            return None
        for changes in self._direct(self.found, fields[0], wanted, {}):
            if (tried := self._tried(changes)) and value_at(tried.plain, fields[0]) == value_at(wanted, fields[0]):
                return changes
        return None

    def keys_that_add(self, field: Key) -> list[Key]:
        """Those that would make an absent field appear. The ones that the app has set come first."""
        _, missing = self.found.term.nearest(field)
        absent, release = field[: len(field) - len(missing) + 1], self.outliner.release
        ideas: list[Changes] = [
            {(*key, *field[depth:]): _PROBE.format(0)} for key, depth in self._holders(absent, field)
        ]
        ideas += self._flips(absent)
        keys = [
            next(iter(changes))
            for changes in ideas[:_MOST_TRIALS]
            if (tried := self._tried(changes)) and not _is_nothing(value_at(tried.plain, field))
        ]
        return sorted(dict.fromkeys(keys), key=lambda key: not (layer := release.winner(key)) or layer.is_default)

    def leaves_others_alone(self, values: Any, keys: list[Key], edited: Mapping[str, str] = {}) -> bool:
        own = self.found.template
        if list(self.outliner.templates(values)) != [(each.chart, each.file) for each in self._outlines]:
            return False
        for before in self._outlines:
            reads = any(starts_with(key, read) or starts_with(read, key) for key in keys for read in set(before.reads))
            if not reads and not edited:
                continue
            after = self.outliner.outline(before.chart, before.file, values, edited)
            skipped = self.found.index if (before.chart, before.file) == (own.chart, own.file) else -1
            if after.is_broken or _others(before, skipped) != _others(after, skipped):
                return False
        return self.outliner.budget.left > 0

    @cached_property
    def _outlines(self) -> list[TemplateOutline]:
        values = self.outliner.release.values
        return [self.outliner.outline(chart, file, values) for chart, file in self.outliner.templates(values)]

    def _values(self, changes: Changes) -> Any:
        values = self.outliner.release.values
        for key, value in changes.items():
            values = with_value(values, key, value)
        return values

    def _tried(self, changes: Changes) -> OutlinedObject | None:
        before = self.found.template
        after = self.outliner.outline(before.chart, before.file, self._values(changes))
        worse = after.is_refused > before.is_refused or after.is_partial > before.is_partial
        return None if worse or len(after.objects) != len(before.objects) else OutlinedObject(after, self.found.index)

    def _finished(self, changes: Changes, wanted: Any, rounds: int = 4) -> Changes | None:
        """A switch brings in a block with the chart's defaults, whose fields are then set in their turn."""
        if (tried := self._tried(changes)) is None:
            return None
        if not (left := list(differences(tried.plain, wanted))):
            # What the chart shares with its subcharts may reach objects that cannot be seen.
            is_private = all("global" not in key for key in changes)
            if not is_private or any(is_forbidden(self.found.template.chart, *each) for each in changes.items()):
                return None
            return changes if self.leaves_others_alone(self._values(changes), [*changes]) else None
        more = dict(changes)
        for field in left:
            if (idea := next(self._direct(tried, field, wanted, changes), None)) is None:
                return None
            more |= idea
        return self._finished(more, wanted, rounds - 1) if rounds and more != changes else None

    def _ideas(self, current: OutlinedObject, wanted: Any, changes: Changes) -> Iterator[Changes]:
        if not (fields := list(differences(current.plain, wanted))):
            return
        field = fields[0]
        yield from self._direct(current, field, wanted, changes)
        if _is_nothing(value_at(current.plain, field)):
            yield from self._flips(field)
        # Last, a key that takes the place of all that is above the field, as `customReadinessProbe` does.
        for depth in range(len(field) - 1, max(len(field) - 3, 1), -1):
            whole = value_at(wanted, field[:depth])
            if isinstance(whole, dict) and is_harmless(whole, field[:depth]):
                yield from ({key: whole} for key in self._named_like(field[:depth], current))

    def _direct(self, current: OutlinedObject, field: Key, wanted: Any, changes: Changes) -> Iterator[Changes]:
        want, have = value_at(wanted, field), value_at(current.plain, field)
        if want is ABSENT:
            return
        term, missing = current.term.nearest(field)
        marked = [] if missing or term.items or term.entries else term.all_marks()
        keys = [mark.key for mark in marked if isinstance(mark, ValueMark) and "global" not in mark.key]
        keys = [key for key in keys if not isinstance(value_at(self._values(changes), key), bool) or want is bool(want)]
        if isinstance(want, str) and isinstance(have, str) and (parts := self._parts(keys, field, have, want, changes)):
            yield parts
        yield from ({key: want} for key in keys)
        if isinstance(want, list) and isinstance(have, list):
            want = want[len(have) :]
        elif not _is_nothing(have):
            return
        for holder, depth in self._holders(field, field, current):
            key = (*holder, *field[depth:])
            old = value_at(self._values(changes), key)
            yield {key: merged(old, want) if isinstance(old, dict | list) and old else want}

    def _parts(self, keys: list[Key], field: Key, have: str, want: str, changes: Changes) -> Changes:
        """For a text that is put together from several values, those of them that must differ."""
        tried = self._tried({**changes, **{key: _PROBE.format(index) for index, key in enumerate(keys)}})
        layout = value_at(tried.plain, field) if tried else None
        old, new = (_split(layout, text) if isinstance(layout, str) else {} for text in (have, want))
        return {keys[index]: part for index, part in new.items() if old.get(index) != part and index < len(keys)}

    def _holders(self, absent: Key, field: Key, current: OutlinedObject | None = None) -> Iterator[tuple[Key, int]]:
        """Keys that may stand for the field or for something above it, each with the length of that one's path."""
        current = current or self.found
        above, _ = current.term.nearest(absent[:-1])
        for name, sibling in above.entries.items():
            for mark in sibling.heading:
                if isinstance(mark, ValueMark) and mark.key[-1:] == (name,):
                    yield mark.key[:-1], len(absent) - 1
        for depth in range(len(field), max(len(absent) - 3, 1), -1):
            if depth >= len(absent) or not any(isinstance(part, int) for part in field[depth : len(absent)]):
                yield from ((key, depth) for key in self._named_like(field[:depth], current))

    def _named_like(self, field: Key, current: OutlinedObject) -> list[Key]:
        last = words(field[-1]) - _FILLERS or words(field[-1])
        around = words(*field, current.term.child("kind").value)
        keys = [key for key in dict.fromkeys(current.template.reads) if words(key[-1]) & last]
        keys.sort(key=lambda key: (-len(words(key[-1]) & last), -self._nearness(key), len(words(*key) - around)))
        return keys[:6]

    def _nearness(self, key: Key) -> int:
        """Where a template makes an object for each item of a list or map, this object's own item is nearest."""
        marks = self.found.term.child("metadata").child("name").all_marks()
        naming = [mark.key for mark in marks if isinstance(mark, ValueMark)]
        shared = (depth for each in naming for depth in range(1, len(each) + 1) if starts_with(key, each[:depth]))
        return max(shared, default=0)

    def _flips(self, field: Key) -> list[Changes]:
        """Of the switches that the template reads: first those that are named for the field."""
        values, named = self.outliner.release.values, words(*field[-2:]) - _FILLERS
        keys = [key for key in dict.fromkeys(self.found.template.reads) if is_switch(key)]
        keys.sort(key=lambda key: (not words(*key) & named, -self._nearness(key)))
        return [{key: value_at(values, key) is not True} for key in keys[:8]]


def _others(outline: TemplateOutline, skipped: int) -> list[Any]:
    """Argo CD never applies a chart's tests."""
    hooks = (value_at(each, ("metadata", "annotations", "helm.sh/hook")) for each in outline.plain)
    pairs = enumerate(zip(outline.plain, hooks, strict=True))
    return [each for index, (each, hook) in pairs if index != skipped and not str(hook).startswith("test")]


def _split(layout: str, text: str) -> dict[int, str]:
    """What stands in the text where the layout has each probe. Empty if it does not fit."""
    start, *rest = _PROBES.split(layout)
    if not rest or not text.startswith(start) or not text.endswith(rest[-1]):
        return {}
    parts, left = {}, text[len(start) : len(text) - len(rest[-1])]
    for index, after in zip(rest[:-2:2], rest[1:-1:2], strict=True):
        if not after or after not in left:
            return {}
        parts[int(index)], _, left = left.partition(after)
    return parts | {int(rest[-2]): left}
