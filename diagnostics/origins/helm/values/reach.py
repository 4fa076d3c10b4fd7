"""Which keys of a release's values its templates can read at all. It errs towards all of them."""

import re
from collections.abc import Iterator

from diagnostics.origins.helm.values.charts import Chart
from diagnostics.origins.helm.values.keys import Key, starts_with, value_at
from diagnostics.origins.helm.values.release import HelmRelease

_USE = re.compile(r'\.Values\b((?:\.\w{1,100}){0,20})|\b(?:index|get|dig) [^{}\n]{0,100}"Values"')
_CALL = re.compile(r'\b(?:include|template) {1,9}"([^"\n]{1,200})"')
_DEFINITION = re.compile(r'\bdefine {1,9}"([^"\n]{1,200})"')


class ValuesReach:
    """A key is within reach if a template names it, a key above it, or one below it."""

    def __init__(self, release: HelmRelease) -> None:
        self._release = release
        self._keys = {*self._used(release.chart)} if release.chart else {()}

    def has(self, key: Key) -> bool:
        return "global" in key or any(starts_with(key, used) or starts_with(used, key) for used in self._keys)

    def _used(self, root: Chart) -> Iterator[Key]:
        charts = [*self._enabled(root)]
        # A value can hold a template, and any chart can call another's named templates.
        text = "\n".join([str(self._release.values), *(text for each in charts for text in each.templates.values())])
        chains = {tuple(filter(None, chain.split("."))) for chain in _USE.findall(text)}
        calls_unread_code = not {*_CALL.findall(text)} <= {*_DEFINITION.findall(text)}
        calls_unread_code |= (".Files" in text and "tpl" in text) or ".Values.AsMap" in text
        for chart in charts:
            yield from ((*chart.prefix, *chain) for chain in (chains | {()} if calls_unread_code else chains))
            for dependency in chart.dependencies:
                switches = self._switches(chart, dependency.entry.text("condition"))
                yield from (*switches, ("tags",))
                is_unread = dependency in chart.packed or dependency.entry["import-values"]
                if is_unread and self._is_on(switches):
                    yield *chart.prefix, dependency.alias
            if any(path.endswith(".tgz") for path in chart.files.paths(chart.path("charts"))) and not chart.packed:
                yield chart.prefix

    def _enabled(self, chart: Chart) -> Iterator[Chart]:
        yield chart
        for subchart in chart.subcharts:
            if self._is_on(self._switches(chart, subchart.declared.text("condition"))):
                yield from self._enabled(subchart)

    def _switches(self, parent: Chart, condition: str) -> list[Key]:
        return [(*parent.prefix, *path.strip().split(".")) for path in condition.split(",") if path.strip()]

    def _is_on(self, switches: list[Key]) -> bool:
        """The first that is set decides. A values file that is out of sight may set any."""
        if any(layer.is_unseen and not layer.is_default for layer in self._release.layers):
            return True
        values = (value_at(self._release.values, key) for key in switches)
        return next((value for value in values if isinstance(value, bool)), True)
