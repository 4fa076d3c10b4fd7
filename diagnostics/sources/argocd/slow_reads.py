"""Keeps the slow reads from taking every call to an Argo CD."""

from collections.abc import Callable
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import TooSlowError
from diagnostics.model.snapshot import RENDERS, SLOW, Read
from diagnostics.sources.collector import SLOW_SECONDS
from diagnostics.sources.common.call_slots import CallSlots


class SlowReads:
    """Caps on the slow reads in progress, which leave a quarter of the calls to the reads that find a cause."""

    def __init__(self, parallel_calls: int) -> None:
        self.seconds = SLOW_SECONDS
        # A comparison renders two revisions at once, so the renders take up to half of the calls.
        self._renders, self._others = (CallSlots(max(1, parallel_calls // 4)) for _ in range(2))

    def perform(self, read: Read, call: Callable[[], Any], limit: Deadline) -> Any:
        # A read of Git takes a turn for each of its renders, and none while it waits for the Git host.
        if read.topic not in SLOW or read.topic.traits.through_git:
            return call()
        with (self._renders if read.topic in RENDERS else self._others).held(limit.remaining) as has_turn:
            if not has_turn:
                raise TooSlowError(f"Argo CD was busy with my other slow requests for all of {limit}.")
            return call()
