"""Snapshots, cached for as long as the app's state is the same, and briefly even then."""

import hashlib
import threading
from collections.abc import Callable
from functools import wraps

from pydantic import TypeAdapter

from diagnostics.deadline import Deadline
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import FORMAT_VERSION, SLOW, THROUGH_GIT, History, Snapshot
from diagnostics.sources.collector import Plan
from diagnostics.sources.instance import OpenApp, RemoteApp
from diagnostics.views.facts import Facts
from diagnostics.views.pause import PAUSE
from diagnostics.views.revisions import SEAL
from handlers.concurrency.background import Background
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.cache import Cache

_JSON = TypeAdapter(list[object])
DISTANT_SECONDS = 0.075
"""From this round trip on, a cause's details are worth a second step. A nearby Argo CD is quicker even when busy."""
_PARTIAL_SECONDS = 2.0
"""Enough for a crowd to share a partial answer, too little to hide a recovery."""


class SnapshotCache:
    """Collects a snapshot once for all who ask at the same time, and keeps it briefly."""

    def __init__(self, store: BestEffortStore, scope: str, seconds: float) -> None:
        self._scope = scope
        self._lock = threading.Lock()
        self._under_way: dict[tuple[str, bool], Background[Snapshot]] = {}
        self._cache = Cache(store, Snapshot, lambda made: seconds if made.complete else min(seconds, _PARTIAL_SECONDS))

    def get(
        self, app: OpenApp, plan: Plan, deadline: Deadline, *, fresh: bool = False, history: History | None = None
    ) -> Snapshot:
        """Waits for the slow reads too."""

        def collect() -> Snapshot:
            return app.collect(lambda facts: plan(facts.knowing(history)), deadline)

        return self._cache.get(self._key(app, plan), collect, deadline, fresh=fresh)

    def start(
        self,
        app: OpenApp,
        plan: Plan,
        deadline: Deadline,
        *,
        fresh: bool = False,
        history: History | None = None,
        has_cause: Callable[[object], bool] = lambda _: False,
    ) -> Background[Snapshot]:
        """Shared by all who ask while it lasts.

        It is worth showing whenever only slow reads are outstanding, or only the details of a cause, and settled once
        only Git is. `has_cause` is given what the plan returns.
        """
        key, mine = (self._key(app, plan), fresh), Background[Snapshot]()
        with self._lock:
            shared = self._under_way.setdefault(key, mine)

        @wraps(plan)
        def reporting(facts: Facts) -> None:
            knows_cause = has_cause(plan(facts)) and facts.lacks_only_details
            lacking = {read.topic for read in facts.wanted}
            only_git = lacking.issubset(THROUGH_GIT) and not any(each.traits.decides for each in lacking)
            mine.report(
                facts.snapshot,
                worth_showing=bool(lacking) and (knows_cause or lacking.issubset(SLOW)),
                urgent=knows_cause and not only_git and _is_distant(app),
            )
            if lacking and only_git:
                mine.settle(facts.snapshot)

        def collect() -> Snapshot:
            try:
                return self.get(app, reporting, deadline, fresh=fresh, history=history)
            finally:
                with self._lock:
                    del self._under_way[key]

        if shared is mine:
            mine.start(collect)
        return shared

    def let_others_collect(self, app: OpenApp, plan: Plan) -> None:
        """A first step is not stored, so another replica can only get one by reading for itself."""
        self._cache.let_others_make(self._key(app, plan))

    def _key(self, app: OpenApp, plan: Plan) -> str:
        names = (app.id.instance, app.id.namespace, app.id.name, plan.__name__)
        return "snapshot:" + ":".join((str(FORMAT_VERSION), *names, self._scope, _state(app)))


def _is_distant(app: OpenApp) -> bool:
    return isinstance(app, RemoteApp) and app.round_trip_seconds >= DISTANT_SECONDS


def _state(app: OpenApp) -> str:
    """Not the resourceVersion, which moves at every poll of Git."""
    doc = Doc(app.application)
    status = {key: value for key, value in (doc.get("status") or {}).items() if key != "reconciledAt"}
    state = [doc.get("metadata.uid"), doc.get("metadata.deletionTimestamp"), doc.get("spec"), status]
    state += [doc.get(SEAL), doc.get("metadata.labels"), doc.mapping("metadata.annotations").get(PAUSE)]
    return hashlib.sha256(_JSON.dump_json(state)).hexdigest()[:20]
