"""Finds lengths of time in normalised words: "half an hour", "a couple of hours", "1h30m"."""

import re
from datetime import timedelta

from handlers.durations import LONGEST, TooLongError, parse_duration

LENGTH = "LENGTH"
_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{word: value for value, word in enumerate(f"{_ONES} eighteen nineteen".split(), 1)},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    "fourty": 40,
    "couple": 2,
    "few": 3,
    "several": 3,
    "dozen": 12,
}
_FRACTIONS = {"half": 0.5, "quarter": 0.25, "1/2": 0.5, "1⁄2": 0.5}
_UNIT = r"(?:secs?|seconds?|mins?|minutes?|hrs?|hours?|days?|weeks?)"
_DIGITS = r"[0-9]{1,9}(?:\.[0-9]{1,3})?"
_NUMBER = rf"(?:{_DIGITS}|{'|'.join((*_NUMBERS, *_FRACTIONS))})"
_AMOUNT = (
    rf"(?:(?:an? )?(?:{_NUMBER}[ -](?:of |an? |and a |more )*){{1,3}}"
    r"|an? (?:full |whole )?|(?<=next )|(?<=another ))"
    rf"{_UNIT} (?:and a half |or two )?|(?:{_DIGITS} ?(?:{_UNIT}|[smhdw]) ?){{1,4}}(?<= )|[0-9]{{1,2}}h[0-5][0-9] "
)
_LENGTH = re.compile(rf"(?<!\S)(?:{_AMOUNT})(?:(?:and )?(?:{_AMOUNT}))?")
_ONE_AMOUNT = re.compile(rf"(?<!\S)(?:{_AMOUNT})")

VOCABULARY = frozenset({*_NUMBERS, "quarter", "min", "mins", "hr", "hrs", "sec", "secs"})


def take_lengths(text: str) -> tuple[str, list[timedelta]]:
    """The text with `LENGTH` in place of each, and how long they are."""
    found = [
        sum((_length(amount[0]) for amount in _ONE_AMOUNT.finditer(text, *whole.span())), timedelta())
        for whole in _LENGTH.finditer(text)
    ]
    return _LENGTH.sub(f"{LENGTH} ", text), found


def _length(amount: str) -> timedelta:
    try:
        return parse_duration(re.sub(r"(h[0-9]+) $", r"\1m", amount))
    except TooLongError:
        return LONGEST
    except ValueError:
        pass
    count, unit, adds, previous = 0.0, timedelta(), False, ""
    for word in re.split(r"[ -]", amount.strip()):
        if word in _FRACTIONS:
            count = (count or 1) + _FRACTIONS[word] if adds else (count or 1) * _FRACTIONS[word]
        elif re.fullmatch(_UNIT, word):
            unit = parse_duration(f"1 {word}")
        elif word in _NUMBERS or re.fullmatch(_DIGITS, word):
            # "Twenty five" adds up. Of a range, as in "2-3 hours", the end counts.
            count = (count if previous in _TENS.split() else 0) + (_NUMBERS.get(word) or float(word))
            if not count:
                return timedelta()
        adds, previous = adds or word == "and", word
    return unit * min(count or 1, LONGEST / unit)
