"""The template functions that compute a new value, which then has the marks of all that went into it."""

import base64
import hashlib
import math
import operator
import posixpath
import re
from collections.abc import Callable
from typing import Any

from diagnostics.origins.common.go_templates import TemplateError
from diagnostics.origins.helm.templates.terms import LONGEST_TEXT, Term, from_plain, joined

_COMPARISON = re.compile(r"(>=|<=|!=|[<>=^~]?) ?v?(\d{1,9}(?:\.\d{1,9}){0,2})[^\s,]*")
_ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "!=": operator.ne}
_KINDS = {dict: "map", list: "slice", str: "string", bool: "bool", type(None): "invalid"}
_TYPES = {"map": "map[string]interface {}", "slice": "[]interface {}", "invalid": "<nil>"}
_MOST_MATCH_STEPS = 1_000_000


def computed(name: str, terms: list[Term]) -> Term:
    result = COMPUTED[name](*(term.plain() for term in terms))
    last = terms[-1] if terms else Term()
    if result and isinstance(result, str) and isinstance(last.value, str):
        # A text that is only cut, or changed letter by letter, keeps the marks of each character.
        at = 0 if len(result) == len(last.value) else last.value.find(result)
        if at >= 0:
            return Term(result, last.marks, last.char_marks()[at : at + len(result)])
    return from_plain(result, joined(term.all_marks() for term in terms))


def _number(value: Any) -> float:
    try:
        return float(value or 0)
    except (TypeError, ValueError):
        return 0


def _whole(value: Any) -> int:
    return int(_number(value))


def _kind(value: Any) -> str:
    """Every number in a values file is a float to Helm."""
    return _KINDS.get(type(value), "float64")


def _type(value: Any) -> str:
    return _TYPES.get(_kind(value), _kind(value))


def _version(text: str) -> list[int]:
    if not (found := _COMPARISON.match(text)):
        raise ValueError("no version")
    return [*map(int, found[2].split(".")), 0, 0][:3]


def _satisfies(constraint: str, text: str) -> bool:
    def holds(sign: str, wanted: str) -> bool:
        version, limit, given = _version(text), _version(wanted), wanted.count(".") + 1
        if sign in _ORDERS:
            return bool(_ORDERS[sign](version, limit))
        fixed = {"^": 1, "~": min(given, 2)}.get(sign, given)
        return version >= limit and version[:fixed] == limit[:fixed]

    return any(all(holds(*each) for each in _COMPARISON.findall(part)) for part in constraint.split("||"))


def _pattern(pattern: str, text: str) -> re.Pattern[str]:
    """Go matches in linear time and Python does not, so only what cannot take long is tried."""
    bare = re.sub(r"\\.|\[[^\[\]]*\]", "x", pattern[:200])
    repeats, choices = len(re.findall(r"[*+{]", bare)), len(re.findall(r"[|?]", bare))
    steps = (len(text) + 1) ** (repeats + 1) * 2**choices
    if len(pattern) > 200 or re.search(r"\)[*+{]", bare) or steps > _MOST_MATCH_STEPS:
        raise ValueError("a pattern that may take long")
    return re.compile(re.sub(r"\[(?=\[)|(?<=([&|~-]))\1", lambda found: f"\\{found[0]}", pattern))


def _replace_matches(pattern: str, text: str, new: str) -> str:
    _bounded(len(text) * (len(new) + 1))
    try:
        matcher = _pattern(pattern, text)
    except ValueError:
        return text  # Such a pattern cleans up a name, which is mostly clean already.
    return matcher.sub(re.sub(r"\$\{?(\d)\}?", r"\\g<\1>", new.replace("\\", "\\\\")), text)


def _bounded(size: int, most: int = LONGEST_TEXT) -> int:
    if size > most:
        raise TemplateError("a value that is too large")
    return size


def _replace(old: str, new: str, text: str) -> str:
    _bounded(len(text) + text.count(old) * len(new))
    return text.replace(old, new)


COMPUTED: dict[str, Callable[..., Any]] = {
    "eq": lambda value, *others: value in others,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "deepEqual": operator.eq,
    "has": lambda item, items: item in (items or ()),
    "all": lambda *values: all(values),
    "any": lambda *values: any(values),
    "contains": lambda part, text: part in text,
    "hasPrefix": lambda part, text: text.startswith(part),
    "hasSuffix": lambda part, text: text.endswith(part),
    "trim": str.strip,
    "trimAll": lambda signs, text: text.strip(signs),
    "trimPrefix": lambda part, text: text.removeprefix(part),
    "trimSuffix": lambda part, text: text.removesuffix(part),
    "trunc": lambda length, text: text[:length] if length >= 0 else text[length:],
    "substr": lambda start, end, text: text[max(start, 0) : end if end >= 0 else None],
    "upper": str.upper,
    "lower": str.lower,
    "title": lambda text: re.sub(r"\b[a-z]", lambda found: found[0].upper(), text),
    "kebabcase": lambda text: re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[_ ]", "-", text).lower(),
    "snakecase": lambda text: re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- ]", "_", text).lower(),
    "nospace": lambda text: "".join(text.split()),
    "replace": _replace,
    "splitList": lambda sign, text: text.split(sign),
    "split": lambda sign, text: {f"_{index}": part for index, part in enumerate(text.split(sign))},
    "base": posixpath.basename,
    "dir": posixpath.dirname,
    "ext": lambda path: posixpath.splitext(path)[1],
    "b64enc": lambda text: base64.b64encode(text.encode()).decode(),
    "b64dec": lambda text: base64.b64decode(text).decode(),
    "sha256sum": lambda text: hashlib.sha256(text.encode()).hexdigest(),
    "sha1sum": lambda text: hashlib.sha1(text.encode(), usedforsecurity=False).hexdigest(),
    **dict.fromkeys(("int", "int64", "atoi"), _whole),
    "float64": _number,
    "add": lambda *values: sum(map(_whole, values)),
    "add1": lambda value: _whole(value) + 1,
    "sub": lambda one, other: _whole(one) - _whole(other),
    "mul": lambda *values: math.prod(map(_whole, values)),
    "div": lambda one, other: int(_whole(one) / _whole(other)),
    "mod": lambda one, other: _whole(one) % _whole(other),
    "max": lambda *values: max(map(_whole, values)),
    "min": lambda *values: min(map(_whole, values)),
    "addf": lambda *values: sum(map(_number, values)),
    "subf": lambda one, other: _number(one) - _number(other),
    "mulf": lambda *values: math.prod(map(_number, values)),
    "divf": lambda one, other: _number(one) / _number(other),
    "floor": lambda value: math.floor(_number(value)),
    "ceil": lambda value: math.ceil(_number(value)),
    "until": lambda count: list(range(_bounded(_whole(count), 10_000))),
    "kindOf": _kind,
    "kindIs": lambda kind, value: kind == _kind(value),
    "typeOf": _type,
    "typeIs": lambda kind, value: kind == _type(value),
    "semverCompare": _satisfies,
    "semver": lambda text: dict(zip(("Major", "Minor", "Patch"), _version(text), strict=True)),
    "regexMatch": lambda pattern, text: bool(_pattern(pattern, text).search(text)),
    "regexFind": lambda pattern, text: found[0] if (found := _pattern(pattern, text).search(text)) else "",
    "regexSplit": lambda pattern, text, _: _pattern(pattern, text).split(text),
    "regexReplaceAll": _replace_matches,
    "regexReplaceAllLiteral": _replace_matches,
    # Argo CD renders without a cluster, so this finds nothing there either.
    "lookup": lambda *_: {},
}
