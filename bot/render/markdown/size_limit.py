"""Fits a document into a comment, by leaving out its least important parts."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from bot.render.markdown.blocks import document, folded

MOST_BYTES = 64_000
"""GitHub has the lowest limit, of 65,536 characters. This leaves room for a marker."""
_LARGEST_PART = MOST_BYTES // 4
"""A larger one is left out first, since it would crowd out many others."""


class Fold(NamedTuple):
    title: str
    key: object = None
    """Tells apart neighbours of the same title."""


class Passage(NamedTuple):
    """Whole blocks, which are kept or left out together."""

    rank: int
    """The highest is left out first, from the end."""
    text: str
    folds: tuple[Fold, ...] = ()
    """Those that it lies in, the outermost first."""


def fitted(parts: Iterable[Passage], note: Callable[[list[Passage]], str]) -> str:
    """`note` words what was left out."""
    shown = [part for part in parts if part.text]
    if _size(whole := _assembled(shown)) <= MOST_BYTES:
        return whole
    candidates = (at for at, part in enumerate(shown) if _size(part.text) <= _LARGEST_PART)
    by_importance = sorted(candidates, key=lambda at: shown[at].rank)

    def with_first(number: int) -> str:
        kept = set(by_importance[:number])
        left_out = [part for at, part in enumerate(shown) if at not in kept]
        return document([_assembled([shown[at] for at in sorted(kept)]), note(left_out)])

    numbers = range(1, len(by_importance) + 1)
    return with_first(bisect_right(numbers, MOST_BYTES, key=lambda number: _size(with_first(number))))


def _assembled(parts: Sequence[Passage], depth: int = 0) -> str:
    blocks = []
    for (folds, is_list), run in groupby(parts, lambda part: _place(part, depth)):
        if folds:
            blocks.append(folded(folds[0].title, [_assembled(list(run), depth + 1)]))
        else:
            blocks.append(("\n" if is_list else "\n\n").join(part.text for part in run))
    return document(blocks)


def _place(part: Passage, depth: int) -> tuple[tuple[Fold, ...], bool]:
    folds = part.folds[depth : depth + 1]
    return folds, not folds and part.text.startswith("- ")


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
