"""A chart in Git, with the subcharts that are in Git too."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from diagnostics.model.doc import Doc
from diagnostics.origins.common.paths import resolve
from diagnostics.origins.helm.values.keys import Key
from diagnostics.origins.helm.values.options import first_document
from diagnostics.origins.model import Files
from diagnostics.text.yaml import nodes

MOST_CHARTS = 200
_DEEPEST = 6


@dataclass(frozen=True)
class ChartDependency:
    """An entry of a chart's `dependencies`."""

    entry: Doc
    file: str
    line: int
    """Of its version."""

    @property
    def alias(self) -> str:
        """The key of its values."""
        return self.entry.text("alias") or self.entry.text("name")


@dataclass(eq=False)
class Chart:
    """One use of a chart: a dependency with two aliases is two."""

    files: Files
    folder: str
    manifest: nodes.YamlNode | None
    """Its `Chart.yaml`."""
    prefix: Key = ()
    """Of its values among the release's."""
    declared: Doc = field(default_factory=Doc)
    """Its entry in its parent's `dependencies`."""
    subcharts: list["Chart"] = field(default_factory=list)
    packed: list[ChartDependency] = field(default_factory=list)
    """The dependencies that come from a Helm repository or an archive, and so cannot be read."""

    @property
    def metadata(self) -> Doc:
        return Doc(self.manifest.value if self.manifest else None)

    def path(self, name: str) -> str:
        return posixpath.join(self.folder, name)

    def family(self) -> Iterator["Chart"]:
        """Subcharts before their parents, whose values and named templates win."""
        for subchart in self.subcharts:
            yield from subchart.family()
        yield self

    @cached_property
    def templates(self) -> Mapping[str, str]:
        paths = self.files.paths(self.path("templates"))
        return self.files.read(*paths) if paths else {}

    @cached_property
    def dependencies(self) -> list[ChartDependency]:
        file, node = self.path("Chart.yaml"), self.manifest
        if self.metadata.text("apiVersion") != "v2" and not self.metadata["dependencies"]:
            file = self.path("requirements.yaml")
            node = first_document(self.files.read(file).get(file, ""))
        if node is None:
            return []
        return [
            ChartDependency(entry, file, node.nearest(("dependencies", f"[{index}]", "version")).line)
            for index, entry in enumerate(Doc(node.value).each("dependencies"))
        ]

    def local_folder(self, dependency: ChartDependency) -> str | None:
        """Of a `file://` dependency."""
        address = dependency.entry.text("repository")
        return resolve(self.folder, address.removeprefix("file://")) if address.startswith("file://") else None


def load_chart(files: Files, folder: str) -> Chart:
    """Past `MOST_CHARTS`, subcharts count as packed."""
    root = Chart(files, folder, _manifests(files, [folder]).get(folder))
    charts = [root]
    for chart in charts:
        if len(chart.prefix) < _DEEPEST and len(charts) < MOST_CHARTS:
            _add_subcharts(chart)
            charts += chart.subcharts
        else:
            chart.packed += chart.dependencies
    return root


def _add_subcharts(chart: Chart) -> None:
    files, inside = chart.files, chart.path("charts")
    folders = (posixpath.dirname(path) for path in files.paths(inside) if path.endswith("/Chart.yaml"))
    vendored = [folder for folder in folders if posixpath.dirname(folder) == inside]
    local = [folder for each in chart.dependencies if (folder := chart.local_folder(each)) is not None]
    manifests = _manifests(files, [*vendored, *local][:MOST_CHARTS])
    by_name = {Doc(manifests[folder].value).text("name"): folder for folder in vendored if folder in manifests}
    for dependency in chart.dependencies[:MOST_CHARTS]:
        folder = by_name.get(dependency.entry.text("name"), chart.local_folder(dependency))
        if folder is not None and folder in manifests:
            prefix = (*chart.prefix, dependency.alias)
            chart.subcharts.append(Chart(files, folder, manifests[folder], prefix, dependency.entry))
        else:
            chart.packed.append(dependency)
    declared = {dependency.entry.text("name") for dependency in chart.dependencies}
    chart.subcharts += [
        Chart(files, folder, manifests[folder], (*chart.prefix, name))
        for name, folder in by_name.items()
        if name not in declared
    ]


def _manifests(files: Files, folders: list[str]) -> dict[str, nodes.YamlNode]:
    texts = files.read(*(posixpath.join(folder, "Chart.yaml") for folder in folders)) if folders else {}
    return {posixpath.dirname(path): node for path, text in texts.items() if (node := first_document(text))}
