"""Redacts free text. This is best effort: it knows the usual formats, and cannot know every one."""

import json
import re
from collections.abc import Iterator

from diagnostics.redaction.assignments import hide_assignments
from diagnostics.redaction.names import HIDDEN, SECRET_WORD_CLUES
from diagnostics.redaction.outline import Scalar, json_trees, yaml_trees
from diagnostics.redaction.shapes import PASSWORD_FLAGS, hide_shapes
from diagnostics.redaction.structures import hide_in_trees

_MOST_NESTINGS = 4
_STRUCTURE_CLUES = (*SECRET_WORD_CLUES, "env", "\\", *PASSWORD_FLAGS)
_SHORTEST_SECRET = 6
_CASELESS = str.maketrans("İıſ", "iis")
"""A pattern that ignores case takes these for ASCII letters."""
_TERMINAL_CODES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|[()][0-9A-B])"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def without_terminal_codes(text: str) -> str:
    """Colour codes can split a secret from its name, and others can rewrite the reader's screen."""
    return text if text.isprintable() else _TERMINAL_CODES.sub("", text)


def redact(text: str) -> str:
    return _redact(text, _MOST_NESTINGS)


def hidden_parts(text: str) -> Iterator[str]:
    """What `redact` hides, as far as that can be told from what it leaves."""
    first, *others = redact(text).split(HIDDEN)
    position = len(first)
    for kept in others if text.startswith(first) else ():
        end = text.find(kept, position + 1) if kept else len(text)
        if end < 0:
            return
        yield text[position:end]
        position = end + len(kept)


def _redact(text: str, nestings: int) -> str:
    """A string in JSON or YAML can hold either again, `nestings` times."""
    text = without_terminal_codes(text)
    if len(text) < _SHORTEST_SECRET:
        return text
    lower = (text if text.isascii() else text.translate(_CASELESS)).lower()
    bracketed = _has_brackets(text)
    if nestings and (bracketed or "\n" in text) and any(clue in lower for clue in _STRUCTURE_CLUES):
        if bracketed and _is_json(text):
            # String by string, so that no pattern runs on into the next field, and the result is JSON again.
            return hide_in_trees(text, json_trees(text, whole=True), lambda value: _redact(value.text, nestings - 1))
        text = _hide_in_structures(text, nestings)
    text = hide_shapes(text, lower)
    may_assign = ("=" in text or ":" in text) and any(clue in lower for clue in SECRET_WORD_CLUES)
    return hide_assignments(text) if may_assign else text


def _hide_in_structures(text: str, nestings: int) -> str:
    def redact_string(value: Scalar) -> str:
        """Only one that the patterns cannot read where it stands."""
        escaped = value.end - value.start > len(value.text) + 2
        return (
            _redact(value.text, nestings - 1)
            if escaped or value.style == "|" or _has_brackets(value.text)
            else value.text
        )

    for trees_of in (yaml_trees, json_trees):
        text = hide_in_trees(text, list(trees_of(text)), redact_string)
    return text


def _has_brackets(text: str) -> bool:
    return "{" in text or "[" in text


def _is_json(text: str) -> bool:
    if not text.startswith(('{"', '["', "[{")):
        return False
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
