"""A revert within files that declare many apps, which undoes only the parts that declare one of them."""

from collections.abc import Sequence
from typing import Any

from diagnostics.errors import NoEditError
from diagnostics.origins.own_entries import OwnPart
from diagnostics.origins.revert.files import cannot_edit
from diagnostics.origins.revert.three_way import with_documents
from diagnostics.text.words import code
from diagnostics.text.yaml.changes import identity
from diagnostics.text.yaml.nodes import UnreadableYamlError, YamlNode, documents
from diagnostics.text.yaml.values import ABSENT, CannotEditError, Pair, name_of, paired, position, same

_Places = set[tuple[str | int, ...]]
"""Keys and list indexes, the first of which is a document's."""


def own_parts_undone(file: str, parent: str, guilty: str, before: Sequence[OwnPart], after: Sequence[OwnPart]) -> str:
    """The guilty commit's text, with this app's parts as its parent had them."""
    before, after = ([part for part in side if part.file == file] for side in (before, after))
    try:
        old, new = documents(parent), documents(guilty)
    except UnreadableYamlError:
        if any(not part.steps for part in (*before, *after)):
            return parent  # A chart's template.
        raise NoEditError(f"I cannot tell this app's part of {code(file)} from the rest.") from None
    was, now = ([root.value for root in side if root.value is not None] for side in (old, new))
    wanted = _undone_items(was, now, _places(old, before), _places(new, after), identity)
    try:
        return parent if same(wanted, was) else guilty if same(wanted, now) else with_documents(guilty, wanted, parent)
    except CannotEditError as error:
        raise cannot_edit(file, error) from None


def _places(roots: Sequence[YamlNode], parts: Sequence[OwnPart]) -> _Places:
    filled = [root for root in roots if root.value is not None]
    places: _Places = set()
    for part in parts if filled else ():
        number = next((number for number, root in enumerate(filled) if root.index >= part.document), 0)
        value, place = filled[number].value, list[str | int]([number])
        for step in part.steps:
            key = position(value, step) if isinstance(value, list) else step
            if key is None or not isinstance(value, dict | list):
                break
            place.append(key)
            value = value.get(key) if isinstance(value, dict) else value[int(key)]
        places.add(tuple(place))
    return places


def _undone(old: Any, new: Any, before: _Places, after: _Places) -> Any:
    if () in before or () in after:
        return old
    sides = [side for side in (old, new) if side is not ABSENT and side is not None]
    if not (before or after) or same(old, new):
        return new
    result: Any = old
    if all(isinstance(side, dict) for side in sides):
        was, now = (side if isinstance(side, dict) else {} for side in (old, new))
        values = {
            key: _undone(was.get(key, ABSENT), now.get(key, ABSENT), _below(before, key), _below(after, key))
            for key in {**now, **was}
        }
        result = {key: value for key, value in values.items() if value is not ABSENT}
    elif all(isinstance(side, list) for side in sides):
        items, later = (side if isinstance(side, list) else [] for side in (old, new))
        result = _undone_items(items, later, before, after, name_of)
    return result or old if len(sides) < 2 and new in sides else result


def _undone_items(old: list[Any], new: list[Any], before: _Places, after: _Places, name: Any) -> list[Any]:
    pairs: list[Pair] = paired(old, new, name)
    own_old, own_new = ({place[0] for place in side} for side in (before, after))
    if len(own_old) == len(own_new) == 1:
        # Where both commits say which item is the app's, that beats any guess from content.
        was, now = int(*own_old), int(*own_new)
        pairs = [(was if index == now else None, index) for index in range(len(new))]
    items = (
        _undone(
            ABSENT if was is None else old[was],
            ABSENT if now is None else new[now],
            _below(before, was),
            _below(after, now),
        )
        for was, now in pairs
    )
    return [item for item in items if item is not ABSENT]


def _below(places: _Places, key: str | int | None) -> _Places:
    return {place[1:] for place in places if place[:1] == (key,)}
