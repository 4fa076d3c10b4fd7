"""An Argo CD instance made of saved snapshots."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from diagnostics import snapshot_file
from diagnostics.deadline import Deadline
from diagnostics.fleet.status import AppSummary, summarise
from diagnostics.model.base import Json
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Snapshot
from diagnostics.sources.collector import Plan
from diagnostics.views.application import Application

SHIPPED = Path(__file__).with_name("snapshots")


@dataclass(frozen=True)
class RecordedApp:
    """An app whose every read is answered by one saved snapshot."""

    snapshot: Snapshot

    @property
    def id(self) -> AppId:
        return self.snapshot.app

    @property
    def application(self) -> Json:
        return self.snapshot.application

    def collect(self, plan: Plan, deadline: Deadline) -> Snapshot:
        return self.snapshot


class RecordedInstance:
    """An Instance that serves saved snapshots."""

    name = "default"
    cache_scope = "recorded"

    def __init__(self, snapshots: Iterable[Snapshot]) -> None:
        self._apps = {snapshot.app: RecordedApp(snapshot) for snapshot in snapshots}

    @classmethod
    def shipped(cls) -> Self:
        return cls(map(snapshot_file.load, sorted(SHIPPED.glob("*.json"))))

    def app_ids(self, deadline: Deadline) -> list[AppId]:
        return list(self._apps)

    def summaries(self, deadline: Deadline, *, with_owners: bool = False) -> list[AppSummary]:
        return [summarise(app.id, Application(app.application)) for app in self._apps.values()]

    def open(self, app: AppId, deadline: Deadline) -> RecordedApp | None:
        return self._apps.get(app)
