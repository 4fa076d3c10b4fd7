"""A three-way merge of a file. For YAML the keys decide, and lines are merged only where that gives the same data."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostics.origins.revert.lines import merge_lines
from diagnostics.text.yaml.changes import identity
from diagnostics.text.yaml.nodes import BOM, UnreadableYamlError, documents
from diagnostics.text.yaml.splicing import rewrite
from diagnostics.text.yaml.values import ABSENT, Steps, item_steps, name_of, paired, same

_DOCUMENT_START = re.compile(r"^(?=---(?:\s|$))", re.M)
_Origins = tuple[int | None, int | None, int | None]
"""An item's place in the base, in ours and in theirs."""


class MergeConflictError(Exception):
    """Both sides changed the same thing."""

    def __init__(self, steps: Steps = ()) -> None:
        super().__init__("both sides changed the same thing")
        self.steps = steps


@dataclass(frozen=True)
class _Section:
    """A document with the comments and empty documents before it."""

    text: str
    index: int
    value: Any


def merge_text(base: str, ours: str, theirs: str, *, is_yaml: bool = True) -> str:
    """Ours, with what theirs changed in the base. Raises MergeConflictError or CannotEditError."""
    if ours == base or theirs in (base, ours):
        return theirs if ours == base else ours
    mark = BOM if ours.startswith(BOM) else ""
    base, ours, theirs = (text.removeprefix(BOM) for text in (base, ours, theirs))
    by_lines = merge_lines(base, ours, theirs)
    old, own, other = (_sections(text) if is_yaml else None for text in (base, ours, theirs))
    if old is None or own is None or other is None:
        if by_lines is None:
            raise MergeConflictError
        return mark + by_lines
    origins: list[_Origins] = [(0, 0, 0)]
    if not len(old) == len(own) == len(other) == 1:
        origins = _aligned(_values(old), _values(own), _values(other), identity, ())
    wanted = _merged_items(_values(old), _values(own), _values(other), origins, None)
    if same(wanted, _values(own)) and not same(_values(old), _values(other)):
        return mark + ours
    if by_lines is not None and _holds(by_lines, wanted):
        return mark + by_lines
    parts = []
    for (was, now, new), value in zip(origins, wanted, strict=True):
        section = other[new or 0] if now is None else own[now]
        both = was is not None and now is not None and new is not None
        near = merge_lines(old[was or 0].text, section.text, other[new or 0].text) if both else None
        parts.append(near if near and _holds(near, [value]) else rewrite(section.text, section.index, value))
    if not _holds(joined := _joined(parts, "\r\n" if "\r\n" in ours else "\n"), wanted):
        raise MergeConflictError
    return mark + joined


def with_documents(text: str, wanted: list[Any], donor: str) -> str:
    """The text with these documents in place of its own. One that it lacks is copied from the donor."""
    own, spare = _sections(text.removeprefix(BOM)) or [], _sections(donor.removeprefix(BOM)) or []
    parts = []
    for now, new in paired(_values(own), wanted, identity):
        if new is not None:
            like = (each for each in spare if identity(each.value) == identity(wanted[new]))
            section = next(like, _Section("", 0, None)) if now is None else own[now]
            parts.append(rewrite(section.text, section.index, wanted[new]))
    return (BOM if text.startswith(BOM) else "") + _joined(parts, "\r\n" if "\r\n" in text else "\n")


def merge_values(base: Any, ours: Any, theirs: Any, steps: Steps = ()) -> Any:
    """Any of them may be ABSENT, and so may the result."""
    if same(base, theirs) or same(ours, theirs):
        return ours
    if same(base, ours):
        return theirs
    sides = [side for side in (base, ours, theirs) if side is not ABSENT and side is not None]
    # The commit may have brought the map or list itself, to which later ones have added.
    if all(isinstance(side, dict) for side in sides) and isinstance(ours, dict):
        return _merged_maps(_or(base, {}), ours, _or(theirs, {}), steps)
    if all(isinstance(side, list) for side in sides) and isinstance(ours, list):
        base, theirs = _or(base, []), _or(theirs, [])
        return _merged_items(base, ours, theirs, _aligned(base, ours, theirs, name_of, steps), steps)
    if len(sides) == 3 and all(isinstance(side, str) and "\n" in side for side in sides):
        try:
            return merge_text(base, ours, theirs)
        except MergeConflictError:
            pass
    raise MergeConflictError(steps)


