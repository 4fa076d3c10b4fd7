"""The paths that a kustomization or a plugin's settings name, as they are written."""

import re
from collections.abc import Iterator

from diagnostics.origins.common.places import YamlPlace
from diagnostics.text.yaml.nodes import UnreadableYamlError

_REMOTE = re.compile(r"[a-z][a-z0-9+.-]{0,20}://|git::|[\w.-]{1,64}@[\w.-]{1,253}[:/]|github\.com[:/]", re.I)


def is_remote(reference: str) -> bool:
    return bool(_REMOTE.match(reference))


def is_inline(entry: YamlPlace) -> bool:
    """Some lists take YAML in place of a path."""
    text = entry.doc.text().strip()
    return "\n" in text or text.startswith("{")


def is_builtin(config: YamlPlace) -> bool:
    return config.doc.text("apiVersion") == "builtin"


def inline_documents(entry: YamlPlace) -> list[YamlPlace] | None:
    try:
        return entry.inline()
    except UnreadableYamlError:
        return None


def files_of(own: YamlPlace) -> Iterator[str]:
    for key in ("patches", "patchesJson6902", "replacements"):
        yield from (entry.doc.text("path") for entry in own[key].each())
    for key in ("patches", "patchesStrategicMerge", "configurations"):
        yield from (entry.doc.text() for entry in own[key].each() if not is_inline(entry))
    for generator in (*own["configMapGenerator"].each(), *own["secretGenerator"].each()):
        yield from _files_of_generator(generator)


def _files_of_generator(generator: YamlPlace) -> Iterator[str]:
    yield from (entry.rpartition("=")[2] for entry in generator.doc.texts("files"))
    yield from (*generator.doc.texts("envs"), generator.doc.text("env"))


def files_of_plugin(config: YamlPlace) -> Iterator[str]:
    yield from (config.doc.text("path"), config.doc.text("targetFilePath"), *_files_of_generator(config))
    yield from (entry.doc.text() for entry in config["paths"].each() if not is_inline(entry))
    yield from (entry.text("path") for entry in config.doc.each("replacements"))


def unparsed_files_of(own: YamlPlace) -> Iterator[str]:
    yield from (*own.doc.texts("crds"), own.doc.text("openapi.path"))
    for chart in own["helmCharts"].each():
        yield from files_of_chart(chart, own["helmGlobals"]["chartHome"])
    for chart in own["helmChartInflationGenerator"].each():
        yield from files_of_chart(chart, chart["chartHome"])


def files_of_chart(chart: YamlPlace, home: YamlPlace) -> Iterator[str]:
    doc = chart.doc
    name, version = doc.text("name") or doc.text("chartName"), doc.text("version")
    folder = home.doc.text() or "charts"
    yield f"{folder}/{name}-{version}" if version and doc.text("repo") else ""
    yield from (f"{folder}/{name}", doc.text("valuesFile"), doc.text("values"), *doc.texts("additionalValuesFiles"))
