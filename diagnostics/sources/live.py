"""A real Argo CD instance, with Kubernetes beside it where the bot has access."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError, SourceError
from diagnostics.fixes.steps.pull_requests import ProposedEdit
from diagnostics.fleet.app_state import AppState, app_state_of
from diagnostics.fleet.status import STATUS_FIELDS, AppSummary, summarise
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId
from diagnostics.model.snapshot import Read, Snapshot
from diagnostics.redaction.redactor import Redactor
from diagnostics.rules.likely_reads import likely_reads
from diagnostics.sources import collector
from diagnostics.sources.argocd.client import ArgoClient, Query
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.argocd.fleet_reads import listed_applications, only, read_application, watched_application
from diagnostics.sources.argocd.project_labels import read_project_labels
from diagnostics.sources.argocd.slow_reads import SlowReads
from diagnostics.sources.argocd.sync_records import SyncRecords
from diagnostics.sources.argocd.watch_stream import WATCH_PATH, WATCH_QUERY
from diagnostics.sources.common.error_isolation import skipped_on_error
from diagnostics.sources.controls import LiveControls
from diagnostics.sources.dispatch import Dispatcher
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.kubernetes.client import Kubernetes
from diagnostics.sources.kubernetes.destinations import Destinations
from diagnostics.sources.tracing.common.traced_app import Tracer
from diagnostics.sources.tracing.git_controls import LiveGitControls
from diagnostics.text.words import code
from diagnostics.views.application import Application
from diagnostics.views.facts import TREE, Facts

T = TypeVar("T")
_ID_FIELDS = ("metadata.name", "metadata.namespace")
_SUMMARY_FIELDS = (
    *_ID_FIELDS,
    "metadata.deletionTimestamp",
    "metadata.labels",
    "spec",
    "status.sync.status",
    "status.health",
    "status.resources",
    "status.summary",
    "status.operationState.phase",
    *STATUS_FIELDS,
)
log = logging.getLogger(__name__)


class LiveInstance:
    """An `Instance` that reads a running Argo CD."""

    def __init__(
        self,
        connection: ArgoConnection,
        *,
        kubernetes: Kubernetes | None = None,
        more_clusters: Sequence[Kubernetes] = (),
        log_excerpts: bool = True,
        name: str = DEFAULT_INSTANCE,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        repositories: Repositories | None = None,
    ) -> None:
        self.name = name
        self.client = ArgoClient(connection)
        self.slow_reads = SlowReads(connection.parallel_calls)
        self.sync_records = SyncRecords(name)
        self._more_clusters = more_clusters
        self.kubernetes = kubernetes
        self.log_excerpts = log_excerpts
        self.clock = clock
        self._namespaces: dict[str, str] = {}
        self._ui_url = connection.public_url
        self._set_up = (name, connection.url, connection.token, [each.name for each in self.clusters], log_excerpts)
        self.repositories = repositories

    @property
    def repositories(self) -> Repositories | None:
        """Those that the config lists under `git`."""
        return self._repositories

    @repositories.setter
    def repositories(self, listed: Repositories | None) -> None:
        self._repositories = listed
        set_up = repr((*self._set_up, *(listed.prefixes if listed else ())))
        self.cache_scope = hashlib.sha256(set_up.encode()).hexdigest()[:12]

    @property
    def secrets(self) -> list[str]:
        """Its credentials for Argo CD and Git, earlier ones too."""
        return [*self.client.connection.secrets, *(self.repositories.secrets if self.repositories else ())]

    @property
    def kubernetes(self) -> Kubernetes | None:
        """The first of its clusters."""
        return self._kubernetes

    @kubernetes.setter
    def kubernetes(self, first: Kubernetes | None) -> None:
        self._kubernetes = first
        self.clusters = (*([first] if first else []), *self._more_clusters)
        self.destinations = Destinations(self.clusters)

    @property
    def addresses(self) -> list[str]:
        return [address for address in (self.client.connection.url, self._ui_url) if address]

    def warm_up(self) -> None:
        """Pays for the Kubernetes import now, so that no question has to. A source that is down is only logged."""
        for cluster in self.clusters:
            try:
                cluster.connect()
            except SourceError as error:
                log.warning("%s", error)
        try:
            self.app_ids(Deadline(3))
            self.web_address(Deadline(3))
        except SourceError as error:
            log.warning("%s", error)

    def app_ids(self, deadline: Deadline) -> list[AppId]:
        ids = [self._id_of(item) for item in self._list(only(_ID_FIELDS), deadline)]
        self._namespaces = {app.name: app.namespace for app in ids}
        return ids

    def likely_id(self, name: str) -> AppId:
        """In the namespace that it had in the last list. Without one, Argo CD looks in its own."""
        return AppId(instance=self.name, namespace=self._namespaces.get(name, ""), name=name)

    def summaries(self, deadline: Deadline, *, with_owners: bool = False) -> list[AppSummary]:
        items = self._list({} if with_owners else only(_SUMMARY_FIELDS), deadline)
        return list(self._each(listed_applications(self.client, items, self.sync_records, deadline), summarise))

    def project_labels(self, deadline: Deadline) -> dict[str, dict[str, str]]:
        return read_project_labels(self.client, deadline)

    def pulses(self, deadline: Deadline) -> Iterator[AppState]:
        # Whole, since `fields` offers neither conditions nor history.
        return self._each(self._list({}, deadline), self._state_of)

    def changes(self) -> Iterator[tuple[AppState, bool] | None]:
        for event in self.client.events(WATCH_PATH, WATCH_QUERY):
            if not event:
                yield None
                continue
            for state in self._each([event["application"]], self._state_of):
                yield state, event.text("type") == "DELETED"

    def open(self, app: AppId, deadline: Deadline) -> "LiveApp | None":
        # Redis may still hold the id of an app in an Argo CD that is no longer configured.
        if app.instance != self.name:
            return None
        redactor = Redactor(*self.secrets, seal_key=self.client.connection.current_token)
        found = read_application(self.client, app, redactor, self.sync_records, deadline)
        return LiveApp(self._id_of(Doc(found)), found, self, redactor) if found else None

    def controls(self, app: AppId, project: str) -> LiveControls:
        if app.instance != self.name:
            raise OutOfReachError(f"I am no longer set up for Argo CD {code(app.instance)}.")
        return LiveControls(self.client, self.destinations, app, project)

    def git_controls(self, app: AppId, project: str, edit: ProposedEdit) -> LiveGitControls:
        secrets = self.repositories.secrets if self.repositories else ()
        if (tracer := self.tracer(Redactor(*self.client.connection.secrets, *secrets))) is None:
            raise OutOfReachError("My config no longer lists a repository under `git`.")
        return LiveGitControls(tracer, app, project, edit)

    def tracer(self, redactor: Redactor) -> Tracer | None:
        if self.repositories is None:
            return None
        return Tracer(client=self.client, repositories=self.repositories, slow_reads=self.slow_reads, redactor=redactor)

    def link(self, app: AppId, deadline: Deadline) -> str:
        path = f"/applications/{quote(app.namespace, safe='')}/{quote(app.name, safe='')}"
        return Redactor().text(self.web_address(deadline).rstrip("/")) + path

    def web_address(self, deadline: Deadline) -> str:
        if not self._ui_url:
            with suppress(SourceError):
                setting = self.client.get("/api/v1/settings", {}, Deadline(min(1.0, deadline.remaining))).text("url")
                self._ui_url = setting if setting.startswith("http") else self.client.connection.url
        return self._ui_url or self.client.connection.url

    def _list(self, query: Query, deadline: Deadline) -> Iterator[Doc]:
        return self.client.items("/api/v1/applications", query, deadline)

    def _state_of(self, app_id: AppId, app: Application) -> AppState:
        return app_state_of(app_id, watched_application(self.client, app, self.sync_records))

    def _each(self, items: Iterable[Doc], view: Callable[[AppId, Application], T]) -> Iterator[T]:
        for item in items:
            with skipped_on_error(app := self._id_of(item)):
                yield view(app, Application(item.value))

    def _id_of(self, item: Doc) -> AppId:
        return AppId(instance=self.name, namespace=item.text("metadata.namespace"), name=item.text("metadata.name"))


@dataclass(frozen=True)
class LiveApp:
    """An app in a running Argo CD, whose Application has been read."""

    id: AppId
    application: Json
    instance: LiveInstance
    redactor: Redactor

    @property
    def round_trip_seconds(self) -> float:
        return self.instance.client.round_trip_seconds

    def collect(self, plan: collector.Plan, deadline: Deadline) -> Snapshot:
        instance = self.instance
        dispatcher = Dispatcher(
            instance.client,
            instance.destinations,
            instance.sync_records,
            self.redactor,
            log_excerpts=instance.log_excerpts,
            tracer=instance.tracer(self.redactor),
        )
        limits = collector.TimeLimits(deadline, instance.slow_reads.seconds)

        def prepare(read: Read, facts: Facts) -> Callable[[], Any]:
            limit = limits.of(read)
            return partial(
                instance.slow_reads.perform, read, dispatcher.call_for(read, facts.of(read.app), limit), limit
            )

        def read_ahead(facts: Facts) -> None:
            dispatcher.read_ahead(partial(likely_reads, facts), facts, limits.of(TREE))

        link = instance.link(self.id, deadline)
        start = Snapshot(app=self.id, taken_at=instance.clock(), link=link, application=self.application)
        start = start.but(git=instance.repositories.prefixes if instance.repositories else ())
        return collector.collect(start, plan, prepare, deadline, limits=limits, read_ahead=read_ahead)
