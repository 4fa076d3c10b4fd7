"""A patch to an Application. Its `sources` count by position, and a `helm.values` in it is the whole new text."""

from functools import reduce
from typing import Any

from diagnostics.model.base import Json
from diagnostics.origins.common.inner_values import leaves, value_in
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.values import merged, updated

Piece = tuple[Path, Any]


def pieces(spec: Json) -> list[Piece]:
    """Plain patches, each with its steps from `spec`."""
    rest = {key: value for key, value in spec.items() if key != "sources"}
    sources = [(("sources", f"[{index}]"), each) for index, each in enumerate(spec.get("sources") or ())]
    return [(steps, patch) for steps, patch in [((), rest), *sources] if patch]


def with_spec_patch(holder: Any, spec: Json) -> Any:
    """A copy of an Application or a template. Raises CannotEditError where it has no such source."""

    def apply(data: Any, piece: Piece) -> Any:
        return updated(data, ("spec", *piece[0]), lambda old: merged(old, piece[1]))

    return reduce(apply, pieces(spec), holder)


def is_plain(spec: Json) -> bool:
    """It merges like any other patch, and repeats nothing that is in the file."""
    return "sources" not in spec and value_in(spec, ("source", "helm", "values")) is None


def changed_leaves(before: Any, after: Any) -> list[Piece]:
    return [(path, value) for path, value in leaves(after, into_texts=True) if value != value_in(before, path)]
