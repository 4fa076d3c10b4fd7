"""Fields that no kustomization sets, of an object that comes from a remote base or from `helmCharts`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from diagnostics.model.doc import Doc
from diagnostics.origins.common.paths import resolve
from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.helm.tool import HelmTool
from diagnostics.origins.kustomize.object_lookup import LocatedObject
from diagnostics.origins.kustomize.tree.references import is_remote
from diagnostics.origins.model import AppSource, AppSources, RenderedField, Setting
from diagnostics.text.yaml.values import updated

_AT = ("spec", "sources", "[0]")
_ENTRY_KEYS = {
    ("helm", "valuesObject"): "valuesInline",
    ("helm", "releaseName"): "releaseName",
    ("helm", "namespace"): "namespace",
    ("targetRevision",): "version",
}
"""For each setting of a Helm source, the key that an entry of `helmCharts` has for it."""


def unseen_settings(candidates: list[LocatedObject], wanted: RenderedField) -> list[Setting]:
    """Only where there is one place that the object can come from."""
    if len(candidates) != 1 or not (assumption := candidates[0].assumption) or candidates[0].target.doubtful:
        return []
    located, (index, name) = candidates[0], assumption
    entry = located.unseen[index]
    if is_remote(entry.doc.text()):
        # It comes with the version that this line names.
        return [entry.setting()] if wanted.value is not None else []
    if entry.parent is None or entry.parent.key != "helmCharts":
        return []
    manifest = Doc(updated(wanted.manifest.value, ("metadata", "name"), lambda _: name))
    app = _as_helm_app(located, entry, entry.parent.parent or entry)
    return list(_in_kustomization(entry, HelmTool().settings(app, app.sources[0], replace(wanted, manifest=manifest))))


def _as_helm_app(located: LocatedObject, entry: YamlPlace, kustomization: YamlPlace) -> AppSources:
    """The Application that would render this chart with the same values."""
    files, chart, folder = located.overlay.tree.files, entry.doc, entry.written.file.rpartition("/")[0]
    paths = (
        resolve(folder, path) for path in (chart.text("valuesFile"), *chart.texts("additionalValuesFiles")) if path
    )
    helm = {
        "releaseName": chart.text("releaseName") or "release-name",
        "namespace": chart.text("namespace") or kustomization.doc.text("namespace"),
        "valueFiles": [f"$values/{path}" for path in paths if path],
        "valuesObject": chart.get("valuesInline") or {},
    }
    home = resolve(folder, f"{kustomization.doc.text('helmGlobals.chartHome') or 'charts'}/{chart.text('name')}")
    is_local = bool(home and files.paths(home))
    where = {"path": home} if is_local else {"chart": chart.text("name"), "targetRevision": chart.text("version")}
    sources = [where | {"helm": helm}, {"ref": "values"}]
    application = Doc(updated(located.overlay.app.application.value, ("spec", "sources"), lambda _: sources))
    own = AppSource(Doc(sources[0]), _AT, files if is_local else None)
    return AppSources(application, [own, AppSource(Doc(sources[1]), (*_AT[:-1], "[1]"), files)])


def _in_kustomization(entry: YamlPlace, settings: Sequence[Setting]) -> Iterator[Setting]:
    for setting in settings:
        path = setting.in_application[len(_AT) :]
        if setting.file:
            yield replace(setting, literal=False)
        for start, key in _ENTRY_KEYS.items():
            if path[: len(start)] == start:
                place, absent = entry.follow((key, *path[len(start) :]))
                yield place.setting(absent=absent)
