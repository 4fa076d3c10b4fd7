"""Sentences of a cause that can wait for the thread.

A rule wraps them in `aside`, anywhere in its detail or its advice. The marks travel with the text however it is
joined, and a `Cause` takes them out. They count as white space, so `words.code` keeps them out of foreign text.
"""

import re
from collections.abc import Iterable

_OPEN, _CLOSE = "\x1e", "\x1f"
_MARKED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]+){_CLOSE}")


def aside(text: str) -> str:
    """Whole sentences, on which no other depends. A warning or a doubt is one only along with what it is about."""
    return f"{_OPEN}{unmarked(text)}{_CLOSE}" if text else ""


def asides_in(text: str) -> list[str]:
    return _MARKED.findall(text)


def unmarked(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def without(text: str, asides: Iterable[str]) -> str:
    """An aside that has since been reworded stays."""
    padded = f" {text} "
    for each in asides:
        padded = padded.replace(f" {each} ", " ")
    return padded.strip()
