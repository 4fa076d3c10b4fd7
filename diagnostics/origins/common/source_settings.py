"""A source's settings as Argo CD uses them: the Application's, with the folder's `.argocd-source` files on top."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from diagnostics.model.doc import Doc
from diagnostics.origins.common.paths import resolve, source_folder
from diagnostics.origins.common.places import YamlPlace, in_application, in_file
from diagnostics.origins.model import AppSource, AppSources
from diagnostics.redaction.fields import Path
from diagnostics.text.yaml.nodes import UnreadableYamlError

_FIXED = ("chart", "path", "repoURL", "targetRevision")
"""No file overrides these."""


@dataclass(frozen=True)
class EffectiveSettings:
    """Those of one source."""

    doc: Doc
    layers: tuple[YamlPlace, ...]
    """What they are merged from, the Application first. Maps merge; a list replaces the whole list."""

    def place(self, *path: str) -> YamlPlace:
        """Where a setting such as `"helm", "parameters"` wins. Its value is None if it is not set."""
        layer = next((layer for layer in reversed(self.layers) if _decides(layer, path)), self.layers[0])
        place, absent = layer.follow(path)
        for key in absent:
            place = place[key]
        return place


def effective_settings(
    app: AppSources, source: AppSource, edited: Mapping[str, str] | None = None
) -> EffectiveSettings:
    """`edited` has new texts for files."""
    own = in_application(app.application, source.at)
    layers = [YamlPlace(source.settings.value, own.written, None, own.parent, own.key)]
    if files := source.files:
        names = override_files(app, source)
        # Listing costs no request, and most folders have neither file.
        present = set(files.paths(source_folder(source) or "")).intersection(names)
        texts = {**files.read(*present), **(edited or {})} if present else {}
        for name in filter(texts.__contains__, names):
            try:
                layers += [layer for layer in in_file(files, name, texts[name])[:1] if isinstance(layer.value, dict)]
            except UnreadableYamlError:
                continue  # Argo CD then renders nothing, and the file is an input.
    # A null in the Application's own Helm values stays, since it removes a chart's default.
    merged: dict[str, Any] = layers[0].value or {}
    for layer in layers[1:]:
        merged = _merged(merged, layer.value or {})
    fixed = {key: value for key in _FIXED if (value := source.settings.get(key)) is not None}
    return EffectiveSettings(Doc({key: merged[key] for key in merged if key not in _FIXED} | fixed), tuple(layers))


def override_files(app: AppSources, source: AppSource) -> list[str]:
    """The later one wins. They need not exist."""
    if (folder := source_folder(source)) is None:
        return []
    name, namespace = (app.application.text(f"metadata.{key}") for key in ("name", "namespace"))
    if namespace != (app.application.text("status.controllerNamespace") or namespace):
        name = f"{namespace}_{name}"
    paths = (resolve(folder, file) for file in (".argocd-source.yaml", f".argocd-source-{name}.yaml"))
    return [path for path in paths if path]


def _decides(layer: YamlPlace, path: Path) -> bool:
    """It has the setting, or replaces or removes something above it."""
    place, absent = layer.follow(path)
    in_list = any(each.startswith("[") for each in place.steps[len(layer.steps) :])
    return not absent or in_list or not isinstance(place.value, dict)


def _merged(under: Any, over: Any) -> Any:
    """A JSON merge patch."""
    if not isinstance(over, dict):
        return over
    under = under if isinstance(under, dict) else {}
    changed = {key: _merged(under.get(key), value) for key, value in over.items()}
    return {key: value for key, value in (under | changed).items() if value is not None}
