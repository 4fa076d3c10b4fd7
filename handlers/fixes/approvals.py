"""Handles a click on a fix's button: who pressed, whether they may, and what the proposal becomes.

It writes to no cluster.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol, runtime_checkable

from diagnostics.errors import ArgoWhyError
from diagnostics.fixes.plan import FixPlan
from diagnostics.fixes.steps.step import GuardError
from diagnostics.reports.sync_check import SyncCheck, checked_sync
from handlers.access import AccessPolicy, Asker, NotAllowedError
from handlers.commands.replies import Problem
from handlers.fixes.progress import ProgressReporter
from handlers.fixes.recheck import CHANGED_TEAMS, Recheck, StaleError
from handlers.fixes.sync_checks import SyncChecks
from handlers.proposals.approvers import Approvers
from handlers.proposals.audit_log import AuditEntry, AuditEvent
from handlers.proposals.proposal import FixOutcome, Person, Place, Proposal, ProposalStage, now
from handlers.proposals.repository import Decide, ProposalRepository
from handlers.storage.records import StorageError
from handlers.teams import Projects

EXPIRED = "It has expired, so nothing ran."
_UNKNOWN_BUTTON = ("I do not know this button: it is too old, or not mine.", "Nothing ran. Ask again for a new one.")
log = logging.getLogger(__name__)


class Action(StrEnum):
    """Which button was pressed: the fix's own, Approve or Reject."""

    PRESS = "fix"
    APPROVE = "approve"
    REJECT = "reject"


@dataclass(frozen=True, kw_only=True)
class Click:
    """A click on one of a fix's buttons."""

    asker: Asker
    user_name: str = ""
    action: Action
    tag: str = ""
    proposal_id: str
    message_ts: str = ""
    """Empty for a message that only the clicker sees."""
    thread_ts: str = ""


class ClickResponder(Protocol):
    """Replies privately to whoever clicked."""

    def refused(self, problem: Problem) -> None: ...

    def accepted(self, proposal: Proposal) -> None: ...


