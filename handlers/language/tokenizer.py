"""Splits a message into words, and normalises their case, quotes, contractions, shorthand and typos."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby

from handlers.language.spelling import corrected
from handlers.language.vocabulary import ASIDES, EVERYDAY, SHORTHAND

MARKS = frozenset('.,?"')
"""What all punctuation is reduced to. Slack's marks for a quote and for struck-out text count as quotation marks."""

_PLAIN = str.maketrans("‘’ʼ´“”«»‑¿", "''''\"\"\"\"- ", "\u200b\ufeff")
_EMOJI = re.compile(r"(?<![\w/]):(?:[a-z0-9_+'-]+::?)+(?!\w)|(?<!\S)(?:[:;]-?[()dp/]+|<3|\+1)(?!\S)")
_TOKEN = re.compile(
    r"""(?P<word> https?://[^\s<>"`|]*[^\s<>"`|.,;:!?)'] | [^\W_]+ (?: [-_./:@'=]+ [^\W_]+ )* (?: -?\* )? | [&+] )
    | (?P<mark> [.!?\n]+ | [,;:()\[\]—–"~] | (?<![^\n])> | (?<!\S)-+(?!\S) )""",
    re.VERBOSE,
)
_ENDINGS = {"n't": "not", "'s": "is", "'re": "are", "'m": "am", "'ve": "have", "'ll": "will", "'d": "would"}
_DRAWN_OUT = re.compile(r"([a-z])\1{2,}")
_QUESTION_WORDS = frozenset(
    {"what", "why", "who", "how", "which", "when", "the", "please", "show", "with", "for", "anything", "everything"}
    | {"hour", "hours", "minutes", "still", "this", "again"}
)


@dataclass(frozen=True)
class Word:
    """One word or punctuation mark."""

    typed: str
    """In lower case. Empty for what a contraction or shorthand stands for."""
    text: str
    """As phrases are matched against it. That of `out-of-sync` is three words."""
    is_known: bool = True
    is_corrected: bool = False


def read_words(message: str, vocabulary: frozenset[str]) -> list[Word]:
    """`vocabulary` is what phrases look for, and so what a typo is corrected to."""
    plain = unicodedata.normalize("NFKC", message.translate(_PLAIN)).lower()
    words: list[Word] = []
    for token in _TOKEN.finditer(_EMOJI.sub(" , ", plain)):
        if mark := token["mark"]:
            words.append(Word("", "?" if "?" in mark else "." if mark[0] in ".!\n" else '"' if mark in '"~>' else ","))
        else:
            words += (word for word in _expanded(token["word"], vocabulary) if word.text not in ASIDES)
    return words


def _expanded(typed: str, vocabulary: frozenset[str]) -> Iterator[Word]:
    if typed in SHORTHAND:
        yield from (Word("", each) for each in SHORTHAND[typed].split())
    elif ending := next((ending for ending in _ENDINGS if typed.endswith(ending)), ""):
        yield _word(typed.removesuffix(ending), vocabulary)
        yield Word("", _ENDINGS[ending])
    else:
        yield _word(typed, vocabulary)


@cache
def _by_initial(vocabulary: frozenset[str]) -> dict[str, list[str]]:
    words = sorted(vocabulary | _QUESTION_WORDS)
    return {initial: list(some) for initial, some in groupby(words, key=lambda word: word[0])}


@lru_cache(maxsize=4096)
def _word(typed: str, vocabulary: frozenset[str]) -> Word:
    def is_known(word: str) -> bool:
        return word in vocabulary or word in EVERYDAY or word in ASIDES

    pieces = re.split(r"[-/_]", typed)
    if all(map(is_known, pieces)):
        # `out-of-sync` is English, but so are the parts of `user-service`.
        return Word(typed, " ".join(pieces), is_known=len(pieces) == 1)
    for short in (_DRAWN_OUT.sub(r"\1", typed), _DRAWN_OUT.sub(r"\1\1", typed)):
        if is_known(short) or short in SHORTHAND:
            return Word(typed, SHORTHAND.get(short, short), is_corrected=True)
    alike = (word for initial in set(typed[:2]) for word in _by_initial(vocabulary).get(initial, ()))
    meant = corrected(typed, alike) if typed.isalpha() else typed
    return Word(typed, meant, is_known=meant != typed, is_corrected=meant != typed)
