"""Which lines two versions of a file share, whatever their indentation, quotes and comments."""

import re
from collections import defaultdict
from difflib import SequenceMatcher

from diagnostics.text.yaml.values import common_start

_COMMENT = re.compile(r"(?:^|\s)#.*")
_MOST_PAIRS = 100_000
"""Beyond this, lines are matched without regard to their order, which takes linear time."""
Lines = dict[int, str]
"""By number, from 1."""


def bare(line: str) -> str:
    return " ".join(_COMMENT.sub("", line).replace('"', "").replace("'", "").lstrip("\ufeff").split())


def line_of(text: str, number: int) -> str:
    """Bare. Empty where the text has no such line."""
    return bare("".join(text.split("\n")[number - 1 : number])) if number > 0 else ""


def changed_lines(before: str, after: str, *, exactly: bool = False) -> tuple[Lines, Lines]:
    """Those removed and those added, bare. With `exactly`, a change of indentation or quotes counts too."""
    old, new = before.split("\n"), after.split("\n")
    start = common_start(old, new)
    end = common_start(old[start:][::-1], new[start:][::-1])
    removed, added = (_bare_lines(side[: len(side) - end], start) for side in (old, new))
    compared = [removed, added]
    if exactly:
        compared = [{at: text[at - 1].rstrip() for at in side} for side, text in ((removed, old), (added, new))]
    for was, now in _matches(*compared).items():
        del removed[was], added[now]
    return removed, added


def follow(number: int, before: str, after: str) -> int:
    """Where that line of the earlier text is in the later one, or 0."""
    if before == after:
        return number if line_of(before, number) else 0
    return _matches(*(_bare_lines(text.split("\n"), 0) for text in (before, after))).get(number, 0)


def _bare_lines(lines: list[str], start: int) -> Lines:
    return {number: text for number, line in enumerate(lines[start:], start + 1) if (text := bare(line))}


def _matches(old: Lines, new: Lines) -> dict[int, int]:
    if len(old) * len(new) <= _MOST_PAIRS:
        was, now = list(old), list(new)
        blocks = SequenceMatcher(None, [*old.values()], [*new.values()], autojunk=False).get_matching_blocks()
        return {was[one + step]: now[other + step] for one, other, size in blocks for step in range(size)}
    places = defaultdict(list)
    for number, text in reversed(new.items()):
        places[text].append(number)
    return {number: places[text].pop() for number, text in old.items() if places[text]}
