"""The functions that ApplicationSets commonly call in Go templates. Any other gives an unknown."""

import json
import posixpath
import re
from decimal import Decimal
from functools import reduce
from typing import Any

import yaml

from diagnostics.origins.application_sets.unknowns import has_unknown, is_unknown, member_of, unknown

ANY_PARAMETER = "\ue002"
"""A key of the parameters which says that any that they lack may exist, as with a plugin generator."""
LONGEST_TEXT = 1_000_000
_DEEPEST_INDENT = 200


def as_text(value: Any) -> str:
    """As Go prints it. Every number from JSON is a float there, so a million is `1e+06`."""
    if value is None or isinstance(value, bool):
        return {None: "<no value>", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        number = Decimal(repr(value)).normalize()
        if not number.is_finite() or -4 <= number.adjusted() < 6:
            return f"{number:f}"
        return f"{f'{number:e}'.partition('e')[0]}e{number.adjusted():+03}"
    return value if isinstance(value, str) else unknown()


def normalized(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def member(holder: Any, key: Any) -> Any:
    if is_unknown(holder):
        return member_of(holder, as_text(key))
    if has_unknown(key):
        return unknown()
    if isinstance(holder, list):
        return holder[key]
    if not isinstance(holder, dict):
        return None
    return holder.get(key, unknown(key) if ANY_PARAMETER in holder else None)


def call(name: str, arguments: list[Any]) -> Any:
    if name in _PASS_UNKNOWNS_ON:
        return _PASS_UNKNOWNS_ON[name](*arguments)
    return unknown() if name not in _FUNCTIONS or any(map(has_unknown, arguments)) else _FUNCTIONS[name](*arguments)


def _printf(form: str, *values: Any) -> str:
    rest = list(values)
    return re.sub(r"%.", lambda verb: as_text(rest.pop(0)) if verb[0] in ("%s", "%v") else unknown(), form)


def _indent(width: int, text: str) -> str:
    if width > _DEEPEST_INDENT:
        raise ValueError("too deep")
    return "\n".join(" " * width + line for line in text.split("\n"))


def _replace(old: str, new: str, text: str) -> str:
    if text.count(old) * len(new) > LONGEST_TEXT:
        raise ValueError("too long")
    return text.replace(old, new)


def _index(holder: Any, *keys: Any) -> Any:
    return reduce(member, keys, holder)


def _dig(*arguments: Any) -> Any:
    *keys, fallback, holder = arguments
    found = _index(holder, *keys)
    return fallback if found is None else found


def _to_yaml(value: Any) -> str:
    plain = json.loads(json.dumps(value))
    return yaml.safe_dump(plain, allow_unicode=True, width=LONGEST_TEXT).removesuffix("...\n").rstrip("\n")


def _to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


_PASS_UNKNOWNS_ON: dict[str, Any] = {
    "index": _index,
    "get": lambda holder, key: member(holder, key) or "",
    "dig": _dig,
    "printf": _printf,
    "quote": lambda value: "" if value is None else _to_json(as_text(value)),
    "squote": lambda value: "" if value is None else f"'{as_text(value)}'",
    "toString": as_text,
    "toYaml": _to_yaml,
    "toJson": _to_json,
    "indent": _indent,
    "nindent": lambda width, text: "\n" + _indent(width, text),
}
_FUNCTIONS: dict[str, Any] = {
    "default": lambda fallback, value=None: value or fallback,
    "coalesce": lambda *values: next(filter(None, values), None),
    "ternary": lambda yes, no, test: yes if test else no,
    "empty": lambda value: not value,
    "not": lambda value: not value,
    "and": lambda *values: next((value for value in values if not value), values[-1]),
    "or": lambda *values: next(filter(None, values), values[-1]),
    "eq": lambda value, *others: value in others,
    "ne": lambda value, other: value != other,
    "hasKey": lambda holder, key: key in holder or (ANY_PARAMETER in holder and unknown()),
    "contains": lambda part, text: part in text,
    "hasPrefix": lambda part, text: text.startswith(part),
    "hasSuffix": lambda part, text: text.endswith(part),
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
    "trimAll": lambda characters, text: text.strip(characters),
    "trimPrefix": lambda part, text: text.removeprefix(part),
    "trimSuffix": lambda part, text: text.removesuffix(part),
    "trunc": lambda length, text: text[:length] if length >= 0 else text[length:],
    "replace": _replace,
    "normalize": normalized,
    "base": posixpath.basename,
    "dir": lambda path: posixpath.dirname(path) or ".",
    "splitList": lambda separator, text: text.split(separator),
    "join": lambda separator, items: separator[:_DEEPEST_INDENT].join(map(as_text, items)),
    "first": lambda items: items[0],
    "last": lambda items: items[-1],
    "len": len,
}
