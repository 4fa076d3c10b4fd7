"""Durations as people write them."""

import re
from datetime import timedelta

_UNIT_SECONDS = {
    name: seconds
    for seconds, names in {
        0.001: "ms",
        1: "s sec secs second seconds",
        60: "m min mins minute minutes",
        3600: "h hr hrs hour hours",
        86400: "d day days",
        7 * 86400: "w week weeks",
    }.items()
    for name in names.split()
}
_AMOUNT = re.compile(r"(\d{1,6}(?:\.\d+)?) *([a-z]+) *", re.ASCII)


def parse_duration(value: object) -> timedelta:
    text = str(value).strip().lower()
    amounts = _AMOUNT.findall(text)
    if not amounts or _AMOUNT.sub("", text) or any(unit not in _UNIT_SECONDS for _, unit in amounts):
        raise ValueError("it takes a duration with a unit, such as 30s, 10m or 1h30m")
    return timedelta(seconds=sum(float(number) * _UNIT_SECONDS[unit] for number, unit in amounts))
