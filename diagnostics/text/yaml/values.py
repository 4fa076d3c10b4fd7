"""Plain data: comparing it, pairing the items of two lists, and making changed copies."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

Steps = tuple[str, ...]
"""Keys from a document's root. An item of a list is `[name]` or `[index]`."""
Pair = tuple[int | None, int | None]
"""An item's place before and after. None where it is absent."""

ABSENT: Any = object()
_MOST_COMPARISONS = 250_000


class CannotEditError(Exception):
    """The edit cannot be made with certainty. The message says why, and quotes no value."""


def canonical(value: Any) -> str:
    return "" if value is ABSENT else json.dumps(value, sort_keys=True)


def same(one: Any, other: Any) -> bool:
    """Unlike for `==`, `true` is not 1."""
    return one is other or (one == other and canonical(one) == canonical(other))


def name_of(item: Any) -> str | None:
    name = item.get("name") if isinstance(item, dict) else None
    return name if isinstance(name, str) else None


def item_steps(items: Sequence[Any]) -> list[str]:
    """By name, unless two items share it."""
    names = [name_of(item) for item in items]
    times = Counter(names)
    return [f"[{index if name is None or times[name] > 1 else name}]" for index, name in enumerate(names)]


def position(items: Sequence[Any], step: str) -> int | None:
    """Of the item that a step names. Of two with one name, the last counts."""
    if not _is_item(step):
        return None
    label = step[1:-1]
    named = [index for index, item in enumerate(items) if name_of(item) == label]
    if named:
        return named[-1]
    return int(label) if _is_index(label) and int(label) < len(items) else None


def paired(before: Sequence[Any], after: Sequence[Any], name: Callable[[Any], str | None] = name_of) -> list[Pair]:
    """In order. Items are the same by name, else by content, else by their place between those that are."""
    old, new = ([(name(item), name(item) or canonical(item)) for item in items] for items in (before, after))
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    old_rest, new_rest = old[head : len(old) - tail], new[head : len(new) - tail]
    large = len(old_rest) * len(new_rest) > _MOST_COMPARISONS
    pairs: list[Pair] = [(index, index) for index in range(head)]
    for _, start, end, new_start, new_end in SequenceMatcher(None, old_rest, new_rest, autojunk=large).get_opcodes():
        for was, now in zip_longest(range(head + start, head + end), range(head + new_start, head + new_end)):
            renamed = was is not None and now is not None and old[was][0] != new[now][0]
            pairs += [(was, None), (None, now)] if renamed else [(was, now)]
    return [*pairs, *((len(old) - left, len(new) - left) for left in range(tail, 0, -1))]


def updated(data: Any, steps: Steps, change: Callable[[Any], Any]) -> Any:
    """A copy with that place changed, and absent parents created. `change` takes and may give ABSENT."""
    if not steps:
        return change(data)
    step, rest = steps[0], steps[1:]
    if data is None or data is ABSENT:
        data = [] if _is_item(step) else {}
    if isinstance(data, dict):
        value = updated(data.get(step, ABSENT), rest, change)
        return {key: kept for key, kept in {**data, step: value}.items() if kept is not ABSENT}
    if not isinstance(data, list) or not _is_item(step):
        raise CannotEditError("A key above it holds another type of value.")
    if (index := position(data, step)) is None:
        label, index = step[1:-1], len(data)
        if _is_index(label) and int(label) != index:
            raise CannotEditError("The list has no such item.")
        data = [*data, ABSENT if _is_index(label) else {"name": label}]
    items = [*data[:index], updated(data[index], rest, change), *data[index + 1 :]]
    return [item for item in items if item is not ABSENT]


def merged(data: Any, patch: Any) -> Any:
    """Maps merge, and null removes a key. An item merges into the one of its name, or is added unless it is there."""
    if isinstance(patch, dict):
        result = dict(data) if isinstance(data, dict) else {}
        for key, value in patch.items():
            if value is None:
                result.pop(key, None)
            else:
                result[key] = merged(result.get(key), value)
        return result
    if not isinstance(patch, list) or not isinstance(data, list):
        return patch
    items = list(data)
    for item in patch:
        if named := [index for index, old in enumerate(items) if name_of(item) and name_of(old) == name_of(item)]:
            items[named[-1]] = merged(items[named[-1]], item)
        elif not any(same(item, old) for old in data):
            items.append(item)
    return items


def common_start(one: Sequence[Any], other: Sequence[Any]) -> int:
    differing = (index for index, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def _is_item(step: str) -> bool:
    return step.startswith("[") and step.endswith("]")


def _is_index(label: str) -> bool:
    return label.isdecimal() and len(label) < 10
