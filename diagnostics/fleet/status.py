"""The report of `status`: a summary of each app, and which of them need attention."""

from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from diagnostics.model.labels import NO_LABELS, LabelsField
from diagnostics.views.application import Application

_WORKLOAD_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Rollout", "CronJob", "Job")
_ALERTED_KINDS = (*_WORKLOAD_KINDS, "Pod", "Service", "HorizontalPodAutoscaler", "PersistentVolumeClaim")
STATUS_FIELDS = ("status.operationState.startedAt", "status.sourceHydrator")
"""What a list must be asked for beside an app's three states, for `troubles_of` to be right."""
# Worst first.
_PROBLEMS = (
    "Degraded",
    "Sync failed",
    "Hydration failed",
    "Cannot compare with Git",
    "Unknown",
    "Deleting",
    "Missing",
    "Progressing",
    "Syncing",
    "Hydrating",
    "Suspended",
    "OutOfSync",
)


class AppSummary(Model):
    """One app in a list of apps."""

    app: AppId
    project: str
    cluster: str
    application_set: str = ""
    workloads: tuple[str, ...] = ()
    troubles: tuple[str, ...] = ()
    cause: str = ""
    """The id of its first cause, where it was diagnosed."""
    cause_summary: str = ""
    namespace: str = ""
    objects: tuple[tuple[str, str, str], ...] = ()
    """The kind, namespace and name of each that an alert could be about."""
    labels: LabelsField = NO_LABELS


class StatusReport(Model):
    """The apps in a scope that need attention, worst first."""

    scope: str
    total: int
    troubled: tuple[AppSummary, ...]
    unseen: tuple[str, ...] = ()

    @property
    def by_cause(self) -> dict[str, list[AppSummary]]:
        """The commonest first, and last, under an empty id, those that were not diagnosed."""
        groups: dict[str, list[AppSummary]] = {}
        for summary in self.troubled:
            groups.setdefault(summary.cause, []).append(summary)
        return dict(sorted(groups.items(), key=lambda group: (not group[0], -len(group[1]))))


def troubles_of(app: Application) -> tuple[str, ...]:
    """Argo CD's three independent states, as one list. Empty when all is well."""
    present = {app.health}
    if app.sync != "Synced":
        present.add("OutOfSync" if app.sync == "OutOfSync" else "Cannot compare with Git")
    if app.operation.running:
        present.add("Syncing")
    if app.operation.failed and app.operation_is_for_target:
        present.add("Sync failed")
    if app.hydration.failed or app.hydration.pending:
        present.add("Hydration failed" if app.hydration.failed else "Hydrating")
    if app.deleted:
        present.add("Deleting")
    return tuple(problem for problem in _PROBLEMS if problem in present)


def summarise(app_id: AppId, app: Application) -> AppSummary:
    resources = app.doc.where("status.resources", "kind", _ALERTED_KINDS)
    return AppSummary(
        app=app_id,
        project=app.project,
        labels=app.labels,
        cluster=app.cluster,
        application_set=app.application_set,
        workloads=tuple(entry.text("name") for entry in resources if entry.text("kind") in _WORKLOAD_KINDS),
        troubles=troubles_of(app),
        namespace=app.destination_namespace,
        objects=tuple((entry.text("kind"), entry.text("namespace"), entry.text("name")) for entry in resources),
    )


def report_status(scope: str, apps: list[AppSummary]) -> StatusReport:
    troubled = [app for app in apps if app.troubles]
    troubled.sort(key=lambda summary: (_PROBLEMS.index(summary.troubles[0]), summary.app.name))
    return StatusReport(scope=scope, total=len(apps), troubled=tuple(troubled))
