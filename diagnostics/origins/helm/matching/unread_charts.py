"""Which of a release's charts an object comes from, where the templates do not tell."""

import re
from dataclasses import dataclass
from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.origins.helm.matching.by_value import ValueMatcher
from diagnostics.origins.helm.templates.outline import ChartOutliner
from diagnostics.origins.helm.values.charts import Chart, ChartDependency
from diagnostics.origins.helm.values.keys import Key
from diagnostics.origins.helm.values.release import HelmRelease
from diagnostics.origins.model import Setting

_VERSION = re.compile(r"-v?\d+\.\d")


@dataclass(frozen=True)
class UnreadCharts:
    """Those that may give one object, going by its labels and its name."""

    release: HelmRelease
    manifest: Doc

    @cached_property
    def _labelled(self) -> str:
        """The name or alias of its chart, if it carries the usual label."""
        labels = self.manifest.mapping("metadata.labels")
        return _VERSION.split(labels.get("helm.sh/chart") or labels.get("chart", ""))[0]

    @cached_property
    def dependencies(self) -> list[tuple[Chart, ChartDependency]]:
        family = list(self.release.chart.family()) if self.release.chart else []
        packed = [(chart, dependency) for chart in family for dependency in chart.packed]
        if labelled := [each for each in packed if each[1].alias == self._labelled]:
            return labelled
        names = {chart.prefix[-1] if chart.prefix else chart.metadata.text("name") for chart in family}
        if self._labelled in names:
            return []
        name = f"-{self.manifest.text('metadata.name')}-"
        return [each for each in packed if f"-{each[1].alias}-" in name] or packed

    @property
    def _is_another_sources(self) -> bool:
        """Its label names the chart of another of the app's sources."""
        options = self.release.options
        charts = {source.settings.text("chart") or source.settings.text("path") for source in options.app.sources}
        own = options.source.settings.text("chart") or options.source.settings.text("path")
        names = {chart.rpartition("/")[2] for chart in charts} - {own.rpartition("/")[2], ""}
        return self._labelled in names and all(each.alias != self._labelled for _, each in self.dependencies)

    def matcher_instead_of(self, outliner: ChartOutliner | None) -> ValueMatcher | None:
        """For an object that no template in Git was found to give. None if it cannot be this source's."""
        is_partial = outliner is not None and outliner.is_partial
        if self._is_another_sources or not (outliner is None or is_partial or self.dependencies):
            return None
        if self.release.chart is None:
            # A packed chart's own subchart has its values under its name.
            prefixes: list[Key] = [(self._labelled,)] if self._is_a_subchart() else [(), (self._labelled,)]
        elif is_partial and all(each.alias != self._labelled for _, each in self.dependencies):
            named = (chart for chart in self.release.chart.family() if chart.prefix[-1:] == (self._labelled,))
            return self.matcher_of(next(named, self.release.chart))
        else:
            prefixes = [(*chart.prefix, dependency.alias) for chart, dependency in self.dependencies]
        return ValueMatcher(self.release.values, self.manifest, (*prefixes, ("global",)))

    def matcher_of(self, chart: Chart) -> ValueMatcher:
        """For an object of a chart in Git, whose template could not be followed."""
        others = [*(each.prefix for each in chart.subcharts), *((*chart.prefix, each.alias) for each in chart.packed)]
        # An object with no label may come from a dependency that cannot be read.
        open_ones = [(*holder.prefix, each.alias) for holder, each in self.dependencies]
        excluded = tuple(prefix for prefix in others if prefix not in open_ones)
        return ValueMatcher(self.release.values, self.manifest, (chart.prefix, *open_ones, ("global",)), excluded)

    def _is_a_subchart(self) -> bool:
        own = self.release.options.source.settings.text("chart").rpartition("/")[2]
        return bool(own) and self._labelled != own and isinstance(self.release.values.get(self._labelled), dict)

    def versions(self) -> list[Setting]:
        """What brings in all that the values leave to the chart."""
        source = self.release.options.source
        if source.settings["chart"]:
            version = source.settings.text("targetRevision")
            return [Setting("targetRevision", value=version, in_application=(*source.at, "targetRevision"))]
        return [
            Setting(f"dependencies[{each.alias}].version", chart.files, each.file, each.line, each.entry.get("version"))
            for chart, each in self.dependencies
        ]
