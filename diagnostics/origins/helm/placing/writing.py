"""Writes changed values into the layer that wins for the app."""

import re
from dataclasses import replace
from typing import Any

from diagnostics.analysis.patches import as_yaml
from diagnostics.origins.helm.placing.pasting import is_harmless
from diagnostics.origins.helm.placing.trials import Changes
from diagnostics.origins.helm.values.keys import Key, as_text, before_lists, steps_of, value_at, with_value
from diagnostics.origins.helm.values.layers import ValuesLayer
from diagnostics.origins.helm.values.release import HelmRelease
from diagnostics.origins.model import Edit, PatchPlacement
from diagnostics.redaction.fields import Path, dotted
from diagnostics.text.yaml import splicing
from diagnostics.text.yaml.values import ABSENT, CannotEditError, merged, name_of, same

_KEEP_ITEMS = "# Keep the other items of {}: Helm replaces a list whole.\n"


def values_placement(release: HelmRelease, changes: Changes) -> PatchPlacement | None:
    """None where a file that cannot be read may win over the place."""
    changes = {key: value for each in changes.items() for key, value in _narrowed(release.values, *each).items()}
    if not changes:
        return None
    order = [*release.layers]
    layers = [release.layer_for(key) for key in changes]
    layer = max(layers, key=lambda each: order.index(each) if each in order else len(order) - 0.5 - _parameters(order))
    if layer in order and any(each.is_unseen and not each.values for each in order[order.index(layer) :]):
        return None
    if layer.is_parameter:
        return _as_parameters(release, layer, changes)
    wanted = release.values
    for key, value in changes.items():
        wanted = with_value(wanted, key, value)
    # A list that is in another layer must be stated again in full.
    written = [key if release.winner(before_lists(key)) is layer else before_lists(key) for key in changes]
    new_values = {key: value_at(wanted, key) for key in written}
    placement = PatchPlacement(layer.setting(next(iter(new_values))), _pasted(release, changes, wanted))
    if not layer.files:
        return replace(placement, application_patch=_application_patch(release, layer, new_values))
    try:
        text = _edited(
            layer.files.read(layer.file)[layer.file], layer, new_values, layer.at, is_text=bool(layer.inline_text)
        )
    except CannotEditError:
        return placement
    return replace(placement, edit=Edit(layer.files, {layer.file: text}))


def _parameters(layers: list[ValuesLayer]) -> int:
    return sum(layer.is_parameter for layer in layers)


def _narrowed(values: Any, key: Key, value: Any) -> dict[Key, Any]:
    """Only the keys of a map, and the items of a list, that differ."""
    old = value_at(values, key)
    if isinstance(value, dict) and isinstance(old, dict) and old:
        parts: list[tuple[Any, Any]] = list(value.items())
    elif isinstance(value, list) and isinstance(old, list) and 0 < len(old) <= len(value):
        parts = list(enumerate(value))
    else:
        return {} if old is not ABSENT and same(old, value) else {key: value}
    return {inner: new for part, item in parts for inner, new in _narrowed(values, (*key, part), item).items()}


def _pasted(release: HelmRelease, changes: Changes, wanted: Any) -> str:
    """A list is shown whole, unless its other items may hold a secret."""
    shown: Any = {}
    notes = ""
    for key, value in changes.items():
        whole = before_lists(key)
        if whole == key or is_harmless(value_at(release.values, whole), whole):
            shown = with_value(shown, whole, value_at(wanted, whole))
            continue
        shown = _with_item(shown, wanted, key, value)
        note = _KEEP_ITEMS.format(dotted(steps_of(None, whole)))
        notes += "" if note in notes else note
    return notes + as_yaml(shown)


def _with_item(shown: Any, wanted: Any, key: Key, value: Any) -> Any:
    """Like `with_value`, but a list holds only the items on the way, each with its name."""
    if not key:
        return value
    if isinstance(first := key[0], str):
        entries = shown if isinstance(shown, dict) else {}
        return entries | {first: _with_item(entries.get(first), wanted[first], key[1:], value)}
    items, name = shown if isinstance(shown, list) else [], name_of(wanted[first])
    old = next((item for item in items if name and name_of(item) == name), {"name": name} if name else None)
    return [*(item for item in items if item is not old), _with_item(old, wanted[first], key[1:], value)]


def _edited(text: str, layer: ValuesLayer, new_values: Changes, at: Path, *, is_text: bool = False) -> str:
    if is_text:
        return splicing.inside(text, 0, at, lambda inner: _edited(inner, layer, new_values, ()))
    for key, value in new_values.items():
        steps = [f"[{part}]" if isinstance(part, int) else part for part in key[len(layer.prefix) :]]
        text = splicing.set_value(text, 0, (*at, *steps), value)
    return text


def _application_patch(release: HelmRelease, layer: ValuesLayer, new_values: Changes) -> Any:
    if layer.inline_text:
        try:
            return _for_source(release, {"values": _edited(layer.inline_text, layer, new_values, ())})
        except CannotEditError:
            return {}
    values = layer.values
    patch: Any = {}
    for key, value in new_values.items():
        values = with_value(values, key, value)
        patch = with_value(patch, before_lists(key), value_at(values, before_lists(key)))
    # A patch cannot say which item of a list it changes, unless that has a name.
    return _for_source(release, {"valuesObject": patch}) if same(merged(layer.values, patch), values) else {}


def _for_source(release: HelmRelease, helm: Any) -> Any:
    source = release.options.source
    if source.at[-1] == "source":
        return {"spec": {"source": {"helm": helm}}}
    name = source.settings.text("name")
    return {"spec": {"sources": [{"name": name, "helm": helm}]}} if name else {}


def _as_parameters(release: HelmRelease, layer: ValuesLayer, changes: Changes) -> PatchPlacement | None:
    """Only for scalars outside lists, or that are parameters already: `--set` on a default list drops its items."""
    parameters = []
    for key, value in changes.items():
        winner = release.winner(key)
        exists = winner is not None and winner.is_parameter and winner.prefix == key
        if isinstance(value, dict | list) or not (exists or before_lists(key) == key) or not layer.at:
            return None
        escaped = (f"[{part}]" if isinstance(part, int) else re.sub(r"([.\[\]])", r"\\\1", part) for part in key)
        name = winner.at[-2][1:-1] if winner and exists and winner.at else dotted(tuple(escaped))
        is_typed = isinstance(value, str) and re.fullmatch(r"-?\d+|true|false|null", value, re.IGNORECASE)
        parameters.append({"name": name, "value": as_text(value)} | ({"forceString": True} if is_typed else {}))
    placement = PatchPlacement(layer.setting(layer.prefix), as_yaml({"parameters": parameters}))
    if not layer.files:
        return replace(placement, application_patch=_for_source(release, {"parameters": parameters}))
    try:
        text = splicing.merge(layer.files.read(layer.file)[layer.file], 0, ("helm", "parameters"), parameters)
    except CannotEditError:
        return placement
    return replace(placement, edit=Edit(layer.files, {layer.file: text}))
