"""Finds an object's manifest among the files that Argo CD reads from a folder."""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from diagnostics.analysis.patches import as_yaml
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.common.objects import body_of, changes_of, find_object, with_head
from diagnostics.origins.common.paths import matches_glob, resolve, source_folder
from diagnostics.origins.common.places import YamlPlace, in_file, objects_in
from diagnostics.origins.common.source_settings import effective_settings
from diagnostics.origins.model import AppSource, AppSources, Edit, Input, PatchPlacement, RenderedField, Setting
from diagnostics.text.yaml import splicing
from diagnostics.text.yaml.nodes import UnreadableYamlError
from diagnostics.text.yaml.values import CannotEditError

MOST_MANIFESTS = 2000
_SUFFIXES = (".yaml", ".yml", ".json", ".jsonnet")
_SKIPPED = "+argocd:skip-file-rendering"


class DirectoryTool:
    """The `SourceTool` for plain manifests. Jsonnet has inputs, and no settings."""

    def inputs(self, app: AppSources, source: AppSource) -> Sequence[Input]:
        if source.files is None or (read := _what_is_read(app, source)) is None:
            return []
        if not self.has_jsonnet(app, source):
            return [read]
        libraries = effective_settings(app, source).doc.texts("directory.jsonnet.libs")
        folders = [read.path, *(resolve("", library.lstrip("/")) for library in libraries)]
        return [Input(read.repository, folder) for folder in folders if folder is not None]

    def has_jsonnet(self, app: AppSources, source: AppSource) -> bool:
        return any(path.endswith(".jsonnet") for path in _paths(app, source))

    def settings(self, app: AppSources, source: AppSource, wanted: RenderedField) -> Sequence[Setting]:
        if (manifest := _manifest(app, source, wanted.manifest)) is None:
            return []
        place, absent = manifest.follow(wanted.path)
        if absent:
            # Argo CD adds its own label or annotation, and the namespace.
            return [place.setting(absent=absent)] if wanted.value is None else []
        return [place.setting(literal=not wanted.path or place.value == wanted.value)]

    def place(self, app: AppSources, source: AppSource, manifest: Doc, patch: Json) -> PatchPlacement | None:
        if source.files is None or (written := _manifest(app, source, manifest)) is None:
            return None
        body, file = body_of(patch), written.written.file
        changes = changes_of(written.value, body)
        place, absent = written.follow(changes[0].path if changes else ())
        placement = PatchPlacement(place.setting(absent=absent), as_yaml(with_head(written.doc, body)))
        try:
            text = written.edited(source.files.read(file)[file], partial(splicing.merge, patch=body))
        except CannotEditError:
            return placement
        return replace(placement, edit=Edit(source.files, {file: text})) if changes else placement


def _what_is_read(app: AppSources, source: AppSource) -> Input | None:
    if source.files is None or (folder := source_folder(source)) is None:
        return None
    options = effective_settings(app, source).doc["directory"]
    include, exclude = options.text("include"), options.text("exclude")
    recurse, suffixes = options.flag("recurse"), ("",) if options.flag("disableExtensionFilter") else _SUFFIXES
    unfiltered = Input(source.files.repository, folder, (), recurse, suffixes)

    def is_left_out(path: str) -> bool:
        relative = path.removeprefix(f"{folder}/")
        excluded = bool(exclude) and matches_glob(exclude, relative) is True
        not_included = bool(include) and matches_glob(include, relative) is False
        return excluded or not_included or posixpath.basename(path).startswith(".argocd-source")

    left_out = tuple(path for path in source.files.paths(folder) if unfiltered.covers(path) and is_left_out(path))
    return Input(source.files.repository, folder, left_out, recurse, suffixes)


def _paths(app: AppSources, source: AppSource) -> list[str]:
    """In the order in which Argo CD walks them."""
    if source.files is None or (read := _what_is_read(app, source)) is None:
        return []
    paths = set(source.files.paths(read.path)).difference(read.except_for)
    unfiltered = Input(read.repository, read.path, (), read.recurse, read.suffixes)
    return sorted(filter(unfiltered.covers, paths), key=lambda path: path.split("/"))


def _manifest(app: AppSources, source: AppSource, rendered: Doc) -> YamlPlace | None:
    paths = [path for path in _paths(app, source) if not path.endswith(".jsonnet")]
    if source.files is None or len(paths) > MOST_MANIFESTS:
        return None
    texts, kind = source.files.read(*paths), rendered.text("kind")
    name = rendered.text("metadata.generateName") or rendered.text("metadata.name")
    candidates: list[YamlPlace] = []
    for path in paths:
        text = texts.get(path, "")
        if name in text and kind in text and _SKIPPED not in text:
            try:
                candidates += objects_in(in_file(source.files, path, text))
            except UnreadableYamlError:
                continue  # Argo CD passes over what does not look like a manifest.
    return find_object(app, rendered, candidates, lambda place: place.doc)
