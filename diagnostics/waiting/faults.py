"""Which causes are the awaited revision's own, and how long each may last before it ends the wait."""

from collections.abc import Sequence
from datetime import timedelta

from diagnostics.analysis.catalogue import Trait, has_trait, kind_of, stage_of
from diagnostics.analysis.changed_values import changes_between
from diagnostics.analysis.linking import covered
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.stage import Stage
from diagnostics.rules.apply.absent import KIND_NOT_INSTALLED
from diagnostics.rules.argo_cd.application_sets import APPLICATIONSET_WAITING
from diagnostics.rules.argo_cd.waiting import SYNC_SUPERSEDED
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts

BRIEF = timedelta(seconds=10)
"""A status can trail the cluster."""
PASSING = timedelta(minutes=1)
"""A container may crash until its database is up, another app may bring an absent object, and a retry may succeed."""
BACK_OFF = timedelta(minutes=5, seconds=30)
"""The kubelet tries a failing container again after at most five minutes. An outage gets as long."""

_OF_THE_SOURCE = (Stage.PROJECT, Stage.DESTINATION, Stage.HYDRATION, Stage.RENDER, Stage.ARGO_CD, Stage.MANIFESTS)
_OF_THE_SYNC = (Stage.CONFIRMATION, Stage.PENDING_SYNC, Stage.PRUNE, Stage.SKIPPED_CHANGE, Stage.NEW_REVISION)
_TRIED_AGAIN = (Stage.VOLUME_MOUNT, Stage.CONFIG, Stage.IMAGE_PULL, Stage.CONTAINER, Stage.READINESS)


def is_applied(app: Application) -> bool:
    """Argo CD has done what it will do for the revision that it compares with, whether or not that worked."""
    has_tried = bool(app.operation.phase) and app.operation_is_for_target
    return not app.busy and (app.sync == "Synced" or has_tried)


def holding_causes(causes: Sequence[Cause]) -> list[Cause]:
    """Those that keep Argo CD from reading the source at all."""
    return [cause for cause in causes if stage_of(cause) in (*_OF_THE_SOURCE, Stage.NEW_REVISION)]


def own_causes(facts: Facts, causes: Sequence[Cause]) -> list[Cause]:
    """Until an object has been synced, its faults are those of the revision before."""
    app, causes = facts.app, [cause for cause in causes if not cause.harmless]
    if is_applied(app) or app.deleted:
        is_well = app.health == "Healthy" and not app.operation.failed
        return [cause for cause in causes if not (is_well and has_trait(cause, Trait.LEAVES_DEPLOY_LIVE))]
    # Those that a pending change outranks have taken its stage.
    causes = [cause for cause in causes if not (cause.symptom and stage_of(cause) is Stage.PENDING_SYNC)]
    is_syncing = bool(causes) and _is_being_synced(facts)
    reached = [step.ref for step in app.operation.steps] if is_syncing else []
    return [
        cause
        for cause in causes
        if (
            not cause.app and (stage_of(cause) in (*_OF_THE_SOURCE, *_OF_THE_SYNC) or _is_of_the_comparison(app, cause))
        )
        or (is_syncing and (not cause.workloads or stage_of(cause) is Stage.SYNC_ORDER))
        or any(covered(ref, [cause]) for ref in reached)
    ]


def _is_being_synced(facts: Facts) -> bool:
    """The running sync may be of an earlier commit with the same manifests."""
    app, operation = facts.app, facts.app.operation
    if not operation.running or app.operation_is_for_target:
        return operation.running
    is_comparable = app.has_settings_of(operation.doc["syncResult"]) and len(operation.revisions) == len(app.revisions)
    return is_comparable and changes_between(facts, operation.revisions, app.revisions) == []


def _is_of_the_comparison(app: Application, cause: Cause) -> bool:
    return app.sync == "Unknown" and bool(cause.condition)


def patience_with(facts: Facts, cause: Cause) -> timedelta | None:
    """For a cause of which `why` says to step in. None if it waits for a person's choice, or will pass."""
    app, kind = facts.app, kind_of(cause)
    if has_trait(cause, Trait.AWAITS_A_DECISION) or stage_of(cause) is Stage.CONFIRMATION:
        was_stopped = app.operation.terminated and app.operation_is_for_target
        return BRIEF if app.target_was_rolled_back or was_stopped else None
    if stage_of(cause) is Stage.PRUNE and not (app.auto_sync or is_applied(app)):
        return None
    if cause.id == SYNC_SUPERSEDED.id:
        is_running_out = (
            app.operation.doc.number("retryCount") and app.operation.doc.number("operation.retry.limit") > 0
        )
        return None if is_running_out else PASSING
    # The app ahead of it in a RollingSync may be about to recover with this very revision.
    if cause.id == APPLICATIONSET_WAITING.id or (kind and kind.outage and stage_of(cause) in _OF_THE_SOURCE):
        return BACK_OFF
    if stage_of(cause) in _TRIED_AGAIN and _awaits_its_next_try(facts, cause):
        return BACK_OFF
    is_lacking = cause.needs or cause.id == KIND_NOT_INSTALLED.id or stage_of(cause) is Stage.SCHEDULING
    may_pass = is_lacking or has_trait(cause, Trait.FLAPS) or (kind and kind.outage)
    is_retried = app.operation.running and app.operation.doc.number("operation.retry.limit") != 0
    if may_pass or (is_retried and stage_of(cause) is Stage.HOOK) or cause.confidence is not Confidence.CONFIRMED:
        return PASSING
    return BRIEF


def _awaits_its_next_try(facts: Facts, cause: Cause) -> bool:
    """Its pod is from before the sync, which may have brought the ConfigMap or the Secret that mends it."""
    operation = facts.app.operation
    if not operation.started or facts.now - (operation.finished or facts.now) > BACK_OFF:
        return False
    pods = (facts.of(cause.app).tree.find(ref) for ref in cause.path if ref.kind == "Pod")
    return any(pod and (pod.doc.time("createdAt") or facts.now) < operation.started for pod in pods)
