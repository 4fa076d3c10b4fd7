"""The jobs of the fix queue: run a fix, let a request expire, remind of a paused auto-sync, follow a pull request."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from diagnostics.errors import SourceError
from diagnostics.views.pause import pause_of
from handlers.delivery import NotDeliveredError
from handlers.fixes.approvals import EXPIRED
from handlers.fixes.follower import PullRequestFollower
from handlers.fixes.pull_requests import PullRequestRunner
from handlers.fixes.runner import FixRunner
from handlers.proposals.audit_log import AuditEntry, AuditEvent
from handlers.proposals.proposal import FixOutcome, Proposal, ProposalStage, now
from handlers.proposals.repository import FixJob
from handlers.storage.records import DamagedError, StorageError

_LONGEST_REMINDER_GAP = timedelta(days=1)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FixJobDispatcher:
    """Handles one job of the fix queue. Returns False if the job is to be delivered again."""

    runner: FixRunner
    pull_requests: PullRequestRunner | None = None

    def __call__(self, job: str) -> bool:
        kind, _, proposal_id = job.partition(" ")
        try:
            proposal = self.runner.reporter.ledger.get(proposal_id)
            if proposal is None:
                return True
            if kind == FixJob.RUN:
                return (self.pull_requests if proposal.plan.edit and self.pull_requests else self.runner).run(
                    proposal.id
                )
            if kind == FixJob.FOLLOW:
                return self.pull_requests is None or PullRequestFollower(self.pull_requests, proposal).check()
            (self._expire if kind == FixJob.EXPIRE else self._remind)(proposal)
        except DamagedError:
            raise
        except StorageError as error:
            log.warning("The job `%s` waits: %s", kind, error.cause)
            return False
        return True

    def _expire(self, proposal: Proposal) -> None:
        def expire(current: Proposal) -> tuple[Proposal, list[AuditEntry]]:
            if current.stage is not ProposalStage.PENDING:
                return current, []
            return current.ended(FixOutcome.EXPIRED, EXPIRED), [
                AuditEntry(event=AuditEvent.ENDED, result=FixOutcome.EXPIRED, detail=EXPIRED)
            ]

        reporter = self.runner.reporter
        if proposal.stage is ProposalStage.PENDING:
            reporter.show(reporter.ledger.change(proposal.id, expire))

    def _remind(self, proposal: Proposal) -> None:
        reporter, plan = self.runner.reporter, proposal.plan
        try:
            app = self.runner.recheck.instance.controls(plan.app, plan.project).application()
            pause = pause_of(app) if app else None
            # A later rollback has reminders of its own.
            if pause is None or pause.at != proposal.writes[0].at:
                return
            reporter.announcer.remind(proposal)
            reporter.diagnose_anew(proposal, proposal.approvals[-1].id)
        except (SourceError, NotDeliveredError) as error:
            log.warning("Could not remind of the paused auto-sync of %s: %s", plan.app.address, error)
        # As long again as it has been off, so the gaps double.
        gap = min(_LONGEST_REMINDER_GAP, now() - (proposal.ended_at or now()))
        reporter.ledger.change(proposal.id, lambda current: (current.but(remind_at=now() + gap), ()))
