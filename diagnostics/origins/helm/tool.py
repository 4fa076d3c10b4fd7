"""The `SourceTool` for Helm."""

from collections.abc import Sequence

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.origins.helm.inputs import helm_inputs
from diagnostics.origins.helm.placing.placement import helm_placement
from diagnostics.origins.helm.settings import helm_settings
from diagnostics.origins.helm.values.options import HelmOptions
from diagnostics.origins.helm.values.release import HelmRelease
from diagnostics.origins.model import AppSource, AppSources, Input, PatchPlacement, RenderedField, Setting


class HelmTool:
    """For a chart in Git or in a Helm repository."""

    def inputs(self, app: AppSources, source: AppSource) -> Sequence[Input]:
        return helm_inputs(HelmOptions(app, source))

    def settings(self, app: AppSources, source: AppSource, wanted: RenderedField) -> Sequence[Setting]:
        return helm_settings(HelmRelease.of(app, source), wanted)

    def place(self, app: AppSources, source: AppSource, manifest: Doc, patch: Json) -> PatchPlacement | None:
        return helm_placement(HelmRelease.of(app, source), manifest, patch)
