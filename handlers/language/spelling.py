"""Tells a slip of the finger from another word."""

from collections.abc import Iterable

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, column + row / 2) for row, keys in enumerate(_KEY_ROWS) for column, key in enumerate(keys)}
_SOUND_ALIKE = ("aeiouy", "ck", "cs", "sz")
_SHORT, _LONG = 4, 8


def is_typo(typed: str, word: str) -> bool:
    """One slip away, or two in a long word. Digits and very short words differ on purpose: `v2`, `eu`, `uk`."""
    if typed == word or abs(len(typed) - len(word)) > 2 or not (typed.isalpha() and word.isalpha()):
        return False
    if len(word) < _SHORT:
        return (
            len(word) == 3 and (sorted(typed) == sorted(word) or typed == word + word[-1]) and _within(typed, word, 1)
        )
    if typed[0] != word[0]:
        return typed == word[1::-1] + word[2:]
    slips = 2 if len(word) >= _LONG else 1
    return len(set(typed) ^ set(word)) <= 2 * slips and _within(typed, word, slips)


def corrected(typed: str, words: Iterable[str]) -> str:
    """The word of which this is most likely a typo, or else itself."""

    def unlikeness(word: str) -> tuple[bool, bool, int, str]:
        return not _within(typed, word, 1), sorted(word) != sorted(typed), -_shared_start(typed, word), word

    return min((word for word in words if is_typo(typed, word)), key=unlikeness, default=typed)


def _within(typed: str, word: str, slips: int) -> bool:
    """The Damerau-Levenshtein distance, in which only a likely letter can replace another."""
    same = _shared_start(typed, word)
    typed, word = typed[same:], word[same:]
    if not typed or not word or not slips:
        return len(typed) + len(word) <= slips
    rests = [(typed[1:], word), (typed, word[1:])]
    if _is_confusable(typed[0], word[0]):
        rests.append((typed[1:], word[1:]))
    if typed[:2] == word[1::-1]:
        rests.append((typed[2:], word[2:]))
    return any(_within(*rest, slips - 1) for rest in rests)


def _shared_start(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _is_confusable(one: str, other: str) -> bool:
    if any(one in letters and other in letters for letters in _SOUND_ALIKE):
        return True
    return (
        one in _KEYS and other in _KEYS and all(abs(a - b) <= 1 for a, b in zip(_KEYS[one], _KEYS[other], strict=True))
    )
