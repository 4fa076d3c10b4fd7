"""What a generator yields for one app, and the places in the ApplicationSet or in Git that it is made from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.common.inner_values import value_in
from diagnostics.origins.model import Files
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.values import item_steps, updated


@dataclass(frozen=True)
class GeneratorFile:
    """A file that a Git generator reads."""

    files: Files = field(compare=False)
    path: str
    repository: str
    target_revision: str
    """Both as the generator names them."""


@dataclass(frozen=True)
class Spot:
    """A value in a generator's file or, without one, in the ApplicationSet."""

    value: Any = field(compare=False, repr=False)
    steps: Path = ()
    file: GeneratorFile | None = None
    text_line: int | None = None
    """From 0, where only one line of a text is meant."""

    @property
    def doc(self) -> Doc:
        return Doc(self.value)

    def at(self, *steps: str) -> "Spot":
        return Spot(value_in(self.value, steps), (*self.steps, *steps), self.file)

    def items(self) -> list["Spot"]:
        items = self.value if isinstance(self.value, list) else []
        named = zip(item_steps(items), items, strict=True)
        return [Spot(item, (*self.steps, step), self.file) for step, item in named]

    def given(self, trial: "Spot | None") -> Any:
        """Its value, with the trial's value in place of the real one if that lies inside it."""
        if trial is None or trial.file != self.file or trial.steps[: len(self.steps)] != self.steps:
            return self.value
        return updated(self.value, trial.steps[len(self.steps) :], lambda _: trial.value)


@dataclass(frozen=True)
class Element:
    """One set of parameters."""

    build: Callable[[Spot | None, Json], Json]
    """Takes a trial, and the parameters of a matrix's first generator."""
    parts: tuple[Spot, ...] = ()
    outside: tuple[str, ...] = ()
    """The kinds of its generators whose parameters cannot be read from Git."""
    assumed: Mapping[str, str] = field(default_factory=dict)
    """What some of those parameters must be for this element to exist."""

    def joined(self, other: "Element", build: Callable[[Spot | None, Json], Json]) -> "Element":
        return Element(build, self.parts + other.parts, self.outside + other.outside, {**self.assumed, **other.assumed})


def overlaid(under: Any, over: Any) -> Any:
    """Maps merge. Anything else is replaced."""
    if not isinstance(under, dict) or not isinstance(over, dict):
        return over
    return under | {key: overlaid(under.get(key), value) for key, value in over.items()}


def flattened(value: Any, name: str = "") -> Json:
    """As in `image.tag` and `hosts.0`."""
    if not isinstance(value, dict | list):
        return {name: value}
    below = value.items() if isinstance(value, dict) else enumerate(value)
    parts = (flattened(item, f"{name}.{key}" if name else str(key)) for key, item in below)
    return {key: item for part in parts for key, item in part.items()}
