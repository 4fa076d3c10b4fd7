"""Work on a thread of its own, whose result so far can be shown before it ends."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from diagnostics.deadline import Deadline

T = TypeVar("T")
_POLL_SECONDS = 0.1
_SECONDS_TO_SHOW = 0.5


class Background(Generic[T]):
    """A task on its own thread, with a partial result. Any number of threads may wait for it."""

    def __init__(self) -> None:
        self.result: Future[T] = Future()
        self.so_far: T | None = None
        self.settled: T | None = None
        """The result as it was when only additions were outstanding. It stands, whatever they bring."""
        self.may_add = threading.Event()
        """Set once the settled result has been shown, or by whoever will not show it."""
        self._worth_showing = False
        self._urgent = False
        self._changed = threading.Condition()

    def start(self, work: Callable[[], T]) -> None:
        # A daemon, since whoever waits for it at shutdown gives up, and nothing else needs it.
        threading.Thread(target=self._run, args=[work], name="background", daemon=True).start()

    def report(self, so_far: T, *, worth_showing: bool, urgent: bool = False) -> None:
        """What is `urgent` should be shown without waiting for the rest."""
        with self._changed:
            self.so_far, self._worth_showing, self._urgent = so_far, worth_showing, urgent
            self._changed.notify_all()

    def settle(self, result: T) -> None:
        """Only the first call counts. It waits a moment for the result to be shown, which more work would slow."""
        if self.settled is None:
            with self._changed:
                self.settled = result
                self._changed.notify_all()
            self.may_add.wait(_SECONDS_TO_SHOW)

    @property
    def has_settled(self) -> bool:
        return self.result.done() or self.settled is not None

    def settles_within(self, patience: Deadline, *, unless_urgent: bool = False) -> bool:
        """False once there is something worth showing, and the deadline has passed or, if asked, that is urgent."""
        with self._changed:
            self._changed.wait_for(lambda: self.has_settled or (unless_urgent and self._urgent), patience.remaining)
            self._changed.wait_for(lambda: self.has_settled or self._worth_showing)
        return self.has_settled

    def until_settled(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.has_settled)

    def settles_before(self, stop: threading.Event) -> bool:
        """False once `stop` is set and there is anything to show."""
        return self._wait_for(lambda: self.has_settled, stop)

    def ends_before(self, stop: threading.Event) -> bool:
        return self._wait_for(self.result.done, stop)

    def _wait_for(self, condition: Callable[[], bool], stop: threading.Event) -> bool:
        with self._changed:
            while not (condition() or (stop.is_set() and self.so_far is not None)):
                self._changed.wait(_POLL_SECONDS)
        return condition()

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self.result.set_result(work())
        except Exception as error:
            self.result.set_exception(error)
        with self._changed:
            self._changed.notify_all()
