"""A value together with where it is written: in a file, in a text inside a file, or in the Application."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.model import Files, Setting
from diagnostics.redaction.fields import Path, dotted, step
from diagnostics.text.yaml import nodes, splicing
from diagnostics.text.yaml.values import CannotEditError, position


@dataclass(frozen=True, eq=False)
class WrittenText:
    """A text that has been parsed. With neither a file nor a holder it is the Application."""

    files: Files | None = None
    file: str = ""
    holder: "YamlPlace | None" = None
    """The string in which it is written, as an inline patch is."""
    line: int = 0
    """For a text that is no YAML, such as an entry of an env file."""
    any_case: bool = False
    """Go reads it into a struct, whose keys may be written in any case."""


@dataclass(frozen=True, eq=False)
class YamlPlace:
    """One value of a document. That of an absent key is None."""

    value: Any
    written: WrittenText
    root: nodes.YamlNode | None = None
    parent: "YamlPlace | None" = None
    key: str | int = ""

    @property
    def doc(self) -> Doc:
        return Doc(self.value)

    @property
    def steps(self) -> Path:
        """By index, since names may repeat."""
        if self.parent is None:
            return ()
        return (*self.parent.steps, f"[{self.key}]" if isinstance(self.key, int) else self.key)

    @property
    def named_steps(self) -> Path:
        if self.parent is None:
            return ()
        return (*self.parent.named_steps, step(self.value, self.key) if isinstance(self.key, int) else self.key)

    def __getitem__(self, key: str | int) -> "YamlPlace":
        if isinstance(key, int):
            value = self.value[key] if isinstance(self.value, list) and key < len(self.value) else None
        elif isinstance(self.value, dict):
            if self.written.any_case and key not in self.value:
                key = {each.lower(): each for each in self.value}.get(key.lower(), key)
            value = self.value.get(key)
        else:
            value = None
        return YamlPlace(value, self.written, self.root, self, key)

    def each(self) -> list["YamlPlace"]:
        """The items of a list, or the values of a map."""
        if isinstance(self.value, dict):
            return [YamlPlace(value, self.written, self.root, self, str(key)) for key, value in self.value.items()]
        return [self[index] for index in range(len(self.value))] if isinstance(self.value, list) else []

    def follow(self, path: Path) -> tuple["YamlPlace", Path]:
        """As far as the path exists, and what is left of it."""
        place = self
        for depth, each in enumerate(path):
            if (key := key_of(place.value, each)) is None:
                return place, path[depth:]
            place = place[key]
        return place, ()

    def inline(self) -> list["YamlPlace"]:
        """The documents in this string. Raises UnreadableYamlError."""
        written, text = WrittenText(self.written.files, self.written.file, self), self.doc.text()
        return _documents(written, self.root.nearest(self.steps).embedded() if self.root else nodes.documents(text))

    @property
    def line(self) -> int:
        return self.root.nearest(self.steps).line if self.root else self.written.line

    def edited(self, text: str, edit: Callable[[str, int, Path], str]) -> str:
        """Its file's text after `edit(text, document, steps)`, also where it is written inside a string."""
        if self.root is None or not self.written.file:
            raise CannotEditError("It is in no YAML file.")
        document, steps = self.root.index, self.steps
        if (holder := self.written.holder) is None:
            return edit(text, document, steps)
        return holder.edited(text, partial(splicing.inside, edit=lambda inner: edit(inner, document, steps)))

    def setting(self, *, absent: Path = (), literal: bool = False, key: str = "") -> Setting:
        """`absent` leads from here to a key that is not there."""
        key, value = key or dotted((*self.named_steps, *absent)), None if absent else self.value
        if self.written.file:
            files, file = self.written.files, self.written.file
            return Setting(key, files, file, self.line, value, present=not absent, literal=literal)
        path = (*(self.written.holder.steps if self.written.holder else ()), *self.steps, *absent)
        return Setting(key, value=value, in_application=path, present=not absent)


def key_of(holder: Any, each: str) -> str | int | None:
    """What a step of a path means in this map or list. Of items with the same name, the last counts."""
    if isinstance(holder, dict):
        return each if each in holder else None
    return position(holder, each) if isinstance(holder, list) else None


def in_file(files: Files, file: str, text: str) -> list[YamlPlace]:
    """Its documents, but for the empty ones. Raises UnreadableYamlError."""
    return _documents(WrittenText(files, file), nodes.documents(text))


def in_application(application: Doc, path: Path) -> YamlPlace:
    return YamlPlace(application.value, WrittenText()).follow(path)[0]


def objects_in(documents: list[YamlPlace]) -> list[YamlPlace]:
    """The Kubernetes objects, also those inside a `List`."""
    found: list[YamlPlace] = []
    for document in documents:
        if document.doc.text("kind").endswith("List") and isinstance(document["items"].value, list):
            found += objects_in(document["items"].each())
        elif document.doc.text("kind"):
            found.append(document)
    return found


def _documents(written: WrittenText, roots: list[nodes.YamlNode]) -> list[YamlPlace]:
    return [YamlPlace(root.value, written, root) for root in roots if root.value is not None]
