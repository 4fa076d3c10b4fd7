"""Exceptions to redaction: text beside a secret's name that is no secret, and that explains an error."""

import re

from diagnostics.redaction.names import names_a_password

_NO_VALUE = re.compile(
    r"(?i:true|false|yes|no|null|nil|none|undefined|<\w{3,9}>|\(null\)|\[(?:hidden|redacted|filtered)\])|\*+|\W{0,2}"
    r"|\$\{[A-Za-z_][\w.]*\}|\$\([A-Z_][A-Z\d_]*\)|\$[A-Z]+(?:_[A-Z]+)+"
)
ERROR_WORD = re.compile(
    r"(?i)(?:failed|invalid|error|cannot|can't|could|unable|not?|expired|missing|required|secrets?|unbound|unset|empty"
    r"|is|was|must|should|has|does|too|field|parameter|variable|value|command|permission|access|incorrect|wrong"
    r"|expected|unexpected|unknown|denied|rejected|mismatch|authentication|environment|\d{3})[:,.]?"
)
_PROSE = re.compile(r"[A-Za-z][a-z']*[:,]? \S|\d{3} [A-Z]")
_LACK = re.compile(
    r"(?i)missing|required|unknown|undefined|unset|empty|no such|not (?:found|set|defined|exist)"
    r"|(?:not|n't|failed to|unable to|error) (?:find|load|read|get|fetch|resolve)"
)
_VARIABLE = re.compile(r"[A-Z]{1,15}\d{0,2}(?:_[A-Z]{1,15}\d{0,2}){1,8}")
_OBJECT = re.compile(r"[a-z]{1,15}\d{0,2}(?:[-_./][a-z]{1,15}\d{0,2}){0,8}")
_STORED_BY_NAME = re.compile(r"(?i)(?<![a-z])(?<![a-z][_.-])(?:secret|credential)s?$")
_NAME = re.compile(r"[a-z]++(?:[-_][a-z0-9]{1,12}+)++|[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++")
_NEARBY = 60


def is_no_value(value: str) -> bool:
    """Such as `false`, `NO`, `***` or a variable that was never filled in."""
    return bool(_NO_VALUE.fullmatch(value))


def is_a_name(word: str) -> bool:
    """Of an object or a variable, such as `db-login` or `STRIPE_KEY`."""
    return bool(_NAME.fullmatch(word))


def is_prose(name: str, rest: str) -> bool:
    """Whether the words after `name: ` say what went wrong, as in "token: unexpected status 401"."""
    if ERROR_WORD.fullmatch(rest.split(maxsplit=1)[0] if rest.strip() else ""):
        return True
    return not names_a_password(name) and bool(_PROSE.match(rest))


def is_what_is_missing(name: str, value: str, text: str, start: int, end: int) -> bool:
    """Whether the value at this place is the name of a secret that an error finds lacking."""
    if not (_VARIABLE.fullmatch(value) or (_STORED_BY_NAME.search(name) and _OBJECT.fullmatch(value))):
        return False
    before, after = text[max(0, start - _NEARBY) : start], text[end : end + _NEARBY]
    return bool(_LACK.search(before.rpartition("\n")[2]) or _LACK.search(after.partition("\n")[0]))
