"""Spares other apps' entries in a kustomization's `images`, which one component often holds for a whole fleet."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.kustomize.tree.loading import KUSTOMIZATION_NAMES
from diagnostics.origins.model import Input
from diagnostics.origins.revert.files import Versions
from diagnostics.text.yaml.nodes import UnreadableYamlError, documents
from diagnostics.text.yaml.splicing import set_value
from diagnostics.text.yaml.values import CannotEditError, name_of, paired, same


def with_others_images(
    versions: Versions, paths: Sequence[str], inputs: Sequence[Input], images: set[str]
) -> dict[str, str]:
    """The kustomizations to go back to. `images` are the names of those that the app renders, before or after."""
    changed = [path for path in paths if is_kustomization(path)]
    old, new = versions.parent.read(*changed), versions.guilty.read(*changed)
    others = versions.guilty.read(*(each.path for each in inputs if changed and is_kustomization(each.path)))
    texts = {}
    for path in old.keys() & new.keys():
        with suppress(UnreadableYamlError, CannotEditError):
            # Another kustomization may rename an image after this one has given it its tag.
            renamed = "".join(text for name, text in others.items() if name != path)
            was, now = _entries(old[path]), _entries(new[path])
            kept = []
            for before, after in paired(was, now):
                sides = [was[before] if before is not None else None, now[after] if after is not None else None]
                names = {Doc(side).text(key) for side in sides for key in ("name", "newName")} - {""}
                # Kustomize takes the name for a pattern.
                is_own = any(name in images or name in renamed or set(name) & set("*+?[(|") for name in names)
                kept.append(sides[0] if is_own else sides[1])
            if not same(wanted := [entry for entry in kept if entry is not None], was):
                texts[path] = set_value(old[path], 0, ["images"], wanted)
    return texts


def image_names(value: Any) -> set[str]:
    """Of each string in it that could be an image: without its digest, and with and without its tag."""
    if isinstance(value, dict | list):
        return {name for each in (value.values() if isinstance(value, dict) else value) for name in image_names(each)}
    if not isinstance(value, str) or "\n" in value:
        return set()
    name = value.partition("@")[0]
    return {name, name.rpartition(":")[0]}


def is_kustomization(path: str) -> bool:
    return path.rpartition("/")[2] in KUSTOMIZATION_NAMES


def _entries(text: str) -> list[Any]:
    roots = documents(text)
    entries = [each.value for each in Doc(roots[0].value).each("images")] if roots else []
    return entries if all(map(name_of, entries)) else []
