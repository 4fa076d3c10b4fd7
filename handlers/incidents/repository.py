"""Incidents in Redis. What one decision reads and writes, and the jobs that follow from it, are one transaction."""

import hashlib
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, TypeVar, cast

from pydantic import AwareDatetime
from redis import Redis

from diagnostics.model.identity import AppId
from diagnostics.reports.finding import Finding
from handlers.incidents.incident import Incident
from handlers.incidents.jobs import EvaluationJob, about_app
from handlers.storage.best_effort import PREFIX
from handlers.storage.records import S, StoredRecord, parsed, storage
from handlers.storage.work_queue import WorkQueue

T = TypeVar("T")
KEPT_FOR = timedelta(days=7)
"""After the last evaluation, so an open incident stays."""
_SCAN_PAGE = 5000
_THREADS, _INDEXED = f"{PREFIX}incident-threads", "indexed"
_INDEXED_FOR = timedelta(minutes=10)


class EvaluationState(StoredRecord):
    """What is kept about one app from one evaluation to the next."""

    incident: str = ""
    state: str = ""
    changed_at: AwareDatetime | None = None
    looked_at: AwareDatetime | None = None
    unreadable: int = 0
    """Evaluations in a row that could not tell."""
    suspected_since: AwareDatetime | None = None
    """Of a fault behind a green status."""
    outage_since: AwareDatetime | None = None
    """Of one that hides the cause which its thread is about."""
    other_cause_since: AwareDatetime | None = None
    """Of the evaluations in a row that found another cause than its thread names."""
    fingerprint: str = ""
    """Of the Application at the last diagnosis."""
    diagnose_at: AwareDatetime | None = None
    """Until then, an evaluation that finds the same fingerprint makes no diagnosis."""
    rolled_back_in: str = ""
    """The incident whose message says that the app is rolled back."""


class AlertState(StoredRecord):
    """The last known state of one alert."""

    incident: str = ""
    at: AwareDatetime
    firing: bool
    counted_in: str = ""
    """The id of the overflow that counts it, if its incident does not list it."""


class IncidentPointer(StoredRecord):
    """An index entry, from a grouping key in a channel to its incident."""

    incident: str


class RateLimitState(StoredRecord):
    """When a rate limit bucket is next free."""

    free_at: AwareDatetime


class StoredFinding(StoredRecord):
    """An app's latest finding."""

    finding: Finding


class Transaction:
    """One optimistic transaction on the incident records. It runs again if anything that it read has changed."""

    def __init__(self, books: "IncidentRepository", pipe: Any) -> None:
        self.now = books.clock()
        self._repository = books
        self._pipe = pipe
        self._read: dict[str, StoredRecord | None] = {}
        self._written: dict[str, StoredRecord] = {}
        self._jobs: list[tuple[WorkQueue, str, datetime]] = []

    def incident(self, incident_id: str) -> Incident | None:
        return self._get(Incident, f"incident:{incident_id}") if incident_id else None

    def save(self, incident: Incident) -> Incident:
        """Stores an incident, and queues its publishing if Slack must change."""
        old = self.incident(incident.id)
        if old is None or (old.version, old.notes) != (incident.version, incident.notes):
            self.tell_by(incident, self.now)
        return self.keep(incident)

    def keep(self, incident: Incident) -> Incident:
        """Stores an incident without queueing its publishing."""
        self._written[f"incident:{incident.id}"] = incident
        return incident

    def track(self, app: AppId) -> EvaluationState:
        """The app's evaluation state."""
        return self._get(EvaluationState, _of_app("track", app)) or EvaluationState()

    def set_track(self, app: AppId, track: EvaluationState) -> None:
        self._written[_of_app("track", app)] = track

    def set_finding(self, finding: Finding) -> None:
        self._written[_of_app("finding", finding.diagnosis.app)] = StoredFinding(finding=finding)

    def heard(self, alert_id: str) -> AlertState | None:
        """The alert's last known state."""
        return self._get(AlertState, f"alert:{alert_id}")

    def load_heard(self, alert_ids: Sequence[str]) -> None:
        """Reads in two calls what `heard` would read in two for each alert."""
        keys = [key for each in alert_ids if (key := f"alert:{each}") not in self._read]
        if names := [PREFIX + key for key in keys]:
            self._pipe.watch(*names)
            self._read |= {
                key: parsed(AlertState, stored) for key, stored in zip(keys, self._pipe.mget(names), strict=True)
            }

    def set_heard(self, alert_id: str, heard: AlertState) -> None:
        self._written[f"alert:{alert_id}"] = heard

    def about(self, channel: str, key: str) -> Incident | None:
        """The incident under a grouping key."""
        pointer = self._get(IncidentPointer, _of_key(channel, key))
        return self.incident(pointer.incident) if pointer else None

    def point(self, key: str, incident: Incident) -> None:
        """Puts an incident under a grouping key."""
        self._written[_of_key(incident.channel, key)] = IncidentPointer(incident=incident.id)

    def pace(self, lane: str) -> datetime:
        """When a rate limit bucket is next free."""
        found = self._get(RateLimitState, f"pace:{lane}")
        return max(self.now, found.free_at) if found else self.now

    def set_pace(self, lane: str, free_at: datetime) -> None:
        self._written[f"pace:{lane}"] = RateLimitState(free_at=free_at)

    def look_by(self, app: AppId, moment: datetime) -> None:
        """Schedules an evaluation of the app, at this moment at the latest."""
        self._jobs.append((self._repository.looks, about_app(EvaluationJob.LOOK, app), moment))

    def tell_by(self, incident: Incident, moment: datetime) -> None:
        """Schedules the publishing of the incident, at this moment at the latest."""
        self._jobs.append((self._repository.posts, incident.id, moment))

    def commit(self) -> None:
        self._pipe.multi()
        for key, value in self._written.items():
            if value == self._read.get(key):
                self._pipe.expire(PREFIX + key, KEPT_FOR)
            else:
                self._pipe.set(PREFIX + key, value.model_dump_json(), ex=KEPT_FOR)
        for queue, job, moment in dict.fromkeys(self._jobs):
            queue.add_by(self._pipe, job, moment)

    def _get(self, shape: type[S], key: str) -> S | None:
        if key not in self._read:
            self._pipe.watch(PREFIX + key)
            self._read[key] = parsed(shape, self._pipe.get(PREFIX + key))
        return cast(S | None, self._written.get(key) or self._read[key])


