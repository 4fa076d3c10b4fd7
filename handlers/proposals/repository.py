"""Proposals in Redis. A change, its audit entries, the app's lock and the job that follows are one transaction."""

import json
import re
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from pydantic import ValidationError
from redis import Redis

from diagnostics.errors import ArgoWhyError
from diagnostics.fixes.kinds.rollback import Rollback
from diagnostics.fixes.kinds.terminate import TerminateSync
from diagnostics.fixes.plan import FixPlan, digest
from diagnostics.model.doc import Doc
from diagnostics.model.git import PullRequest
from diagnostics.model.snapshot import Snapshot
from handlers import metrics
from handlers.proposals.audit_log import AuditEntry, AuditLog
from handlers.proposals.proposal import FORMAT_VERSION, Proposal, ProposalStage, now
from handlers.storage.best_effort import PREFIX
from handlers.storage.records import DamagedError, StorageError, storage
from handlers.storage.work_queue import WorkQueue

KEPT_FOR = timedelta(days=30)
_KEPT_UNUSED = timedelta(days=1)
"""Past its expiry, so that a late click is told what happened."""
_ID = re.compile(r"[0-9a-f]{32}")
_WAYS_OUT = (TerminateSync.id, Rollback.id)
"""These need not wait for the verification of an earlier fix to end."""

Decide = Callable[[Proposal], tuple[Proposal, Sequence[AuditEntry]]]
"""Gives the next state from the present one. It runs again if that has changed meanwhile."""


class FixJob(StrEnum):
    """The kind of a job in the fix queue, which is the first word of its text."""

    RUN = "run"
    EXPIRE = "expire"
    REMIND = "remind"
    FOLLOW = "follow"


class BusyError(ArgoWhyError):
    """Another fix has the app."""


