"""Work with a Git host that goes on when the answer that asked for it can wait no longer."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from diagnostics.errors import SourceError

T = TypeVar("T")
MOST_JOBS = 64
"""For one host, most of them waiting for their turn."""
_CLOSING_SECONDS = 2


class HostJobs:
    """The jobs in progress for one listed host. Not a thread pool, for whose threads Python waits at its exit."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: dict[Hashable, Future[Any]] = {}
        self._closed = False

    def start(self, key: Hashable, work: Callable[[], T]) -> Future[T]:
        """Joins the job with this key, if it is in progress."""
        with self._lock:
            self.check_open()
            if key not in self._running:
                if len(self._running) >= MOST_JOBS:
                    raise SourceError("Too many of my requests wait for the Git host.", "Try again later.")
                future: Future[T] = Future()
                threading.Thread(target=self._run, args=(key, work, future), name="git", daemon=True).start()
                self._running[key] = future
            return self._running[key]

    def check_open(self) -> None:
        if self._closed:
            raise SourceError("I stopped reading Git, since I am shutting down.")

    def wait(self, seconds: float) -> bool:
        """Whether all have ended, also those that they started."""
        while True:
            with self._lock:
                running = list(self._running.values())
            if not running or wait(running, seconds).not_done:
                return not running

    def close(self) -> None:
        self._closed = True
        self.wait(_CLOSING_SECONDS)

    def _run(self, key: Hashable, work: Callable[[], T], future: Future[T]) -> None:
        try:
            try:
                result = work()
            finally:
                with self._lock:
                    del self._running[key]
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(result)
