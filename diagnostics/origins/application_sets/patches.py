"""Turns a patch to a generated Application into a change of its ApplicationSet's template or of its own parameters."""

from dataclasses import dataclass, field, replace

from diagnostics.model.base import Json
from diagnostics.origins.application_sets.elements import Spot
from diagnostics.origins.application_sets.generated import GeneratedApp
from diagnostics.origins.application_sets.provenance import spots_of
from diagnostics.origins.application_sets.unknowns import has_unknown
from diagnostics.origins.common.application_patches import changed_leaves, with_spec_patch
from diagnostics.origins.common.inner_values import leaves, value_in


@dataclass(frozen=True)
class SetPatch:
    """How an ApplicationSet takes a patch to one of its apps."""

    values: list[Spot] = field(default_factory=list)
    """New values for its parameters. Without any, the patch goes into the template."""
    others: list[str] = field(default_factory=list)
    """The names of all apps that it changes."""
    reaches_unknown_apps: bool = False
    """Some of those come from a generator that reads no Git, so their names are not known."""


def set_patch(app: GeneratedApp, members: list[GeneratedApp], spec: Json) -> SetPatch | None:
    """None unless trying it gives this app exactly that change. A parameter is never replaced by a fixed value."""
    own = app.manifest.value
    wanted = with_spec_patch(own, spec)
    changed = changed_leaves(own, wanted)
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
        alone = (changed_leaves(own, app.tried(spot)) == [change] for spot, change in zip(values, changed, strict=True))
        return _reaching(SetPatch(values=values), members, values) if all(alone) else None
    template = app.templates[-1]
    trial = replace(template, value=with_spec_patch(template.value, spec))
    replaced = (value for path, value in leaves(template.value) if value != value_in(trial.value, path))
    if any("{{" in str(value) for value in replaced) or app.tried(trial) != wanted:
        return None
    return _reaching(SetPatch(), members, [trial])


def _reaching(found: SetPatch, members: list[GeneratedApp], trials: list[Spot]) -> SetPatch:
    names = [each.name for each in members if any(each.tried(trial) != each.manifest.value for trial in trials)]
    return replace(found, others=names, reaches_unknown_apps=any(map(has_unknown, names)))
