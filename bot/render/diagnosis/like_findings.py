"""Findings that differ only in their values, such as one fault in eight workloads. They are said once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.render import wording
from diagnostics.model.diagnosis import Cause, Patch
from diagnostics.text.words import code, listing, sentences

_VALUE = re.compile(r"`[^`]+`")
_MOST_BARE_VALUES = 2
"""More make no sense without their sentences."""
_AGE = re.compile(r"(?<= )\d+ (?:s|min|h|days)\b")


class LikeFindings(NamedTuple):
    first: Cause
    rest: list[Cause]

    @property
    def patches(self) -> list[Patch]:
        return list(dict.fromkeys(patch for cause in (self.first, *self.rest) for patch in cause.patches))

    @property
    def links(self) -> list[tuple[str, str]]:
        """Each with its label."""
        return list(dict.fromkeys(link for cause in (self.first, *self.rest) for link in cause.links))

    @property
    def evidence(self) -> dict[str, list[str]]:
        """Each quotation once, with its sources."""
        sources: dict[str, list[str]] = {}
        for item in dict.fromkeys(item for cause in (self.first, *self.rest) for item in cause.evidence):
            sources.setdefault(item.text, []).append(item.source)
        return sources

    def lines(self) -> list[str]:
        """One for each of the rest: what it hit, the values in which it differs from the first, and its blame."""
        known = _VALUE.findall(_words(self.first))
        lines = []
        for cause in self.rest:
            hit = wording.what_it_hit(cause)
            named = {code(cause.resource.name), code(cause.resource)} if cause.resource else set()
            pairs = zip(_VALUE.findall(_words(cause)), known, strict=True)
            own = dict.fromkeys(value for value, usual in pairs if value not in (usual, *named) and value not in hit)
            blame = wording.blame(cause) if wording.blame(cause) != wording.blame(self.first) else ""
            if len(own) > _MOST_BARE_VALUES:
                what = f"• {hit}: {_words(cause)}"
            else:
                what = f"• {hit}, with {listing(own)}." if own else f"• {hit}."
            lines.append(sentences(what, wording.also_affected(cause), blame))
        return lines


def like_findings(causes: Sequence[Cause]) -> list[LikeFindings]:
    """In the order of their first members."""
    groups: dict[object, list[Cause]] = {}
    for index, cause in enumerate(causes):
        pattern = cause.id, cause.harmless, bool(cause.wait_until), tuple(_VALUE.split(_AGE.sub("", _words(cause))))
        groups.setdefault(pattern if wording.what_it_hit(cause) else index, []).append(cause)
    return [LikeFindings(first, rest) for first, *rest in groups.values()]


def _words(cause: Cause) -> str:
    return sentences(cause.summary, wording.explanation(cause), wording.advice(cause))
