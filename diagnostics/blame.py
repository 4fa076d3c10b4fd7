"""What changed: a deploy is blamed only when it changed the very thing that fails."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, islice, pairwise

from diagnostics.amounts import quantity
from diagnostics.diagnosis import Cause, Change, Culprit
from diagnostics.snapshot import Read, Topic
from diagnostics.views.commit import commit_link, commit_of
from diagnostics.views.differences import FieldChange, ObjectDiff, object_diffs
from diagnostics.views.doc import Doc
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label, revisions_of, sources_of
from diagnostics.words import code, sentences, span

MOST_DEPLOYS = 3
_SOON_AFTER = timedelta(hours=1)
"""A fault that begins later than this after a deploy is not put down to it."""
_HEALTHY_BETWEEN_FAILURES = ("crash-loop", "oom-killed", "liveness-kill")


@dataclass(frozen=True)
class Match:
    """A change to something that a cause names as a culprit."""

    object: ObjectDiff
    field: FieldChange | None
    """None when the whole object came or went."""
    sure: bool


def with_change(facts: Facts, cause: Cause) -> Cause:
    if not cause.culprits or cause.change or cause.app or cause.wait_until:
        return cause
    for deploy, earlier in islice(_deploys(facts), MOST_DEPLOYS):
        when = deploy.time("deployedAt")
        if when and was_well_after(facts, cause, when):
            break
        changes = changes_between(facts, revisions_of(earlier), revisions_of(deploy))
        if changes is None:
            break
        if match := bringing(cause, changes):
            return cause.but(change=_change(facts, deploy, earlier, match))
    return cause


def changes_between(facts: Facts, before: list[str], after: list[str]) -> list[ObjectDiff] | None:
    """With `live` for the old value and `desired` for the new. None where that could not be read."""
    found = facts.doc(Read(topic=Topic.CHANGE, before=tuple(before), after=tuple(after)))
    return object_diffs(facts.app.cluster, found) if found else None


def bringing(cause: Cause, changes: list[ObjectDiff]) -> Match | None:
    """The change, if any, that would bring this fault about."""
    involved = {ref.key for ref in (cause.resource, *cause.workloads) if ref}
    matches = []
    for item in changes if cause.culprits else ():
        lacking = any(item.ref.key == ref.key for ref in cause.needs)
        if item.action == "prune" and lacking:
            matches.append(Match(item, None, sure=True))
        elif item.ref.key in involved and item.action == "create" and not lacking:
            matches.append(Match(item, None, sure=all(culprit.sure for culprit in cause.culprits)))
        elif item.ref.key in involved:
            pairs = ((field, culprit) for culprit in cause.culprits for field in item.changes)
            matches += [Match(item, field, culprit.sure) for field, culprit in pairs if _fits(culprit, field)]
    return max(matches, key=lambda match: match.sure, default=None)


def undoing(cause: Cause, pending: list[ObjectDiff]) -> Match | None:
    """The difference from Git, if any, on whose live side this fault lies."""
    return bringing(cause, [item.reversed() for item in pending])


def _fits(culprit: Culprit, field: FieldChange) -> bool:
    container = re.search(r"[cC]ontainers\[([^\]]+)\]", field.path)
    if culprit.container and container and container[1] != culprit.container:
        return False
    if not re.search(culprit.path, field.path) or (culprit.value and field.desired != culprit.value):
        return False
    old, new = quantity(field.live or ""), quantity(field.desired or "")
    if culprit.moved and old is not None and new is not None:
        return (new > old) == (culprit.moved == "up")
    return not culprit.moved or new is not None


def _deploys(facts: Facts) -> Iterator[tuple[Doc, Doc]]:
    """Each deploy with the one before it, newest first, as far back as the Application's settings were today's.

    Argo CD renders an old revision with today's settings, so beyond that a comparison would be of something else.
    """
    app = facts.app
    attempts = [*app.deploys, *([app.operation.doc["syncResult"]] if app.operation_matters else [])]
    firsts = [next(same) for _, same in groupby(attempts, lambda each: (revisions_of(each), _settings(each)))]
    today = _settings(app.doc["spec"])
    for deploy, earlier in pairwise(reversed(firsts)):
        complete = len(revisions_of(deploy)) == len(revisions_of(earlier)) == len(app.sources) > 0
        if not complete or not _settings(deploy) == _settings(earlier) == today:
            return
        yield deploy, earlier


def _settings(holder: Doc) -> list[object]:
    sources = (source.value if isinstance(source.value, dict) else {} for source in sources_of(holder))
    return [{key: value for key, value in source.items() if value and key != "targetRevision"} for source in sources]


def was_well_after(facts: Facts, cause: Cause, deployed: datetime) -> bool:
    app = facts.app
    trouble_began = (app.health_since if app.health != "Healthy" else None) or facts.now
    if trouble_began - deployed > _SOON_AFTER:
        return True
    if cause.id in _HEALTHY_BETWEEN_FAILURES:
        return False
    return any(moment > deployed and status == "Healthy" for moment, status in facts.transitions("health"))


def _change(facts: Facts, deploy: Doc, earlier: Doc, match: Match) -> Change:
    revisions, before = revisions_of(deploy), revisions_of(earlier)
    moved = [index for index, revision in enumerate(revisions) if revision != before[index]]
    commit, link = None, ""
    # Where several repositories moved at once, nothing tells which of them changed the field.
    if len({revisions[index] for index in moved}) == 1:
        commit = commit_of(facts, deploy, moved[0])
        link = commit_link(facts.app.sources[moved[0]].text("repoURL"), revisions[moved[0]])
    when = deploy.time("deployedAt") or facts.app.operation.started
    which = sentences(
        revision_label([revisions[index] for index in moved]),
        str(commit or ""),
        f"({span(facts.now - when)} ago)" if when else "",
    )
    summary = f"It {'came' if match.sure else 'probably came'} with the deploy of {which}, which {_did(match)}."
    return Change(summary=summary, revision=revisions[moved[0]], link=link)


def _did(match: Match) -> str:
    ref, field = code(match.object.ref), match.field
    if field is None:
        return f"{'added' if match.object.action == 'create' else 'removed'} {ref}"
    where = f"{code(field.short_path)} in {ref}"
    if field.desired is None:
        return f"removed {where}"
    if field.live == field.desired:
        return f"changed {where}"
    if field.live is None:
        return f"set {where} to {code(field.desired, 100)}"
    return f"changed {where} from {code(field.live, 100)} to {code(field.desired, 100)}"
