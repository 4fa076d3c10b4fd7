"""The fields of a render that could explain a fault, and whether another render has the same values. Not redacted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from diagnostics.model.diagnosis import Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.origins.blame.diffs import as_text
from diagnostics.origins.model import RenderedField
from diagnostics.redaction.fields import Path, dotted, step
from diagnostics.sources.argocd.field_diffs import value_at
from diagnostics.sources.argocd.stable_changes import Key, Manifests
from diagnostics.text.quantities import quantity

_CONTAINER = re.compile(r"[cC]ontainers\[([^\]]+)\]")


@dataclass(frozen=True)
class FailingField:
    """A field of an object or, without a path, whether the object is there."""

    key: Key
    path: Path
    failing: Manifests
    """The render that has the fault."""

    @property
    def rendered(self) -> RenderedField:
        return RenderedField(self.failing.get(self.key, Doc()), self.path, self.value_in(self.failing))

    def value_in(self, manifests: Manifests) -> Any:
        manifest = manifests.get(self.key, Doc()).value
        if self.path[-1:] == ("(order)",):
            return [step(item, index) for index, item in enumerate(value_at(manifest, self.path[:-1]) or ())]
        return value_at(manifest, self.path)

    def is_in(self, manifests: Manifests) -> bool:
        if not self.path:
            return (self.key in manifests) == (self.key in self.failing)
        wanted, found = self.value_in(self.failing), self.value_in(manifests)
        if wanted is None:
            return found is None and self.key in manifests
        values = self._under_old_names(manifests) if found is None else [found]
        return any(_same(self.path, wanted, each) for each in values)

    def _under_old_names(self, manifests: Manifests) -> Iterator[Any]:
        """Whoever renames an object or a container does not set its fields."""
        gone = [key for key in manifests if key[:2] == self.key[:2] and key not in self.failing]
        depth = next((at for at, name in enumerate(self.path) if name.lower().endswith("containers")), None)
        for key in [self.key] if self.key in manifests else gone:
            manifest = manifests[key].value
            yield value_at(manifest, self.path)
            if depth is not None:
                group, rest = self.path[: depth + 1], self.path[depth + 2 :]
                names = {each.text("name") for each in Doc(value_at(self.rendered.manifest.value, group)).each()}
                containers = Doc(value_at(manifest, group)).each()
                yield from (value_at(each.value, rest) for each in containers if each.text("name") not in names)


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
        for path, value in _leaves(manifest.value, ())
        for culprit in culprits
        if _describes(culprit, dotted(path), value)
    ]
    best = [field for field, sure in found if sure] or [field for field, _ in found]
    return [*{field.path: field for field in best}.values()]


def _describes(culprit: Culprit, path: str, value: Any) -> bool:
    container = _CONTAINER.search(path)
    if culprit.container and container and container[1] != culprit.container:
        return False
    return bool(re.search(culprit.path, path)) and culprit.value in ("", as_text(value))


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, (*path, name))
    elif isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            yield from _leaves(item, (*path, step(item, index)))
    elif value is not None:
        yield path, value


def _same(path: Path, one: Any, other: Any) -> bool:
    """As resources, `0.5` and `500m` are one amount. Elsewhere even a value's type can be the fault."""
    amount = quantity(as_text(one)) if "resources" in path else None
    return bool(one == other) or (amount is not None and amount == quantity(as_text(other)))
