"""Reads secrets from variables and files, and follows a file when it is rotated."""

import json
import logging
import re
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path

from diagnostics.errors import InputError
from diagnostics.text.words import code

_AROUND = " \t\r\n\ufeff\u00a0\u200b"
_QUOTED = re.compile(r"""(["'`])(.*)\1|[“„‘](.*)[”“’]""", re.DOTALL)
_REMEMBERED = 32
log = logging.getLogger(__name__)


def trimmed(text: str) -> str:
    return text.strip().strip(_AROUND)


def unquoted(text: str) -> str:
    """`docker run --env-file` and `kubectl create secret --from-env-file` keep the quotes that a shell would drop."""
    text = trimmed(text)
    quoted = _QUOTED.fullmatch(text)
    return trimmed(quoted[2] or quoted[3] or "") if quoted else text


def as_token(name: str, text: str) -> str:
    token = unquoted(text)
    if "\n" in token:
        raise InputError(f"{name} holds more than one line.", "Keep only the token.")
    if not re.fullmatch(r"[\x21-\x7e]*", token):
        raise InputError(f"{name} holds a space or another character that no token has.", "Copy it again.")
    if token.startswith(f"{name.removesuffix('_FILE')}="):
        raise InputError(f"{name} holds the variable's name too.", "Keep only what follows the `=`.")
    return token


def read_setting(name: str, path: Path) -> str:
    """The path is quoted only where it looks like one: the secret itself may have been put there."""
    try:
        content = path.read_bytes()
        return trimmed(content.decode(json.detect_encoding(content)))
    except OSError as error:
        where = f" ({code(path)})" if str(path).startswith(("/", ".")) else ""
        raise InputError(f"Cannot read the file in {name}{where}: {error.strerror}.", f"Correct {name}.") from error
    except UnicodeError as error:
        raise InputError(f"The file in {name} is not text.", "Save it as UTF-8.") from error


class SecretFile:
    """A secret in a file. It is read at each use, so the file may be rewritten, replaced or linked elsewhere."""

    def __init__(self, name: str, path: Path, parse: Callable[[str, str], str] = as_token) -> None:
        self.name = name
        self._parse = parse
        self._path = path
        self._lock = threading.Lock()
        self._values = deque([self._read()], _REMEMBERED)
        self._error = ""

    def current(self) -> str:
        """The last usable value, while the file is empty, damaged or gone."""
        with self._lock:
            last, last_error = self._values[-1], self._error
            try:
                value, problem = self._read(), ""
            except InputError as error:
                value, problem = last, error.cause
            self._error = problem
            if value != last:
                self._values.append(value)
        if problem and problem != last_error:
            log.warning("%s I go on with its last value.", problem)
        if value != last:
            log.info("The file in %s has a new value, which I use from now on.", self.name)
        return value

    @property
    def values(self) -> tuple[str, ...]:
        """Earlier ones too, for redaction: they may still be valid."""
        with self._lock:
            return tuple(self._values)

    def _read(self) -> str:
        if token := self._parse(self.name, read_setting(self.name, self._path)):
            return token
        raise InputError(f"The file in {self.name} is empty.", "Put the token in it.")
