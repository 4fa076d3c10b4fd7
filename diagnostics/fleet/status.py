"""The report of `status`: a summary of each app, and which of them need attention."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import Self

from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from diagnostics.model.labels import NO_LABELS, LabelsField
from diagnostics.views.application import Application

_URLS = "status.summary.externalURLs"
_HOST = re.compile(r"https?://([\w.*-]+)(?:[:/]|$)(?![^/]*@)")
_WORKLOAD_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Rollout", "CronJob", "Job")
_ALERTED_KINDS = (*_WORKLOAD_KINDS, "Pod", "Service", "HorizontalPodAutoscaler", "PersistentVolumeClaim")
STATUS_FIELDS = ("status.operationState.startedAt", "status.sourceHydrator", "metadata.creationTimestamp")
"""What a list must be asked for beside an app's three states, for `summarise` to be right."""
# Worst first.
_PROBLEMS = (
    "Degraded",
    "Sync failed",
    "Hydration failed",
    "Cannot compare with Git",
    "Unknown",
    "Deleting",
    "Not compared yet",
    "Missing",
    "Progressing",
    "Syncing",
    "Hydrating",
    "Suspended",
    "OutOfSync",
)
_OFTEN_INTENDED = {"Missing", "Suspended", "OutOfSync"}
_OF_A_DEPLOY = {*_OFTEN_INTENDED, "Not compared yet", "Progressing", "Syncing", "Hydrating"}


class Attention(Enum):
    """What an app that is not at rest needs."""

    TROUBLED = auto()
    DEPLOYING = auto()
    WAITING = auto()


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
    hosts: tuple[str, ...] = ()
    """Those of its Ingresses."""
    labels: LabelsField = NO_LABELS
    auto_sync: bool = False
    deploying_since: datetime | None = None
    muted: bool = False

    @property
    def is_on_hold(self) -> bool:
        """It is suspended, or nothing is meant to sync it."""
        return set(self.troubles) <= ({"Suspended"} if self.auto_sync else _OFTEN_INTENDED)


class StatusReport(Model):
    """The apps in a scope that are not at rest, worst first."""

    scope: str
    total: int
    troubled: tuple[AppSummary, ...]
    unseen: tuple[str, ...] = ()
    deploying: tuple[AppSummary, ...] = ()
    """Those that are not late, and are not known to have a fault."""
    waiting: tuple[AppSummary, ...] = ()
    """Those that wait for a person's decision, or for a time."""
    taken_at: datetime | None = None

    @property
    def listed(self) -> list[tuple[Attention, AppSummary]]:
        groups = zip(Attention, (self.troubled, self.deploying, self.waiting), strict=True)
        return [(attention, summary) for attention, apps in groups for summary in apps]

    def listing(self, apps: Iterable[tuple[Attention, AppSummary]]) -> Self:
        """A copy that lists these. Muted ones come last, since someone knows of them."""
        ordered = sorted(apps, key=lambda pair: (pair[1].muted, _PROBLEMS.index(pair[1].troubles[0]), pair[1].app.name))
        troubled, deploying, waiting = (tuple(app for its, app in ordered if its is each) for each in Attention)
        return self.but(troubled=troubled, deploying=deploying, waiting=waiting)

    @property
    def by_cause(self) -> dict[str, list[AppSummary]]:
        """The commonest first. Those that are all muted follow, and last, under an empty id, the undiagnosed."""
        groups: dict[str, list[AppSummary]] = {}
        for summary in self.troubled:
            groups.setdefault(summary.cause, []).append(summary)
        return dict(sorted(groups.items(), key=lambda group: (not group[0], group[1][0].muted, -len(group[1]))))


def troubles_of(app: Application) -> tuple[str, ...]:
    """Argo CD's three independent states, as one list. Empty when all is well."""
    present = {app.health}
    if not app.doc.text("status.sync.status"):
        present = {"Not compared yet"}
    elif app.sync != "Synced":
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
        hosts=tuple(found[1].lower() for url in app.doc.texts(_URLS) if (found := _HOST.match(url))),
        objects=tuple((entry.text("kind"), entry.text("namespace"), entry.text("name")) for entry in resources),
        auto_sync=app.auto_sync,
        deploying_since=_deploying_since(app),
    )


def _deploying_since(app: Application) -> datetime | None:
    if app.operation.running:
        return app.operation.started
    if app.hydration.pending:
        return app.hydration.started
    if app.health == "Progressing":
        # Before 2.14 Argo CD does not say when the health changed, and a second rollout does not reset that time.
        return max(filter(None, (app.health_since, app.operation.started)), default=None)
    awaits_its_first_sync = app.auto_sync and app.sync == "OutOfSync" and not app.operation.phase
    return app.created if awaits_its_first_sync or not app.doc.text("status.sync.status") else None


def report_status(
    scope: str, apps: list[AppSummary], now: datetime | None = None, stuck_after: timedelta = timedelta()
) -> StatusReport:
    """By Argo CD's list alone. Without the time, no deploy is known to be within `stuck_after`."""

    def attention(app: AppSummary) -> Attention:
        is_young = now and app.deploying_since and now - app.deploying_since < stuck_after
        if is_young and _OF_A_DEPLOY.issuperset(app.troubles):
            return Attention.DEPLOYING
        return Attention.WAITING if app.is_on_hold else Attention.TROUBLED

    report = StatusReport(scope=scope, total=len(apps), troubled=(), taken_at=now)
    return report.listing((attention(app), app) for app in apps if app.troubles)
