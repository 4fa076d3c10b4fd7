"""All that Helm is given for one source, and which layer wins each key."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from diagnostics.origins.helm.values.charts import Chart, load_chart
from diagnostics.origins.helm.values.keys import Key, merged, words
from diagnostics.origins.helm.values.layers import ValuesLayer, app_layers, default_layers
from diagnostics.origins.helm.values.options import HelmOptions
from diagnostics.origins.model import AppSource, AppSources, Setting

_NOT_THE_APPS_OWN = words("common global base shared default secret image version tag")
"""Values files that are named so serve many apps, or one purpose."""


@dataclass(frozen=True)
class HelmRelease:
    """One source of an app."""

    options: HelmOptions
    chart: Chart | None
    """None for one that is not in a listed repository."""
    layers: Sequence[ValuesLayer]
    """Lowest precedence first."""

    @classmethod
    def of(cls, app: AppSources, source: AppSource) -> "HelmRelease":
        options = HelmOptions(app, source)
        chart = load_chart(source.files, options.folder) if source.files else None
        return cls(options, chart, [*(default_layers(chart) if chart else ()), *app_layers(options)])

    @cached_property
    def values(self) -> Any:
        """As Helm merges them: the app's layers with each other, and then over the charts' defaults."""
        defaults: Any = {}
        given: Any = {}
        for layer in self.layers:
            if layer.is_default:
                defaults = merged(defaults, layer.applied_to({}), null_removes=True)
            else:
                given = layer.applied_to(given) if layer.is_parameter else merged(given, layer.values)
        return merged(defaults, given, null_removes=True)

    def winner(self, key: Key) -> ValuesLayer | None:
        return next((layer for layer in reversed(self.layers) if layer.decides(key)), None)

    def setting(self, key: Key) -> Setting:
        """Where the key wins, or else where it belongs."""
        return (self.winner(key) or self.layer_for(key)).setting(key)

    def layer_for(self, key: Key) -> ValuesLayer:
        """Where to set a key so that it wins for this app, and as far as can be told for no other."""
        winner = self.winner(key)
        given = [layer for layer in self.layers if not layer.is_default and not layer.is_unseen]
        files = [layer for layer in given if layer.files and not layer.at and not layer.is_parameter]
        if winner in given and winner not in files:
            return winner
        if files := files[files.index(winner) :] if winner in files else files:
            own = [layer for layer in files if not words(layer.file.rpartition("/")[2]) & _NOT_THE_APPS_OWN]
            own = [layer for layer in own if not words(layer.file.rpartition("/")[0]) & words("common shared")] or own
            return own[-1] if own else winner if winner in files else files[-1]
        if inline := next((layer for layer in given if not layer.is_parameter), None):
            return inline
        return self._own_defaults() or ValuesLayer(values={}, at=(*self.options.source.at, "helm", "valuesObject"))

    def _own_defaults(self) -> ValuesLayer | None:
        """The chart's `values.yaml`, unless there is a sign that other apps use the chart too."""
        if not (chart := self.chart):
            return None
        file = chart.path("values.yaml")
        beside = {path for path in chart.files.paths(chart.folder) if path.count("/") == file.count("/")}
        others = any("value" in words(path.rpartition("/")[2]) and path.endswith("ml") for path in beside - {file})
        varied = self.options.helm["valueFiles"] or (self.options.helm["parameters"] and chart.templates)
        layer = next((layer for layer in self.layers if layer.file == file and not layer.is_unseen), None)
        return None if others or varied else layer
