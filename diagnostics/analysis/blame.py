"""What changed: a deploy is blamed only when it changed the very thing that fails.

A deploy brings many commits, and Argo CD does not say which one did what. `tracing` asks Git for that.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, pairwise

from diagnostics.analysis.catalogue import Family, Trait, has_trait, kind_of
from diagnostics.analysis.changed_values import (
    changed_settings,
    changed_value,
    changes_between,
    moves_the_target,
    what_was_done,
    what_was_done_within,
)
from diagnostics.analysis.git_wording import is_quoted, old_value
from diagnostics.model.diagnosis import Cause, Change, ChangedValue, Culprit
from diagnostics.model.doc import Doc
from diagnostics.text.quantities import quantity
from diagnostics.text.words import code, is_commit, listing, sentences, span
from diagnostics.views.differences import FieldChange, ObjectDiff
from diagnostics.views.facts import Facts
from diagnostics.views.ranges import range_label, ranges_between
from diagnostics.views.revisions import revisions_of, sources_of

MOST_DEPLOYS = 3
_MOST_VALUES = 10
_SOON_AFTER = timedelta(hours=1)
"""A fault that begins later than this after a deploy is not put down to it."""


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
    for deploy, earlier in suspect_deploys(facts, cause):
        before, after = revisions_of(earlier), revisions_of(deploy)
        changes = changes_between(facts, before, after) if before != after else []
        own = changed_settings(earlier, deploy)
        if matches := _surest(cause, changes or []):
            return cause.but(change=_rendered_change(facts, cause, deploy, earlier, matches, own))
        # Argo CD renders an old revision with today's settings, so what other settings did cannot be seen.
        if not all(map(moves_the_target, own)):
            return cause.but(change=_own_change(facts, deploy, earlier, own, git_is_cleared=changes is not None))
        if changes is None:
            break
    return cause


def suspect_deploys(facts: Facts, cause: Cause) -> Iterator[tuple[Doc, Doc]]:
    """Those after which the app has not been well, newest first, each with the one before it."""
    for deploy, earlier in islice(_deploys(facts), MOST_DEPLOYS):
        when = deploy.time("deployedAt")
        if when and was_well_after(facts, cause, when):
            return
        yield deploy, earlier


def blamed_deploys(facts: Facts, change: Change) -> tuple[Doc, Doc] | None:
    """The deploy before a change, and the one that brought it."""
    pairs = ((earlier, deploy) for deploy, earlier in islice(_deploys(facts), MOST_DEPLOYS))
    return next((pair for pair in pairs if [*map(revisions_of, pair)] == [[*change.before], [*change.after]]), None)


def suspects_in_a_sync(facts: Facts, cause: Cause) -> Change | None:
    """For an object that Kubernetes refuses: what its error names, of all that has changed since the last deploy."""
    app, kind = facts.app, kind_of(cause)
    if not (kind and kind.family is Family.APPLY and not kind.outage and cause.resource and app.deploys):
        return None
    before, after = revisions_of(app.deploys[-1]), app.revisions
    if before == after or len(before) != len(after) or not all(map(_is_settled, after)) or app.is_hydrated:
        return None
    changes = changes_between(facts, before, after) or []
    said = sentences(cause.summary, *(each.text for each in cause.evidence[:1]))
    matches = _surest(cause, changes) or [
        Match(item, field, sure=code(field.path) in cause.summary)
        for item in changes
        if item.ref.key == cause.resource.key
        for field in item.changes
        if re.search(rf"\.{re.escape(field.path.rpartition('.')[2])}s?\b", said)
    ]
    matches = [match for match in matches if match.sure] or matches
    values = tuple(changed_value(match.object, match.field) for match in matches[:_MOST_VALUES])
    change = Change(summary="", revision=after[0], values=values, before=tuple(before), after=tuple(after))
    return change.but(sure=matches[0].sure, git_only=True) if matches else None


def _is_settled(revision: str) -> bool:
    """A commit or a chart's version. After a failed comparison, Argo CD may give a branch."""
    return is_commit(revision) or revision.lstrip("v")[:1].isdigit()


def bringing(cause: Cause, changes: list[ObjectDiff]) -> Match | None:
    """The change, if any, that would bring this fault about."""
    return next(iter(_surest(cause, changes)), None)


def lesser_suspects(facts: Facts, cause: Cause, change: Change) -> list[ChangedValue]:
    """What else of a change could explain the fault, though less surely than its `values`."""
    matches = _matches(cause, changes_between(facts, [*change.before], [*change.after]) or [])
    values = dict.fromkeys(changed_value(match.object, match.field) for match in matches)
    return [value for value in values if value not in change.values][:_MOST_VALUES]


def _surest(cause: Cause, changes: list[ObjectDiff]) -> list[Match]:
    matches = _matches(cause, changes)
    return [match for match in matches if match.sure] or matches


def _matches(cause: Cause, changes: list[ObjectDiff]) -> list[Match]:
    others = (culprit.object for culprit in cause.culprits)
    involved = {ref.key for ref in (cause.resource, *cause.workloads, *others) if ref}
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
    return matches


