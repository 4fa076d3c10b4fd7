"""Turns the plans of an answer into proposals, whose ids are all that its buttons carry."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

from diagnostics.fixes.plan import FixPlan
from diagnostics.model.diagnosis import Diagnosis, Fix
from diagnostics.reports.fixes import FixReport
from handlers.access import Asker
from handlers.proposals.approvers import Approvers
from handlers.proposals.proposal import Proposal, now
from handlers.proposals.repository import ProposalRepository
from handlers.storage.records import StorageError

R = TypeVar("R")
REDIS_IS_DOWN = "Redis is down, so no fix can run."


@dataclass(frozen=True)
class Offer:
    """A fix as an answer shows it: with the proposal behind its button, or the reason why it has none."""

    plan: FixPlan
    proposal: Proposal | None = None
    obstacle: str = ""
    """Why it has no button."""


class Offers:
    """Makes and stores the proposals for an answer's fixes."""

    def __init__(self, ledger: ProposalRepository, approvers: Approvers, expire_after: timedelta) -> None:
        self.audit = ledger.audit
        self._proposals = ledger
        self._approvers = approvers
        self._expire_after = expire_after

    def make(self, plans: Sequence[FixPlan], asker: Asker, obstacle: str = "") -> tuple[Offer, ...]:
        offers = tuple(self._offer(plan, asker, obstacle) for plan in plans)
        try:
            if proposals := [offer.proposal for offer in offers if offer.proposal]:
                self._proposals.offer(proposals)
        except StorageError:
            return self.make(plans, asker, REDIS_IS_DOWN)
        return offers

    def describe(self, plans: Sequence[FixPlan]) -> tuple[Offer, ...]:
        """For previews alone: it stores no proposal."""
        return tuple(Offer(plan, obstacle=self._approvers.obstacle(plan)) for plan in plans)

    def _offer(self, plan: FixPlan, asker: Asker, obstacle: str) -> Offer:
        if obstacle := self._approvers.obstacle(plan) or obstacle:
            return Offer(plan, obstacle=obstacle)
        proposal = Proposal(
            id=secrets.token_hex(16),
            plan=plan,
            channel=asker.channel,
            workspace=asker.workspace,
            asked_by="",
            expires=now() + self._expire_after,
        )
        return Offer(plan, proposal)


def plans_in(report: object) -> list[FixPlan]:
    if isinstance(report, FixReport):
        return [*report.helpful, *report.others]
    return [fix for fix in report.fixes if isinstance(fix, FixPlan)] if isinstance(report, Diagnosis) else []


def with_only(report: R, true_plans: list[FixPlan]) -> R:
    """Without the fixes that would also touch a child app which the reader may not see."""

    def kept(fixes: Sequence[Fix]) -> tuple[Fix, ...]:
        return tuple(fix for fix in fixes if isinstance(fix, FixPlan) and any(map(fix.does_the_same_as, true_plans)))

    if isinstance(report, FixReport):
        return report.but(helpful=kept(report.helpful), others=kept(report.others))
    return report.but(fixes=kept(report.fixes)) if isinstance(report, Diagnosis) else report
