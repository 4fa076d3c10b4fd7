"""What a check finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from diagnostics.errors import ArgoWhyError


class Status(Enum):
    OK = "ok"
    WARNING = "WARN"
    FAILED = "FAIL"
    UNCHECKED = "?"


@dataclass(frozen=True)
class Finding:
    status: Status
    text: str
    remedy: str = ""
    to_paste: tuple[str, ...] = ()


Findings = Iterator[Finding]


def ok(text: str) -> Finding:
    return Finding(Status.OK, text)


def warning(text: str, remedy: str, *to_paste: str) -> Finding:
    return Finding(Status.WARNING, text, remedy, to_paste)


def failure(text: str, remedy: str, *to_paste: str) -> Finding:
    return Finding(Status.FAILED, text, remedy, to_paste)


def unchecked(what: str, why: str = "", *to_paste: str) -> Finding:
    return Finding(Status.UNCHECKED, f"Not checked: {what}.", why, to_paste)


def failed(error: ArgoWhyError, left_unchecked: str = "") -> Findings:
    yield failure(error.cause, error.remedy)
    if left_unchecked:
        yield unchecked(left_unchecked)


def guarded(what: str, check: Findings) -> Findings:
    """So that the checks after it still run."""
    try:
        yield from check
    except ArgoWhyError as error:
        yield from failed(error, what)