def _or(value: Any, empty: Any) -> Any:
    return empty if value is ABSENT or value is None else value


def _merged_maps(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any], steps: Steps) -> dict[str, Any]:
    keys, place = list(ours), 0
    for key in theirs:
        if key not in ours:
            keys.insert(place, key)
        place = keys.index(key) + 1
    values = (
        merge_values(base.get(key, ABSENT), ours.get(key, ABSENT), theirs.get(key, ABSENT), (*steps, key))
        for key in keys
    )
    return {key: value for key, value in zip(keys, values, strict=True) if value is not ABSENT}


def _merged_items(
    base: list[Any], ours: list[Any], theirs: list[Any], origins: Sequence[_Origins], steps: Steps | None
) -> list[Any]:
    """Without steps, the items are documents."""
    labels = item_steps(ours)
    return [
        theirs[new or 0]
        if now is None
        else ours[now]
        if was is None or new is None
        else merge_values(base[was], ours[now], theirs[new], () if steps is None else (*steps, labels[now]))
        for was, now, new in origins
    ]


def _aligned(
    base: list[Any], ours: list[Any], theirs: list[Any], name: Callable[[Any], str | None], steps: Steps
) -> list[_Origins]:
    """Where each item of the merged list comes from."""
    pairs = paired(base, ours, name)
    in_ours = {was: now for was, now in pairs if was is not None and now is not None}
    added = [now for was, now in pairs if was is None and now is not None]

    def among_added(item: Any) -> int | None:
        return next(
            (now for now in added if same(ours[now], item) or (name(item) and name(item) == name(ours[now]))), None
        )

    kept: dict[int, _Origins] = {now: (None, now, None) for now in range(len(ours))}
    restored: dict[int, list[_Origins]] = {}
    last = -1
    for was, new in paired(base, theirs, name):
        if was is None:
            if (twin := among_added(theirs[new or 0])) is None:
                restored.setdefault(last, []).append((None, None, new))
            elif not same(ours[twin], theirs[new or 0]):
                raise MergeConflictError(steps)
            continue
        now = in_ours.get(was, among_added(base[was]))
        last = last if now is None else now
        if new is not None and same(base[was], theirs[new]):
            continue
        if now is None:
            if new is not None and among_added(theirs[new]) is None:
                raise MergeConflictError(steps)
            continue
        untouched = same(base[was], ours[now]) or (new is not None and same(ours[now], theirs[new]))
        # An item without a name is known only by its place, which tells nothing once the list has another length.
        if not untouched and (new is None or not (name(base[was]) or len(base) == len(ours) == len(theirs))):
            raise MergeConflictError(steps)
        if new is None:
            kept.pop(now, None)
        else:
            kept[now] = was, now, new
    return [
        each for now in range(-1, len(ours)) for each in (*([kept[now]] if now in kept else []), *restored.get(now, []))
    ]


def _sections(text: str) -> list[_Section] | None:
    """None unless each document is a map or a list."""
    try:
        roots = [root for root in documents(text) if root.value is not None]
    except UnreadableYamlError:
        return None
    if any(root.kind == "scalar" for root in roots):
        return None
    starts = [found.start() for found in _DOCUMENT_START.finditer(text)]
    cuts = [0, *(next(start for start in starts if start > root.start) for root in roots[:-1]), len(text)]
    firsts = [0, *(root.index + 1 for root in roots)]
    return [_Section(text[cuts[n] : cuts[n + 1]], root.index - firsts[n], root.value) for n, root in enumerate(roots)]


def _values(sections: Sequence[_Section]) -> list[Any]:
    return [section.value for section in sections]


def _holds(text: str, wanted: list[Any]) -> bool:
    return (sections := _sections(text)) is not None and same(_values(sections), wanted)


def _joined(parts: Sequence[str], newline: str) -> str:
    text = ""
    for part in parts:
        if text:
            text += ("" if text.endswith("\n") else newline) + ("" if _DOCUMENT_START.search(part) else f"---{newline}")
        text += part
    return text
