"""Entries for a kustomization's `patches` that make some changes to one object."""

import re
from collections.abc import Iterator, Sequence

from diagnostics.analysis.patches import as_yaml
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.common.objects import PatchedField, joined, with_head
from diagnostics.origins.kustomize.tree.resources import BuiltObject
from diagnostics.text.yaml.values import name_of, position


def patch_entries(target: BuiltObject, changes: Sequence[PatchedField]) -> Iterator[Json]:
    """The easiest to read first. A merge patch reorders the lists that it merges, and replaces the others."""
    body, operations = joined(changes), [each for change in changes for each in _operations(target, change)]
    ids = list(dict.fromkeys(target.ids))[:4]
    selectors = [
        {"kind": each.kind, "name": re.sub(r"[^\w.:-]", r"\\\g<0>", each.name), **namespace}
        for each in ids
        for namespace in ({}, {"namespace": each.effective_namespace})
    ]
    for each in ids:
        # Of an object that is in no file, the original namespace is not known.
        metadata = {"name": each.name, "namespace": "" if target.assumed else each.namespace}
        text = as_yaml(with_head(Doc(target.head.value | {"kind": each.kind, "metadata": metadata}), body))
        yield {"target": selectors[0], "patch": text} if target.assumed else {"patch": text}
    yield from ({"target": selector, "patch": as_yaml(operations)} for selector in selectors)


def _operations(target: BuiltObject, change: PatchedField) -> Iterator[Json]:
    """With a test of each item's name, so that the build fails if a base reorders the list."""
    value, pointer = target.root.value, ""
    for step in change.path:
        if isinstance(value, list) and (index := position(value, step)) is not None:
            value, pointer = value[index], f"{pointer}/{index}"
            if name := name_of(value):
                yield {"op": "test", "path": f"{pointer}/name", "value": name}
        else:
            value = value.get(step) if isinstance(value, dict) else None
            pointer += "/" + step.replace("~", "~0").replace("/", "~1")
    if change.value is None:
        yield {"op": "remove", "path": pointer}
    else:
        yield {"op": "add", "path": f"{pointer}/-" if change.appends else pointer, "value": change.value}
