"""The protocols through which the other layers use an Argo CD instance."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Protocol, runtime_checkable

from diagnostics.deadline import Deadline
from diagnostics.fixes.steps.pull_requests import GitControls, ProposedEdit
from diagnostics.fixes.steps.step import Controls
from diagnostics.fleet.app_state import AppState
from diagnostics.fleet.status import AppSummary
from diagnostics.model.base import Json
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Snapshot
from diagnostics.sources.collector import Plan


class OpenApp(Protocol):
    """An app whose Application has been read."""

    @property
    def id(self) -> AppId: ...

    @property
    def application(self) -> Json:
        """Redacted."""

    def collect(self, plan: Plan, deadline: Deadline) -> Snapshot: ...


@runtime_checkable
class RemoteApp(OpenApp, Protocol):
    """An app that is read over a network."""

    @property
    def round_trip_seconds(self) -> float: ...


class Instance(Protocol):
    """An Argo CD instance whose apps can be listed and read."""

    @property
    def name(self) -> str: ...

    @property
    def cache_scope(self) -> str:
        """Differs between any two set-ups that would collect different snapshots."""

    def app_ids(self, deadline: Deadline) -> list[AppId]: ...

    def summaries(self, deadline: Deadline, *, with_owners: bool = False) -> list[AppSummary]:
        """`with_owners` costs far more: Argo CD names an app's ApplicationSet only in the full list."""

    def open(self, app: AppId, deadline: Deadline) -> OpenApp | None:
        """None when it is absent or may not be read: Argo CD does not say which."""


@runtime_checkable
class GuessingInstance(Instance, Protocol):
    """An instance that can open an app by its name while the list of ids is still on its way."""

    def likely_id(self, name: str) -> AppId:
        """It makes no call."""


@runtime_checkable
class WritableInstance(Instance, Protocol):
    """An instance on which fixes can run."""

    def controls(self, app: AppId, project: str) -> Controls: ...


@runtime_checkable
class GitWritableInstance(WritableInstance, Protocol):
    """An instance for whose apps pull requests can be opened."""

    def git_controls(self, app: AppId, project: str, edit: ProposedEdit) -> GitControls:
        """Raises OutOfReachError unless the edit's repository is listed for that."""


@runtime_checkable
class LinkedInstance(Instance, Protocol):
    """An instance with a web UI, to which people paste links."""

    @property
    def addresses(self) -> list[str]: ...


@runtime_checkable
class InstanceWithProjects(Instance, Protocol):
    """An instance whose AppProjects can be listed."""

    def project_labels(self, deadline: Deadline) -> dict[str, dict[str, str]]:
        """By the name of each project that the token may read."""


@runtime_checkable
class WatchableInstance(Instance, Protocol):
    """An instance whose apps can be watched for changes."""

    clock: Callable[[], datetime]

    def pulses(self, deadline: Deadline) -> Iterator[AppState]: ...

    def changes(self) -> Iterator[tuple[AppState, bool] | None]:
        """Each changed app, and whether it is gone; None for a heartbeat. It misses what came before."""