class IncidentRepository:
    """The incident records in Redis, with the evaluation queue (`looks`) and the post queue (`posts`)."""

    def __init__(self, redis: Redis, clock: Callable[[], datetime]) -> None:
        self._redis: Any = redis
        self.clock = clock
        self.looks = WorkQueue(redis, "looks", clock)
        self.posts = WorkQueue(redis, "posts", clock)

    def change(self, decide: Callable[[Transaction], T]) -> T:
        """Runs `decide` in a transaction, and again if what it read has changed meanwhile."""

        def attempt(pipe: Any) -> T:
            tx = Transaction(self, pipe)
            result = decide(tx)
            tx.commit()
            return result

        with storage():
            return cast(T, self._redis.transaction(attempt, value_from_callable=True))

    def finding(self, app: AppId) -> Finding | None:
        with storage():
            found = parsed(StoredFinding, self._redis.get(PREFIX + _of_app("finding", app)))
        return found.finding if found else None

    def in_thread(self, channel: str, thread_ts: str) -> Incident | None:
        """The first incident that was posted in this thread. One of the last few minutes may be missed."""
        with storage():
            is_indexed, found = self._redis.hmget(_THREADS, _INDEXED, f"{channel} {thread_ts}")
            found = found if is_indexed else self._index_threads().get(f"{channel} {thread_ts}")
            return parsed(Incident, self._redis.get(f"{PREFIX}incident:{found}")) if found else None

    def _index_threads(self) -> dict[str, str]:
        """Goes through all incidents. It is made anew now and then, since an earlier release may still add some."""
        found: list[tuple[datetime, str, str]] = []
        keys = self._redis.scan_iter(f"{PREFIX}incident:*", count=_SCAN_PAGE)
        while page := list(islice(keys, _SCAN_PAGE)):
            incidents = filter(None, (parsed(Incident, each) for each in self._redis.mget(page)))
            found += ((i.opened_at, f"{i.thread.channel} {i.thread.root}", i.id) for i in incidents if i.thread)
        index = {thread: incident for _, thread, incident in sorted(found, reverse=True)}
        with self._redis.pipeline() as pipe:
            pipe.hset(_THREADS, mapping={_INDEXED: "yes", **index}).expire(_THREADS, _INDEXED_FOR).execute()
        return index


def _of_app(kind: str, app: AppId) -> str:
    return f"{kind}:{app.instance}:{app.namespace}:{app.name}"


def _of_key(channel: str, key: str) -> str:
    return f"about:{channel}:{hashlib.sha256(key.encode()).hexdigest()[:24]}"
