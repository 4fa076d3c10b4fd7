"""The second steps of answers: each waits for slow reads without holding a limiter slot or a question worker."""

import logging
import threading
from collections.abc import Callable
from enum import Enum, auto

from diagnostics.deadline import Deadline

_SHUTDOWN_GRACE_SECONDS = 5.0
log = logging.getLogger(__name__)


class AnswerStep(Enum):
    """How far the reads had come when an answer was made of them."""

    FIRST = auto()
    SETTLED = auto()
    """Only Git is outstanding. The answer has its cause, its verdict and its usual buttons."""
    WHOLE = auto()
    CUT_SHORT = auto()
    """The bot is shutting down, and waits for them no longer."""


class SecondSteps:
    """The threads that complete preliminary answers."""

    def __init__(self) -> None:
        self.stop = threading.Event()
        self._lock = threading.Lock()
        self._threads: list[threading.Thread] = []

    def start(self, work: Callable[[], None]) -> None:
        def logged() -> None:
            try:
                work()
            except Exception as error:
                # Not its text, which for Slack's errors quotes the whole exchange.
                log.error("No way was left to finish an answer: %s", type(error).__name__)

        thread = threading.Thread(target=logged, name="second-step")
        with self._lock:
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()

    def close(self) -> None:
        """Gives them a moment, and then has each say what it has, so that no message keeps promising more."""
        grace = Deadline(_SHUTDOWN_GRACE_SECONDS)
        with self._lock:
            threads = self._threads
        for thread in threads:
            thread.join(grace.remaining)
        self.stop.set()
        for thread in threads:
            thread.join()
