"""The collector: makes the reads that an answer needs, in parallel and within its time limits."""

import logging
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from diagnostics import errors
from diagnostics.deadline import Deadline
from diagnostics.model.snapshot import SLOW, THROUGH_GIT, Outcome, Read, Reading, Snapshot
from diagnostics.views.facts import Facts

MOST_READS = 80
PARALLEL_READS = 8
SLOW_SECONDS = 60.0
"""As long as Argo CD itself waits for its repo server by default."""

Plan = Callable[[Facts], object]
"""A pure function that builds an answer. Whatever it looks up is what gets read."""
Prepare = Callable[[Read, Facts], Callable[[], Any]]
"""Gives the call that performs a read."""

_OUTCOMES = {
    errors.AbsentError: Outcome.ABSENT,
    errors.DeniedError: Outcome.DENIED,
    errors.TooSlowError: Outcome.TIMED_OUT,
    errors.OutOfReachError: Outcome.NOT_ASKED,
}
log = logging.getLogger(__name__)


class TimeLimits:
    """How long each read of one answer may take. The slow reads share one limit, and the others the deadline.

    Those of Git share another, which begins with the first of them.
    """

    def __init__(self, deadline: Deadline, slow_seconds: float = SLOW_SECONDS) -> None:
        self._quick = deadline
        self._slow = Deadline(max(slow_seconds, deadline.seconds))
        self._git: Deadline | None = None

    def of(self, read: Read) -> Deadline:
        if read.topic in THROUGH_GIT:
            self._git = self._git or Deadline(self._slow.seconds)
            return self._git
        return self._slow if read.topic in SLOW else self._quick

    def renew(self) -> None:
        """A slow read has ended. What it leads to must not fail for the time that it took."""
        self._quick = Deadline(self._quick.seconds)


def collect(
    start: Snapshot,
    plan: Plan,
    prepare: Prepare,
    deadline: Deadline,
    *,
    limits: TimeLimits | None = None,
    read_ahead: Callable[[Facts], None] = lambda _: None,
) -> Snapshot:
    """Run the plan, start the reads that it lacks, and run it again as they arrive, until it lacks none.

    Without `limits`, the deadline holds for the slow reads too. `read_ahead` is called once each round's reads have
    started, if the plan wants that.
    """
    started: dict[Read, tuple[Future[Reading], Deadline]] = {}
    ended: dict[Read, Reading] = {}
    # Two pools, so that no quick read waits behind slow ones.
    quick, slow = (ThreadPoolExecutor(PARALLEL_READS, thread_name_prefix=name) for name in ("read", "slow-read"))
    facts = Facts(start)
    try:
        while True:
            for read, (future, limit) in started.items():
                if read not in ended and (future.done() or not limit.remaining):
                    ended[read] = future.result() if future.done() else _timed_out(read, limit)
                    if limits and read.topic in SLOW:
                        limits.renew()
            facts = Facts(_with(start, [ended[read] for read in started if read in ended]), facts)
            plan(facts)
            for read in _due(facts.wanted, started):
                if read not in started and len(started) < MOST_READS:
                    limit = limits.of(read) if limits else deadline
                    pool = slow if read.topic in SLOW else quick
                    future = pool.submit(_reading, read, prepare(read, facts)) if limit.remaining else Future()
                    started[read] = future, limit
            if facts.reads_ahead:
                read_ahead(facts)
            # A read that was asked for on partial sight, and is no longer, is not waited for.
            awaited = [started[read] for read in facts.wanted if read in started]
            if not awaited:
                spent = f"The limit of {MOST_READS} reads for one answer was reached."
                return give_up(facts, plan, Outcome.NOT_ASKED, spent)
            wait([future for future, _ in awaited], min(limit.remaining for _, limit in awaited), FIRST_COMPLETED)
    finally:
        for pool in (quick, slow):
            pool.shutdown(wait=False, cancel_futures=True)


def _due(wanted: list[Read], started: Collection[Read]) -> list[Read]:
    """Git waits until nothing else is lacking, so that it takes no time or turn from the diagnosis."""
    others = [read for read in wanted if read.topic not in THROUGH_GIT]
    return others if others and not any(read.topic in THROUGH_GIT for read in started) else wanted


def give_up(facts: Facts, plan: Plan, outcome: Outcome, detail: str) -> Snapshot:
    """Record why each read that the plan still lacks was not made, and each that it then asks for instead."""
    while facts.wanted:
        facts = Facts(_with(facts.snapshot, [_unread(read, outcome, detail) for read in facts.wanted]), facts)
        plan(facts)
    return facts.snapshot


def _with(snapshot: Snapshot, readings: list[Reading]) -> Snapshot:
    return snapshot.but(readings=(*snapshot.readings, *readings))


def _unread(read: Read, outcome: Outcome, detail: str) -> Reading:
    return Reading(read=read, outcome=outcome, detail=detail)


def _timed_out(read: Read, limit: Deadline) -> Reading:
    return _unread(read, Outcome.TIMED_OUT, f"No answer came within {limit}.")


def _reading(read: Read, perform: Callable[[], Any]) -> Reading:
    try:
        return Reading(read=read, outcome=Outcome.FOUND, data=perform())
    except errors.SourceError as error:
        return _unread(read, _OUTCOMES.get(type(error), Outcome.FAILED), str(error))
    except Exception as error:
        log.exception("The %s read failed", read.topic)
        return _unread(read, Outcome.FAILED, f"The answer could not be understood (`{type(error).__name__}`).")
