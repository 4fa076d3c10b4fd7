"""Child apps of which a parent's change moves nothing but a `targetRevision`, so that Argo CD can render them."""

from typing import Any, NamedTuple

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.revisions import is_pin, target_revisions
from diagnostics.checks.runs.in_git import RevisionInGit
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId
from diagnostics.redaction.names import HIDDEN
from diagnostics.text.git_addresses import is_same_repository
from diagnostics.views.application import Application

Moves = dict[int, str]
"""New revisions, by the position of their source."""
_OF_THE_SYNC = ("destination", "project", "syncPolicy")


class ParentsChange(NamedTuple):
    """The revision at which a parent is checked. Its children's values may come from that same branch."""

    repository: str
    branch: str
    revision: str
    start: str
    """Where it left the branch, if that is known."""

    def positions_in(self, child: Application) -> tuple[int, ...]:
        return tuple(
            at
            for at, source in enumerate(child.authored_sources)
            if is_same_repository(source.text("repoURL"), self.repository)
            and not is_pin(branch := _branch(source))
            and (branch == self.branch or "HEAD" in (branch, self.branch))
        )


def parents_change(candidate: Candidate, git: RevisionInGit) -> ParentsChange | None:
    sources = zip(candidate.app.authored_sources, target_revisions(candidate.app), candidate.revisions, strict=True)
    for at, (source, target, revision) in enumerate(sources):
        if revision != target and not source["chart"]:
            start = git.starts[0][at] if git.starts else ""
            return ParentsChange(source.text("repoURL"), _branch(source), revision, start)
    return None


def _branch(source: Doc) -> str:
    return source.text("targetRevision").removeprefix("refs/heads/") or "HEAD"


def moved_children(candidate: Candidate, git: RevisionInGit) -> dict[AppId, Moves]:
    """One whose spec the change leaves as it is has no moves. One with any other new setting is left out."""
    found = {}
    for child in (each for each in candidate.applied if each.ref.is_app and each.action == "update"):
        if (moves := _moves(candidate, child)) is not None:
            app = child.ref.as_app(candidate.facts.snapshot.app.instance)
            found[app] = {} if moves and git.is_inherited(child) else moves
    return found


def _moves(candidate: Candidate, child: Manifest) -> Moves | None:
    places = (place for place in child.entry.texts("places") if place.startswith("spec."))
    if not all(place.endswith(".targetRevision") for place in places):
        return None
    with candidate.facts.optionally():
        old, new = (Application(doc.value or {}) for doc in (candidate.facts.live(child.ref), child.doc))
    # Under server-side apply, the places say nothing of a setting that leaves Git.
    if _settings(old) != _settings(new):
        return None
    targets = [[source.text("targetRevision") or "HEAD" for source in app.authored_sources] for app in (old, new)]
    moves = {at: after for at, (before, after) in enumerate(zip(*targets, strict=True)) if before != after}
    return None if any(HIDDEN in each for each in moves.values()) else moves


def _settings(app: Application) -> Any:
    sources = [_without_blanks(source.value | {"targetRevision": None}) for source in app.authored_sources]
    return sources, [_without_blanks(app.doc.get(f"spec.{name}")) or None for name in _OF_THE_SYNC]


def _without_blanks(value: Any) -> Any:
    """Argo CD drops empty fields when it writes an Application."""
    if not isinstance(value, dict):
        return value
    return {key: kept for key, part in value.items() if (kept := _without_blanks(part))}
