"""The log reader decodes escapes and joins lines after redaction. This finds the secrets that doing so would reveal."""

import re
from collections.abc import Iterator

from diagnostics.redaction.clues import is_a_name
from diagnostics.redaction.text import hidden_parts

_ESCAPE = re.compile(r"\\(?:(\\)|/|u001[bB]\[[0-9;]{0,20}m|u00([2-7][0-9a-fA-F]))|[\u200b-\u200d\u2060\ufeff]")
_ESCAPED_SPACE = re.compile(r"\\[nrt]")
_CODE = re.compile(r"(?=\D*+\d)(?=[^A-Za-z]*+[A-Za-z])[\w+=][\w+=/!@#$%^&*~-]{7,200}")
_LEAD_IN = 100


def without_needless_escapes(line: str) -> str:
    """PHP's JSON escapes `/`, and Go's `&`. Colours and invisible characters can split a secret from its name."""
    return _ESCAPE.sub(_decoded, line) if "\\" in line or not line.isascii() else line


def _decoded(escape: re.Match[str]) -> str:
    character = chr(int(escape[2], 16)) if escape[2] else "/" if escape[0] == "\\/" else ""
    return escape[0] if escape[1] or character in ('"', "\\") else character


def secrets_across_breaks(lines: list[str]) -> Iterator[str]:
    """Those that a line break or an escaped space parts from their name."""
    for before, line in zip(["", *lines], lines, strict=False):
        joined = [f"{before[-_LEAD_IN:].rstrip()} {line.strip()}"] if _CODE.fullmatch(line.strip()) else []
        if _ESCAPED_SPACE.search(line):
            joined.append(_ESCAPED_SPACE.sub(" ", line))
        words = (word for text in joined for part in hidden_parts(text) for word in part.split())
        yield from (word for word in words if _CODE.fullmatch(word) and not is_a_name(word))
