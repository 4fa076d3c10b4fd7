"""Hides a private key that a log holds line by line, perhaps with a logger's prefix, or with one end out of view."""

import re
from collections.abc import Iterable
from itertools import takewhile

from diagnostics.redaction.names import HIDDEN
from diagnostics.text.logs.lines import parse

_MARKER = re.compile(r"-----(BEGIN|END) [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----")
_BASE64 = "[A-Za-z0-9+/]"
_FULL_LINE = re.compile(
    rf"""(?:^|(?<=[\s"']))(?={_BASE64}{{0,75}}[A-Z])(?={_BASE64}{{0,75}}[a-z])(?!/)"""
    rf"""(?:{_BASE64}{{64}}|{_BASE64}{{70}}|{_BASE64}{{76}})(?=\s*$|["'\\])"""
)
"""PEM, OpenSSH and MIME wrap at these widths."""
_IN_A_KEY = re.compile(rf"(?<!{_BASE64}){_BASE64}{{40}}|\b(?:Proc-Type|DEK-Info|Version|Comment): |^\s*$")
_LAST_OF_A_KEY = re.compile(rf"(?:.*[\]|:>] )?{_BASE64}+=*")
_MOST_LINES = 200


def without_key_blocks(lines: list[str]) -> list[str]:
    """As many lines as it was given. A marker with no key beside it, as in an error, takes no other line with it."""
    kept = [_FULL_LINE.sub(HIDDEN, line) for line in lines]
    markers = [(at, found) for at, line in enumerate(lines) if "-----" in line for found in _unpaired(line)]
    while markers:
        at, marker = markers.pop(0)
        is_start = marker[1] == "BEGIN"
        inside: Iterable[int]
        if is_start and markers and markers[0][1][1] == "END" and markers[0][0] - at <= _MOST_LINES:
            inside = range(at, markers.pop(0)[0] + 1)
        elif is_start:
            kept[at] = kept[at] if kept[at] == HIDDEN else lines[at][: marker.start()] + HIDDEN
            body = _body(lines, range(at + 1, len(lines)))
            inside = [*body, *_last_line(lines, body[-1] + 1)] if body else ()
        else:
            last = _last_line(lines, at - 1)
            own = [at] if _IN_A_KEY.search(lines[at]) else []
            inside = [*own, *last, *_body(lines, range(at - 1 - len(last), -1, -1))]
        for index in inside:
            kept[index] = HIDDEN
    return kept


def _unpaired(line: str) -> list[re.Match[str]]:
    """A key within one line is one of the known shapes."""
    found = list(_MARKER.finditer(line))
    return [*(each for each in found[:1] if each[1] == "END"), *(each for each in found[-1:] if each[1] == "BEGIN")]


def _body(lines: list[str], places: range) -> list[int]:
    def is_in_a_key(at: int) -> bool:
        return bool(_IN_A_KEY.search(lines[at])) and not _MARKER.search(lines[at])

    return list(takewhile(is_in_a_key, places[:_MOST_LINES]))


def _last_line(lines: list[str], at: int) -> list[int]:
    """It may be too short to tell by its look alone."""
    return [at] if 0 <= at < len(lines) and _LAST_OF_A_KEY.fullmatch(parse(lines[at]).text) else []
