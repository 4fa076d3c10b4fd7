"""Cuts a log into pages, from its end backward."""

import hashlib
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from diagnostics.model.base import Model
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import count

_LONGEST_ROW = 500


class PageSize(NamedTuple):
    rows: int
    characters: int


LAST_PAGE = PageSize(20, 1600)
OLDER_PAGE = PageSize(60, 4500)


class Bookmark(Model):
    """The first line of a page. A live log grows between two pages, so a line's number alone would not find it."""

    from_end: int
    digest: str

    @classmethod
    def at(cls, lines: Sequence[str], index: int) -> "Bookmark":
        return cls(from_end=len(lines) - index, digest=_digest(lines[index]))

    def find(self, lines: Sequence[str]) -> int | None:
        places = range(len(lines) - max(self.from_end, 1), -1, -1)
        return next((index for index in places if _digest(lines[index]) == self.digest), None)


def _digest(line: str) -> str:
    return hashlib.sha256(line.encode(errors="replace")).hexdigest()[:6]


class Page(NamedTuple):
    """The lines from `start` up to `end`, with each run of equal lines as one row."""

    start: int
    end: int
    rows: tuple[str, ...]


def page_before(lines: Sequence[str], end: int, size: PageSize) -> Page:
    rows: list[str] = []
    start, room = end, size.characters
    for line, run in groupby(reversed(lines[:end])):
        times = len(list(run))
        row = _row(line) + (f"  (×{times:,})" if times > 1 else "")
        room -= len(row) + 1
        if room < 0 or len(rows) == size.rows:
            break
        rows.append(row)
        start -= times
    return Page(start, end, tuple(reversed(rows)))


def with_earlier_line(page: Page, lines: Sequence[str], index: int) -> tuple[str, ...]:
    """The page's rows, beneath a line that matters and would otherwise be out of view."""
    if index >= page.start:
        return page.rows
    gap = page.start - index - 1
    return (_row(lines[index]), *([f"… {count(gap, 'line')} …"] if gap else []), *page.rows)


def _row(line: str) -> str:
    return shortened(line.rstrip().expandtabs(4), _LONGEST_ROW)
