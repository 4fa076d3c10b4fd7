"""Puts together what runs fixes, and keeps its worker polling."""

import threading
from contextlib import ExitStack

from bot.timers import keep_working
from handlers.access import AccessPolicy
from handlers.fixes.announcing import Reporter
from handlers.fixes.approvers import Approvers
from handlers.fixes.desk import Desk
from handlers.fixes.jobs import Jobs
from handlers.fixes.recheck import Recheck
from handlers.fixes.running import Runner
from handlers.fixes.settings import FixSettings
from handlers.work_queue import Worker


def start_fixing(
    running: ExitStack,
    *,
    policy: AccessPolicy,
    approvers: Approvers,
    recheck: Recheck,
    reporter: Reporter,
    settings: FixSettings,
) -> Desk:
    """When `running` closes, writes under way are finished, and watches are left to the next worker."""
    stopping = threading.Event()
    runner = Runner(recheck=recheck, approvers=approvers, reporter=reporter, settings=settings, stopping=stopping)
    worker = Worker(reporter.ledger.queue, Jobs(runner), settings.takeover_after)
    keep_working(running, worker)
    running.callback(stopping.set)
    return Desk(
        ledger=reporter.ledger,
        policy=policy,
        approvers=approvers,
        recheck=recheck,
        reporter=reporter,
        wake_worker=worker.poll,
    )
