"""Periodic tasks."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.background import BackgroundScheduler

from handlers.storage.work_queue import Worker

POLL = timedelta(seconds=1)
log = logging.getLogger(__name__)


def repeat(running: ExitStack, action: Callable[[], None], every: timedelta) -> None:
    """Calls `action` periodically until `running` closes, which waits for a call under way. Calls never overlap."""
    scheduler = BackgroundScheduler(timezone=UTC)
    seconds = every.total_seconds()
    scheduler.add_job(action, "interval", seconds=seconds, next_run_time=datetime.now(UTC), misfire_grace_time=None)
    scheduler.start()
    running.callback(scheduler.shutdown)


def repeat_without_waiting(running: ExitStack, action: Callable[[], None], every: timedelta) -> None:
    """Like `repeat`, but it begins with a pause, and no shutdown waits for a call: one may sit out a rate limit."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(every.total_seconds()):
            try:
                action()
            except Exception:
                log.exception("A periodic task failed")

    threading.Thread(target=loop, name="periodic", daemon=True).start()
    running.callback(stop.set)


def poll_repeatedly(running: ExitStack, worker: Worker) -> None:
    """Polls a worker until `running` closes.

    While it finishes its jobs, the polls go on, so that no other replica takes them.
    """
    worker.poll()
    repeat(running, worker.poll, POLL)
    running.callback(worker.close)
