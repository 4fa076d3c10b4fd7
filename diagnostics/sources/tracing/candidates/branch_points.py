"""The commit of a revision that is checked, and where it left the branch that the app follows."""

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Read
from diagnostics.sources.git.revision_names import commit_named
from diagnostics.sources.tracing.common.dry_source import as_authored
from diagnostics.sources.tracing.common.traced_app import TracedApp


def read_branch_points(app: TracedApp, read: Read) -> Json:
    """For each source its entry in `commits` and in `starts`. One that Git knows nothing of keeps its revision."""
    app = as_authored(app)
    points = [_points(app, *each) for each in zip(app.app.sources, read.before, read.after, strict=True)]
    return {"commits": [commit for commit, _ in points], "starts": [start for _, start in points]}


def _points(app: TracedApp, source: Doc, before: str, revision: str) -> tuple[str, str]:
    if not (clone := app.clone(source)) or not (commit := commit_named(clone, revision)):
        return revision, before
    branch = clone.branch(source.text("targetRevision")) if commit != before else None
    start = clone.merge_base(branch[1], commit) if branch else ""
    # A commit of the branch itself has left it nowhere.
    return commit, before if start in ("", commit) else start
