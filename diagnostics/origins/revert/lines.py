"""A three-way merge of lines. Unlike Git's, it lets changes on adjacent lines both stand."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from diagnostics.text.yaml.values import common_start

_MOST_COMPARISONS = 4_000_000


class Hunk(NamedTuple):
    """Lines that take the place of others. Both places count from 0."""

    start: int
    end: int
    new_start: int
    lines: tuple[str, ...]


def split_lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def hunks(before: Sequence[str], after: Sequence[str]) -> list[Hunk]:
    """Line endings make no difference. Past a bound, all between the first and the last change is one hunk."""
    old, new = ([line.rstrip("\r\n") for line in side] for side in (before, after))
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    spans = [(0, len(old), 0, len(new))]
    if len(old) * len(new) <= _MOST_COMPARISONS:
        spans = [each[1:] for each in SequenceMatcher(None, old, new).get_opcodes() if each[0] != "equal"]
    return [Hunk(head + a, head + b, head + c, tuple(after[head + c : head + d])) for a, b, c, d in spans]


def merge_lines(base: str, ours: str, theirs: str) -> str | None:
    """Ours, with what theirs changed in the base. None where both changed a line, or added at one place."""
    original, result = split_lines(base), split_lines(ours)
    later = _line_by_line(hunks(original, result))
    newline = "\r\n" if 2 * ours.count("\r\n") > ours.count("\n") else "\n"
    for hunk in reversed(_line_by_line(hunks(original, split_lines(theirs)))):
        clashing = [other for other in later if _overlap(hunk, other)]
        if [_essence(other) for other in clashing] == [_essence(hunk)]:
            continue
        if clashing:
            return None
        shift = sum(len(other.lines) - (other.end - other.start) for other in later if other.end <= hunk.start)
        result[hunk.start + shift : hunk.end + shift] = [line.rstrip("\r\n") + newline for line in hunk.lines]
    merged = "".join(line if line.endswith("\n") else line + newline for line in result)
    return merged if ours.endswith("\n") or not ours else merged.removesuffix(newline)


def _line_by_line(found: list[Hunk]) -> list[Hunk]:
    """So that a line which was set back counts as such, though its neighbour has changed too."""
    return [
        part
        for hunk in found
        for part in (
            [Hunk(hunk.start + n, hunk.start + n + 1, hunk.new_start + n, (line,)) for n, line in enumerate(hunk.lines)]
            if len(hunk.lines) == hunk.end - hunk.start <= 50
            else [hunk]
        )
    ]


def _overlap(one: Hunk, other: Hunk) -> bool:
    return (one.start < other.end and other.start < one.end) or one.start == one.end == other.start == other.end


def _essence(hunk: Hunk) -> tuple[int, int, list[str]]:
    return hunk.start, hunk.end, [line.rstrip("\r\n") for line in hunk.lines]
