"""The state that the watcher keeps of each Application. It holds no free text, so it needs no redaction."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from diagnostics.model.identity import AppId
from diagnostics.views.application import Application
from diagnostics.views.conditions import may_report
from diagnostics.views.references import object_ref

STUCK_AFTER, CHANNEL = "argo-why/stuck-after", "argo-why/channel"
"""Annotations on an Application."""
APP_STATE_FIELDS = (
    *(f"metadata.{field}" for field in ("name", "namespace", "uid", "labels", "deletionTimestamp")),
    *(f"metadata.annotations.{annotation}" for annotation in (STUCK_AFTER, CHANNEL)),
    *(f"spec.{field}" for field in ("project", "destination", "source", "sources", "sourceHydrator")),
    "operation.sync.dryRun",
    *(f"status.sourceHydrator.currentOperation.{field}" for field in ("phase", "startedAt")),
    "status.health",
    *(f"status.sync.{field}" for field in ("status", "revision", "revisions")),
    *(f"status.conditions.{field}" for field in ("type", "lastTransitionTime")),
    *(f"status.history.{field}" for field in ("id", "deployStartedAt", "deployedAt")),
    *(f"status.resources.{field}" for field in ("group", "kind", "health.status")),
    *(f"status.operationState.{field}" for field in ("phase", "message", "startedAt", "finishedAt")),
    *(f"status.operationState.operation.sync.{field}" for field in ("dryRun", "revision", "revisions")),
    *(f"status.operationState.syncResult.{field}" for field in ("revision", "revisions", "source", "sources")),
)
"""All that the watch stream is asked for. None of them changes when Argo CD merely refreshes an app."""


class AppProblem(StrEnum):
    """A state that becomes an incident if it lasts. OutOfSync, Missing and Suspended are often intended."""

    DEGRADED = "Degraded"
    FAILED = "Sync failed"
    HYDRATION_FAILED = "Hydration failed"
    UNKNOWN = "Unknown"
    DELETING = "Deleting"
    PROGRESSING = "Progressing"
    SYNCING = "Syncing"
    HYDRATING = "Hydrating"

    @property
    def is_part_of_a_deploy(self) -> bool:
        return self in (AppProblem.PROGRESSING, AppProblem.SYNCING, AppProblem.HYDRATING)


@dataclass(frozen=True, slots=True, kw_only=True)
class AppState:
    """The watcher's summary of one Application."""

    app: AppId
    uid: str
    version: int
    """Its resourceVersion; 0 from the watch stream."""
    project: str
    cluster: str
    health: str
    health_since: datetime | None
    ailments: tuple[tuple[AppProblem, datetime | None], ...]
    """Each with its start, where Argo CD gives one."""
    revisions: tuple[str, ...]
    deploy: int | None
    """The id of its last deploy."""
    deploy_began: datetime | None
    deploy_synced: datetime | None
    has_custom_resources: bool
    stuck_after: str
    channel: str
    labels: dict[str, str] = field(default_factory=dict, hash=False)

    @property
    def state(self) -> str:
        """Changes whenever the cause may have."""
        return " ".join([self.uid, *(problem for problem, _ in self.ailments), *self.revisions, str(self.deploy)])


def app_state_of(app_id: AppId, app: Application) -> AppState:
    annotations, version = app.doc.mapping("metadata.annotations"), app.doc.text("metadata.resourceVersion")
    last = app.deploys[-1] if app.deploys else None
    return AppState(
        app=app_id,
        uid=app.uid,
        version=int(version) if version.isdecimal() else 0,
        project=app.project,
        labels=app.labels,
        cluster=app.cluster,
        health=app.health,
        health_since=app.health_since,
        ailments=tuple(_problems(app).items()),
        revisions=tuple(app.revisions),
        deploy=last.number("id") if last else None,
        deploy_began=last.time("deployStartedAt") if last else None,
        deploy_synced=last.time("deployedAt") if last else None,
        has_custom_resources=has_unchecked_resources(app),
        stuck_after=annotations.get(STUCK_AFTER, "")[:40],
        channel=annotations.get(CHANNEL, "")[:40].strip(),
    )


def has_unchecked_resources(app: Application) -> bool:
    """From Argo CD 3.0, a list leaves out each resource's health, so there this is true of any custom resource."""
    # This runs for every resource of the fleet, and most are of the core group, which Argo CD leaves unnamed.
    grouped = app.doc.having("status.resources", "group")
    return any(
        "." in entry.text("group") and not entry["health"] and may_report(object_ref(app.cluster, entry))
        for entry in grouped
    )


def _problems(app: Application) -> dict[AppProblem, datetime | None]:
    operation = app.operation
    found: dict[AppProblem, datetime | None] = {}
    if app.health in (AppProblem.DEGRADED, AppProblem.UNKNOWN, AppProblem.PROGRESSING):
        found[AppProblem(app.health)] = app.health_since
    if app.sync == "Unknown":
        errors = app.conditions("ComparisonError", "InvalidSpecError", "UnknownError")
        found[AppProblem.UNKNOWN] = min(
            filter(None, (each.time("lastTransitionTime") for each in errors)), default=None
        )
    # Auto-sync's refusals are conditions.
    for refusal in app.conditions("SyncError"):
        found[AppProblem.FAILED] = refusal.time("lastTransitionTime")
    stopped_by_hand = operation.terminated and not operation.timed_out
    if operation.failed and app.operation_is_for_target and not stopped_by_hand:
        found[AppProblem.FAILED] = operation.finished
    if operation.running:
        found[AppProblem.SYNCING] = operation.started
    # Argo CD tries again every two minutes, so the time of the last failure is not the start of the problem.
    if app.hydration.failed:
        found[AppProblem.HYDRATION_FAILED] = None
    if app.hydration.pending:
        found[AppProblem.HYDRATING] = app.hydration.started
    if app.deleted:
        found[AppProblem.DELETING] = app.deleted
    return found
