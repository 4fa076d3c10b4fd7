"""Follows a setting of an Application up to the file that declares it. Nothing here is redacted."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from diagnostics.origins.application_sets.elements import Spot
from diagnostics.origins.application_sets.functions import as_text
from diagnostics.origins.application_sets.provenance import spots_of
from diagnostics.origins.application_sets.unknowns import has_unknown, solve
from diagnostics.origins.common.inner_values import alike, value_in
from diagnostics.origins.model import Setting
from diagnostics.redaction.fields import Path, dotted
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.declarers import MOST_ANCESTORS, Declared, declarer_of
from diagnostics.sources.tracing.declarations.parent_apps import line_in_file
from diagnostics.sources.tracing.declarations.parent_errors import without_details
from diagnostics.text.words import code, listing
from diagnostics.text.yaml import nodes

_GENERATORS = {
    "clusters": "cluster",
    "clusterDecisionResource": "cluster decision resource",
    "scmProvider": "SCM provider",
    "pullRequest": "pull request",
    "plugin": "plugin",
}


@dataclass(frozen=True)
class DeclaredSetting:
    """Where one of an Application's own settings is written."""

    setting: Setting
    """Without files where that is not in Git."""
    parent_app: TracedApp | None = None
    """The app whose render has it. Its reader may not be allowed to see that app."""
    outside: str = ""
    """A sentence on why it is not in Git. It names no other app."""


@without_details()
def declared_setting(app: TracedApp, path: Path, depth: int = 0) -> DeclaredSetting | None:
    """None for an Application that nothing is known to declare, or where its key cannot be told from another app's."""
    if depth >= MOST_ANCESTORS or (declarer := declarer_of(app)) is None or not (recent := [*declarer.recent()][:1]):
        return None
    live = value_in(app.app.doc.value, path)
    states = chain(declarer.recent(), _with_older_files(recent[0]))
    if state := next((each for each in states if declares(each, path, live)), None):
        return locate(state, path, depth)
    if recent[0].generated and recent[0].generated.has_unknown_patch:
        return None
    return _outside(path, "Git declares another value, so it was probably set on the live Application.")


def declares(state: Declared, path: Path, value: object) -> bool:
    declared = value_in(state.application.value, path)
    if has_unknown(declared):
        return solve(declared, "" if value is None else as_text(value)) is not None
    return bool(state.application) and alike(declared, value)


def locate(state: Declared, path: Path, depth: int = 0, spot: Spot | None = None) -> DeclaredSetting | None:
    """`spot` is the parameter that is meant, where several make up the value."""
    parent_app, generated = state.declarer.parent_app, state.generated
    if generated and (spot := spot or next(iter(spots_of(generated, path)), None)) is None:
        return _from_a_generator(state, path) if generated.element.outside and not generated.has_unknown_patch else None
    if spot and spot.file:
        return DeclaredSetting(in_generator_file(spot))
    if parent_app is None:
        name = code(state.declarer.app.app.application_set)
        return _outside(path, f"It is set in the ApplicationSet {name}, which I found in no listed repository.")
    if (setting := parent_app_setting(state, path, spot)) is None:
        return None
    if setting.files:
        return DeclaredSetting(setting, parent_app.app)
    above = declared_setting(parent_app.app, setting.in_application, depth + 1) if setting.in_application else None
    if above and above.setting.files:
        return above
    return _outside(path, "It comes from a setting of its parent app, which I found in no listed repository.")


def parent_app_setting(state: Declared, path: Path, spot: Spot | None) -> Setting | None:
    if (parent_app := state.declarer.parent_app) is None:
        return None
    return parent_app.setting(state.revisions, spot.steps if spot else path, spot.text_line if spot else None)


def in_generator_file(spot: Spot) -> Setting:
    if spot.file is None:
        raise ValueError("the spot is in no file")
    files, path = spot.file.files, spot.file.path
    text = files.read(path)[path]
    line = next(root for root in nodes.documents(text) if root.value is not None).nearest(spot.steps).line
    if spot.text_line is not None:
        line = line_in_file(text, line, spot.value, spot.text_line)
    return Setting(dotted(spot.steps), files, path, line, spot.value)


def _with_older_files(state: Declared) -> Iterator[Declared]:
    """The controller reads Git only every few minutes."""
    for branch in state.generator_files:
        yield from (state.with_generators_at(branch, entry.revision) for entry in state.file_versions(branch)[1:4])


def _from_a_generator(state: Declared, path: Path) -> DeclaredSetting:
    kinds = state.generated.element.outside if state.generated else ()
    name = code(state.declarer.app.app.application_set)
    if "git" in kinds:
        return _outside(path, f"It comes from a Git generator of the ApplicationSet {name}, whose files I cannot read.")
    which = listing(dict.fromkeys(_GENERATORS.get(kind, code(kind)) for kind in kinds))
    return _outside(path, f"It comes from the {which} generator of the ApplicationSet {name}, and is not in Git.")


def _outside(path: Path, why: str) -> DeclaredSetting:
    return DeclaredSetting(Setting(dotted(path), in_application=path), outside=why)
