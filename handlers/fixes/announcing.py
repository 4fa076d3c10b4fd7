"""Telling people how a fix goes, and the seam through which that is done."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from diagnostics.diagnosis import Evidence
from handlers.access import Asker
from handlers.answering import Answerer, Request
from handlers.fixes.ledger import Ledger
from handlers.fixes.proposal import Proposal
from handlers.questions import Question, Verb
from handlers.replies import NotDeliveredError, Notifier

log = logging.getLogger(__name__)


class Announcer(Protocol):
    """Speaks in a proposal's place. Each call may raise NotDeliveredError."""

    def show(self, proposal: Proposal) -> str:
        """Brings its messages up to date. Returns the id of its card, if it had none and one was posted."""

    def show_evidence(self, proposal: Proposal, evidence: Sequence[Evidence]) -> None: ...

    def show_result(self, proposal: Proposal) -> None: ...

    def remind(self, proposal: Proposal) -> None: ...

    def notifier(self, proposal: Proposal, asker: Asker) -> Notifier: ...


@dataclass(frozen=True)
class Reporter:
    announcer: Announcer
    ledger: Ledger
    answerer: Answerer

    def show(self, proposal: Proposal) -> Proposal:
        """Progress that Slack will not take holds nothing up."""
        try:
            if card := self.announcer.show(proposal):
                shown = proposal
                proposal = self.ledger.change(proposal.id, lambda p: (p.but(cards=(*p.cards, card)), ()))
                # Someone may have clicked while the card was on its way.
                if (proposal.stage, proposal.approvals) != (shown.stage, shown.approvals):
                    self.announcer.show(proposal)
        except NotDeliveredError as error:
            log.warning("%s", error)
        return proposal

    def diagnose_anew(self, proposal: Proposal, user: str) -> None:
        """As if this person had asked, in the fix's thread."""
        channel = proposal.place.channel if proposal.place else proposal.channel
        asker = Asker(user=user, workspace=proposal.workspace, channel=channel)
        question = Question(verb=Verb.WHY, subject=proposal.plan.app.address)
        self.answerer.handle(
            Request(asker=asker, text=str(question), fresh=True, exact=True), self.announcer.notifier(proposal, asker)
        )
