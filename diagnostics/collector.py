"""Reads what an answer calls for, in parallel and under one deadline."""

import logging
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from diagnostics import errors
from diagnostics.deadline import Deadline
from diagnostics.snapshot import Outcome, Read, Reading, Snapshot
from diagnostics.views.facts import Facts

MOST_READS = 80
PARALLEL_READS = 8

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


def collect(start: Snapshot, plan: Plan, prepare: Prepare, deadline: Deadline) -> Snapshot:
    """Run the plan, start the reads that it lacks, and run it again as they arrive, until it lacks none."""
    started: dict[Read, Future[Reading]] = {}
    pool = ThreadPoolExecutor(PARALLEL_READS, thread_name_prefix="read")
    facts = Facts(start)
    try:
        while deadline.remaining:
            pending = {future for future in started.values() if not future.done()}
            arrived = [future.result() for future in started.values() if future not in pending]
            facts = Facts(_with(start, arrived), facts)
            plan(facts)
            for read in facts.wanted:
                if read not in started and len(started) < MOST_READS:
                    started[read] = pool.submit(_reading, read, prepare(read, facts))
            # A read that was asked for on partial sight, and is no longer, is not waited for.
            awaited = [started[read] for read in facts.wanted if read in started]
            if not awaited:
                spent = f"The limit of {MOST_READS} reads for one answer was reached."
                return _give_up(facts, plan, Outcome.NOT_ASKED, spent)
            wait(awaited, deadline.remaining, FIRST_COMPLETED)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    facts = Facts(_with(start, [f.result() for f in started.values() if f.done() and not f.cancelled()]), facts)
    plan(facts)
    return _give_up(facts, plan, Outcome.TIMED_OUT, f"No answer came within {deadline}.")


def _give_up(facts: Facts, plan: Plan, outcome: Outcome, detail: str) -> Snapshot:
    """Record why each read that the plan still lacks was not made, and each that it then asks for instead."""
    while facts.wanted:
        facts = Facts(_with(facts.snapshot, [_unread(read, outcome, detail) for read in facts.wanted]), facts)
        plan(facts)
    return facts.snapshot


def _with(snapshot: Snapshot, readings: list[Reading]) -> Snapshot:
    return snapshot.but(readings=(*snapshot.readings, *readings))


def _unread(read: Read, outcome: Outcome, detail: str) -> Reading:
    return Reading(read=read, outcome=outcome, detail=detail)


def _reading(read: Read, perform: Callable[[], Any]) -> Reading:
    try:
        return Reading(read=read, outcome=Outcome.FOUND, data=perform())
    except errors.SourceError as error:
        return _unread(read, _OUTCOMES.get(type(error), Outcome.FAILED), str(error))
    except Exception as error:
        log.exception("The %s read failed", read.topic)
        return _unread(read, Outcome.FAILED, f"The answer could not be understood (`{type(error).__name__}`).")
