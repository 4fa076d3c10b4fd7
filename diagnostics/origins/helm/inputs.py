"""The files that a Helm source is rendered from."""

import re
from collections.abc import Iterator

from diagnostics.origins.common.paths import resolve
from diagnostics.origins.helm.values.charts import Chart, load_chart
from diagnostics.origins.helm.values.options import GitPath, HelmOptions
from diagnostics.origins.model import Input

_READ_BY_HELM = (
    *("Chart.yaml", "Chart.lock", "requirements.yaml", "requirements.lock", ".helmignore"),
    *("values.yaml", "values.schema.json", "templates", "crds"),
)
# With the path where that is spelt out, or else the fixed start of one that `printf` makes.
_FILES_USE = re.compile(r'\.Files\b(?:\.\w{1,9} {1,9}(?:"([^"\n]{1,300})"|\( ?printf "([^"%\n]{0,300})%))?')


def helm_inputs(options: HelmOptions) -> list[Input]:
    named = [*options.helm.texts("valueFiles"), *(each.text("path") for each in options.helm.each("fileParameters"))]
    located = [found for path in named if (found := options.locate(path))]
    inputs = [_input(each) for each in located]
    if files := options.source.files:
        root = load_chart(files, options.folder)
        # A value can hold a template, and a library's templates read the files of the chart that calls them.
        texts = [str(options.helm.value), *(text for chart in root.family() for text in chart.templates.values())]
        for each in (*filter(None, options.value_files()), GitPath(files, root.path("values.yaml"))):
            texts += [_without_comments(text) for text in each.files.read(each.path).values()]
        uses = {found.groups() for text in texts for found in _FILES_USE.finditer(text)}
        inputs += [found for chart in root.family() for found in _chart_inputs(chart, uses, "\n".join(texts))]
    return list(dict.fromkeys(inputs))


def _without_comments(text: str) -> str:
    return "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))


def _input(where: GitPath) -> Input:
    if not where.is_glob:
        return Input(where.files.repository, where.path)
    others = set(where.files.paths(where.fixed_part)) - {each.path for each in where.matches()}
    return Input(where.files.repository, where.fixed_part, tuple(sorted(others)))


def _chart_inputs(chart: Chart, uses: set[tuple[str | None, ...]], texts: str) -> Iterator[Input]:
    files = chart.files
    yield from (Input(files.repository, chart.path(name)) for name in _READ_BY_HELM)
    # One that is missing now may be there at another commit.
    missing = (chart.local_folder(dependency) for dependency in chart.packed)
    yield from (Input(files.repository, folder) for folder in missing if folder and not files.paths(folder))
    vendored = chart.path("charts")
    unused = (path for path in files.paths(vendored) if path.endswith(".md") or "/ci/" in path[len(vendored) :])
    yield Input(files.repository, vendored, tuple(unused))
    for whole, start in sorted(uses, key=str):
        if (path := resolve(chart.folder, whole or (f"{start}**" if start else ""))) is None:
            continue
        if whole or start:
            yield _input(GitPath(files, path))
        else:
            names = {path: path.removeprefix(chart.folder).lstrip("/") for path in files.paths(chart.folder)}
            unused = (path for path, name in names.items() if _is_for_others(name) and name not in texts)
            yield Input(files.repository, chart.folder, tuple(unused))


def _is_for_others(name: str) -> bool:
    """Where a template computes the name of a file, any but these may be it."""
    return name.startswith(("ci/", "tests/", "README", "CHANGELOG", ".argocd-source")) or "values" in name
