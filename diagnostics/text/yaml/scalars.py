"""Scalars as Go's YAML reads them, which Helm and Argo CD use, and their spelling so that all readers agree."""

import json
import re
from typing import Any

_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0|[1-9][0-9]*)")
_OCTAL = re.compile(r"[-+]?0[0-7]+")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_LONGEST_NUMBER = 64
# Other readers take these for a date, a number in base 60, a float that JSON lacks, or a merge key.
_AMBIGUOUS = re.compile(r"\d{4}-\d\d?-\d\d?(?:[Tt ].*)?|[-+]?[\d_]+:[\d:._]+|[-+]?\.(?i:inf|nan)|<<|=|[-+]?[\d_]+")
_NOT_PLAIN = re.compile(r"""^[\s?:,\[\]{}#&*!|>'"%@`]|^-(?:\s|$)|^(?:---|\.\.\.)|:\s|\s#|[\s:]$""")
_NOT_PLAIN_IN_FLOW = re.compile(r"[,\[\]{}:?]")


def resolve(plain: str) -> Any:
    """The value of an unquoted scalar. A date stays a string."""
    if plain in _WORDS:
        return _WORDS[plain]
    if plain[0] not in "+-.0123456789" or len(plain) > _LONGEST_NUMBER:
        return plain
    digits = plain.replace("_", "")
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _INTEGER.fullmatch(digits):
        return int(digits, 0)
    # A commit such as 1234e567 is too large for a float, and so stays a string.
    return float(digits) if _FLOAT.fullmatch(digits) and abs(float(digits)) != float("inf") else plain


def spell(value: Any, style: str = "", *, in_flow: bool = False) -> str:
    """On one line, with those quotes where the value allows them."""
    if not isinstance(value, str):
        return json.dumps(value)
    if style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    if style != '"' and _may_be_plain(value) and not (in_flow and _NOT_PLAIN_IN_FLOW.search(value)):
        return value
    return '"' + "".join(map(_escaped, value)) + '"'


def _may_be_plain(value: str) -> bool:
    special = _NOT_PLAIN.search(value) or _AMBIGUOUS.fullmatch(value) or _FLOAT.fullmatch(value)
    return value.isprintable() and not special and isinstance(resolve(value), str)


def _escaped(character: str) -> str:
    if character.isprintable() and character not in '"\\':
        return character
    return json.dumps(character).replace("\x7f", "\\u007f")[1:-1] if character <= "\uffff" else character
