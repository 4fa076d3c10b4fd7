"""Redacts all that is read about one app."""

import re
from collections.abc import Iterator
from typing import Any

from diagnostics.redaction import fields
from diagnostics.redaction.fields import Path
from diagnostics.redaction.text import HIDDEN, names_a_secret, redact, without_terminal_codes
from diagnostics.views.doc import Doc

LONGEST_TEXT = 4000
LONGEST_LOG_LINE = 600
_OVERREAD = 1500
_MOST_KNOWN = 2000
_PROSE_FIELDS = frozenset({"message", "error"})
_PLAIN_WORD = re.compile(r"[a-z0-9./-]{0,40}|[A-Za-z]{0,40}")
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^\s/:.]{12,}")


class Redactor:
    """Remembers the secrets that it hid by name, so that it can also find them bare in a log or an error."""

    def __init__(self, *known: str) -> None:
        self._known = frozenset(filter(None, known))

    def text(self, text: str, limit: int = LONGEST_TEXT) -> str:
        return _shorten(self._scrub(_window(text, limit)), limit, len(text))

    def lines(self, lines: list[str]) -> list[str]:
        """Together, because a private key spans many."""
        joined = "\n".join(_window(line, LONGEST_LOG_LINE, marked=True) for line in lines)
        return [_shorten(line, LONGEST_LOG_LINE, len(line)) for line in self._scrub(joined).splitlines()]

    def document(self, value: Any) -> Any:
        kind = Doc(value).text("kind")
        self.learn(value, kind)
        return self.field(value, kind, ())

    def learn(self, value: Any, kind: str) -> None:
        secrets = {
            text
            for path, text in _texts(value, ())
            if 6 <= len(text) <= LONGEST_TEXT
            and text.strip("+")
            and (
                fields.holds_secret(kind, path)
                or (fields.may_hold_secret(path, text) and _RANDOM_LOOKING.fullmatch(text))
            )
        }
        if len(self._known) < _MOST_KNOWN:
            self._known |= secrets

    def field(self, value: Any, kind: str, path: Path) -> Any:
        """A copy of the value at `path` in an object of this kind, safe to keep."""
        if isinstance(value, dict):
            kept = (key for key in value if key not in fields.DROPPED)
            return {without_terminal_codes(key): self.field(value[key], kind, (*path, key)) for key in kept}
        if isinstance(value, list):
            return [
                HIDDEN if _follows_secret_flag(value, i) else self.field(item, kind, (*path, fields.step(item, i)))
                for i, item in enumerate(value)
            ]
        if value is None or value == "" or isinstance(value, bool):
            return value
        if fields.holds_secret(kind, path) or fields.may_hold_secret(path, value):
            return HIDDEN
        if not isinstance(value, str):
            return value
        # A weak password such as "postgres" must not take the name of an image or a container with it.
        if _PLAIN_WORD.fullmatch(value) and _PROSE_FIELDS.isdisjoint(path[-1:]):
            return redact(value) if "-" in value else value
        return self.text(value)

    def _scrub(self, text: str) -> str:
        for secret in sorted((secret for secret in self._known if secret in text), key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return redact(text)


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    if isinstance(value, dict):
        for key in value.keys() - fields.DROPPED:
            yield from _texts(value[key], (*path, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, (*path, fields.step(item, index)))
    elif isinstance(value, str):
        yield path, value


def _follows_secret_flag(items: list[Any], index: int) -> bool:
    flag = items[index - 1] if index else None
    return isinstance(flag, str) and flag.startswith("-") and "=" not in flag and names_a_secret(flag)


def _window(text: str, limit: int, *, marked: bool = False) -> str:
    """Redaction comes before cutting, but need not read megabytes.

    It reads well past the limit, and drops the word in which that window ends: half a secret has no known shape.
    """
    if len(text) <= limit + _OVERREAD:
        return text
    window = text[: limit + _OVERREAD]
    return window[: max(map(window.rfind, " \t\n,")) + 1] + (" … (cut)" if marked else "")


def _shorten(text: str, limit: int, original_length: int) -> str:
    if len(text) <= limit and original_length <= limit + _OVERREAD:
        return text
    return f"{text[:limit]} … (cut)"