@runtime_checkable
class PreviewResponder(ClickResponder, Protocol):
    """A responder that can also show a fix's whole preview, with the button that runs it."""

    def preview(self, proposal: Proposal) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Approvals:
    """The approval workflow: turns clicks into changes of a proposal."""

    ledger: ProposalRepository
    policy: AccessPolicy
    approvers: Approvers
    recheck: Recheck
    reporter: ProgressReporter
    wake_worker: Callable[[], None]
    check_sync: SyncChecks | None = None

    def click(self, click: Click, clicker: ClickResponder) -> None:
        """Handles one click. Always says something, and leaves an audit entry unless it only shows a preview."""
        proposal = None
        try:
            self.policy.check_workspace(click.asker)
            proposal = self.ledger.get(click.proposal_id)
            changed = self._decide(click, _require_own_button(click, proposal))
        except Exception as error:
            if not isinstance(error, ArgoWhyError):
                log.exception("A click could not be handled")
                error = ArgoWhyError("I hit an internal error.", "Tell whoever runs me: my log has the details.")
            entry = AuditEntry(
                event=AuditEvent.REFUSED, user=click.asker.user, channel=click.asker.channel, detail=error.cause
            )
            self.ledger.audit.add(entry.about(proposal) if proposal else entry)
            found = proposal.pull_request if proposal else None
            clicker.refused(Problem(cause=error.cause, remedy=error.remedy, pull_request=found))
            return
        if changed.is_open and click.tag == changed.preview_tag:
            if isinstance(clicker, PreviewResponder):
                clicker.preview(changed.but(check=self._check(changed.plan, click.asker, in_private=True)))
            return
        if changed.stage is ProposalStage.RUNNING:
            self.wake_worker()
        else:
            self.reporter.show(changed)
        clicker.accepted(changed)
        if changed.outcome in (FixOutcome.STALE, FixOutcome.EXPIRED, FixOutcome.REFUSED):
            self.reporter.diagnose_anew(changed, click.asker.user)

    def _decide(self, click: Click, proposal: Proposal) -> Proposal:
        user, plan = click.asker.user, proposal.plan
        _require_open(proposal)
        self.approvers.read_projects()
        if click.action is Action.REJECT:
            if user != proposal.requester and not self.approvers.may_reject(user, plan):
                raise NotAllowedError("Only an approver, or whoever asked for it, may reject this.")
            return self._end(click, proposal, FixOutcome.REJECTED, "It was rejected, so nothing ran.")
        if obstacle := self.approvers.obstacle(plan):
            raise NotAllowedError(obstacle, "Nothing ran.")
        # Whoever sees the app gets its preview, with no look-up of groups, which Slack rations.
        only_looks = click.tag == proposal.preview_tag and self._visible(click.asker, in_private=True).shows(plan)
        approves = not only_looks and plan.risk != "safe" and self.approvers.may_approve(user, plan)
        if not approves and not self.policy.grant(click.asker).to_asker.shows(plan):
            raise NotAllowedError(*_UNKNOWN_BUTTON)
        if now() > proposal.expires:
            return self._end(click, proposal, FixOutcome.EXPIRED, EXPIRED)
        if click.tag == proposal.preview_tag:
            # The next press is on a private message, which does not tell where this button is.
            return self._commit(proposal, lambda current: (_with_source(click, current), ()))
        if self.approvers.go_by_labels(plan) and self.approvers.has_changed_teams(plan, self.recheck.labels_now(plan)):
            return self._end(click, proposal, FixOutcome.STALE, f"Nothing ran. {CHANGED_TEAMS}")
        if approves or plan.risk == "safe":
            return self._approve(click, proposal)
        return self._request_approval(click, proposal)

    def _request_approval(self, click: Click, proposal: Proposal) -> Proposal:
        def ask(current: Proposal) -> tuple[Proposal, list[AuditEntry]]:
            if current.stage is not ProposalStage.OFFERED:
                raise NotAllowedError("You may not approve this fix.", "Its approvers have been asked.")
            return self._pending(click, current), [_entry(AuditEvent.ASKED, click, current.plan.summary)]

        return self._if_current(click, proposal, ask) if proposal.stage is ProposalStage.OFFERED else ask(proposal)[0]

    def _approve(self, click: Click, proposal: Proposal) -> Proposal:
        user = click.asker.user
        # An approval lapses with the right to give it.
        lapsed = [each for each in proposal.approvals if not self.approvers.may_approve(each.id, proposal.plan)]

        def approve(current: Proposal) -> tuple[Proposal, list[AuditEntry]]:
            _require_open(current)
            if any(each.id == user for each in current.approvals):
                raise NotAllowedError("You have approved this already.", "It takes a second, different approver.")
            approvals = (
                *(each for each in current.approvals if each not in lapsed),
                Person(id=user, name=click.user_name),
            )
            if len(approvals) < current.needs:
                changed = self._pending(click, current)
            else:
                changed = self._with_place(click, current).but(stage=ProposalStage.RUNNING, approved_at=now())
            lapses = (AuditEntry(event=AuditEvent.LAPSED, user=each.id) for each in current.approvals if each in lapsed)
            return changed.but(approvals=approvals), [*lapses, _entry(AuditEvent.APPROVED, click, current.plan.summary)]

        # The worker checks again before it writes. A second person should not be woken for a stale plan either.
        if approve(proposal)[0].stage is ProposalStage.PENDING:
            return self._if_current(click, proposal, approve)
        return self._commit(proposal, approve)

    def _if_current(self, click: Click, proposal: Proposal, decide: Decide) -> Proposal:
        try:
            self.recheck(proposal.plan, with_git=False)
        except (StaleError, GuardError) as error:
            outcome = FixOutcome.STALE if isinstance(error, StaleError) else FixOutcome.REFUSED
            return self._end(click, proposal, outcome, f"Nothing ran. {error}")
        place = self._with_place(click, proposal).place or Place(channel=proposal.channel)
        check = self._check(proposal.plan, click.asker.but(channel=place.channel), in_private=False)
        return self._commit(proposal, lambda current: decide(current.but(check=check)))

    def _check(self, plan: FixPlan, asker: Asker, *, in_private: bool) -> SyncCheck | None:
        """Of a sync, with only the apps that its readers may see."""
        if not (self.check_sync and checked_sync(plan)):
            return None
        return self.check_sync(plan, self._visible(asker, in_private=in_private))

    def _visible(self, asker: Asker, *, in_private: bool) -> Projects:
        try:
            grant = self.policy.grant(asker)
        except ArgoWhyError:
            # An approver's click counts even where they may not ask.
            return Projects(())
        return grant.to_asker if in_private else grant.to_channel

    def _end(self, click: Click, proposal: Proposal, outcome: FixOutcome, report: str) -> Proposal:
        def end(current: Proposal) -> tuple[Proposal, list[AuditEntry]]:
            _require_open(current)
            entry = _entry(AuditEvent.ENDED, click, report).but(result=outcome)
            return self._with_place(click, current).ended(outcome, report).but(ended_by=click.asker.user), [entry]

        return self._commit(proposal, end)

    def _commit(self, proposal: Proposal, decide: Decide) -> Proposal:
        try:
            return self.ledger.change(proposal.id, decide)
        except StorageError as error:
            raise StorageError(
                "Redis is not working, and did not confirm your click.",
                "No fix runs without it. If it did store the click, I will go on here when it is back.",
            ) from error

    def _pending(self, click: Click, proposal: Proposal) -> Proposal:
        placed = self._with_place(click, proposal)
        if placed.place and placed.place.only_for:
            remedy = "Ask in a channel" if click.asker.is_direct else "Share the answer"
            raise NotAllowedError("Only you see this, so no approver could.", f"{remedy}, and press it there.")
        return placed.but(stage=ProposalStage.PENDING, approvers=self.approvers.of(proposal.plan))

    def _with_place(self, click: Click, proposal: Proposal) -> Proposal:
        """A change to production is no private matter: from a private answer, it moves to its team's channel."""
        if proposal.place:
            return proposal
        proposal = _with_source(click, proposal)
        if proposal.source_ts:
            place = Place(channel=proposal.channel, thread_ts=proposal.source_thread_ts or proposal.source_ts)
        elif proposal.plan.risk != "safe" and (
            home := self.approvers.home_channel(proposal.plan, self.policy.may_post_in)
        ):
            place = Place(channel=home)
        else:
            place = Place(channel=proposal.channel, thread_ts=click.thread_ts, only_for=click.asker.user)
        # Only the first press gets this far.
        return proposal.but(place=place, asked_by=click.asker.user, asked_at=now())


def _with_source(click: Click, proposal: Proposal) -> Proposal:
    if proposal.place or not click.message_ts:
        return proposal
    return proposal.but(source_ts=click.message_ts, source_thread_ts=click.thread_ts)


def _require_own_button(click: Click, proposal: Proposal | None) -> Proposal:
    """The proposal, if this click is on one of its own buttons."""
    if proposal and click.action is Action.PRESS:
        if click.asker.channel == proposal.channel and click.tag in (proposal.tag, proposal.preview_tag):
            return proposal
    elif proposal and proposal.place and click.asker.channel == proposal.place.channel:
        return proposal
    raise NotAllowedError(*_UNKNOWN_BUTTON)


def _require_open(proposal: Proposal) -> None:
    if proposal.stage is ProposalStage.ENDED:
        raise NotAllowedError("This button is spent.", proposal.latest_report)
    if not proposal.is_open:
        link = "I will post its pull request in the thread." if proposal.plan.edit else ""
        raise NotAllowedError("This fix has been approved already, and runs only once.", link)


def _entry(event: AuditEvent, click: Click, detail: str) -> AuditEntry:
    return AuditEntry(event=event, user=click.asker.user, channel=click.asker.channel, detail=detail)
