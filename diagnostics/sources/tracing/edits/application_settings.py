"""Plans edits to an Application's own settings, in its parent's source or its ApplicationSet."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from diagnostics.errors import NoEditError
from diagnostics.model.base import Json
from diagnostics.model.identity import ARGO_GROUP
from diagnostics.model.snapshot import Read
from diagnostics.origins.blame.diffs import is_data
from diagnostics.origins.model import Edit
from diagnostics.origins.revert.files import Versions, revert_files
from diagnostics.origins.revert.images import is_kustomization
from diagnostics.origins.revert.parts import own_parts_undone
from diagnostics.redaction.fields import step
from diagnostics.sources.argocd.stable_changes import Key, Manifests, abbreviated, stable_changes
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.parent_errors import without_details
from diagnostics.sources.tracing.edits.declaration_checks import Declaration, declaration_in
from diagnostics.sources.tracing.edits.placing.application_patches import declared_placement
from diagnostics.sources.tracing.edits.plans.model import Branch, PlannedEdit, no_branch
from diagnostics.sources.tracing.edits.plans.render_checks import Renderer, check_patches, check_revert
from diagnostics.sources.tracing.edits.reverts import changed_inputs, parent_of, reverted
from diagnostics.text.words import code, count, short

_RENDERED = (
    "Argo CD has rendered the Application's declaration with this change, and only the intended settings change."
)
_EVALUATED = "I have worked out what the ApplicationSet makes of this change, and only the intended settings change."
_NOT_RENDERED = "Argo CD cannot render the app with other settings beforehand, so I check only the settings."
_NOT_GENERATED = "Argo CD cannot render a generator's file beforehand, so only my own reading of it is checked."


@without_details()
def plan_settings_revert(app: TracedApp, read: Read, at: str = "") -> PlannedEdit:
    guilty = read.revision
    if (declaration := declaration_in(app, read.matching, guilty)) is None:
        raise NoEditError(f"I find no branch on which commit {code(short(guilty))} changed this app's settings.")
    base = _branch(declaration).at(at)
    parent, clone, renderer = parent_of(base, guilty), base.clone, _renderer(declaration)
    good = renderer.require(parent, f"Its declaration does not render before commit {code(short(guilty))}.")
    if renderer.own not in good:
        raise NoEditError(f"Commit {code(short(guilty))} created the app, so a revert would delete it.")
    before, after = declaration.own_parts(parent), declaration.own_parts(guilty)
    versions = Versions(clone.at(parent), clone.at(guilty), clone.at(base.tip))
    paths = sorted({part.file for part in (*before, *after)}.intersection(clone.changed_paths(parent, guilty)))
    clone.prefetch([parent, guilty, base.tip], paths)
    old, new = versions.parent.read(*paths), versions.guilty.read(*paths)
    undone = {path: own_parts_undone(path, old[path], new[path], before, after) for path in old if path in new}
    others = stable_changes(renderer.require(guilty), good, [], []).keys() - {renderer.own}
    if declaration.parent_app and not others:
        # Such as the line that lists a new patch. Values that changed no render may be those of another app.
        sources = declaration.parent_app.sources(declaration.state.at(declaration.tracked, parent).revisions)
        changed = changed_inputs(sources, base, versions)[0]
        edited = versions.parent.read(*changed).keys() & versions.guilty.read(*changed).keys()
        beside = [path for path in changed if path not in edited or not is_data(path) or is_kustomization(path)]
        paths = sorted({*paths, *beside})
    if all(undone.get(path, "") == new.get(path) for path in paths):
        raise NoEditError(f"I cannot tell which part of commit {code(short(guilty))} is this app's.")
    edit = reverted(app, base, guilty, lambda tip: revert_files(replace(versions, tip=clone.at(tip)), paths, undone))
    private = [[part for part in side if not part.shared] for side in (before, after)]
    is_shared = any(
        own_parts_undone(path, old[path], new[path], *private) != undone[path]
        if path in undone
        else any(part.shared and part.file == path for part in (*before, *after))
        for path in paths
    )
    renderer = replace(renderer, sharers=lambda key: is_shared and key in others)
    check = partial(check_revert, renderer, parent, guilty, base.tip, fields=read.asked)
    planned = _planned(declaration, base, edit, guilty, check, affects_render=True)
    # The files of a parent are in no other app's source, so the search for apps that share them finds none.
    return _reaching(planned, _applications(others) if is_shared else 0, "may also change")


@without_details()
def plan_settings_patch(app: TracedApp, patch: Json, helm_values: Json, at: str = "") -> PlannedEdit:
    """Both are patches to the Application. The second is how it takes a patch to an object of its chart."""
    found = declared_placement(app, {"spec": patch.get("spec", {}) | helm_values.get("spec", {})})
    if found is None or (files := found.placement.setting.files) is None:
        raise NoEditError("It belongs in the Application, which I found in no listed repository.")
    if (declaration := declaration_in(app, files.repository)) is None or not _is_parent_app(
        declaration, found.parent_app
    ):
        raise NoEditError("The Application is declared too indirectly for me to check an edit.")
    base = _branch(declaration)
    if (edit := found.placement.edit) is None or found.branch != base.name:
        raise NoEditError(f"I cannot make that change in {code(found.placement.setting.file)} with certainty.")
    base = base.at(at or edit.files.revision)
    reached = {(each.namespace, each.name) for each in found.others}
    renderer = _renderer(declaration)
    # A template that reaches apps which Git does not list is rendered with placeholders for their names.
    renderer = replace(renderer, sharers=lambda key: bool(reached) and key[:2] == (ARGO_GROUP, "Application"))
    patches = {_own_key(declaration): patch} if patch else {}
    several = [("spec", "sources", step(source.value, index)) for index, source in enumerate(app.app.sources)]
    also = [(*source, "helm") for source in (("spec", "source"), *several) if helm_values]
    check = partial(check_patches, renderer, base.tip, patches=patches, also=also)
    planned = _planned(declaration, base, edit, "", check, affects_render=bool(helm_values))
    return _reaching(planned, len(reached), "also changes")


def _applications(keys: Iterable[Key]) -> int:
    return sum(key[:2] == (ARGO_GROUP, "Application") for key in keys)


def _reaching(planned: PlannedEdit, others: int, verb: str) -> PlannedEdit:
    """They are only counted, since their names would have to be hidden from some readers."""
    warning = f"It {verb} the settings of {count(others, 'other app')}, through lines that are shared."
    return replace(planned, warnings=(warning, *planned.warnings)) if others else planned


def _planned(
    declaration: Declaration,
    base: Branch,
    edit: Edit,
    purpose: str,
    check: Callable[[str], None],
    *,
    affects_render: bool,
) -> PlannedEdit:
    generator_files = declaration.state.generator_files.get(declaration.tracked, [])
    is_rendered = declaration.parent_app is not None and not set(generator_files).intersection(edit.texts)
    return PlannedEdit(
        base=base,
        edit=edit,
        holder=declaration.parent_app,
        purpose=purpose,
        checks=(without_details()(check),),
        check=_RENDERED if is_rendered else _EVALUATED,
        of_settings=True,
        warnings=(_NOT_GENERATED,) if not is_rendered else (_NOT_RENDERED,) * affects_render,
    )


def _branch(declaration: Declaration) -> Branch:
    tracked = declaration.tracked
    if not tracked.name:
        raise no_branch(tracked.tip)
    return Branch(tracked.clone, tracked.name, tracked.tip)


def _is_parent_app(declaration: Declaration, parent_app: TracedApp | None) -> bool:
    return not declaration.of_ancestor and (
        parent_app is None or bool(declaration.parent_app and declaration.parent_app.id == parent_app.id)
    )


def _own_key(declaration: Declaration) -> Key:
    return ARGO_GROUP, "Application", declaration.app.id.namespace, declaration.app.id.name


def _renderer(declaration: Declaration) -> Renderer:
    """The parent's objects, with the apps that this app's ApplicationSet generates in its place."""
    parent_app, own = declaration.parent_app, _own_key(declaration)
    own_set = ARGO_GROUP, "ApplicationSet", own[2], declaration.app.app.application_set

    def render(commit: str, *, again: bool = False) -> Manifests:
        apps = {(*own[:2], *name): each for name, each in declaration.applications(commit).items()}
        revisions = list(declaration.state.at(declaration.tracked, commit).revisions)
        rendered = parent_app.render(abbreviated(revisions) if again else revisions) if parent_app else {}
        return apps | {key: each for key, each in rendered.items() if key != own_set}

    again = partial(render, again=True) if parent_app and parent_app.app.is_templated else None
    return Renderer(render, declaration.app.tracer.redactor, again, own)
