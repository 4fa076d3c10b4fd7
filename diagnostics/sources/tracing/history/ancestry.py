"""The read behind `wait`: where a revision stands in the history of one source."""

from diagnostics.errors import AbsentError, OutOfReachError
from diagnostics.model.base import Json
from diagnostics.model.snapshot import Read
from diagnostics.origins.tools import gaps_of, inputs_of
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.commit_graph import MOST_COMMITS
from diagnostics.sources.tracing.common.dry_source import as_authored, authored_revisions
from diagnostics.sources.tracing.common.traced_app import TracedApp
from diagnostics.sources.tracing.edits.shared_files import is_source_in
from diagnostics.text.words import is_abbreviated_commit, is_commit


def read_ancestry(app: TracedApp, read: Read) -> Json:
    """Of `revision` in the source `source_index`, against the synced revisions `after`, which may be none.

    Without `commit` if the repository has no such revision. `branch` is empty for a source that follows none.
    """
    authored = as_authored(app)
    source = authored.app.sources[read.source_index]
    if (clone := authored.clone(source)) is None:
        raise OutOfReachError("Its repository is not listed under `git` in my config.")
    branch, tip = clone.branch(source.text("targetRevision")) or ("", "")
    revisions = authored_revisions(app, read.after) if read.after else []
    compared = _fetched(clone, revisions[read.source_index]) if revisions else ""
    found = {"revisions": revisions, "branch": app.tracer.redactor.text(branch)}
    commit = tip if branch and read.revision == source.text("targetRevision") else ""
    if not (commit := commit or resolved(clone, read.revision, [each for each in (tip, compared) if each])):
        return found
    if clone.is_shallow:
        raise OutOfReachError("The Git host has only a part of the history.")

    def includes(later: str, earlier: str) -> bool:
        return bool(later and earlier) and clone.merge_base(later, earlier) == earlier

    included = includes(compared, commit)
    return found | {
        "commit": commit,
        "parent": next(iter(clone.entry(commit).parents), ""),
        "onBranch": includes(tip, commit),
        "comparedOnBranch": includes(tip, compared),
        "included": included,
        "untouched": bool(compared) and not included and _is_untouched(authored, clone, revisions, compared, commit),
    }


def resolved(clone: Clone, revision: str, tips: list[str]) -> str:
    """Empty if there is no such commit, tag or branch. An abbreviated commit is looked for beneath `tips`."""
    if is_commit(revision):
        return _fetched(clone, revision)
    if named := clone.tag(revision) or (clone.branch(revision) or ("", ""))[1]:
        return _fetched(clone, named)
    if not (is_abbreviated_commit(revision) and tips):
        return ""
    # A host serves commits only by their whole ids.
    known = clone.git("rev-list", f"--max-count={MOST_COMMITS}", "--end-of-options", *tips, "--").decode().split()
    found = [commit for commit in known if commit.startswith(revision)]
    return found[0] if len(found) == 1 else ""


def _fetched(clone: Clone, commit: str) -> str:
    if not is_commit(commit):
        return ""
    try:
        clone.fetch(commit)
    except AbsentError:
        return ""
    return commit


def _is_untouched(app: TracedApp, clone: Clone, revisions: list[str], before: str, after: str) -> bool:
    """Whether the two commits agree in every file that the app is rendered from."""
    pairs = zip(app.app.sources, revisions, strict=True)
    moved = [after if revision == before and is_source_in(clone, source) else revision for source, revision in pairs]
    sides = [app.sources(revisions), app.sources(moved)]
    if any(map(gaps_of, sides)):
        return False
    inputs = [each for side in sides for each in inputs_of(side)]
    return not any(each.covers(path) for path in clone.changed_paths(before, after) for each in inputs)
