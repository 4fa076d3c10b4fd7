"""The fields of a render that could explain a fault, and whether another render has the same values. Not redacted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostics.model.diagnosis import Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.origins.blame.diffs import as_text
from diagnostics.origins.blame.lines import bare
from diagnostics.origins.model import RenderedField
from diagnostics.redaction.fields import Path, dotted, step
from diagnostics.sources.argocd.field_diffs import value_at
from diagnostics.sources.argocd.stable_changes import Key, Manifests
from diagnostics.text.quantities import quantity
from diagnostics.text.terms import words_of

_CONTAINER = re.compile(r"[cC]ontainers\[([^\]]+)\]")
_MOST_COMPARED = 100
"""Of a list's items, and of an item's fields."""
_DIGEST = re.compile(r"-[2456789bcdfghkmt]{10}$")
"""Kustomize ends the name of a generated ConfigMap or Secret with a digest of its content."""


@dataclass(frozen=True)
class FailingField:
    """A field of an object or, without a path, whether the object is there."""

    key: Key
    path: Path
    failing: Manifests
    """The render that has the fault."""
    words: frozenset[str] = frozenset()
    """In a list or a text of many lines: only an item or a line with these words is at fault."""

    @property
    def rendered(self) -> RenderedField:
        return RenderedField(self.failing.get(self.key, Doc()), self.path, self.value_in(self.failing))

    def value_in(self, manifests: Manifests) -> Any:
        manifest = manifests.get(counterpart(self.key, manifests) if self.path else self.key, Doc()).value
        if self.path[-1:] == ("(order)",):
            return [step(item, index) for index, item in enumerate(value_at(manifest, self.path[:-1]) or ())]
        return value_at(manifest, _aligned(self.path, self.failing.get(self.key, Doc()).value, manifest))

    def is_in(self, manifests: Manifests) -> bool:
        if not self.path:
            return (self.key in manifests) == (self.key in self.failing)
        wanted, found = self.value_in(self.failing), self.value_in(manifests)
        if wanted is None:
            return found is None and counterpart(self.key, manifests) in manifests
        values = self._under_old_names(manifests) if found is None else [found]
        if self.words:
            return any(self.words <= part for each in values for part in parts_of(each))
        return any(_same(self.path, wanted, each) for each in values)

    def _under_old_names(self, manifests: Manifests) -> Iterator[Any]:
        """Whoever renames an object or a container does not set its fields."""
        gone = [key for key in manifests if key[:2] == self.key[:2] and key not in self.failing]
        depth = next((at for at, name in enumerate(self.path) if name.lower().endswith("containers")), None)
        for key in [own] if (own := counterpart(self.key, manifests)) in manifests else gone:
            manifest = manifests[key].value
            yield value_at(manifest, self.path)
            if depth is not None:
                group, rest = self.path[: depth + 1], self.path[depth + 2 :]
                names = {each.text("name") for each in Doc(value_at(self.rendered.manifest.value, group)).each()}
                containers = Doc(value_at(manifest, group)).each()
                yield from (value_at(each.value, rest) for each in containers if each.text("name") not in names)


def without_digest(name: str) -> str:
    return _DIGEST.sub("", name)


def counterpart(key: Key, manifests: Manifests) -> Key:
    """The same object in another render, where a generated one has another name."""
    stem = without_digest(key[3])
    if key in manifests or stem == key[3] or key[1] not in ("ConfigMap", "Secret"):
        return key
    alike = [other for other in manifests if other[:3] == key[:3] and without_digest(other[3]) == stem]
    return alike[0] if len(alike) == 1 else key


def parts_of(value: Any) -> list[frozenset[str]]:
    """The words of each line, of a text or of a list's items."""
    texts = map(as_text, value if isinstance(value, list) else [value])
    return [frozenset(words_of(bare(line))) for text in texts for line in text.split("\n")]


def key_of(ref: ObjectRef, manifests: Manifests) -> Key:
    """A render does not know which of the kinds that are not live yet have no namespace."""
    exact = ref.group, ref.kind, ref.namespace, ref.name
    alike = (
        key for key in manifests if (*key[:2], key[3]) == (*exact[:2], ref.name) and not (key[2] and ref.namespace)
    )
    return exact if exact in manifests else next(alike, exact)


def fitting_fields(manifest: Doc, culprits: Sequence[Culprit]) -> list[RenderedField]:
    """Those that a cause's culprits describe. If a sure one describes any, the others do not count."""
    found = [
        (RenderedField(manifest, path, value), culprit.sure)
        for path, value in leaves_of(manifest.value, ())
        for culprit in culprits
        if _describes(culprit, dotted(path), value)
    ]
    best = [field for field, sure in found if sure] or [field for field, _ in found]
    return [*{field.path: field for field in best}.values()]


def _aligned(path: Path, failing: Any, other: Any) -> Path:
    """An item without a name is the one most like it. Whoever inserts another before it does not set its fields."""
    found: list[str] = []
    for name in path:
        failing = value_at(failing, (name,))
        if is_position(name) and isinstance(failing, dict) and isinstance(other, list):
            own = [*leaves_of(failing, ())]
            likeness = {
                step(item, index): sum(value_at(item, at) == value for at, value in own[:_MOST_COMPARED])
                for index, item in enumerate(other[:_MOST_COMPARED])
            }
            best = max(likeness, key=likeness.__getitem__, default=name)
            found.append(best if likeness.get(best, 0) > likeness.get(name, 0) else name)
        else:
            found.append(name)
        other = value_at(other, (found[-1],))
    return tuple(found)


def is_position(name: str) -> bool:
    return name.startswith("[") and name[1:-1].isdecimal()


def _describes(culprit: Culprit, path: str, value: Any) -> bool:
    container = _CONTAINER.search(path)
    if culprit.container and container and container[1] != culprit.container:
        return False
    return not culprit.was and bool(re.search(culprit.path, path)) and culprit.value in ("", as_text(value))


def leaves_of(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from leaves_of(item, (*path, name))
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            yield from leaves_of(item, (*path, step(item, index)))
    elif value is not None:
        yield path, value


def _same(path: Path, one: Any, other: Any) -> bool:
    """As resources, `0.5` and `500m` are one amount. Elsewhere even a value's type can be the fault."""
    amount = quantity(as_text(one)) if "resources" in path else None
    return bool(one == other) or (amount is not None and amount == quantity(as_text(other)))
