"""Snapshots, cached for as long as the app's state is the same, and briefly even then."""

import hashlib
import json

from diagnostics.collector import Plan
from diagnostics.deadline import Deadline
from diagnostics.instance import OpenApp
from diagnostics.snapshot import FORMAT_VERSION, History, Snapshot
from diagnostics.views.application import SEAL
from diagnostics.views.doc import Doc
from diagnostics.views.pause import PAUSE
from handlers.cache import Cache
from handlers.store import Store

_PARTIAL_SECONDS = 2.0
"""Enough for a crowd to share a partial answer, too little to hide a recovery."""


class SnapshotCache:
    def __init__(self, store: Store, scope: str, seconds: float) -> None:
        self._scope = scope
        self._cache = Cache(store, Snapshot, lambda made: seconds if made.complete else min(seconds, _PARTIAL_SECONDS))

    def get(
        self, app: OpenApp, plan: Plan, deadline: Deadline, *, fresh: bool = False, history: History | None = None
    ) -> Snapshot:
        parts = (
            FORMAT_VERSION,
            app.id.instance,
            app.id.namespace,
            app.id.name,
            plan.__name__,
            self._scope,
            _state(app),
        )
        key = "snapshot:" + ":".join(map(str, parts))
        return self._cache.get(
            key, lambda: app.collect(lambda facts: plan(facts.knowing(history)), deadline), deadline, fresh=fresh
        )


def _state(app: OpenApp) -> str:
    """Not the resourceVersion, which moves at every poll of Git."""
    doc = Doc(app.application)
    status = {key: value for key, value in (doc.get("status") or {}).items() if key != "reconciledAt"}
    state = [doc.get("metadata.uid"), doc.get("metadata.deletionTimestamp"), doc.get("spec"), status]
    state += [doc.get(SEAL), doc.mapping("metadata.annotations").get(PAUSE)]
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:20]
