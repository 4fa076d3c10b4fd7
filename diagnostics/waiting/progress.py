"""From a snapshot to how far the awaited revision has come. The same snapshot and goal always give the same."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from enum import Enum, auto

from diagnostics.analysis.catalogue import Trait, has_trait, stage_of
from diagnostics.analysis.phases import Rule, unblamed_causes
from diagnostics.analysis.unseen import unseen_reads
from diagnostics.analysis.verdict import decide
from diagnostics.engine import bare_diagnosis, explain
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.model.stage import Stage
from diagnostics.rules import RULES
from diagnostics.rules.argo_cd.waiting import SYNC_SUPERSEDED
from diagnostics.rules.source.errors import innermost
from diagnostics.rules.source.failures import failing_push
from diagnostics.rules.source.pushes import unseen_push
from diagnostics.text.words import quoted_error, sentences
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.revisions import revision_label, revisions_of
from diagnostics.waiting import faults
from diagnostics.waiting.arrival import arrival_of, is_in_last_deploy
from diagnostics.waiting.model import LOOK_AT_ONCE, Arrival, Goal, Progress, Relation
from diagnostics.waiting.sources import is_same_revision, render_match

_AT_ONCE = timedelta(0)
_MIRROR_LAG = timedelta(seconds=30)
_ENDINGS = {
    Relation.UNDONE: (Verdict.INTERVENE, _AT_ONCE),
    Relation.BROKEN: (Verdict.INTERVENE, _AT_ONCE),
    Relation.UNPROVEN: (Verdict.UNKNOWN, _AT_ONCE),
    Relation.OFF_BRANCH: (Verdict.INTERVENE, _MIRROR_LAG),
    Relation.NOT_FOUND: (Verdict.UNKNOWN, _MIRROR_LAG),
}
_BEHIND_RETRIES = "An earlier sync keeps failing, and must first use up its retries or be terminated."
_CHILDREN = "It has child apps. I checked their health, but not which revision each of them has."


class Depth(Enum):
    """How much one look reads."""

    STATUS = auto()
    """No diagnosis, so it never finds the revision live."""
    CAUSES = auto()
    ANSWER = auto()
    """All that `why` says, with the guilty commit and the fixes."""


def progress_of(facts: Facts, goal: Goal, depth: Depth) -> Progress:
    """Also the collector's plan for `wait`."""
    progress = _by_status(facts, goal, arrival_of(facts, goal))
    if not facts.wanted and (depth is Depth.ANSWER or (depth is Depth.CAUSES and progress.needs_diagnosis)):
        progress = _by_diagnosis(facts, goal, progress, _diagnosis(facts, progress.arrival, depth))
    unseen = (*progress.arrival.doubts, *progress.unseen, *unseen_reads(facts), *facts.left_out, *facts.broken_rules)
    return progress.but(unseen=tuple(dict.fromkeys(unseen)))


def _by_status(facts: Facts, goal: Goal, arrival: Arrival) -> Progress:
    app = facts.app
    progress = Progress(verdict=Verdict.WAIT, summary=arrival.reason, advice=arrival.advice, arrival=arrival)
    if arrival.match.counts:
        return progress.but(summary=_activity(app, goal, arrival), needs_diagnosis=True)
    if arrival.match is Relation.PENDING:
        return progress.but(needs_diagnosis=not arrival.awaits_settings and _cannot_take_it_up(app, goal))
    verdict, patience = _ENDINGS[arrival.match]
    # What could not be read might have told another story.
    is_sure = not any(each.missed for each in facts.asked.values() if not each.read.topic.traits.through_git)
    return progress.but(verdict=verdict, fault=arrival.match, patience=patience if is_sure else None)


