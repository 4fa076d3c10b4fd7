"""Turns a patch to a generated Application into a change of its ApplicationSet's template or of its own parameters."""

from dataclasses import dataclass, field, replace

from diagnostics.model.base import Json
from diagnostics.origins.application_sets.elements import Spot
from diagnostics.origins.application_sets.generated import GeneratedApp
from diagnostics.origins.application_sets.provenance import spots_of
from diagnostics.origins.application_sets.unknowns import has_unknown
from diagnostics.origins.common.inner_values import leaves, value_in
from diagnostics.text.yaml.values import merged


@dataclass(frozen=True)
class SetPatch:
    """Either a patch to the ApplicationSet, or new values for parameters."""

    patch: Json = field(default_factory=dict)
    values: list[Spot] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    """The names of all apps that it changes."""
    reaches_unknown_apps: bool = False
    """Some of those come from a generator that reads no Git, so their names are not known."""


def set_patch(app: GeneratedApp, members: list[GeneratedApp], patch: Json) -> SetPatch | None:
    """None unless trying it gives this app exactly that change. A parameter is never replaced by a fixed value."""
    own = app.manifest.value
    wanted = merged(own, {"spec": patch.get("spec", {})})
    changed = [(path, value) for path, value in leaves(wanted, into_texts=True) if value != value_in(own, path)]
    if not changed or app.has_unknown_patch:
        return None
    parts = {(part.file, part.steps) for part in app.element.parts}
    values = [
        replace(spot, value=value)
        for path, value in changed
        for spot in spots_of(app, path)[:1]
        if spot.value == value_in(own, path)
        and any((spot.file, spot.steps[:depth]) in parts for depth in range(len(spot.steps)))
    ]
    if len(values) == len(changed):
        # Each must move its own setting and no other.
        alone = (_changes(app, spot) == [change] for spot, change in zip(values, changed, strict=True))
        return _reaching(SetPatch(values=values), members, values) if all(alone) else None
    template, body = app.templates[-1], {"spec": patch.get("spec", {})}
    trial = replace(template, value=merged(template.value, body))
    replaced = (value for path, value in leaves(template.value) if value != value_in(trial.value, path))
    if any("{{" in str(value) for value in replaced) or app.tried(trial) != wanted:
        return None
    return _reaching(SetPatch({"spec": {"template": body}}), members, [trial])


def _changes(app: GeneratedApp, trial: Spot) -> list[tuple[tuple[str, ...], object]]:
    tried = leaves(app.tried(trial), into_texts=True)
    return [(path, value) for path, value in tried if value != value_in(app.manifest.value, path)]


def _reaching(found: SetPatch, members: list[GeneratedApp], trials: list[Spot]) -> SetPatch:
    names = [each.name for each in members if any(each.tried(trial) != each.manifest.value for trial in trials)]
    return replace(found, others=names, reaches_unknown_apps=any(map(has_unknown, names)))
