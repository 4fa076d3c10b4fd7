"""Whether a fault's own words lead to a changed field. A render shows only who changed it. Nothing here is redacted."""

import re
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from diagnostics.model.diagnosis import Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import FaultWords, Read
from diagnostics.origins.blame.diffs import as_text
from diagnostics.redaction.fields import Path, dotted
from diagnostics.sources.argocd.stable_changes import Manifests
from diagnostics.sources.tracing.blame.fields.failing_fields import FailingField, counterpart, fitting_fields, leaves_of
from diagnostics.text.quantities import quantity
from diagnostics.text.terms import words_of

_CONTAINER = re.compile(r"[cC]ontainers\[([^\]]+)\]")
_ITEM = re.compile(r"\[[^\]]*\]")
_IN_MANY_FIELDS = re.compile(r"(?i).?|true|false|tcp|https?|get|in|exists|equal|no(?:schedule|execute)|always|default")
_COMMON_NAMES = frozenset(("name", "value", "key", "spec", "port", "path", "type"))


class Tie(IntEnum):
    """How far a change is shown to bear on a fault."""

    NONE = 0
    SUSPECTED = 1
    SURE = 2


@dataclass(frozen=True)
class Ties:
    """For the fault of one read. `good` is the last good render, or empty if there is none."""

    read: Read
    good: Manifests

    def of(self, field: FailingField) -> Tie:
        return self.of_change(field, field.value_in(self.good))

    def of_change(self, field: FailingField, old: Any) -> Tie:
        """`old` is the value that the field had."""
        if (words := self.read.words) is None:
            return Tie.SURE
        if not field.path:
            return Tie.SURE if field.key not in field.failing else self._of_a_new_object(words)
        # Without culprits, the error has named the field.
        culprits = self.read.culprits or (Culprit(path=f"{re.escape(dotted(field.path))}$"),)
        return max(self._by(culprit, field, old, words) for culprit in culprits)

    def _of_a_new_object(self, words: FaultWords) -> Tie:
        """It has none of the fields at fault, so it is merely involved, unless it is refused for what it lacks."""
        is_refused = all(culprit.tie == "always" or not culprit.sure for culprit in self.read.culprits)
        return Tie.SUSPECTED if is_refused and not words.point_elsewhere else Tie.NONE

    def _by(self, culprit: Culprit, field: FailingField, old: Any, words: FaultWords) -> Tie:
        match = re.search(culprit.path, dotted(field.path))
        if not match or culprit.tie == "never" or not _fits(culprit, field, old):
            return Tie.NONE
        if culprit.value and self._was_so_before(culprit, field):
            return Tie.NONE
        if culprit.brings and (not old or words_of(culprit.brings) <= words_of(as_text(old))):
            return Tie.NONE
        is_exact = culprit.tie == "always" or culprit.value or culprit.was
        is_only = culprit.sure and not culprit.tie and self._is_singled_out(match, culprit, field)
        is_named = not culprit.tie and _is_named(match, field.path, words)
        if is_exact or is_only or is_named or field.words or _is_quoted(field, old, words):
            return Tie.SURE if culprit.sure else Tie.SUSPECTED
        # Any fault can come with new code, and no error quotes its image.
        is_code = field.path[-1] == "image" and not words.point_elsewhere and not _quotes_a_config(field, self.read)
        return Tie.SUSPECTED if is_code else Tie.NONE

    def _was_so_before(self, culprit: Culprit, field: FailingField) -> bool:
        """Whoever adds a second reference to what is gone has not made it fail. Many things share a port's number."""
        before = fitting_fields(self._earlier(field), [culprit]) if not culprit.value.isdecimal() else []
        return any(FailingField(field.key, each.path, self.good).is_in(field.failing) for each in before)

    def _is_singled_out(self, match: re.Match[str], culprit: Culprit, field: FailingField) -> bool:
        """The pattern spells out the field, and no other port, volume or container has one like it."""
        path, value = match.string, field.rendered.value
        holds_many = field.path[-1] in ("args", "command") or "\n" in as_text(value).strip()
        if match.end() < len(path) or holds_many:
            return False

        def shape(steps: Path) -> str:
            text = dotted(steps)
            container = _CONTAINER.search(text)
            return f"{container[1] if container and culprit.container else ''} {_ITEM.sub('', text)}"

        sides = (self._earlier(field), field.rendered.manifest)
        alike = {at for side in sides for at, _ in leaves_of(side.value, ()) if shape(at) == shape(field.path)}
        return len(alike | {field.path}) == 1

    def _earlier(self, field: FailingField) -> Doc:
        return self.good.get(counterpart(field.key, self.good), Doc())


def _fits(culprit: Culprit, field: FailingField, old: Any) -> bool:
    new, container = as_text(field.rendered.value), _CONTAINER.search(dotted(field.path))
    if culprit.container and container and container[1] != culprit.container:
        return False
    before, after = quantity(as_text(old)), quantity(new)
    if culprit.moved and before is not None and after is not None and (after > before) != (culprit.moved == "up"):
        return False
    return culprit.value in ("", new) and culprit.was in ("", as_text(old))


def _is_quoted(field: FailingField, old: Any, words: FaultWords) -> bool:
    """Its new value or its old one. Of a list, a file or an address, only what differs."""
    texts = [as_text(value) for value in (old, field.rendered.value) if value is not None]
    if any(text.startswith("/") for text in texts):
        return any(f"{said}/".startswith(f"{text.rstrip('/')}/") for text in texts for said in words.values)
    if field.path[-1] == "image":
        return _is_said({as_text(field.rendered.value)}, words.values)
    differing = words_of(as_text(old)) ^ words_of(as_text(field.rendered.value))
    # A Service's name begins its address.
    hosts = {word.partition(".")[0] for word in differing if ".svc" in word}
    return _is_said({*texts, *differing, *hosts}, words.values)


def _is_named(match: re.Match[str], path: Path, words: FaultWords) -> bool:
    """Its variable, key or volume or, outside a list, a part of its path that the pattern leaves open."""
    inner = max((at + 2 for at, name in enumerate(path) if name.lower().endswith("containers")), default=0)
    items = {name[1:-1] for name in path[inner:] if name.startswith("[")}
    if items or path[0] in ("data", "stringData", "binaryData"):
        names = {name for name in items or path[1:2] if not name.isdecimal()}
        return _is_said(names, (*words.values, *(each.rpartition("/")[2] for each in words.values)))
    left_open = {name for at, name in enumerate(path) if len(dotted(path[: at + 1])) > match.end()}
    return _is_said((left_open or {path[-1]}) - _COMMON_NAMES - {"args", "command", "image"}, words.names)


def _is_said(found: set[str], said: tuple[str, ...]) -> bool:
    return any(not _IN_MANY_FIELDS.fullmatch(word) for word in found.intersection(said))


def _quotes_a_config(field: FailingField, read: Read) -> bool:
    """Pods read a ConfigMap as they start, so a new image may only have brought an older edit of it to light."""
    terms, used = (
        set(read.matching.split()),
        {as_text(value) for _, value in leaves_of(field.rendered.manifest.value, ())},
    )
    maps = (each for key, each in field.failing.items() if key[1] == "ConfigMap" and key[3] in used)
    return any(terms & words_of(f"{key} {text}") for each in maps for key, text in each.mapping("data").items())
