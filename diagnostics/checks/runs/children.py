"""Child apps of which a parent's change moves nothing but a `targetRevision`, so that Argo CD can render them."""

from typing import Any

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.runs.in_git import RevisionInGit
from diagnostics.model.identity import AppId
from diagnostics.redaction.names import HIDDEN
from diagnostics.views.application import Application

Moves = dict[int, str]
"""New revisions, by the position of their source."""
_OF_THE_SYNC = ("destination", "project", "syncPolicy")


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
