"""Where a patch to an Application belongs, when a parent or an ApplicationSet declares it. Nothing here is redacted."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from diagnostics.analysis.patches import as_yaml
from diagnostics.model.base import Json
from diagnostics.model.identity import AppId
from diagnostics.origins.application_sets.elements import Spot
from diagnostics.origins.application_sets.patches import SetPatch, set_patch
from diagnostics.origins.common.application_patches import Piece, changed_leaves, is_plain, pieces, with_spec_patch
from diagnostics.origins.common.inner_values import value_in
from diagnostics.origins.model import Edit, Files, PatchPlacement, Setting
from diagnostics.origins.tools import placement_of
from diagnostics.redaction.fields import Path
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.declarers import MOST_ANCESTORS, Declared, declarer_of
from diagnostics.sources.tracing.declarations.parent_errors import without_details
from diagnostics.sources.tracing.declarations.setting_origins import in_generator_file, parent_app_setting
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.yaml import splicing
from diagnostics.text.yaml.values import CannotEditError, updated

_TEMPLATE = ("spec", "template")


@dataclass(frozen=True)
class DeclaredPlacement:
    """A placement at the tip of a branch that declares an app."""

    placement: PatchPlacement
    branch: str
    """Empty where a commit or a tag is pinned, and then there is no edit."""
    parent_app: TracedApp | None
    """The app whose render checks the edit. None for a generator's file."""
    others: tuple[AppId, ...] = ()
    """The other apps of an ApplicationSet that it changes. Its reader may not be allowed to see them."""


@without_details()
def declared_placement(app: TracedApp, patch: Json, depth: int = 0) -> DeclaredPlacement | None:
    """For a patch such as `{"spec": {"ignoreDifferences": […]}}`, whose lists hold only what is added or changed."""
    if depth >= MOST_ANCESTORS or (declarer := declarer_of(app)) is None:
        return None
    if (state := next(declarer.recent(), None)) is None:
        return None
    for source in declarer.parent_app.app.app.sources if declarer.parent_app else ():
        if branch := declarer.branch_of(source):
            state = state.at(branch, branch.tip)
    spec = patch.get("spec", {})
    try:
        if not declarer.live_set:
            return _in_parent_app(state, (), spec, depth) if state.application else None
        if state.generated is None or (wanted := set_patch(state.generated, state.members, spec)) is None:
            return None
        found = _in_parameters(state, wanted.values) if wanted.values else _in_parent_app(state, _TEMPLATE, spec, depth)
    except CannotEditError:
        return None
    return found and replace(found, others=(*found.others, *_others(state, wanted)))


def _others(state: Declared, wanted: SetPatch) -> list[AppId]:
    own, names = state.declarer.app.id, wanted.others
    if wanted.reaches_unknown_apps:
        names = [each.text("name") for each in state.declarer.live_set.each("status.resources")]
    return [own.but(name=name) for name in names if name != own.name]


def _in_parent_app(state: Declared, above: Path, spec: Json, depth: int) -> DeclaredPlacement | None:
    """`above` leads to what holds the app's `spec`."""
    if not is_plain(spec):
        return _in_manifest(state, above, spec)
    parent_app, patch = state.declarer.parent_app, updated({}, (*above, "spec"), lambda _: spec)
    if parent_app is None or not (
        found := placement_of(parent_app.app.sources(state.revisions), state.document, patch)
    ):
        return None
    if found.application_patch:
        return declared_placement(parent_app.app, found.application_patch, depth + 1)
    if not found.setting.files or not (found.setting.literal or parent_app.part(state.revisions, found.setting)):
        return None
    branch = _branch_with(state, found.setting.files.repository, found.setting.files.revision)
    return DeclaredPlacement(found if branch else replace(found, edit=None), branch, parent_app.app)


def _in_manifest(state: Declared, above: Path, spec: Json) -> DeclaredPlacement | None:
    """Only where one file spells out all that the patch changes."""
    parent_app, before = state.declarer.parent_app, value_in(state.document.value, above)
    changed = changed_leaves(before, with_spec_patch(before, spec))
    source = next((path[: 3 if path[1] == "sources" else 2] for path, _ in changed if path[1].startswith("source")), ())
    setting = parent_app.setting(state.revisions, (*above, *source)) if parent_app and source else None
    part = parent_app.part(state.revisions, setting) if parent_app and setting and setting.literal else None
    if not (parent_app and setting and setting.files and part and part.is_object) or (part.shared and not above):
        return None
    text = setting.files.read(setting.file)[setting.file]
    for steps, patch in pieces(spec):
        text = splicing.merge(text, part.document, (*part.steps, *above, "spec", *steps), patch)
    # The new text of `helm.values` also holds the old one, secrets and all.
    own = [(path[len(source) :], value) for path, value in changed if path[: len(source)] == source]
    return _edited(state, setting, setting.files, text, own, parent_app.app)


def _in_parameters(state: Declared, values: list[Spot]) -> DeclaredPlacement | None:
    """Gives new values to keys of this app's element, all in one file."""
    parent_app = state.declarer.parent_app
    settings = [in_generator_file(each) if each.file else parent_app_setting(state, (), each) for each in values]
    first = settings[0]
    if not first or not first.files or any(not each or each.file != first.file for each in settings):
        return None
    text = first.files.read(first.file)[first.file]
    for spot, setting in zip(values, settings, strict=True):
        part = parent_app.part(state.revisions, setting) if parent_app and setting and not spot.file else None
        if not spot.file and not (part and part.is_object and setting and setting.literal):
            return None
        document, steps = (part.document, (*part.steps, *spot.steps)) if part else (0, spot.steps)
        text = splicing.set_value(text, document, steps, spot.value)
    own = [(_within_item(spot.steps), spot.value) for spot in values]
    return _edited(state, first, first.files, text, own, None if values[0].file or not parent_app else parent_app.app)


def _edited(
    state: Declared, setting: Setting, files: Files, text: str, shown: list[Piece], parent_app: TracedApp | None
) -> DeclaredPlacement:
    branch = _branch_with(state, files.repository, files.revision)
    pasted = as_yaml(reduce(_with_value, shown, {}))
    return DeclaredPlacement(
        PatchPlacement(setting, pasted, Edit(files, {setting.file: text}) if branch else None), branch, parent_app
    )


def _with_value(data: Any, piece: Piece) -> Any:
    return updated(data, piece[0], lambda _: piece[1])


def _within_item(steps: Path) -> Path:
    items = [depth for depth, step in enumerate(steps) if step.startswith("[")]
    return steps[max(items, default=-1) + 1 :] or steps[-2:-1]


def _branch_with(state: Declared, repository: str, revision: str) -> str:
    declarer = state.declarer
    sources = declarer.parent_app.app.app.sources if declarer.parent_app else []
    branches = filter(None, [*state.generator_files, *map(declarer.branch_of, sources)])
    return next(
        (each.name for each in branches if (each.repository, each.tip) == (repository_key(repository), revision)), ""
    )
