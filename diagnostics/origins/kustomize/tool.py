"""The `SourceTool` for Kustomize."""

from collections.abc import Sequence

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.common.objects import body_of
from diagnostics.origins.common.paths import source_folder
from diagnostics.origins.common.source_settings import effective_settings
from diagnostics.origins.kustomize.external_objects import unseen_settings
from diagnostics.origins.kustomize.object_lookup import LocatedObject, Overlay, locate
from diagnostics.origins.kustomize.placing.placement import place_patch
from diagnostics.origins.kustomize.settings import field_settings
from diagnostics.origins.kustomize.tree.loading import KustomizeTree
from diagnostics.origins.kustomize.tree.overrides import KustomizeOverrides
from diagnostics.origins.model import AppSource, AppSources, Input, PatchPlacement, RenderedField, Setting


class KustomizeTool:
    """Runs no `kustomize`: it follows the build through the files."""

    def inputs(self, app: AppSources, source: AppSource) -> Sequence[Input]:
        if (overlay := _overlay(app, source)) is None:
            return []
        tree = overlay.tree
        return [Input(tree.files.repository, path) for path in tree.other_inputs | tree.named]

    def gaps(self, app: AppSources, source: AppSource) -> list[str]:
        overlay = _overlay(app, source)
        return list(overlay.tree.gaps) if overlay else []

    def settings(self, app: AppSources, source: AppSource, wanted: RenderedField) -> Sequence[Setting]:
        located = _locate(app, source, wanted.manifest)
        if found := next(filter(None, (field_settings(each, wanted) for each in located)), None):
            return found
        # With several sources, another may render it.
        return unseen_settings(located, wanted) if len(app.sources) == 1 else []

    def place(self, app: AppSources, source: AppSource, manifest: Doc, patch: Json) -> PatchPlacement | None:
        located = [each for each in _locate(app, source, manifest) if not each.assumption or len(app.sources) == 1]
        return place_patch(located[0], body_of(patch)) if located else None


def _overlay(app: AppSources, source: AppSource) -> Overlay | None:
    if source.files is None or (folder := source_folder(source)) is None:
        return None
    overrides, tree = KustomizeOverrides(effective_settings(app, source)), KustomizeTree(source.files)
    tree.load(folder, overrides["components"].each())
    return Overlay(app, tree, folder, source, overrides)


def _locate(app: AppSources, source: AppSource, manifest: Doc) -> list[LocatedObject]:
    overlay = _overlay(app, source)
    if overlay is None or overlay.tree.is_too_large or overlay.folder not in overlay.tree.kustomizations:
        return []
    overlay.tree.read_all()
    return locate(overlay, manifest)