class ProposalRepository:
    """The proposals in Redis, with their audit log and job queue."""

    def __init__(self, redis: Redis) -> None:
        self._redis: Any = redis
        self.audit = AuditLog(redis)
        self.queue = WorkQueue(redis, "fixes")

    def offer(self, proposals: Sequence[Proposal]) -> None:
        with storage(", so no fix can run"):
            pipe = self._redis.pipeline()
            for proposal in proposals:
                pipe.set(_key(proposal.id), proposal.model_dump_json(), ex=proposal.expires - now() + _KEPT_UNUSED)
            pipe.execute()

    def get(self, proposal_id: str) -> Proposal | None:
        with storage(", so no fix can run. Nothing was changed"):
            return _parsed(self._redis.get(_key(proposal_id))) if _ID.fullmatch(proposal_id) else None

    def change(self, proposal_id: str, decide: Decide) -> Proposal:
        def attempt(pipe: Any) -> tuple[Proposal, Proposal, list[AuditEntry]]:
            old = _parsed(pipe.get(_key(proposal_id)))
            if old is None:
                raise StorageError("Redis has lost this fix.")
            new, entries = decide(old)
            owns_lock = self._watch_lock(pipe, old, new)
            pipe.multi()
            pipe.set(_key(new.id), new.model_dump_json(), ex=KEPT_FOR)
            self._stage_follow_up(pipe, old, new, owns_lock=owns_lock)
            staged = [entry.about(new) for entry in entries]
            for entry in staged:
                self.audit.stage(pipe, entry)
            return old, new, staged

        with storage():
            result: tuple[Proposal, Proposal, list[AuditEntry]] = self._redis.transaction(
                attempt, _key(proposal_id), value_from_callable=True
            )
        before, after, entries = result
        for entry in entries:
            self.audit.announce(entry)
        if after.stage is ProposalStage.ENDED and before.stage is not ProposalStage.ENDED:
            metrics.FIXES.labels(after.outcome).inc()
        return after

    def has_the_app(self, proposal: Proposal) -> bool:
        """Whether this proposal holds the app's lock."""
        with storage():
            return bool(self._redis.get(_lock_key(proposal.plan)) == proposal.id)

    def take_turn(self, proposal: Proposal) -> bool:
        """Whether this proposal may now write its branch. Fixes with the same edit go one after another."""
        key = f"{PREFIX}branch:{proposal.plan.first_branch}"

        def attempt(pipe: Any) -> bool:
            holder = pipe.get(key)
            other = _parsed(pipe.get(_key(holder))) if holder and holder != proposal.id else None
            if other and other.stage is not ProposalStage.ENDED:
                return False
            pipe.multi()
            pipe.set(key, proposal.id, ex=KEPT_FOR)
            return True

        with storage():
            return bool(self._redis.transaction(attempt, key, value_from_callable=True))

    def becomes_follower(self, proposal: Proposal, pull_request: PullRequest) -> bool:
        """Unless another is following it still. A proposal asks only in its turn."""
        key = f"{PREFIX}follower:{digest(pull_request.link)}"
        with storage():
            holder = self._redis.get(key)
            other = self.get(holder) if holder and holder != proposal.id else None
            if other and other.following and not other.following.is_over:
                return False
            self._redis.set(key, proposal.id, ex=KEPT_FOR)
            return True

    def save_evidence(self, proposal: Proposal, snapshot: Snapshot) -> None:
        with storage():
            self._redis.set(f"{PREFIX}evidence:{proposal.reference}", snapshot.model_dump_json(), ex=KEPT_FOR)

    def _watch_lock(self, pipe: Any, old: Proposal, new: Proposal) -> bool:
        """Whether this proposal has the app, or may take it now. Time alone never frees it."""
        if new.plan.edit or new.stage is old.stage or new.stage not in (ProposalStage.RUNNING, ProposalStage.ENDED):
            return False
        pipe.watch(_lock_key(new.plan))
        holder = pipe.get(_lock_key(new.plan))
        if new.stage is ProposalStage.ENDED:
            return bool(holder == new.id)
        # If it is this very fix, a rival click has just won, and the transaction runs again.
        other = _parsed(pipe.get(_key(holder))) if holder and holder != new.id else None
        if other and other.stage is ProposalStage.RUNNING:
            raise BusyError(f"Another fix, `{other.plan.id}`, is running on this app.", "Wait for its result.")
        if other and other.stage is ProposalStage.WATCHING and new.plan.id not in _WAYS_OUT:
            raise BusyError(
                f"I am still watching what another fix, `{other.plan.id}`, does to this app.",
                "Until it has a result, only `terminate` and `rollback` can run.",
            )
        return True

    def _stage_follow_up(self, pipe: Any, old: Proposal, new: Proposal, *, owns_lock: bool) -> None:
        if new.remind_at and new.remind_at != old.remind_at:
            self.queue.add_at(pipe, f"{FixJob.REMIND} {new.id}", new.remind_at)
        if (check_at := _check_at(new)) and check_at != _check_at(old):
            self.queue.add_at(pipe, f"{FixJob.FOLLOW} {new.id}", check_at)
        if new.stage is old.stage:
            return
        if new.stage is ProposalStage.PENDING:
            self.queue.add_at(pipe, f"{FixJob.EXPIRE} {new.id}", new.expires)
        elif new.stage is ProposalStage.RUNNING:
            # A pull request changes no app, and must hold up no rollback.
            if not new.plan.edit:
                pipe.set(_lock_key(new.plan), new.id, ex=KEPT_FOR)
            self.queue.add(pipe, f"{FixJob.RUN} {new.id}")
        elif owns_lock:
            pipe.delete(_lock_key(new.plan))


def _check_at(proposal: Proposal) -> datetime | None:
    """When its pull request is next looked at. The first time is when the fix ends."""
    return (proposal.following.check_at or proposal.ended_at) if proposal.following else None


def _parsed(stored: str | None) -> Proposal | None:
    if stored is None:
        return None
    try:
        if Doc(json.loads(stored)).number("format") <= FORMAT_VERSION:
            return Proposal.model_validate_json(stored)
    except (ValueError, ValidationError) as error:
        raise DamagedError("What Redis holds of this fix is damaged.", "Ask again for a new button.") from error
    raise StorageError("This fix was stored by a newer release of me.", "Try again when all replicas are upgraded.")


def _key(proposal_id: str) -> str:
    return f"{PREFIX}fix:{proposal_id}"


def _lock_key(plan: FixPlan) -> str:
    app = plan.app
    return f"{PREFIX}fixing:{app.instance}" + ("" if plan.affects_all else f":{app.namespace}:{app.name}")
