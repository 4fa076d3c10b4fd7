"""Parsers for Kubernetes quantities and Go durations."""

import re
from datetime import timedelta
from decimal import Decimal

import durationpy

_QUANTITY = re.compile(
    r"(?P<number>[+-]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][+-]?\d{1,2})?)(?P<unit>[a-zA-Z]{0,2})"
)
_FACTORS = (
    {"": Decimal(1)}
    | {unit: Decimal(1000) ** -power for power, unit in enumerate("mun", 1)}
    | {unit: Decimal(1000) ** power for power, unit in enumerate("kMGTPE", 1)}
    | {f"{unit}i": Decimal(1024) ** power for power, unit in enumerate("KMGTPE", 1)}
)
_DURATION = re.compile(r"(?:\d{1,7}(?:\.\d{1,9})?(?:ms|h|m|s)){1,4}")


def quantity(text: str) -> Decimal | None:
    """The Kubernetes library has such a parser too, but importing it takes over a second."""
    found = _QUANTITY.fullmatch(text)
    return Decimal(found["number"]) * _FACTORS[found["unit"]] if found and found["unit"] in _FACTORS else None


def duration(text: str) -> timedelta | None:
    return durationpy.from_str(text) if _DURATION.fullmatch(text) else None


def same_meaning(one: str, other: str) -> bool:
    """Whether two values differ only in how they are written, as `1000m` and `1` do."""
    if one.strip().lower() == other.strip().lower():
        return True
    return any(parse(one) is not None and parse(one) == parse(other) for parse in (quantity, duration))


def size_in_words(size: int) -> str:
    return f"{size / 2**30:.3g} GiB" if size >= 2**30 else f"{size / 2**20:.4g} MiB"
