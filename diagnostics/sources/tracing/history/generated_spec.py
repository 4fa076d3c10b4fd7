"""The read behind `wait` for an app of an ApplicationSet, whose status does not say which commit it was made from."""

from diagnostics.model.base import Json
from diagnostics.model.snapshot import Read
from diagnostics.origins.application_sets.elements import flattened
from diagnostics.origins.application_sets.unknowns import has_unknown
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.declarations.declarers import Declared, TrackedBranch, declarer_of
from diagnostics.sources.tracing.history.ancestry import resolved

_MOST_EARLIER_VERSIONS = 5


def read_generated_spec(app: TracedApp, read: Read) -> Json:
    """How the Application's spec stands to what its ApplicationSet makes of `revision`, or else of the newest commit.

    Empty where Git does not show that. `behind`: a field still has an earlier version's value. Only where the set is
    made from a branch that has the commit: `changes`, if it changes the spec, and `undone`, if that was reverted.
    """
    declarer = declarer_of(app)
    now = next(declarer.recent(), None) if declarer else None
    if not now or not now.generated or "git" in now.generated.element.outside:
        return {}
    parent_app = now.declarer.parent_app
    of_the_set = [now.declarer.branch_of(source) for source in parent_app.app.app.sources] if parent_app else []
    branches = [each for each in dict.fromkeys((*now.generator_files, *of_the_set)) if each]
    live = _fields(app.app.doc.get("spec"))
    if not read.revision:
        return {"behind": any(_is_behind(live, now, branch, branch.tip) for branch in branches)}
    for branch in branches:
        commit = resolved(branch.clone, read.revision, [branch.tip])
        if commit and branch.clone.merge_base(branch.tip, commit) == commit:
            base = next(iter(branch.clone.entry(commit).parents), commit)
            before, after, newest = (_spec(now.at(branch, each)) for each in (base, commit, branch.tip))
            changed = [path for path in before | after if before.get(path) != after.get(path)]
            return {
                "behind": _is_behind(live, now, branch, commit),
                "changes": bool(changed),
                "undone": bool(changed) and all(newest.get(path) == before.get(path) for path in changed),
            }
    return {"behind": False}


def _is_behind(live: dict[str, str], now: Declared, branch: TrackedBranch, commit: str) -> bool:
    """A field that differs for another reason, such as `ignoreApplicationDifferences`, holds nothing up."""
    wanted = [_spec(now.at(branch, each)) for each in (commit, branch.tip)]
    versions = [each.revision for each in now.file_versions(branch)[:_MOST_EARLIER_VERSIONS]]
    earlier = [_spec(now.with_generators_at(branch, each)) for each in versions]
    if parent_app := now.declarer.parent_app:
        earlier += [_spec(now.with_parent_app_at(each)) for each in parent_app.recent]
    return any(
        old.get(path) == live.get(path) and all(new.get(path) != live.get(path) for new in wanted)
        for old in filter(None, earlier)
        for path in old | wanted[0]
        if not any(has_unknown(new.get(path)) for new in wanted)
    )


def _spec(state: Declared) -> dict[str, str]:
    return _fields(state.application.get("spec"))


def _fields(spec: object) -> dict[str, str]:
    """Without the empty ones, which Argo CD drops."""
    return {path: str(value) for path, value in flattened(spec or {}).items() if value}
