"""A change in Git that waits: for a person, or behind a sync that cannot finish."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.blame import undoing
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait, has_trait
from diagnostics.analysis.changed_values import changes_between
from diagnostics.analysis.fault_in_git import fault_in_git
from diagnostics.analysis.linking import covered, outranked
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.common.drift_origins import changed_in_git
from diagnostics.rules.source.pushes import pushed_change
from diagnostics.text.asides import aside
from diagnostics.text.words import code_list, count, sentences
from diagnostics.views.application import Application
from diagnostics.views.differences import differing_objects
from diagnostics.views.facts import Facts
from diagnostics.views.pause import pause_of
from diagnostics.views.ranges import brought_by
from diagnostics.views.revisions import revision_label
from diagnostics.views.rollback import RolledBack, rollback_of, who_rolled_back, why_rolled_back

MANUAL_SYNC_NEEDED = CauseKind(
    "manual-sync-needed",
    Family.ARGO_CD,
    Stage.PENDING_SYNC,
    traits={
        Trait.SYNC_HELPS,
        Trait.EXPECTED_AFTER_ROLLBACK,
        Trait.NAMES_PENDING_CHANGE,
        Trait.NEEDS_KUBERNETES,
        Trait.AWAITS_A_DECISION,
    },
    meaning="A change in Git waits for someone to sync it. It comes first when that change undoes the failing "
    "field. This includes an app that was rolled back, a terminated sync, and, with Kubernetes access, a "
    "failed one whose namespace or kind exists by now.",
    in_argo_cd="OutOfSync, and no sync is running.",
    in_kubectl="Nothing: the cluster still runs the last deploy.",
    reference=f"{ARGO_CD_DOCS}/user-guide/auto_sync/",
)
SYNC_SUPERSEDED = CauseKind(
    "sync-superseded",
    Family.ARGO_CD,
    Stage.PENDING_SYNC,
    traits={Trait.TERMINATING_HELPS, Trait.NAMES_PENDING_CHANGE},
    meaning="A newer revision that changes this app waits behind a sync that cannot finish. It comes before the "
    "old revision's fault.",
    in_argo_cd="OutOfSync and Syncing; a new sync gets `another operation is already in progress`.",
    in_kubectl="The fault of the old revision.",
    reference=f"{ARGO_CD_DOCS}/faq/#how-can-i-terminate-a-sync",
)


def awaiting_a_sync(facts: Facts, found: Sequence[Cause]) -> list[ObjectRef]:
    """The objects that Git has changed or added, while no sync has them in hand."""
    app = facts.app
    stopped_by_hand = app.operation.terminated and not app.operation.timed_out
    if app.sync != "OutOfSync" or app.deleted or app.sync_is_queued or (app.operation_matters and not stopped_by_hand):
        return []
    hopeless = {ref.key for cause in found if has_trait(cause, Trait.CONTESTED) for ref in cause.workloads}
    return [ref for ref in facts.derived(changed_in_git) if ref.key not in hopeless]


def what_waits(facts: Facts, refs: Sequence[ObjectRef]) -> str:
    app = facts.app
    target = brought_by(app.doc["status.sync"], app.deploys, app.sources)
    return f"What waits is {target}, for {code_list(refs, 3)}." if refs else ""


def sync_by_hand(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    stopped = app.operation_matters
    waiting = awaiting_a_sync(facts, found)
    if (
        not waiting
        or (app.auto_sync and not stopped)
        or any(has_trait(cause, Trait.HOLDS_NEXT_SYNC) for cause in found)
    ):
        return
    keys = {ref.key for ref in waiting}
    pending = (
        [item for item in differing_objects(facts) if item.ref.key in keys] if found and app.operation.phase else []
    )
    undone = [cause for cause in found if (match := undoing(cause, pending)) and match.sure]
    summary = "Git has a change that nobody has synced, and auto-sync is off."
    if stopped:
        summary = "The last sync was terminated, and nothing will start another."
    elif not app.operation.phase and not app.deploys:
        summary = "This app has never been synced, and auto-sync is off."
    elif undone:
        summary = "Git already has a change to the very thing that fails, but nobody has synced it."
    unsynced = Cause(
        id=MANUAL_SYNC_NEEDED.id,
        summary=summary,
        detail=what_waits(facts, waiting),
        advice=_advice_on_syncing(app),
        evidence=(Evidence(source=f"{count(len(waiting), 'object')} to sync", text="\n".join(map(str, waiting[:20]))),),
        commands=(argocd_app(facts, "diff"),),
        leads=bool(undone),
    )
    if not stopped and not undone and (rollback := rollback_of(app)):
        unsynced = _after_a_rollback(facts, rollback, unsynced)
    yield from (unsynced, *(outranked(cause, unsynced) for cause in undone))


def _after_a_rollback(facts: Facts, rollback: RolledBack, unsynced: Cause) -> Cause:
    doubt = fault_in_git(facts, rollback)
    if pushed := pushed_change(facts):
        return pushed.but(workloads=tuple(facts.app.out_of_sync), stage=Stage.PENDING_SYNC)
    then = "resume auto-sync" if pause_of(facts.app) else "sync it"
    return unsynced.but(
        summary=who_rolled_back(facts.app, rollback),
        detail=sentences(why_rolled_back(rollback), doubt.reason if doubt else "That has since been changed in Git."),
        advice=sentences(doubt.advice or "Check in the diff that the fault is gone.", f"Then {then}.")
        if doubt
        else f"Look at what would be deployed, and {then}.",
    )


def _advice_on_syncing(app: Application) -> str:
    if app.target_was_rolled_back:
        return "This revision was deployed before and then rolled back, so ask why before you sync it again."
    if pause_of(app):
        return "The app was rolled back. Before anything is synced, check in the diff that the fault is gone from Git."
    return "Look at the diff, and sync it if it is meant to go out."


def superseded_sync(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app, operation = facts.app, facts.app.operation
    if operation.phase != "Running" or app.deleted or app.operation_is_for_target or app.sync == "Unknown":
        return
    retrying = bool(operation.doc.number("retryCount"))
    if retrying and operation.doc.flag("operation.retry.refresh"):
        return
    # Only what holds up this very sync counts. A confirmation is for a person to give, whatever has come since.
    obstacles = [
        cause
        for cause in found
        if not has_trait(cause, Trait.PAUSES_RUNNING_SYNC)
        and any(covered(step.ref, [cause]) for step in operation.steps)
    ]
    lasting = [cause for cause in obstacles if not cause.wait_until]
    if not obstacles and (wait_until(facts) or any(has_trait(cause, Trait.PAUSES_RUNNING_SYNC) for cause in found)):
        return
    moved = operation.revisions != app.revisions
    comparable = moved and len(operation.revisions) == len(app.sources)
    changes = changes_between(facts, operation.revisions, app.revisions) if comparable else None
    # In a shared repository, most commits are about something else.
    if changes == []:
        return
    # What may yet pass counts too, once its authors have seen fit to change it.
    changed = {item.ref.key for item in changes or ()}
    lasting = lasting or [
        c for c in obstacles if has_trait(c, Trait.OPEN_ENDED) and any(ref.key in changed for ref in c.workloads)
    ]
    if obstacles and not lasting:
        return
    newer = f"The newer {revision_label(app.revisions)}" if moved else "A change to the Application's source settings"
    superseded = Cause(
        id=SYNC_SUPERSEDED.id,
        summary=f"{newer} waits behind a sync of {revision_label(operation.revisions)} that cannot finish.",
        detail=sentences(
            aside("Argo CD runs one sync at a time, and keeps it on the revision that it began with."),
            f"The old one is stuck on this: {lasting[0].summary}" if lasting else "",
        ),
        advice=sentences(
            "Terminate the running sync in Argo CD.",
            "Auto-sync then starts the new one." if app.auto_sync else "Then sync again.",
            "A hook is still running, and would be cut short." if operation.running_hooks else "",
        ),
        evidence=(operation.evidence,),
        commands=(argocd_app(facts, "get", "--show-operation"),),
        leads=True,
    )
    yield from (superseded, *(outranked(cause, superseded) for cause in lasting))
