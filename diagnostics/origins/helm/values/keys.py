"""Keys into plain values, and Helm's ways of merging those."""

import re
from collections.abc import Iterator
from typing import Any

from diagnostics.redaction.fields import Path, step
from diagnostics.text.yaml.values import ABSENT, position

Key = tuple[str | int, ...]
"""From the root of a release's values, or of an object. A number is a place in a list."""

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+")
_PARAMETER_STEP = re.compile(r"\[(\d{1,3})\]|((?:\\.|[^.\[\\])+)")


def value_at(value: Any, key: Key) -> Any:
    """ABSENT where there is none."""
    for part in key:
        is_item = isinstance(part, int) and isinstance(value, list) and part < len(value)
        if not is_item and not (isinstance(value, dict) and part in value):
            return ABSENT
        value = value[part]
    return value


def with_value(holder: Any, key: Key, value: Any) -> Any:
    """A copy, with absent parents made as `--set` makes them."""
    if not key:
        return value
    if isinstance(first := key[0], int):
        items = list(holder) if isinstance(holder, list) else []
        items += [None] * (first + 1 - len(items))
        items[first] = with_value(items[first], key[1:], value)
        return items
    entries = holder if isinstance(holder, dict) else {}
    return entries | {first: with_value(entries.get(first), key[1:], value)}


def merged(lower: Any, upper: Any, *, null_removes: bool = False) -> Any:
    """Maps merge. All else, lists too, is replaced whole."""
    if not isinstance(lower, dict) or not isinstance(upper, dict):
        return upper
    result = dict(lower)
    for name, value in upper.items():
        if value is None and null_removes and name in lower:
            del result[name]
        else:
            result[name] = merged(lower.get(name), value, null_removes=null_removes)
    return result


def leaves(value: Any, key: Key = ()) -> Iterator[tuple[Key, Any]]:
    """An empty map or list is a leaf too."""
    if value and isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*key, part))
    else:
        yield key, value


def starts_with(key: Key, prefix: Key) -> bool:
    return key[: len(prefix)] == prefix


def before_lists(key: Key) -> Key:
    """The outermost list that it lies in, or else the key itself."""
    return next((key[:index] for index, part in enumerate(key) if isinstance(part, int)), key)


def steps_of(value: Any, key: Key) -> Path:
    """With list items by their names, where those tell them apart."""
    steps = []
    for part in key:
        item = value_at(value, (part,))
        if isinstance(part, int):
            named = step(item, part)
            steps.append(named if _index_of(value, named) == part else f"[{part}]")
        else:
            steps.append(str(part))
        value = item
    return tuple(steps)


def key_of(value: Any, steps: Path) -> Key:
    """The reverse of `steps_of`. An item that a list lacks comes after its last."""
    key: list[str | int] = []
    for name in steps:
        is_item = name.startswith("[") and not isinstance(value, dict)
        key.append(_index_of(value, name) if is_item else name)
        value = value_at(value, (key[-1],))
    return tuple(key)


def _index_of(value: Any, name: str) -> int:
    items = value if isinstance(value, list) else []
    return len(items) if (index := position(items, name)) is None else index


def parameter_key(name: str) -> Key:
    r"""Of a name such as `hosts[0].path` or `podAnnotations.example\.com/team`."""
    return tuple(
        int(index) if index else re.sub(r"\\(.)", r"\1", text) for index, text in _PARAMETER_STEP.findall(name)
    )


def words(*names: object) -> set[str]:
    """In lower case and in the singular: `imagePullSecrets` gives image, pull and secret."""
    found = (word.lower() for name in names if isinstance(name, str) for word in _WORD.findall(name[:200]))
    return {word if word.endswith("ss") or len(word) < 4 else word.removesuffix("s") for word in found}


def is_switch(key: Key) -> bool:
    """By its name, it turns a part of the chart on."""
    return not words(key[-1]).isdisjoint(("enabled", "enable", "create"))


def as_text(value: Any) -> str:
    """A scalar as a template prints it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