def undoing(cause: Cause, pending: list[ObjectDiff]) -> Match | None:
    """The difference from Git, if any, on whose live side this fault lies."""
    return bringing(cause, [item.reversed() for item in pending])


def _fits(culprit: Culprit, field: FieldChange) -> bool:
    container = re.search(r"[cC]ontainers\[([^\]]+)\]", field.path)
    if culprit.container and container and container[1] != culprit.container:
        return False
    if not re.search(culprit.path, field.path) or (culprit.value and field.desired != culprit.value):
        return False
    if culprit.was and field.live != culprit.was:
        return False
    old, new = quantity(field.live or ""), quantity(field.desired or "")
    if culprit.moved and old is not None and new is not None:
        return (new > old) == (culprit.moved == "up")
    return not culprit.moved or new is not None


def _deploys(facts: Facts) -> Iterator[tuple[Doc, Doc]]:
    """Each deploy with the one before it, newest first, as far back as the Application's settings were today's."""
    app = facts.app
    attempts = [*app.deploys, *([app.operation.doc["syncResult"]] if app.operation_matters else [])]
    firsts = attempts[:1] + [
        later
        for earlier, later in pairwise(attempts)
        if revisions_of(earlier) != revisions_of(later) or changed_settings(earlier, later)
    ]
    for deploy, earlier in pairwise(reversed(firsts)):
        complete = len(revisions_of(deploy)) == len(revisions_of(earlier)) == len(app.sources) > 0
        if not complete or not all(map(moves_the_target, changed_settings(deploy, app.source_settings))):
            return
        yield deploy, earlier


def was_well_after(facts: Facts, cause: Cause, deployed: datetime) -> bool:
    app = facts.app
    trouble_began = (app.health_since if app.health != "Healthy" else None) or facts.now
    if trouble_began - deployed > _SOON_AFTER:
        return True
    # If it is Healthy with this fault now, an earlier Healthy proves nothing.
    if has_trait(cause, Trait.FLAPS) or app.health == "Healthy":
        return False
    # Running pods do not miss what a sync has pruned. Only the next one does.
    if {step.ref.key for step in app.operation.steps if step.pruned} & {ref.key for ref in cause.needs}:
        return False
    return any(moment > deployed and status == "Healthy" for moment, status in facts.transitions("health"))


def _rendered_change(
    facts: Facts, cause: Cause, deploy: Doc, earlier: Doc, matches: list[Match], own: list[ChangedValue]
) -> Change:
    values = list(dict.fromkeys(changed_value(match.object, match.field) for match in matches))
    pins = [value for value in own if moves_the_target(value)]
    came = "It came with" if matches[0].sure and pins == own else "It probably came with"
    change = _change(facts, deploy, earlier, [*values[:_MOST_VALUES], *pins])
    ago, value = _ago(facts, deploy), values[0]
    if len(pins) >= len(change.ranges):
        deployed, link = f"{came} a change to the Application itself{ago}, which {_all_done(pins)}", ". That"
    else:
        deployed, link = f"{came} the deploy of {range_label(change.ranges, facts.app.sources)}{ago}", ", which"
    summary = f"{deployed}{link} {what_was_done(value)}."
    if matches[0].sure and (is_quoted(cause, value.after) or code(value.path) in cause.summary):
        short = sentences(f"{deployed}.", old_value(cause, value, "Before that it was"))
    elif value.path and value.object and code(value.object) in cause.summary:
        short = f"{deployed}{link} {what_was_done_within(value)}."
    else:
        short = ""
    return change.but(summary=summary, short_summary=short, sure=matches[0].sure)


def _own_change(facts: Facts, deploy: Doc, earlier: Doc, own: list[ChangedValue], *, git_is_cleared: bool) -> Change:
    change = _change(facts, deploy, earlier, own[:_MOST_VALUES])
    summary = f"It probably came with a change to the Application itself{_ago(facts, deploy)}, which {_all_done(own)}."
    if git_is_cleared:
        return change.but(summary=summary, ranges=(), link="")
    also = f"That deploy also brought {range_label(change.ranges, facts.app.sources)}."
    return change.but(summary=sentences(summary, also))


def _change(facts: Facts, deploy: Doc, earlier: Doc, values: list[ChangedValue]) -> Change:
    ranges = ranges_between(sources_of(deploy) or facts.app.sources, revisions_of(earlier), revisions_of(deploy))
    revision = ranges[0].after if ranges else revisions_of(deploy)[0]
    link = next((each.link for each in ranges if each.link), "")
    change = Change(summary="", revision=revision, link=link, ranges=ranges, values=tuple(values))
    return change.but(before=tuple(revisions_of(earlier)), after=tuple(revisions_of(deploy)))


def _all_done(values: list[ChangedValue]) -> str:
    return listing(map(what_was_done, values), 2)


def _ago(facts: Facts, deploy: Doc) -> str:
    when = deploy.time("deployedAt") or facts.app.operation.started
    return f" ({span(facts.now - when)} ago)" if when else ""
