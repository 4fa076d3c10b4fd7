"""Plans the revert of a commit in one of an app's own sources."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from diagnostics.errors import NoEditError
from diagnostics.model.identity import ARGO_GROUP, ObjectRef
from diagnostics.model.snapshot import Read
from diagnostics.origins.common.paths import source_folder
from diagnostics.origins.model import AppSources, Edit, Input
from diagnostics.origins.revert.files import LaterChangeError, Versions, files_to_revert, revert_files
from diagnostics.origins.revert.images import image_names, with_others_images
from diagnostics.origins.revert.shared_files import GuiltyChange
from diagnostics.origins.tools import inputs_of
from diagnostics.sources.argocd.stable_changes import Manifests, abbreviated, stable_changes
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.edits.plans.line_wording import key_in_words
from diagnostics.sources.tracing.edits.plans.model import Branch, PlannedEdit, TrackedSources
from diagnostics.sources.tracing.edits.plans.render_checks import (
    Renderer,
    changed_fields,
    check_revert,
    check_unchanged,
    is_put_right,
    key_of,
)
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.words import code, code_list, count, listing, short
from diagnostics.views.edits import holds_data, prunes, would_delete_data

_MOST_LATER_COMMITS = 20


def plan_revert(app: TracedApp, read: Read, at: str = "") -> PlannedEdit:
    sources, guilty = TrackedSources(app), read.revision
    base = sources.branch_in(read.matching, at, having=guilty)
    parent, clone = parent_of(base, guilty), base.clone
    now = partial(_inputs_at, app, sources, base)
    versions = Versions(clone.at(parent), clone.at(guilty), clone.at(base.tip), partial(now, base.tip))
    before = app.sources(sources.revisions(base, parent))
    paths, inputs = changed_inputs(before, base, versions)
    if not paths:
        raise NoEditError(f"Commit {code(short(guilty))} changed none of the files that I know this app to use.")
    clone.prefetch([parent, guilty, base.tip], paths)
    renderer = renderer_of(app, sources, base)
    good = renderer.require(parent, f"The app does not render before commit {code(short(guilty))} either.")
    bad, newest = renderer.at(guilty), renderer.at(base.tip)
    images = image_names([each.value for side in (good, bad or {}) for each in side.values()])
    instead = with_others_images(versions, paths, inputs, images) if bad is not None else {}
    if bad is not None and (fields := changed_fields(good, bad)):
        objects = {key[1::2] for key in (*good, *bad)}
        after = app.sources(sources.revisions(base, guilty))
        instead |= GuiltyChange(versions, before, after, objects, fields).texts_to_go_back_to(paths)

    def attempt(tip: str) -> Edit:
        return revert_files(replace(versions, tip=clone.at(tip), inputs_now=partial(now, tip)), paths, instead)

    edit = reverted(app, base, guilty, attempt)
    if newest is None and bad is not None:
        raise NoEditError(f"The app no longer renders on {code(base.name)}, so I could not check a revert.")
    if newest is not None and (bad is None or is_put_right(good, bad, newest, read.asked)):
        raise NoEditError(f"A later commit on {code(base.name)} has already put it right.")
    dropped = [ref for ref in app.app.resources if bad and key_of(ref) in bad and key_of(ref) not in good]

    def check(commit: str) -> None:
        new = renderer.require(commit)
        if bad is not None:
            check_revert(renderer, parent, guilty, base.tip, commit, read.asked, whole=bool(instead))
        elif not _was_edited_since(base, guilty, inputs):
            check_unchanged(renderer, parent, commit)
        _deletions(app, [ref for ref in _declared(app) if key_of(ref) not in new], bad or good)

    proof = (
        "and what that commit changed is back as it was, with no other change"
        if bad is not None
        else "and it renders again"
    )
    return PlannedEdit(
        base=base,
        edit=edit,
        holder=app,
        purpose=guilty,
        checks=(check,),
        check=f"Argo CD has rendered the app with this change, {proof}.",
        warnings=(*_children(good, bad), *_deletions(app, dropped, bad or good)),
    )


def changed_inputs(before: AppSources, base: Branch, versions: Versions) -> tuple[list[str], list[Input]]:
    """The files to revert, and all that the app reads on that branch. `before` is the app at the parent commit."""
    clone, parent = base.clone, versions.parent.revision
    inputs = _inputs_on(base, before)
    inputs += [Input(clone.address, path) for path in clone.at(parent).linked(each.path for each in inputs)]
    own = [source_folder(each) or "" for each in before.sources if each.files and each.files.revision == parent]
    paths = files_to_revert(clone.changed_paths(parent, versions.guilty.revision), versions, inputs, own)
    for files in (clone.at(each.revision) for each in (versions.parent, versions.guilty, versions.tip)):
        if link := next((path for path in paths if files.real_path(path) != path), None):
            raise NoEditError(f"{code(link)} is a symbolic link, which I do not edit.")
    return paths, inputs


def parent_of(base: Branch, guilty: str) -> str:
    if not (parents := base.clone.entry(guilty).parents):
        raise NoEditError(f"I find no commit before {code(short(guilty))} to go back to.")
    base.clone.fetch(parents[0])
    return parents[0]


def reverted(app: TracedApp, base: Branch, guilty: str, attempt: Callable[[str], Edit]) -> Edit:
    """`attempt` makes the revert on a commit. A conflict is traced to the first commit on which it fails."""
    try:
        edit = attempt(base.tip)
    except LaterChangeError as conflict:
        redactor = app.tracer.redactor
        what = code(redactor.text(conflict.file))
        what = f"{key_in_words(conflict.steps, redactor)} in {what}" if conflict.steps else f"the same part of {what}"
        later = _first_conflict(base, guilty, conflict.file, attempt)
        who = f"Commit {code(short(later))}" if later else "A later commit"
        if conflict.is_gone:
            raise NoEditError(f"{who} has deleted or moved {code(redactor.text(conflict.file))} since.") from None
        raise NoEditError(f"{who} has changed {what} since, so a revert would undo that too.") from None
    if not edit.texts:
        raise NoEditError(f"Commit {code(short(guilty))} is already undone on {code(base.name)}.")
    return edit


def renderer_of(app: TracedApp, sources: TrackedSources, base: Branch) -> Renderer:
    def render(shorten: Callable[[list[str]], list[str]], commit: str) -> Manifests:
        return app.render(shorten(sources.revisions(base, commit)))

    again = partial(render, abbreviated) if app.app.is_templated or not app.app.source_types else None
    return Renderer(partial(render, list), app.tracer.redactor, again)


def _inputs_on(base: Branch, app: AppSources) -> list[Input]:
    return [each for each in inputs_of(app) if repository_key(each.repository) == repository_key(base.clone.address)]


def _inputs_at(app: TracedApp, sources: TrackedSources, base: Branch, commit: str) -> list[Input]:
    return _inputs_on(base, app.sources(sources.revisions(base, commit)))


def _first_conflict(base: Branch, guilty: str, file: str, attempt: Callable[[str], Edit]) -> str:
    """Empty where there are too many to try."""
    entries = base.clone.log(base.tip, since=guilty, paths=[file], first_parent=True, most=_MOST_LATER_COMMITS + 1)
    later = [entry.revision for entry in reversed(entries)]
    if len(later) > _MOST_LATER_COMMITS:
        return ""
    base.clone.prefetch(later, [file])
    for commit in later:
        try:
            attempt(commit)
        except LaterChangeError as conflict:
            if conflict.file == file:
                return commit
        except NoEditError:
            return ""
    return ""


def _deletions(app: TracedApp, refs: Sequence[ObjectRef], manifests: Manifests) -> tuple[str, ...]:
    """Warnings about objects that leave Git. Raises where Argo CD would then delete data on its own."""

    def is_pruned(ref: ObjectRef) -> bool:
        annotations = manifests[key_of(ref)].mapping("metadata.annotations") if key_of(ref) in manifests else {}
        options = [*annotations.get("argocd.argoproj.io/sync-options", "").split(","), *app.app.sync_options]
        asked = next((option for option in map(str.strip, options) if option.startswith("Prune=")), "")
        return prunes(app.app) and asked not in ("Prune=false", "Prune=confirm")

    live = [ref for ref in refs if app.app.resource(ref).text("health.status") != "Missing"]
    pruned, kept = [ref for ref in live if is_pruned(ref)], [ref for ref in live if not is_pruned(ref)]
    if at_stake := [ref for ref in pruned if holds_data(ref)]:
        raise NoEditError(would_delete_data(at_stake))
    with_data = ", with any data in it" if any(map(holds_data, kept)) else ""
    return (
        *[f"Once it is merged, Argo CD deletes {code_list(pruned, 3)}."] * bool(pruned),
        *[f"It takes {code_list(kept, 3)} out of Git. A sync that prunes deletes that{with_data}."] * bool(kept),
    )


def _children(good: Manifests, bad: Manifests | None) -> tuple[str, ...]:
    """A parent's files are in no child's source, so the search for apps that share them finds none."""
    changed = stable_changes(good, bad, [], []) if bad else {}
    kinds = Counter(kind for group, kind, _, _ in changed if group == ARGO_GROUP)
    reached = [count(kinds[kind], kind) for kind in ("Application", "ApplicationSet") if kinds[kind]]
    return (f"It changes {listing(reached)} that this app declares.",) if reached else ()


def _declared(app: TracedApp) -> list[ObjectRef]:
    return [
        ref for ref, entry in app.app.resources.items() if not entry.flag("requiresPruning") and not entry.flag("hook")
    ]


def _was_edited_since(base: Branch, guilty: str, inputs: Sequence[Input]) -> bool:
    return any(each.covers(path) for path in base.clone.changed_paths(guilty, base.tip) for each in inputs)
