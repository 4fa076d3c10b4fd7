"""Values that remember where they come from, down to each character of a text."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from diagnostics.origins.common.go_templates import TemplateError
from diagnostics.origins.helm.values.keys import Key, as_text

LONGEST_TEXT = 2_000_000


class ValueMark(NamedTuple):
    """A key of the release's values. It may be one that is empty or absent, and so left a default in force."""

    key: Key


class ChartMark(NamedTuple):
    """A field of a `Chart.yaml`."""

    file: str
    field: str


class ReleaseMark(NamedTuple):
    """The release's name or namespace."""

    option: str
    """Of `helm`, that overrides it."""


class LineMark(NamedTuple):
    """A line of a template, or of a file that one reads."""

    file: str
    line: int
    conditions: tuple[Key, ...]
    """The keys that the blocks around it test, innermost first."""


Marks = tuple[ValueMark | ChartMark | ReleaseMark | LineMark, ...]


class Term:
    """A scalar, a list or map of terms, or a method."""

    __slots__ = ("chars", "heading", "key", "marks", "value")

    def __init__(
        self, value: Any = None, marks: Marks = (), chars: list[Marks] | None = None, key: Key | None = None
    ) -> None:
        self.value, self.marks = value, marks
        self.chars = chars
        """For a text that is put together: the marks of each character."""
        self.key = key
        """Where it is in the release's values."""
        self.heading: Marks = ()
        """For what is read from YAML: the marks of its key."""

    def __bool__(self) -> bool:
        return bool(self.value)

    @property
    def text(self) -> str:
        if isinstance(self.value, list):
            return f"[{' '.join(item.text for item in self.value)}]"
        if isinstance(self.value, dict):
            return f"map[{' '.join(f'{name}:{item.text}' for name, item in sorted(self.value.items()))}]"
        return as_text(self.value)

    @property
    def items(self) -> list["Term"]:
        return self.value if isinstance(self.value, list) else []

    @property
    def entries(self) -> dict[str, "Term"]:
        return self.value if isinstance(self.value, dict) else {}

    def char_marks(self) -> list[Marks]:
        return [self.all_marks()] * len(self.text) if self.chars is None else self.chars

    def all_marks(self) -> Marks:
        """In the order of the text. Those of a list or map are its items'."""
        if inner := self.items or self.entries.values():
            return joined(item.all_marks() for item in inner)
        return joined([*self.chars, self.marks]) if self.chars else self.marks

    def child(self, part: str | int) -> "Term":
        """An absent one still knows the key that it would have."""
        if isinstance(part, int) and 0 <= part < len(self.items):
            return self.items[part]
        if isinstance(part, str) and part in self.entries:
            return self.entries[part]
        return Term() if self.key is None else from_values(None, (*self.key, part))

    def nearest(self, key: Key) -> tuple["Term", Key]:
        """The term there, or the nearest one above it; and the steps that are left."""
        term = self
        for depth, part in enumerate(key):
            if part not in term.entries and not (isinstance(part, int) and part < len(term.items)):
                return term, key[depth:]
            term = term.child(part)
        return term, ()

    def marked(self, marks: Marks) -> "Term":
        """The same value, which these have a say in too."""
        if not marks or isinstance(self.value, dict | list):
            return self
        return Term(self.value, self.marks + marks, self.chars and [each + marks for each in self.chars], self.key)

    def plain(self) -> Any:
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        if isinstance(self.value, dict):
            return {name: item.plain() for name, item in self.value.items()}
        return self.value


def joined(marks: Iterable[Marks]) -> Marks:
    distinct = {id(each): each for each in marks}
    return tuple(dict.fromkeys(mark for each in distinct.values() for mark in each))


def from_values(value: Any, key: Key) -> Term:
    if isinstance(value, dict):
        value = {as_text(name): from_values(item, (*key, name)) for name, item in value.items()}
    elif isinstance(value, list):
        value = [from_values(item, (*key, index)) for index, item in enumerate(value)]
    return Term(value, (ValueMark(key),), None, key)


def from_plain(value: Any, marks: Marks = ()) -> Term:
    if isinstance(value, dict):
        value = {as_text(name): from_plain(item, marks) for name, item in value.items()}
    elif isinstance(value, list):
        value = [from_plain(item, marks) for item in value]
    return value if isinstance(value, Term) else Term(value, marks)


def weight(term: Term, most: int) -> int:
    """How many terms it holds, counted no further than `most`: a list can hold itself."""
    waiting = [term]
    for each in waiting:
        if len(waiting) > most:
            break
        waiting += each.items or each.entries.values()
    return len(waiting) + sum(len(each.value) for each in waiting if isinstance(each.value, str)) // 100


class MarkedText:
    """Puts a text together."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._chars: list[Marks] = []
        self._unplaced: Marks = ()

    def write(self, text: str, chars: list[Marks] | None = None) -> "MarkedText":
        if len(self._chars) + len(text) > LONGEST_TEXT:
            raise TemplateError("a text that is too long")
        self._parts.append(text)
        self._chars += [()] * len(text) if chars is None else chars
        return self

    def add(self, term: Term) -> "MarkedText":
        if text := term.text:
            return self.write(text, term.char_marks())
        # An empty tag is why an image ends in a colon.
        empty = tuple(mark for mark in term.marks if isinstance(mark, ValueMark))
        if empty and self._chars:
            self._chars[-1] = joined([self._chars[-1], empty])
        elif empty:
            self._unplaced = joined([self._unplaced, empty])
        return self

    def term(self) -> Term:
        return Term("".join(self._parts), self._unplaced, self._chars)
