"""Keeps a JSON answer within what an agent's context can take."""

import json
from typing import Any

from diagnostics.model.base import Json
from diagnostics.text.words import cut

MOST_CHARACTERS = 40_000
_STEPS = ((100, 8000), (50, 8000), (20, 8000), (10, 4000), (5, 2000), (2, 1000), (1, 300))
"""The most items in a list, and characters in a text. Lists go first, since they have what matters at their start."""


def limited_json(body: Json) -> str:
    """Valid JSON. Its key `truncated` says if anything was left out."""
    text = _dumped(body)
    for items, characters in _STEPS:
        if len(text) <= MOST_CHARACTERS:
            break
        note = (
            f"This answer was too long: each list has only its first {items} items, and each text {characters:,} "
            "characters. The command line's `--json` gives all of it."
        )
        text = _dumped({"truncated": note} | _shortened(body, items, characters))
    return text


def _shortened(value: Any, items: int, characters: int) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each, items, characters) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_shortened(each, items, characters) for each in value[:items]]
    return cut(value, characters) if isinstance(value, str) else value


def _dumped(body: Json) -> str:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="replace").decode()
