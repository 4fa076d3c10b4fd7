"""A value together with where it is written: in a file, in a text inside a file, or in the Application."""

from dataclasses import dataclass, field
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.model import Files, Setting
from diagnostics.redaction.fields import Path, dotted, step
from diagnostics.text.yaml import nodes


@dataclass(frozen=True, eq=False)
class WrittenText:
    """A text that has been parsed. With neither a file nor a holder it is the Application."""

    files: Files | None = None
    file: str = ""
    text: str = field(default="", repr=False)
    holder: "Place | None" = None
    """The string in which it is written, as an inline patch is."""


@dataclass(frozen=True, eq=False)
class Place:
    """One value of a document. That of an absent key is None."""

    value: Any
    written: WrittenText
    root: nodes.Node | None = None
    parent: "Place | None" = None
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

    def __getitem__(self, key: str | int) -> "Place":
        if isinstance(key, int):
            value = self.value[key] if isinstance(self.value, list) and key < len(self.value) else None
        else:
            value = self.value.get(key) if isinstance(self.value, dict) else None
        return Place(value, self.written, self.root, self, key)

    def each(self) -> list["Place"]:
        """The items of a list, or the values of a map."""
        if isinstance(self.value, dict):
            return [Place(value, self.written, self.root, self, str(key)) for key, value in self.value.items()]
        return [self[index] for index in range(len(self.value))] if isinstance(self.value, list) else []

    def follow(self, path: Path) -> tuple["Place", Path]:
        """As far as the path exists, and what is left of it."""
        place = self
        for depth, each in enumerate(path):
            if (key := key_of(place.value, each)) is None:
                return place, path[depth:]
            place = place[key]
        return place, ()

    def inline(self) -> list["Place"]:
        """The documents in this string. Raises UnreadableYamlError."""
        return _documents(WrittenText(self.written.files, self.written.file, self.doc.text(), self))

    @property
    def line(self) -> int:
        own = self.root.nearest(self.steps).line if self.root else 0
        if (holder := self.written.holder) is None:
            return own
        return holder.line + (own if holder.is_literal_block else 0) if self.written.file else 0

    @property
    def is_literal_block(self) -> bool:
        """A string after `|`, whose lines are the file's own."""
        if self.root is None or not isinstance(self.value, str):
            return False
        below = self.written.text.split("\n")[self.root.nearest(self.steps).line :]
        own = self.value.rstrip("\n").split("\n")
        return [line.strip() for line in below[: len(own)]] == [line.strip() for line in own]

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
    if not isinstance(holder, list) or not each.startswith("["):
        return None
    named = [index for index, item in enumerate(holder) if step(item, index) == each]
    by_index = (index for index in range(len(holder)) if f"[{index}]" == each)
    return named[-1] if named else next(by_index, None)


def in_file(files: Files, file: str, text: str) -> list[Place]:
    """Its documents, but for the empty ones. Raises UnreadableYamlError."""
    return _documents(WrittenText(files, file, text))


def in_application(application: Doc, path: Path) -> Place:
    return Place(application.value, WrittenText()).follow(path)[0]


def objects_in(documents: list[Place]) -> list[Place]:
    """The Kubernetes objects, also those inside a `List`."""
    found: list[Place] = []
    for document in documents:
        if document.doc.text("kind").endswith("List") and isinstance(document["items"].value, list):
            found += objects_in(document["items"].each())
        elif document.doc.text("kind"):
            found.append(document)
    return found


def _documents(written: WrittenText) -> list[Place]:
    return [Place(root.value, written, root) for root in nodes.documents(written.text) if root.value is not None]
