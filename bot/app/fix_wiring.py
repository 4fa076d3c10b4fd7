"""Wires up the fix runner, and starts its worker."""

import threading
from contextlib import ExitStack

from bot.app.scheduler import poll_repeatedly
from handlers.access import AccessPolicy
from handlers.fixes.approvals import Approvals
from handlers.fixes.jobs import FixJobDispatcher
from handlers.fixes.progress import ProgressReporter, PullRequestAnnouncer
from handlers.fixes.pull_requests import PullRequestRunner
from handlers.fixes.recheck import Recheck
from handlers.fixes.runner import FixRunner
from handlers.fixes.settings import FixSettings
from handlers.fixes.sync_checks import SyncChecks
from handlers.proposals.approvers import Approvers
from handlers.storage.work_queue import Worker


def start_fix_worker(
    running: ExitStack,
    *,
    policy: AccessPolicy,
    approvers: Approvers,
    recheck: Recheck,
    reporter: ProgressReporter,
    settings: FixSettings,
    sync_checks: SyncChecks | None = None,
) -> Approvals:
    """Starts the fix worker, and returns the handler of clicks.

    When `running` closes, writes under way are finished, and verification is left to the next worker.
    """
    stopping = threading.Event()
    runner = FixRunner(recheck=recheck, approvers=approvers, reporter=reporter, settings=settings, stopping=stopping)
    announcer = reporter.announcer
    pull_requests = (
        PullRequestRunner(**vars(runner), announcer=announcer) if isinstance(announcer, PullRequestAnnouncer) else None
    )
    worker = Worker(reporter.ledger.queue, FixJobDispatcher(runner, pull_requests), settings.takeover_after)
    poll_repeatedly(running, worker)
    running.callback(stopping.set)
    return Approvals(
        ledger=reporter.ledger,
        policy=policy,
        approvers=approvers,
        recheck=recheck,
        reporter=reporter,
        wake_worker=worker.poll,
        check_sync=sync_checks,
    )
