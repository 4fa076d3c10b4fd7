"""The places that give a release values: files, the Application's own values, and its parameters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from diagnostics.origins.helm.values.charts import Chart
from diagnostics.origins.helm.values.keys import (
    Key,
    parameter_key,
    starts_with,
    steps_of,
    value_at,
    with_value,
)
from diagnostics.origins.helm.values.options import GitPath, HelmOptions, first_document
from diagnostics.origins.model import Files, Setting
from diagnostics.redaction.fields import Path, dotted
from diagnostics.text.yaml import nodes
from diagnostics.text.yaml.values import ABSENT


@dataclass(frozen=True, eq=False, kw_only=True)
class ValuesLayer:
    """One of them."""

    values: Any
    prefix: Key = ()
    """Where they go: under a subchart's name, or at a parameter's."""
    files: Files | None = None
    file: str = ""
    inline_text: str = ""
    """That of `helm.values`."""
    node: nodes.YamlNode | None = None
    """The file's document."""
    at: Path = ()
    """Of the values in that document, or else in the Application."""
    is_parameter: bool = False
    is_default: bool = False
    """A chart's own `values.yaml`."""
    is_unseen: bool = False

    def decides(self, key: Key) -> bool:
        """It holds the key, or removes or replaces something above it."""
        if not starts_with(key, self.prefix):
            return self.is_parameter and starts_with(self.prefix, key)
        value = self.values
        for part in key[len(self.prefix) :]:
            if not isinstance(value, dict):
                return True
            if part not in value:
                return False
            value = value[part]
        return True

    def steps(self, key: Key) -> Path:
        """Within its own values."""
        return steps_of(self.values, key[len(self.prefix) :])

    def setting(self, key: Key) -> Setting:
        value = value_at(self.values, key[len(self.prefix) :])
        steps = () if self.is_parameter else self.steps(key)
        name = dotted(steps_of(None, self.prefix) if self.is_parameter else steps)
        found = Setting(name, value=None if value is ABSENT else value, present=value is not ABSENT)
        if not self.files:
            return replace(found, in_application=(*self.at, *steps))
        line = self.node.nearest((*self.at, *steps)).line if self.node else 1
        return replace(found, files=self.files, file=self.file, line=line)

    def applied_to(self, values: Any) -> Any:
        return with_value(values, self.prefix, self.values)


def default_layers(root: Chart) -> list[ValuesLayer]:
    charts = list(root.family())
    texts = root.files.read(*{chart.path("values.yaml") for chart in charts})
    return [
        replace(_file_layer(GitPath(root.files, path), texts[path]), prefix=chart.prefix, is_default=True)
        for chart in charts
        if (path := chart.path("values.yaml")) in texts
    ]


def app_layers(options: HelmOptions) -> Iterator[ValuesLayer]:
    """Lowest precedence first."""
    located = options.value_files()
    texts: dict[int, dict[str, str]] = {}
    for each in located:
        if each is None:
            yield ValuesLayer(values={}, is_unseen=True)
            continue
        if id(each.files) not in texts:
            paths = (other.path for other in located if other and other.files is each.files)
            texts[id(each.files)] = dict(each.files.read(*paths))
        if (text := texts[id(each.files)].get(each.path)) is not None:
            yield _file_layer(each, text)
    yield from _inline(options)
    yield from _parameters(options)


def _file_layer(where: GitPath, text: str) -> ValuesLayer:
    node = first_document(text)
    values = node.value if node and isinstance(node.value, dict) else {}
    is_blank = all(line.strip(" \t\ufeff-.")[:1] in ("", "#") for line in text.splitlines()) if node is None else False
    # What SOPS has encrypted is not what Helm gets.
    is_unseen = (node is None and not is_blank) or "sops" in values
    return ValuesLayer(values=values, files=where.files, file=where.path, node=node, is_unseen=is_unseen)


def _in_options(options: HelmOptions, values: Any, option: str, *steps: str) -> ValuesLayer:
    place = options.settings.place("helm", option)
    if file := place.written.file:
        layer = ValuesLayer(values=values, at=("helm", option, *steps), node=place.root)
        return replace(layer, files=place.written.files, file=file)
    return ValuesLayer(values=values, at=(*options.source.at, "helm", option, *steps))


def _inline(options: HelmOptions) -> Iterator[ValuesLayer]:
    """Argo CD ignores `values` where there is a `valuesObject`."""
    if isinstance(values := options.helm.get("valuesObject"), dict):
        yield _in_options(options, values, "valuesObject")
    elif text := options.helm.text("values"):
        values = node.value if (node := first_document(text)) else None
        yield replace(_in_options(options, values if isinstance(values, dict) else {}, "values"), inline_text=text)


def _parameters(options: HelmOptions) -> Iterator[ValuesLayer]:
    """Helm applies `--set`, then `--set-string`, then `--set-file`."""
    entries = options.helm.each("parameters")
    steps = [steps_of(options.helm.get("parameters"), (index,))[0] for index in range(len(entries))]
    for entry, item in sorted(zip(entries, steps, strict=True), key=lambda pair: pair[0].flag("forceString")):
        text = options.substituted(entry.text("value"))
        layer = _in_options(options, text if entry.flag("forceString") else _typed(text), "parameters", item, "value")
        if key := _name(entry.text("name")):
            yield replace(layer, prefix=key, is_parameter=True)
    for entry in options.helm.each("fileParameters"):
        where, key = options.locate(entry.text("path")), _name(entry.text("name"))
        if where and key:
            text = where.files.read(where.path).get(where.path, "")
            yield ValuesLayer(values=text, prefix=key, files=where.files, file=where.path, is_parameter=True)


def _name(text: str) -> Key:
    key = parameter_key(text)
    # Helm itself refuses a name that is nested more deeply.
    return key if key and isinstance(key[0], str) and len(key) <= 30 else ()


def _typed(text: str) -> Any:
    if text.startswith("{") and text.endswith("}"):
        return [_scalar(item) for item in text[1:-1].split(",")]
    return _scalar(text.replace("\\,", ","))


def _scalar(text: str) -> Any:
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    return {"true": True, "false": False, "null": None}.get(text.lower(), text)
