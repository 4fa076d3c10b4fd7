"""ConfigMaps and Secrets that a kustomization makes from literals and files."""

import base64
import posixpath
from collections.abc import Iterator
from dataclasses import replace

from diagnostics.origins.common.paths import resolve
from diagnostics.origins.common.places import WrittenText, YamlPlace
from diagnostics.origins.kustomize.tree.loading import KustomizeTree
from diagnostics.origins.kustomize.tree.resources import BuiltObject, by_id
from diagnostics.origins.kustomize.tree.tracked_values import BuildStep, Role, Tracked, Writer
from diagnostics.redaction.fields import dotted
from diagnostics.text.yaml.nodes import BOM


def generate(
    tree: KustomizeTree, folder: str, kind: str, entry: YamlPlace, defaults: YamlPlace, order: int
) -> BuiltObject:
    """`defaults` are the kustomization's `generatorOptions`."""
    mention, spelt = BuildStep(order, Role.CONTRIBUTES), BuildStep(order, Role.SPELLS_OUT)
    root = Tracked({"apiVersion": "v1", "kind": kind, "metadata": {}, "data": {}}, Writer(entry, mention))
    metadata, data = root.members["metadata"], root.members["data"]
    data.writers = [*root.writers]
    for place in (holder[key] for holder in (entry["metadata"], entry) for key in ("name", "namespace")):
        if place.value:
            metadata.ensure(str(place.key)).set(place.value, Writer(place, mention))
    if entry["type"].value:
        root.ensure("type").set(entry["type"].value, Writer(entry["type"], spelt))
    for options in (defaults, entry["options"]):
        if options["immutable"].value:
            root.ensure("immutable").set(True, Writer(options["immutable"], mention))
        for part in ("labels", "annotations"):
            for pair in options[part].each():
                metadata.ensure(part, {}).ensure(str(pair.key)).set(pair.value, Writer(pair, mention))
    for key, place, label in _entries(tree, folder, entry):
        encoded = base64.b64encode(place.value.encode(errors="replace")).decode() if kind == "Secret" else place.value
        data.ensure(key).set(encoded, Writer(place, spelt, label))
    plain_name = any(options.doc.flag("disableNameSuffixHash") for options in (defaults, entry["options"]))
    return BuiltObject(root, hashed=not plain_name)


def absorb(objects: list[BuiltObject], new: BuiltObject, behavior: str) -> None:
    """Adds a generated object, or merges it into a base's."""
    old = by_id(objects, new.id, "") if behavior in ("merge", "replace") else None
    if old is None:
        objects.append(new)
        return
    old.hashed = old.hashed and new.hashed
    old.root.writers += new.root.writers
    if behavior == "replace":
        old.root.ensure("data", {}).replace(Tracked({}, *new.root.writers))
    for path in (("data",), ("metadata", "labels"), ("metadata", "annotations")):
        if (pairs := new.root.get(*path)) and (holder := old.root.get(*path[:-1])):
            target = holder.ensure(path[-1], {})
            target.writers[:0] = pairs.writers
            for key, value in pairs.members.items():
                target.ensure(key).replace(value)


def _entries(tree: KustomizeTree, folder: str, entry: YamlPlace) -> Iterator[tuple[str, YamlPlace, str]]:
    """Each key, its value where it is written, and what to call that."""
    for name in (*entry.doc.texts("envs"), entry.doc.text("env")):
        path = resolve(folder, name) or ""
        for number, line in enumerate(tree.texts.get(path, "").removeprefix(BOM).split("\n"), 1):
            key, _, value = line.removesuffix("\r").lstrip().partition("=")
            if key and not key.startswith("#"):
                yield key, YamlPlace(value, WrittenText(tree.files, path, line=number)), key
    for literal in entry["literals"].each():
        key, _, value = literal.doc.text().partition("=")
        is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
        label = dotted((*entry.named_steps, "literals", f"[{key}]"))
        yield key, replace(literal, value=value[1:-1] if is_quoted else value), label
    for source in entry.doc.texts("files"):
        key, _, name = source.rpartition("=")
        key, path = key or posixpath.basename(name), resolve(folder, name) or ""
        if path in tree.texts:
            yield key, YamlPlace(tree.texts[path], WrittenText(tree.files, path, line=1)), key
