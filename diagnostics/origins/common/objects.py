"""Which written object a rendered one is, and what a patch to it holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.model import AppSources
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.values import merged, name_of, same, updated

T = TypeVar("T")


def group_of(manifest: Doc) -> str:
    return manifest.text("apiVersion").rpartition("/")[0]


def has_same_name(written: Doc, rendered: Doc) -> bool:
    if name := written.text("metadata.name"):
        return name == rendered.text("metadata.name")
    prefix = written.text("metadata.generateName")
    return bool(prefix) and prefix == rendered.text("metadata.generateName")


def find_object(
    app: AppSources,
    rendered: Doc,
    candidates: Sequence[T],
    head: Callable[[T], Doc],
    same_name: Callable[[Doc, Doc], bool] = has_same_name,
) -> T | None:
    """The last that is this object, as Argo CD keeps the last. `head` gives a candidate's kind and metadata."""
    kind, default = (group_of(rendered), rendered.text("kind")), app.application.text("spec.destination.namespace")
    namespaces = [
        (candidate, written.text("metadata.namespace") or default)
        for candidate in candidates
        for written in [head(candidate)]
        if (group_of(written), written.text("kind")) == kind and same_name(written, rendered)
    ]
    namespace = rendered.text("metadata.namespace")
    if exact := [candidate for candidate, own in namespaces if own == (namespace or default)]:
        return exact[-1]
    # Argo CD drops the namespace of a cluster-scoped object.
    return namespaces[0][0] if len(namespaces) == 1 and not namespace else None


def body_of(patch: Json) -> Json:
    """Without what only names the object, which a file may call something else."""
    metadata = {key: value for key, value in patch.get("metadata", {}).items() if key not in ("name", "namespace")}
    body = {key: value for key, value in patch.items() if key not in ("apiVersion", "kind", "metadata")}
    return ({"metadata": metadata} if metadata else {}) | body


def with_head(written: Doc, body: Json) -> Json:
    """A patch that names this object."""
    name = {key: value for key in ("name", "namespace") if (value := written.text(f"metadata.{key}"))}
    head = {"apiVersion": written.text("apiVersion"), "kind": written.text("kind")}
    metadata = {"metadata": name | body.get("metadata", {})}
    return head | metadata | body | metadata


@dataclass(frozen=True)
class PatchedField:
    """One thing that a patch does to an object."""

    path: Path
    value: Any
    """None removes the field."""
    appends: bool = False
    """The value is a new item for the list at that path."""


def changes_of(current: Any, patch: Any, path: Path = ()) -> list[PatchedField]:
    """Leaves out what is so already."""
    if isinstance(current, dict) and isinstance(patch, dict):
        return [each for key, value in patch.items() for each in changes_of(current.get(key), value, (*path, key))]
    if not isinstance(current, list) or not isinstance(patch, list):
        return [] if same(current, patch) else [PatchedField(path, merged(None, patch))]
    named, found = {name: item for item in current if (name := name_of(item))}, []
    for item in patch:
        if (name := name_of(item)) in named:
            found += changes_of(named[name], item, (*path, f"[{name}]"))
        elif not any(same(item, old) for old in current):
            found.append(PatchedField(path, item, appends=True))
    return found


def joined(changes: Sequence[PatchedField]) -> Json:
    """The patch that makes these changes. Unlike a merge, it keeps each null."""
    body: Json = {}
    for change in changes:
        body = updated(body, change.path, partial(_with_change, change))
    return body


def _with_change(change: PatchedField, old: Any) -> Any:
    return [*(old if isinstance(old, list) else ()), change.value] if change.appends else change.value
