"""Matches the words of a sentence with the words of apps' names: "payments in prod" with `payments-prod`."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from diagnostics.fleet.status import AppSummary
from handlers.answering.own_words.name_index import QUALIFIERS, ROLES, NameIndex, is_near, places_of, words_of_name
from handlers.language.tokenizer import Word
from handlers.language.vocabulary import GRAMMAR

LINKS = frozenset({"in", "on", "the", "for", "at", "cluster", "namespace"})
"""What may stand between a name and its place."""
_MOST_SHARING = 300
"""A word that more apps have in their names, such as the company's, names none of them."""
_KINDS = ("app", "service", "svc")


class Likeness(IntEnum):
    """How well some words fit an app."""

    ROLE = 1
    """Only a word such as "worker"."""
    ORDINARY = 2
    """Its name, or a word of it, that is plain English too."""
    NEAR = 3
    """A typo, or a beginning."""
    PART = 4
    ALIAS = 5
    WHOLE = 6


class NameMatch(NamedTuple):
    """Some words, and the apps that they fit equally well."""

    span: range
    likeness: Likeness
    apps: Sequence[AppSummary]
    part: str = ""


class _Fit(NamedTuple):
    app: AppSummary
    span: range
    rank: tuple[int, bool, int]
    is_whole: bool
    """Every word of the name is there, and none is misspelt."""


def match_words(words: Sequence[Word], at: int, index: NameIndex) -> NameMatch | None:
    """Of the apps whose names have this word, those that the words around it fit best."""
    word, here = words[at], range(at, at + 1)
    pieces = words_of_name(word.typed)
    anchor = min(
        pieces, key=lambda piece: (piece in QUALIFIERS, piece in ROLES, len(index.with_word(piece))), default=""
    )
    apps, is_near_only = index.with_word(anchor), False
    if anchor in QUALIFIERS:
        return NameMatch(here, Likeness.ORDINARY, named) if (named := index.named(word.typed)) else None
    if not apps and (spelt := index.spelt(word.typed)):
        return NameMatch(here, Likeness.PART, spelt)
    if not apps and (not word.is_known or word.is_corrected):
        apps, is_near_only = [app for like in index.words_like(anchor) for app in index.with_word(like)], True
        if not apps and (spelt := index.spelt_like(word.typed)):
            return NameMatch(here, Likeness.NEAR, spelt)
    fits = [fit for app in apps if (fit := _fit(words, at, anchor, app))] if len(apps) <= _MOST_SHARING else []
    if not fits:
        return None
    best = max(fits, key=lambda fit: fit.rank)
    is_alone = len(best.span) == len(pieces) == 1
    if is_alone and anchor in ROLES and not best.is_whole:
        likeness = Likeness.ROLE
    elif is_alone and word.is_known and (not word.is_corrected or not best.rank[1]):
        likeness = Likeness.ORDINARY
    else:
        likeness = Likeness.NEAR if is_near_only else Likeness.WHOLE if best.is_whole else Likeness.PART
    return NameMatch(best.span, likeness, [fit.app for fit in fits if fit.rank == best.rank])


def _fit(words: Sequence[Word], at: int, anchor: str, app: AppSummary) -> _Fit | None:
    """None if the word has a piece that the app lacks: `billing-uk` is not `billing-us`."""
    name, places, said = words_of_name(app.app.name), places_of(app), {anchor}

    def takes(piece: str) -> bool:
        if fits := piece not in said and (piece in places or any(is_near(piece, each) for each in name)):
            said.add(piece)
        return fits

    if not all(piece == anchor or takes(piece) or piece in _KINDS for piece in words_of_name(words[at].typed)):
        return None
    start, end, fitting = at, at, 1
    while start and _may_belong(words, start - 1) and all(map(takes, words_of_name(words[start - 1].typed))):
        start, fitting = start - 1, fitting + 1
    for position in range(at + 1, len(words)):
        if _may_belong(words, position) and all(map(takes, words_of_name(words[position].typed))):
            end, fitting = position, fitting + 1
        elif words[position].text not in LINKS:
            break
    is_all_there = all(any(is_near(piece, each) for piece in said) for each in name)
    return _Fit(app, range(start, end + 1), (fitting, is_all_there, len(said & set(name))), said.issuperset(name))


def _may_belong(words: Sequence[Word], at: int) -> bool:
    typed = words[at].typed
    if typed == "us":
        return not at or words[at - 1].text not in ("for", "tell", "show", "give", "get", "send", "let", "help", "ping")
    return bool(typed) and typed not in GRAMMAR
