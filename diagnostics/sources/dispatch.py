"""Sends each read to the reader that has registered a fetcher for its topic."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Read
from diagnostics.redaction.redactor import Redactor
from diagnostics.rules.likely_reads import likely_slow_log
from diagnostics.sources.argocd.app_reads import APP_FETCHERS, ArgoReads, target_of
from diagnostics.sources.argocd.candidate_reads import CANDIDATE_FETCHERS, CandidateReads
from diagnostics.sources.argocd.client import ArgoClient
from diagnostics.sources.argocd.fleet_reads import FLEET_FETCHERS, FleetReads
from diagnostics.sources.argocd.renders import RENDER_FETCHERS
from diagnostics.sources.argocd.sync_records import SyncRecords
from diagnostics.sources.common.read_ahead import ReadAhead
from diagnostics.sources.kubernetes.cluster_reads import CLUSTER_FETCHERS, ClusterReads, proof_objects
from diagnostics.sources.kubernetes.destinations import Destinations
from diagnostics.sources.tracing.common.traced_app import TracedApp, Tracer
from diagnostics.sources.tracing.reads import GIT_FETCHERS
from diagnostics.views.facts import Facts

log = logging.getLogger(__name__)


class Dispatcher:
    """The readers that serve one answer."""

    def __init__(
        self,
        client: ArgoClient,
        destinations: Destinations,
        records: SyncRecords,
        redactor: Redactor,
        *,
        log_excerpts: bool,
        tracer: Tracer | None = None,
    ) -> None:
        self._tracer = tracer
        self._ahead = ahead = ReadAhead()
        self._cluster = ClusterReads(destinations, redactor, log_excerpts=log_excerpts, ahead=ahead)
        self._fleet = FleetReads(client, redactor, client.connection.current_token, records, ahead=ahead)
        self._candidates = CandidateReads(client, redactor)
        self._app = partial(ArgoReads, client, redactor=redactor, log_excerpts=log_excerpts, ahead=ahead)

    def call_for(self, read: Read, about: Facts, limit: Deadline) -> Callable[[], Any]:
        """The call that performs a read, for another thread to make. `about` is the app that the read concerns."""
        return _ROUTE_OF[read.topic](self, read, about, limit)

    def read_ahead(self, guess: Callable[[], list[Read]], facts: Facts, limit: Deadline) -> None:
        """Sends the requests of reads that will probably be made. No answer depends on that."""
        try:
            for read in guess():
                self._send_for(read, facts.of(read.app), limit)
        except Exception:
            log.exception("Could not read ahead")

    def _send_for(self, read: Read, about: Facts, limit: Deadline) -> None:
        if read.topic in CLUSTER_FETCHERS.methods:
            self._cluster.read_ahead(read, about.derived(proof_objects), limit)
        elif read.topic in FLEET_FETCHERS.methods:
            self._fleet.read_ahead(read, limit)
        else:
            self._app(about.snapshot.app, about.app).read_ahead(read, limit)

    def _to_app(self, read: Read, about: Facts, limit: Deadline) -> Callable[[], Any]:
        if read.container and (unnamed := read.but(container="")) in self._ahead and _is_of_sole_container(read, about):
            self._ahead.rename(unnamed, read)
        app = about.snapshot.app
        renders = self._tracer.renders_of(app) if self._tracer else None

        def send_for_a_slow_log(nodes: list[Doc]) -> None:
            if about.reads_ahead and not read.app:
                self.read_ahead(partial(likely_slow_log, about, nodes), about, limit)

        return partial(self._app(app, about.app, renders=renders, on_tree=send_for_a_slow_log).perform, read, limit)

    def _to_fleet(self, read: Read, about: Facts, limit: Deadline) -> Callable[[], Any]:
        return partial(self._fleet.perform, read, about, limit)

    def _to_candidates(self, read: Read, about: Facts, limit: Deadline) -> Callable[[], Any]:
        return partial(self._candidates.perform, read, about, limit)

    def _to_cluster(self, read: Read, about: Facts, limit: Deadline) -> Callable[[], Any]:
        return partial(self._cluster.answer, read, about.derived(proof_objects), limit)

    def _to_git(self, read: Read, about: Facts, limit: Deadline) -> Callable[[], Any]:
        return partial(self._trace, read, about.snapshot.app, limit)

    def _trace(self, read: Read, app: AppId, limit: Deadline) -> Any:
        if self._tracer is None:
            raise OutOfReachError("My config lists no repository under `git`.")
        return GIT_FETCHERS.methods[read.topic](TracedApp(self._tracer, app, limit), read)


def _is_of_sole_container(read: Read, about: Facts) -> bool:
    return [each.text("name") for each in about.live(target_of(read)).each("spec.containers")] == [read.container]


ROUTES = (
    (APP_FETCHERS, Dispatcher._to_app),
    (RENDER_FETCHERS, Dispatcher._to_app),
    (FLEET_FETCHERS, Dispatcher._to_fleet),
    (CANDIDATE_FETCHERS, Dispatcher._to_candidates),
    (CLUSTER_FETCHERS, Dispatcher._to_cluster),
    (GIT_FETCHERS, Dispatcher._to_git),
)
"""One row for each reader. A new topic for one of these readers needs no change here."""
_ROUTE_OF = {topic: route for fetchers, route in ROUTES for topic in fetchers.methods}
