"""Redacts all that is read about one app."""

import hmac
import json
import re
import threading
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.redaction import fields
from diagnostics.redaction.dumps import without_object_dumps
from diagnostics.redaction.fields import Path
from diagnostics.redaction.inline_values import keep_inline_values
from diagnostics.redaction.key_blocks import without_key_blocks
from diagnostics.redaction.known import secret_values
from diagnostics.redaction.log_lines import secrets_across_breaks, without_needless_escapes
from diagnostics.redaction.names import HIDDEN
from diagnostics.redaction.objects import may_keep
from diagnostics.redaction.parted_values import without_parted_values, without_quoted_continuations
from diagnostics.redaction.settings import seal_hidden_settings
from diagnostics.redaction.text import redact, without_terminal_codes

LONGEST_TEXT = 4000
LONGEST_LOG_LINE = 1500
"""A wrapped error has its reason at the end, and a structured line may have its message there."""
_OVERREAD = 1500
_MOST_KNOWN = 2000
_SHORTEST_TELLING_LINE = 12
_PLAIN_WORD = re.compile(r"[\w.-]{0,11}|[\da-fTZ:-]{,40}")
"""A short word, a time or an id has no shape of a secret. Skipping them saves most of the time spent on an object."""
_REDRAW = re.compile(r"\r(?=[\w\[\x1b])")
"""A progress bar starts its line again, and its words must not run together."""
_NAME_FIELDS = frozenset({"image", "name", "namespace"})


class Redactor:
    """The redactor for one app.

    Remembers the secrets that it hid by name, so that it can also find them bare in a log or an error.
    """

    def __init__(self, *known: str, seal_key: str = "") -> None:
        self._seal_key = seal_key
        self._known = frozenset(filter(None, known))
        self._learning = threading.Lock()
        self._harmless: set[str] = set()
        """Texts that hold no secret known so far. A large app repeats each many times."""

    def text(self, text: str, limit: int = LONGEST_TEXT) -> str:
        text = without_object_dumps(text)
        return _shorten(self._scrub(_window(text, limit)), limit, len(text))

    def lines(self, lines: list[str]) -> list[str]:
        """Together, because a private key spans many."""
        windows = (_window(without_object_dumps(line), LONGEST_LOG_LINE, marked=True) for line in lines)
        plain = [without_terminal_codes(_REDRAW.sub(" ", without_needless_escapes(line))) for line in windows]
        text = self._scrub("\n".join(without_quoted_continuations(without_key_blocks(plain))))
        for secret in self._lines_of_known_secrets():
            text = text.replace(secret, HIDDEN)
        for secret in sorted(set(secrets_across_breaks(text.splitlines())), key=len, reverse=True)[:_MOST_KNOWN]:
            text = text.replace(secret, HIDDEN)
        return [_shorten(line, LONGEST_LOG_LINE, len(line)) for line in without_parted_values(text.splitlines())]

    def document(self, value: Any) -> Any:
        # Argo CD's API leaves the kind out of an Application.
        kind = Doc(value).text("kind") or "Application"
        self.learn(value, kind)
        redacted = self.field(value, kind, ())
        if kind == "Application" and self._seal_key:
            seal_hidden_settings(Doc(value), Doc(redacted), self.seal)
        if kind == "Application":
            keep_inline_values(Doc(value), Doc(redacted), self.text)
        return redacted

    def learn(self, value: Any, kind: str) -> None:
        if len(self._known) < _MOST_KNOWN and (found := set(secret_values(value, kind)) - self._known):
            with self._learning:
                self._known |= found
                self._harmless = set()

    def field(self, value: Any, kind: str, path: Path) -> Any:
        """A copy of the value at `path` in an object of this kind, safe to keep."""
        if isinstance(value, dict):
            # Some kinds wrap another object, which may be a Secret.
            kind = "Secret" if value.get("kind") == "Secret" else kind
            ordinary = fields.ordinary_keys(kind, path, value)
            kept = {}
            for key, item in value.items():
                if key in ordinary and isinstance(item, str) and (item in self._harmless or self._is_harmless(item)):
                    kept[key] = item
                elif key not in fields.DROPPED:
                    kept[without_terminal_codes(key)] = self.field(item, kind, (*path, key))
            return kept
        if isinstance(value, list):
            return [
                HIDDEN
                if fields.follows_secret_flag(value, i)
                else self.field(item, kind, (*path, fields.telling_step(item, i)))
                for i, item in enumerate(value)
            ]
        if value is None or value == "" or isinstance(value, bool):
            return value
        if path[-2:] == ("httpGet", "path") and isinstance(value, str) and "?" in value:
            return f"{self.field(value.partition('?')[0], kind, path)}?{HIDDEN}"
        if fields.holds_secret(kind, path) or (_is_suspect(kind, path, value) and not may_keep(kind, path, value)):
            return HIDDEN
        if not isinstance(value, str) or self._is_plain(value):
            return value
        return self.allowed(value, path)

    def allowed(self, text: str, path: Path) -> str:
        """The text of a field that may be kept, less any secret that was put there all the same."""
        # A password that happens to be a name as well must not take that name with it.
        return redact(text[:LONGEST_TEXT]) if path and path[-1] in _NAME_FIELDS else self.text(text)

    def seal(self, value: Any) -> str:
        """A digest that changes with a hidden value. Empty without a key, since the value could then be guessed."""
        if not self._seal_key:
            return ""
        return hmac.new(self._seal_key.encode(), json.dumps(value, sort_keys=True).encode(), "sha256").hexdigest()[:16]

    def _scrub(self, text: str) -> str:
        for secret in sorted(filter(text.__contains__, self._known), key=len, reverse=True):
            text = text.replace(secret, HIDDEN)
        return redact(text)

    def _lines_of_known_secrets(self) -> list[str]:
        """A logger may put its prefix before each line of one."""
        lines = (line.strip() for secret in self._known if "\n" in secret for line in secret.splitlines())
        return [line for line in lines if len(line) >= _SHORTEST_TELLING_LINE]

    def _is_plain(self, text: str) -> bool:
        return bool(_PLAIN_WORD.fullmatch(text)) and text not in self._known

    def _is_harmless(self, text: str) -> bool:
        # Taken first, so that a verdict from before a new secret was learned goes into the set that was dropped.
        remembered = self._harmless
        if not self._is_plain(text) and self.text(text) != text:
            return False
        remembered.add(text)
        return True


def _is_suspect(kind: str, path: Path, value: object) -> bool:
    """Whether a value in this place is hidden unless it is known to be harmless."""
    return fields.is_free_form(kind, path) or fields.may_hold_secret(path, value) or fields.is_under_secret(path)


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
