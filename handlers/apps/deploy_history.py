"""What the bot remembers of an app between questions: which of its deploys were healthy, and how long they took."""

from datetime import timedelta

from pydantic import ValidationError

from diagnostics.analysis.allowance import usual_of
from diagnostics.fleet.app_state import AppState
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import History
from diagnostics.sources.instance import OpenApp
from diagnostics.views.application import Application
from handlers.storage.best_effort import BestEffortStore

_KEPT_FOR = timedelta(days=90)
_MOST_DEPLOYS = 10


class DeployHistory:
    """A best-effort record of how each app's last deploys fared, and how long they took."""

    def __init__(self, store: BestEffortStore) -> None:
        self._store = store

    def history(self, app: OpenApp) -> History | None:
        return self._load(_key(app.id, Application(app.application).uid))

    def usual_time(self, pulse: AppState) -> timedelta | None:
        return usual_of((self._load(_key(pulse.app, pulse.uid)) or History()).deploy_seconds)

    def note(self, opened: OpenApp, *, healthy: bool, failing: bool = False) -> None:
        """Records whether the last deploy is healthy. A fault overrides an earlier record: a crash can come late."""
        app = Application(opened.application)
        if not app.deploys or app.busy or app.operation.failed or app.last_sync_is_uncertain:
            return
        # An app can need someone, as for drift, and be neither.
        agreed = healthy if healthy == (app.health == "Healthy") else None
        faulty = failing if failing or healthy else None
        self._record(_key(opened.id, app.uid), app.deploys[-1].number("id"), healthy=agreed, faulty=faulty)

    def note_settled(self, pulse: AppState, took: timedelta | None) -> None:
        """Records that the last deploy has been healthy for a while. Argo CD's word clears no fault."""
        if pulse.deploy is not None:
            self._record(_key(pulse.app, pulse.uid), pulse.deploy, healthy=True, faulty=None, took=took)

    def _record(
        self, key: str, deploy: int, *, healthy: bool | None, faulty: bool | None, took: timedelta | None = None
    ) -> None:
        """None leaves that part of the record as it is."""
        known = self._load(key) or History()
        seconds = (*known.deploy_seconds, *([] if took is None else [took.total_seconds()]))[-_MOST_DEPLOYS:]
        updated = History(
            healthy_deploys=_noted(known.healthy_deploys, deploy, belongs=healthy),
            faulty_deploys=_noted(known.faulty_deploys, deploy, belongs=faulty),
            deploy_seconds=seconds,
        )
        if healthy or updated != known:
            self._store.put(key, updated.model_dump_json().encode(), _KEPT_FOR.total_seconds())

    def _load(self, key: str) -> History | None:
        stored = self._store.get(key)
        try:
            return History.model_validate_json(stored) if stored else None
        except ValidationError:
            return None


def _noted(deploys: tuple[int, ...], deploy: int, *, belongs: bool | None) -> tuple[int, ...]:
    if belongs is None:
        return deploys
    return (*(each for each in deploys if each != deploy), *[deploy] * belongs)[-_MOST_DEPLOYS:]


def _key(app: AppId, uid: str) -> str:
    """A deploy's id means nothing to a new app of the same name."""
    return f"learned:{app.instance}:{uid}"
