"""The values of an object during a build, each with the places that have written it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from diagnostics.origins.common.places import YamlPlace
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.values import position


class Role(Enum):
    """How a place bears on a value."""

    MANIFEST = auto()
    MERGE_PATCH = auto()
    SPELLS_OUT = auto()
    """A JSON patch's value, a replica count or a generator's entry."""
    CONTRIBUTES = auto()
    """A common label, a prefix, an image's tag, a replacement or a removal."""


@dataclass(frozen=True)
class BuildStep:
    """One manifest, patch or transformer of a build."""

    order: int
    role: Role
    alone: bool = True
    """It applies to one object."""


@dataclass(frozen=True)
class Writer:
    """A place, and the step that used it."""

    place: YamlPlace
    step: BuildStep
    key: str = ""
    """For people, where the place's own path would not tell them."""

    def below(self, place: YamlPlace) -> "Writer":
        return Writer(place, self.step, self.key and f"{self.key}/{place.key}")


class Tracked:
    """A map, a list or a scalar. What is below it is made on demand, since most of a build is never looked at."""

    def __init__(self, value: Any, *writers: Writer) -> None:
        self._initial = value
        self._source = writers[0] if writers and writers[0].place.value is value else None
        self.writers = list(writers)
        """The one that wins comes first."""
        self.parts: dict[str, Writer | None] = {}
        """Of an image that a transformer changed: what wrote its `digest`, `tag` and `name`."""
        self.removals: dict[str, Writer] = {}
        """What took a step of a path away from it. `*` is for all that it held."""

    @classmethod
    def at(cls, writer: Writer) -> "Tracked":
        return cls(writer.place.value, writer)

    @cached_property
    def members(self) -> dict[str, "Tracked"]:
        return {key: self._below(key) for key in self._initial} if self.is_map else {}

    @cached_property
    def items(self) -> list["Tracked"]:
        return [self._below(index) for index in range(len(self._initial))] if self.is_list else []

    @property
    def is_map(self) -> bool:
        return isinstance(self._initial, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self._initial, list)

    @property
    def is_scalar(self) -> bool:
        return not self.is_map and not self.is_list

    @property
    def value(self) -> Any:
        if self.is_map and "members" in vars(self):
            return {key: member.value for key, member in self.members.items()}
        if self.is_list and "items" in vars(self):
            return [item.value for item in self.items]
        return self._initial

    def get(self, *keys: str) -> "Tracked | None":
        found: Tracked | None = self
        for key in keys:
            found = found.members.get(key) if found else None
        return found

    def text(self, *keys: str) -> str:
        found = self.get(*keys)
        if found is None or not found.is_scalar or found.value is None:
            return ""
        return str(found.value).lower() if isinstance(found.value, bool) else str(found.value)

    def set(self, value: Any, *writers: Writer) -> None:
        """To a scalar."""
        self.replace(Tracked(value, *writers))

    def replace(self, new: "Tracked") -> None:
        earlier = self.writers
        held = not self.is_scalar and new.writers
        vars(self).clear()
        vars(self).update(vars(new))
        self.writers = [*new.writers, *earlier]
        if held:
            self.removals = {"*": new.writers[0]}

    def ensure(self, key: str, empty: Any = None) -> "Tracked":
        """The member, which is created if it is absent or null."""
        if key not in self.members or (self.members[key].is_scalar and self.members[key].value is None):
            self.members[key] = Tracked(empty)
        return self.members[key]

    def copy(self, *writers: Writer) -> "Tracked":
        """With these writers behind its own."""
        copy = Tracked(self._initial)
        copy.writers, copy.parts = [*self.writers, *writers], dict(self.parts)
        copy.members = {key: member.copy(*writers) for key, member in self.members.items()}
        copy.items = [item.copy(*writers) for item in self.items]
        return copy

    def follow(self, path: Path) -> tuple[list["Tracked"], Path]:
        """The values along a path as far as it exists, this one first, and what is left of it."""
        chain = [self]
        for depth, step in enumerate(path):
            last = chain[-1]
            index = position(last.value, step) if last.is_list else None
            if (below := last.members.get(step) if index is None else last.items[index]) is None:
                return chain, path[depth:]
            chain.append(below)
        return chain, ()

    def walk(self) -> Iterator["Tracked"]:
        """It, and all below it that a step has looked at."""
        yield self
        for below in (*vars(self).get("members", {}).values(), *vars(self).get("items", ())):
            yield from below.walk()

    def _below(self, key: str | int) -> "Tracked":
        if self._source is None:
            return Tracked(self._initial[key])
        return Tracked.at(self._source.below(self._source.place[key]))