def _activity(app: Application, goal: Goal, arrival: Arrival) -> str:
    if arrival.changes_nothing:
        state = "being synced" if app.busy else f"{app.sync} and {app.health}"
        return f"{goal.subject} changes nothing in this app, which is {state}."
    if app.operation.running and not app.operation_is_for_target:
        return f"Argo CD has {goal.label}, but is still syncing {revision_label(app.operation.revisions)}."
    if app.busy:
        return f"Argo CD is syncing {goal.label}."
    failed = " Its last sync failed." if app.operation.failed else ""
    return f"Argo CD has {goal.label}, and the app is {app.sync} and {app.health}.{failed}"


def _cannot_take_it_up(app: Application, goal: Goal) -> bool:
    """An error from before the wait may be the very one that the awaited revision mends."""
    hydration = app.hydration
    if app.skips_reconcile or (
        hydration.failed and goal.revision and is_same_revision(goal.revision, hydration.dry_revision)
    ):
        return True
    return goal.looked and (app.sync == "Unknown" or hydration.failed)


def _later_push(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """A later push does not count, but other rules use what the look for one finds."""
    causes = list(unseen_push(facts, found))
    yield from causes if facts.app.skips_reconcile else ()


def _diagnosis(facts: Facts, arrival: Arrival, depth: Depth) -> Diagnosis:
    def broken_push(facts: Facts, _: Sequence[Cause]) -> Iterator[Cause]:
        yield failing_push(facts, arrival.error)

    rules: Sequence[Rule] = [_later_push if rule is unseen_push else rule for rule in RULES]
    shown = [each.text("message") for each in facts.app.conditions("ComparisonError")] + [facts.app.hydration.message]
    if arrival.error and not any(innermost(arrival.error) in innermost(each) for each in shown):
        rules = (broken_push,)
    return explain(facts, rules) if depth is Depth.ANSWER else bare_diagnosis(facts, unblamed_causes(facts, rules))


def _by_diagnosis(facts: Facts, goal: Goal, progress: Progress, diagnosis: Diagnosis) -> Progress:
    app, match = facts.app, progress.arrival.match
    found = [cause for cause in diagnosis.causes if not cause.harmless]
    if match is Relation.BROKEN:
        return progress.but(diagnosis=diagnosis, causes=tuple(faults.holding_causes(found)))
    if not progress.needs_diagnosis:
        # Of the revision that runs now, which may show why the awaited one does not come.
        return progress.but(diagnosis=diagnosis if found and match is Relation.PENDING else None)
    own = faults.own_causes(facts, found) if match.counts else faults.holding_causes(found)
    if match.counts and match is not Relation.EXACT and not _has_looked_since(app, goal):
        own = [cause for cause in own if not has_trait(cause, Trait.OF_ONE_REVISION)]
        progress = progress.but(advice=LOOK_AT_ONCE)
    is_behind = match.counts and _only_a_later_change_waits(facts, goal, found)
    own = [] if is_behind else own
    verdict, reason = decide(facts, own, all_rules_ran=not facts.broken_rules)
    progress = progress.but(diagnosis=diagnosis, causes=tuple(own))
    if verdict is Verdict.INTERVENE:
        # A hook that seems never to have run may have run and failed.
        is_skipped = all(stage_of(cause) is Stage.SKIPPED_CHANGE for cause in own)
        failed = _unless_its_sync_failed(facts, goal, progress) if is_skipped and match.counts else None
        if failed and failed.verdict is verdict:
            return failed
        return _with_a_fault(facts, goal, progress, [cause for cause in own if cause.wait_until is None])
    if verdict is Verdict.UNKNOWN:
        lasts = not any(reading.missed for reading in facts.asked.values()) and not own
        summary = sentences(progress.summary, reason)
        return progress.but(verdict=verdict, summary=summary, fault=verdict, patience=faults.PASSING if lasts else None)
    if own:
        return progress.but(summary=sentences(progress.summary, own[0].summary))
    is_done = faults.is_applied(app) and app.sync != "Unknown"
    if not (match.counts and (is_done or is_behind)) or app.hydration.failed:
        return progress.but(diagnosis=diagnosis if found else None)
    return _unless_its_sync_failed(facts, goal, progress) or _live(facts, goal, progress, is_behind=is_behind)


def _has_looked_since(app: Application, goal: Goal) -> bool:
    """If not, a render error is that of an earlier commit, though the last deploy renders as the awaited one does."""
    return goal.looked or not (app.sync == "Unknown" or app.hydration.failed)


def _only_a_later_change_waits(facts: Facts, goal: Goal, causes: Sequence[Cause]) -> bool:
    app = facts.app
    if faults.is_applied(app) or app.busy or app.health != "Healthy" or app.operation.phase != "Succeeded":
        return False
    held = (has_trait(each, Trait.NAMES_PENDING_CHANGE) or has_trait(each, Trait.LEAVES_DEPLOY_LIVE) for each in causes)
    return bool(causes) and all(held) and is_in_last_deploy(facts, goal)


def _with_a_fault(facts: Facts, goal: Goal, progress: Progress, lasting: list[Cause]) -> Progress:
    timed = [(patience, cause) for cause in lasting if (patience := faults.patience_with(facts, cause)) is not None]
    if not timed:
        what = _BEHIND_RETRIES if lasting[0].id == SYNC_SUPERSEDED.id else lasting[0].summary
        return progress.but(summary=sentences(f"{goal.subject} is waiting to go live.", what), advice="")
    patience, cause = min(timed, key=lambda pair: pair[0])
    summary = sentences(f"{goal.subject} is not live and healthy.", cause.summary)
    return progress.but(verdict=Verdict.INTERVENE, summary=summary, advice="", fault=cause.id, patience=patience)


def _unless_its_sync_failed(facts: Facts, goal: Goal, progress: Progress) -> Progress | None:
    """A commit about something else makes an app Synced again, and hides that a PostSync hook has failed."""
    app, operation = facts.app, facts.app.operation
    if not operation.failed:
        return None
    if operation.revisions != app.revisions:
        if app.is_hydrated or len(operation.revisions) != len(app.revisions):
            return None
        match = render_match(facts, app.revisions, operation.revisions)
        if match.objects or match.error:
            return None
        if not match.is_known:
            return progress.but(verdict=Verdict.UNKNOWN, summary="I cannot tell whether the failed sync was of this.")
    if not app.operation_is_for_target and not app.has_settings_of(operation.doc["syncResult"]):
        return None
    return progress.but(
        verdict=Verdict.INTERVENE,
        summary=f"The manifests of {goal.label} are in the cluster, but their sync did not succeed. "
        f"Argo CD says {quoted_error(operation.message, 300)}.",
        advice="Fix that, and sync the app again.",
        fault="failed-sync",
        patience=faults.BRIEF,
        diagnosis=None,
        causes=(),
    )


def _live(facts: Facts, goal: Goal, progress: Progress, *, is_behind: bool) -> Progress:
    app, arrival = facts.app, progress.arrival
    deployed = revisions_of(app.deploys[-1]) if app.deploys else []
    is_deployed = any(is_same_revision(goal.revision, each) for each in deployed)
    if is_behind and (arrival.match is not Relation.EXACT or is_deployed):
        arrival = arrival.but(reason=f"The later {revision_label(app.revisions)} has not been synced yet.")
    elif arrival.match is Relation.EXACT and deployed and app.revisions not in (deployed, app.operation.revisions):
        arrival = arrival.but(match=Relation.UNCHANGED, reason=f"The last deploy was of {revision_label(deployed)}.")
    what = "changes nothing in this app, which is healthy" if arrival.changes_nothing else "is live and healthy"
    return progress.but(
        verdict=Verdict.HEALTHY,
        summary=sentences(f"{goal.subject} {what}.", arrival.reason),
        arrival=arrival,
        fault="",
        patience=_AT_ONCE,
        unseen=(_CHILDREN,) if any(ref.is_app for ref in app.resources) else (),
    )
