"""Stand-ins, within a text, for parameters that cannot be read from Git, such as a cluster's name."""

import re
from collections.abc import Mapping
from typing import Any

# Private-use characters, which YAML and JSON carry unchanged.
_OPEN, _CLOSE = "\ue000", "\ue001"
_UNKNOWN = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")


def unknown(name: str = "") -> str:
    """Without a name it stands for a result that could not be worked out."""
    return f"{_OPEN}{name}{_CLOSE}"


def has_unknown(value: Any) -> bool:
    return isinstance(value, str) and _OPEN in value


def is_unknown(value: Any) -> bool:
    return isinstance(value, str) and _UNKNOWN.fullmatch(value) is not None


def member_of(value: str, key: str) -> str:
    name = value[1:-1]
    return unknown(f"{name}.{key}" if name else "")


def filled(text: str, known: Mapping[str, str], otherwise: str | None = None) -> str:
    return _UNKNOWN.sub(lambda found: known.get(found[1], found[0] if otherwise is None else otherwise), text)


def solve(pattern: str, text: str) -> dict[str, str] | None:
    """None unless the text fits. It names the unknown's value where the pattern has only one."""
    first, *rest = _UNKNOWN.split(pattern)
    if not rest:
        return {} if pattern == text else None
    start, end = len(first), len(text) - len(rest[-1])
    if start > end or not text.startswith(first) or not text.endswith(rest[-1]):
        return None
    if len(rest) == 2:
        return {rest[0]: text[start:end]} if rest[0] else {}
    for literal in rest[1:-1:2]:
        if (found := text.find(literal, start, end)) < 0:
            return None
        start = found + len(literal)
    return {}
