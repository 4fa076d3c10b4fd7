"""Picks each source's tool as Argo CD does, and combines what the tools say of an app."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.common.paths import resolve, source_folder
from diagnostics.origins.common.source_settings import effective_settings, override_files
from diagnostics.origins.directory.tool import DirectoryTool
from diagnostics.origins.helm.tool import HelmTool
from diagnostics.origins.kustomize.tool import KustomizeTool
from diagnostics.origins.kustomize.tree.loading import KUSTOMIZATION_NAMES
from diagnostics.origins.model import AppSource, AppSources, Input, PatchPlacement, RenderedField, Setting, SourceTool

_GENERATE_PATHS = "argocd.argoproj.io/manifest-generate-paths"
_DIRECTORY = DirectoryTool()
_KUSTOMIZE = KustomizeTool()

TOOLS: dict[str, SourceTool] = {
    "Directory": _DIRECTORY,
    "Helm": HelmTool(),
    "Kustomize": _KUSTOMIZE,
}
"""By Argo CD's name for the source type. A plugin has none."""


def source_type(app: AppSources, source: AppSource) -> str:
    """Helm, Kustomize, Directory or Plugin. Empty for a source that only lends its files, or whose type is unknown."""
    if source.settings["chart"]:
        return "Helm"
    if len(app.sources) > 1 and not source.settings.text("path") and source.settings["ref"]:
        return ""
    settings = effective_settings(app, source).doc
    if settings.get("plugin") is not None:
        return "Plugin"
    if explicit := [name for name in ("Kustomize", "Helm", "Directory") if _is_set(settings.get(name.lower()))]:
        return explicit[0]
    # Only Argo CD knows that a plugin has discovered the folder.
    if (reported := _reported_type(app, source)) == "Plugin" or source.files is None:
        return reported
    if (folder := source_folder(source)) is None:
        return ""
    names = {path.removeprefix(f"{folder}/") for path in source.files.paths(folder)}
    # Argo CD walks the folder in order and keeps its last finding, so a kustomization wins over a chart.
    return "Kustomize" if names.intersection(KUSTOMIZATION_NAMES) else "Helm" if "Chart.yaml" in names else "Directory"


def inputs_of(app: AppSources) -> list[Input]:
    """What the app is rendered from, as far as `gaps_of` has nothing to say."""
    return list(dict.fromkeys(each for source in app.sources for each in _inputs(app, source)))


def gaps_of(app: AppSources, among: Sequence[AppSource] = ()) -> list[str]:
    """Why other files than `inputs_of` may change the render, each as a clause with no foreign text."""
    return list(dict.fromkeys(gap for source in among or app.sources for gap in _gaps(app, source)))


def settings_of(app: AppSources, wanted: RenderedField) -> list[Setting]:
    """Likeliest first. Empty where no source is known to render the field."""
    for source, tool in _by_precedence(app, wanted.manifest):
        if found := tool.settings(app, source, wanted):
            return list(found)
    return []


def placement_of(app: AppSources, manifest: Doc, patch: Json) -> PatchPlacement | None:
    if app.application["spec.sourceHydrator"]:
        return None  # The hydrator would overwrite an edit of what it wrote.
    placements = (tool.place(app, source, manifest, patch) for source, tool in _by_precedence(app, manifest))
    return next(filter(None, placements), None)


def _by_precedence(app: AppSources, manifest: Doc) -> list[tuple[AppSource, SourceTool]]:
    """The sources that may render this object. Of those that do, the last wins."""
    typed = [(source, name) for source in reversed(app.sources) if (name := source_type(app, source)) in TOOLS]
    if len(app.sources) > 1:
        whole = RenderedField(manifest, (), manifest.value)
        sure = (each for each in typed if each[1] != "Helm" and TOOLS[each[1]].settings(app, each[0], whole))
        # Only a render shows what a chart holds. Argo CD warns if it repeats an object that is written out.
        if written := next(sure, None):
            later = app.sources[[*app.sources].index(written[0]) + 1 :] if _is_repeated(app, manifest) else []
            if any(source_type(app, source) == "Plugin" for source in later):
                return []
            typed = [each for each in typed if each[0] in later and each[1] == "Helm"] or [written]
    return [(source, TOOLS[name]) for source, name in typed]


def _is_repeated(app: AppSources, manifest: Doc) -> bool:
    warnings = app.application.where("status.conditions", "type", ("RepeatedResourceWarning",))
    kind, name = f"/{manifest.text('kind')}/", f"/{manifest.text('metadata.name')} "
    return any(kind in warning.text("message") and name in warning.text("message") for warning in warnings)


def _inputs(app: AppSources, source: AppSource) -> Iterator[Input]:
    name = source_type(app, source)
    if tool := TOOLS.get(name):
        yield from tool.inputs(app, source)
    if not name or source.files is None or (folder := source_folder(source)) is None:
        return
    paths = [*override_files(app, source)]
    if tool is None or (tool is _DIRECTORY and _DIRECTORY.has_jsonnet(app, source)):
        paths += [folder, *_generate_paths(app, folder)]
    elif not _is_set(effective_settings(app, source).doc.get(name.lower())):
        # Adding one of these changes the tool.
        paths += filter(None, (resolve(folder, file) for file in KUSTOMIZATION_NAMES))
    yield from (Input(source.files.repository, path) for path in paths)


def _gaps(app: AppSources, source: AppSource) -> Iterator[str]:
    name = source_type(app, source)
    if source.files is None:
        if not source.settings["chart"]:
            yield "one of its repositories is not listed"
    elif name == "Plugin":
        yield "a plugin may read any file"
    elif name == "Directory" and _DIRECTORY.has_jsonnet(app, source):
        yield "Jsonnet may import any file"
    elif name == "Kustomize":
        yield from _KUSTOMIZE.gaps(app, source)


def _generate_paths(app: AppSources, folder: str) -> Iterator[str]:
    """What the app's owners say that it is rendered from. A pattern counts as the folder above its first wildcard."""
    for entry in filter(
        None, map(str.strip, app.application.mapping("metadata.annotations").get(_GENERATE_PATHS, "").split(";"))
    ):
        fixed, *wild = re.split(r"[*?\[]", entry, maxsplit=1)
        fixed = fixed.rpartition("/")[0] if wild else fixed
        if (path := resolve("" if entry.startswith("/") else folder, fixed.lstrip("/"))) is not None:
            yield path


def _reported_type(app: AppSources, source: AppSource) -> str:
    reported = app.application.texts("status.sourceTypes") or [app.application.text("status.sourceType")]
    pairs = zip(app.sources, reported, strict=True) if len(reported) == len(app.sources) else ()
    return next((name for each, name in pairs if each is source), "")


def _is_set(options: Any) -> bool:
    """Argo CD drops a tool's options where all are empty."""
    return any(map(_is_set, options.values())) if isinstance(options, dict) else bool(options)
