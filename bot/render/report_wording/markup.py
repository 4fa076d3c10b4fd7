"""How a medium marks the parts of a line."""

from collections.abc import Callable
from typing import NamedTuple


class Markup(NamedTuple):
    """By default, plain text."""

    bold: Callable[[str], str] = str
    name: Callable[[str], str] = str
    """For a foreign name outside of code."""
    sentence: Callable[[str], str] = str
    """For text whose foreign parts are in `code`."""


PLAIN = Markup()
