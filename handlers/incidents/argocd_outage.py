"""Reports once that Argo CD cannot be reached, and when it can again."""

import logging
from datetime import datetime

from diagnostics.errors import SourceError
from handlers.alerting.routing import Routes
from handlers.alerting.settings import WatchSettings
from handlers.incidents.grouping import Grouper
from handlers.incidents.incident import IncidentKind
from handlers.incidents.repository import IncidentRepository, Transaction

log = logging.getLogger(__name__)


class OutageReporter:
    """Opens an incident when one Argo CD stays unreachable, and ends it when that Argo CD answers."""

    def __init__(self, instance: str, books: IncidentRepository, routes: Routes, settings: WatchSettings) -> None:
        self._instance = instance
        self._key = f"blind {instance}"
        self._repository = books
        self._routes = routes
        self._told: set[str] = set()
        """A channel that the config has dropped since still hears of the end."""
        self._settings = settings
        self._since: datetime | None = None
        self._may_be_open = True
        """At first it is not known what an earlier leader said."""

    def failed(self, error: SourceError) -> None:
        """Records that the apps could not be listed."""
        now = self._repository.clock()
        if self._since is None:
            log.warning("The watcher cannot list the apps of the Argo CD `%s`: %s", self._instance, error)
        since = self._since = self._since or now
        if now - since >= self._settings.broken:
            self._may_be_open = True
            self._repository.change(lambda tx: self._open(tx, since, str(error)))

    def sees(self) -> None:
        """Records that Argo CD has answered."""
        self._since = None
        if self._may_be_open:
            self._repository.change(self._end)
            self._may_be_open = False

    def _open(self, tx: Transaction, since: datetime, why: str) -> None:
        grouper = Grouper(tx, self._settings)
        for channel in self._routes.for_instance(self._instance):
            self._told.add(channel)
            incident = grouper.recent(channel, self._key) or grouper.opened(channel, IncidentKind.BLIND, why).but(
                opened_at=since
            )
            if incident.ended_at:
                incident = incident.but(words=why, opened_at=since).opened_again()
            tx.point(self._key, tx.save(incident.but(instance=self._instance)))

    def _end(self, tx: Transaction) -> None:
        for channel in self._told.union(self._routes.for_instance(self._instance)):
            if (incident := tx.about(channel, self._key)) and not incident.ended_at:
                tx.save(incident.shown(ended_at=tx.now))
