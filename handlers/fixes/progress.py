"""Reports the progress of a fix, and defines the port through which that reaches the chat."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from diagnostics.model.diagnosis import Evidence
from handlers.access import Asker
from handlers.answering.answerer import Answerer
from handlers.commands.question import Question, Request, Verb
from handlers.commands.replies import Notifier
from handlers.delivery import NotDeliveredError
from handlers.proposals.following import News
from handlers.proposals.proposal import Proposal, ProposalStage
from handlers.proposals.repository import ProposalRepository
from handlers.storage.records import StorageError

log = logging.getLogger(__name__)


class Announcer(Protocol):
    """The port that posts a proposal's messages. Each call may raise NotDeliveredError."""

    def show(self, proposal: Proposal) -> str:
        """Brings its messages up to date. Returns the id of its card, if it had none and one was posted."""

    def show_evidence(self, proposal: Proposal, evidence: Sequence[Evidence]) -> None: ...

    def show_result(self, proposal: Proposal) -> None: ...

    def remind(self, proposal: Proposal) -> None: ...

    def notifier(self, proposal: Proposal, asker: Asker) -> Notifier: ...


@runtime_checkable
class PullRequestAnnouncer(Announcer, Protocol):
    """An announcer that can also follow a pull request."""

    def thread_link(self, proposal: Proposal) -> str:
        """Empty where it has none, or the chat does not give it."""

    def show_news(self, proposal: Proposal, news: News) -> None: ...


@dataclass(frozen=True)
class ProgressReporter:
    """Keeps a proposal's messages up to date, and posts a new diagnosis after it."""

    announcer: Announcer
    ledger: ProposalRepository
    answerer: Answerer
    workspace: str = ""
    """The bot's own. Whoever pressed a button was admitted then."""

    def show(self, proposal: Proposal) -> Proposal:
        """Updates the proposal's messages. Progress that Slack will not take holds nothing up."""
        try:
            shown = proposal
            if card := self.announcer.show(proposal):
                proposal = self.ledger.change(proposal.id, lambda p: (p.but(cards=(*p.cards, card)), ()))
            if card or (shown.cards and shown.is_open):
                self._catch_up(shown)
        except NotDeliveredError as error:
            log.warning("%s", error)
        return proposal

    def diagnose_anew(self, proposal: Proposal, user: str) -> None:
        """Diagnoses the app again in the fix's thread, as if this person had asked."""
        channel = proposal.place.channel if proposal.place else proposal.channel
        asker = Asker(user=user, workspace=self.workspace or proposal.workspace, channel=channel)
        question = Question(verb=Verb.WHY, subject=proposal.plan.app.address)
        self.answerer.handle(
            Request(asker=asker, text=str(question), fresh=True, exact=True), self.announcer.notifier(proposal, asker)
        )

    def _catch_up(self, shown: Proposal) -> None:
        """Someone may have clicked while the card was on its way. Without Redis, nobody can have."""
        with suppress(StorageError):
            while (latest := self.ledger.get(shown.id)) and _progress(latest) != _progress(shown):
                self.announcer.show(latest)
                shown = latest


def _progress(proposal: Proposal) -> tuple[ProposalStage, int]:
    return proposal.stage, len(proposal.approvals)
