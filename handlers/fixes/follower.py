"""Follows a pull request until it is closed, or its merge is live and judged. Each check is a short job of its own."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from diagnostics.errors import SourceError
from diagnostics.text.words import span
from handlers.delivery import NotDeliveredError
from handlers.fixes.merge_check import MergeCheck
from handlers.fixes.pull_requests import PullRequestRunner
from handlers.proposals.audit_log import AuditEntry, AuditEvent
from handlers.proposals.following import Following, News, NewsKind
from handlers.proposals.proposal import FixOutcome, Proposal, now

FOLLOW_FOR = timedelta(days=14)
"""While it is open, and as long again after its merge."""
SHORTEST_GAP, LONGEST_GAP = timedelta(seconds=2), timedelta(minutes=5)
_GROWTH = 8
_RETRY_NEWS_FOR = timedelta(hours=1)
_RESULTS = {NewsKind.HEALTHY: FixOutcome.HEALTHY, NewsKind.NOT_FIXED: FixOutcome.NOT_FIXED}
log = logging.getLogger(__name__)


class PullRequestFollower:
    """Makes one check of a proposal's pull request, tells what is new, and schedules the next."""

    def __init__(self, runner: PullRequestRunner, proposal: Proposal) -> None:
        self._runner = runner
        self._proposal = proposal

    def check(self) -> bool:
        """False when the job is to be delivered again."""
        following = self._proposal.following
        # A job that comes again after it has scheduled the next check must not start a second chain of them.
        if following is None or (following.check_at and following.check_at > now()):
            return True
        # The thread hears first that it was opened.
        is_due = self._proposal.told or now() - following.since > _RETRY_NEWS_FOR
        if is_due and not following.is_over:
            self._look(following)
        all_told = self._tell()
        if (following := self._proposal.following) and not (following.is_over and all_told):
            check_at = now() + min(LONGEST_GAP, max(SHORTEST_GAP, (now() - following.since) / _GROWTH))
            self._change(lambda current: current.but(check_at=check_at))
        return True

    def _look(self, following: Following) -> None:
        proposal, runner = self._proposal, self._runner
        check = MergeCheck(runner.recheck, runner.settings, proposal, following)
        try:
            check.run()
        except SourceError as error:
            log.warning("Could not follow the pull request of the fix %s: %s", proposal.reference, error)
        began = check.following.merged_at or proposal.ended_at or now()
        if now() - began > FOLLOW_FOR and not check.following.is_over:
            what = "merged and live" if check.following.merged_at else "merged"
            text = f"I have not seen {check.link} {what} in {span(FOLLOW_FOR)}, and have stopped following it."
            check.note(NewsKind.GIVEN_UP, text)

        def record(current: Proposal) -> tuple[Proposal, list[AuditEntry]]:
            if current.following != following:
                return current, []
            entries = map(_entry, check.following.news[len(following.news) :])
            return current.but(following=check.following, pull_request=check.pull_request), list(entries)

        self._proposal = runner.reporter.ledger.change(proposal.id, record)

    def _tell(self) -> bool:
        """Whether nothing is left to tell. What Slack will not take for an hour is in the audit log alone."""
        reporter, following = self._runner.reporter, self._proposal.following
        untold = [each for each in following.news if not each.told] if following else []
        for news in untold:
            try:
                self._runner.announcer.show_news(self._proposal, news)
            except NotDeliveredError as error:
                log.warning("%s", error)
                if following and now() - following.since < _RETRY_NEWS_FOR:
                    return False
            self._mark_told(news)
            if news.kind.brings_a_diagnosis:
                with suppress(NotDeliveredError):
                    reporter.diagnose_anew(self._proposal, self._proposal.approvals[-1].id)
        if untold:
            reporter.show(self._proposal)
        return True

    def _mark_told(self, news: News) -> None:
        def marked(current: Following) -> Following:
            return current.but(news=tuple(each.but(told=True) if each == news else each for each in current.news))

        self._change(marked)

    def _change(self, change: Callable[[Following], Following]) -> None:
        self._proposal = self._runner.reporter.ledger.change(
            self._proposal.id,
            lambda current: (current.but(following=current.following and change(current.following)), ()),
        )


def _entry(news: News) -> AuditEntry:
    result = _RESULTS.get(news.kind, FixOutcome.DONE)
    return AuditEntry(event=AuditEvent.ENDED, result=result, news=news.kind, detail=news.text)
