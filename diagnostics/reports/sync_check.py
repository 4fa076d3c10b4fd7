"""The check of a sync that someone is about to approve."""

from collections.abc import Collection

from diagnostics.fixes.kinds.sync import Sync, SyncSelected
from diagnostics.fixes.plan import FixPlan
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.base import Model
from diagnostics.model.check import CheckFinding, CheckQuery, Outlook
from diagnostics.model.identity import ObjectRef
from diagnostics.reports.check import report_check
from diagnostics.rules.delete.pruning import PRUNE_CONFIRMATION, PRUNE_NEEDED
from diagnostics.text.asides import without
from diagnostics.text.words import sentences
from diagnostics.views.facts import Facts

_OF_A_PRUNE = (PRUNE_NEEDED.id, PRUNE_CONFIRMATION.id)


class SyncFault(Model):
    """A finding in brief."""

    outlook: Outlook
    summary: str
    advice: str = ""


class SyncCheck(Model):
    """What one sync would meet, whether or not the app has that fault already. It is no part of the fix's plan."""

    outlook: Outlook
    reason: str = ""
    """Why it could not be checked."""
    faults: tuple[SyncFault, ...] = ()
    not_checked: tuple[str, ...] = ()


def unchecked(reason: str) -> SyncCheck:
    return SyncCheck(outlook=Outlook.COULD_NOT_CHECK, reason=reason)


def checked_sync(plan: FixPlan) -> StartSync | None:
    """A rollback may bring other settings than a check renders with, and the other fixes get around a refusal."""
    syncs = (step for step in plan.steps if isinstance(step, StartSync))
    return next(syncs, None) if plan.id in (Sync.id, SyncSelected.id) else None


def check_sync(facts: Facts, sync: StartSync) -> SyncCheck:
    revisions = facts.app.authored_revisions(list(sync.revisions))
    if not revisions or len(revisions) != len(facts.app.authored_sources):
        return unchecked("Argo CD does not say which revision of each source this is.")
    # A view of its own, so that the gaps of a diagnosis are not the check's. No fix in Argo CD waits for Git.
    own = Facts(facts.snapshot.but(git=()), facts)
    report = report_check(own, CheckQuery(revision=revisions[0], revisions=tuple(revisions)))
    for read in own.asked:
        facts.look(read)
    met = (each for each in (*report.findings, *report.existing) if _is_met(each, sync.only))
    faults = sorted(map(_in_brief, met), key=lambda each: list(Outlook).index(each.outlook))
    outlooks = [
        *(each.outlook for each in faults),
        Outlook.COULD_NOT_CHECK if report.reason else Outlook.NO_FAULT_FOUND,
    ]
    return SyncCheck(
        outlook=min(outlooks, key=list(Outlook).index),
        reason=report.reason,
        faults=tuple(faults),
        not_checked=tuple(line for line in report.not_checked if line != report.reason),
    )


def _is_met(finding: CheckFinding, only: Collection[ObjectRef] | None) -> bool:
    """These syncs prune nothing, and a partial one applies only its objects."""
    cause = finding.cause
    hit = {ref.key for ref in (cause.resource, *cause.workloads) if ref}
    return cause.id not in _OF_A_PRUNE and (only is None or not hit or any(ref.key in hit for ref in only))


def _in_brief(finding: CheckFinding) -> SyncFault:
    cause = finding.cause
    summary = sentences(cause.summary, without(cause.detail, cause.asides), finding.doubt)
    return SyncFault(outlook=finding.outlook, summary=summary, advice=without(cause.advice, cause.asides))
