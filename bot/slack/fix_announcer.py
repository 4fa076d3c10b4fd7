"""Posts the progress of a fix to Slack."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from slack_sdk import WebClient

from bot.render.block_kit.blocks import Message
from bot.render.fixes import progress
from bot.render.fixes.previews import whole_preview
from bot.slack import chat
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.incoming import Origin
from bot.slack.message_store import MessageStore
from bot.slack.notifier import SlackNotifier
from diagnostics.model.diagnosis import Evidence
from handlers.access import Asker
from handlers.commands.replies import Problem
from handlers.delivery import NotDeliveredError
from handlers.incidents.incident import Thread
from handlers.incidents.thread_topics import ThreadTopic, TopicApp
from handlers.proposals.following import News
from handlers.proposals.proposal import Place, Proposal, ProposalStage, now


class SlackAnnouncer:
    """The Announcer for Slack: posts and edits a proposal's card, result and reminders."""

    def __init__(self, slack: SlackClient, posted: MessageStore) -> None:
        self._slack = slack
        self._messages = posted

    def show(self, proposal: Proposal) -> str:
        place, card = _place(proposal), progress.card(proposal, now())
        with suppress(*SLACK_FAILURES):
            self._mark_source(proposal)
        if place.only_for:
            # A private message cannot be edited, so there is only the result.
            if proposal.stage is ProposalStage.ENDED and not proposal.approved_at:
                self.show_result(proposal)
            return ""
        with _delivering(proposal):
            for ts in proposal.cards:
                chat.edit(self._slack.prompt, place.channel, ts, card)
            # A request for approval that got lost would wait for nobody.
            client = self._slack.patient if proposal.stage is ProposalStage.PENDING else self._slack.prompt
            ts = "" if proposal.cards else _send(client, place, card)
        if ts:
            posted = Thread(channel=place.channel, ts=ts, parent_ts=place.thread_ts)
            self._messages.topics.set(posted, ThreadTopic(apps=(TopicApp.of(proposal.plan),)))
        return ts

    def show_evidence(self, proposal: Proposal, evidence: Sequence[Evidence]) -> None:
        with _delivering(proposal):
            _send(self._slack.prompt, _place(proposal), progress.erased_evidence(evidence))

    def show_result(self, proposal: Proposal) -> None:
        with _delivering(proposal):
            _send(self._slack.patient, _place(proposal), progress.result(proposal))

    def remind(self, proposal: Proposal) -> None:
        with _delivering(proposal):
            _send(self._slack.patient, _place(proposal), progress.reminder(proposal, now()))

    def show_news(self, proposal: Proposal, news: News) -> None:
        with _delivering(proposal):
            _send(self._slack.patient, _place(proposal), progress.pull_request_news(proposal, news))

    def thread_link(self, proposal: Proposal) -> str:
        place = _place(proposal)
        return chat.permalink(self._slack.prompt, place.channel, place.thread_ts) if place.thread_ts else ""

    def notifier(self, proposal: Proposal, asker: Asker) -> SlackNotifier:
        return SlackNotifier(self._slack, Origin(asker=asker, thread_ts=_place(proposal).thread_ts), self._messages)

    def _mark_source(self, proposal: Proposal) -> None:
        def marked(source: Message | None) -> Message | None:
            changed = progress.with_status(source, proposal) if source else None
            return None if changed == source else changed

        if ts := proposal.source_ts:
            send = partial(chat.edit, self._slack.prompt, proposal.channel, ts)
            self._messages.revise(proposal.channel, ts, marked, send)


class SlackClickResponder:
    """The ClickResponder for Slack: replies to a click with an ephemeral message."""

    def __init__(self, slack: SlackClient, origin: Origin) -> None:
        self._slack = slack
        self._origin = origin

    def refused(self, problem: Problem) -> None:
        self._beside().problem(problem)

    def preview(self, proposal: Proposal) -> None:
        self._beside().whisper(whole_preview(proposal))

    def accepted(self, proposal: Proposal) -> None:
        if self._origin.from_private or self._origin.asker.is_direct:
            SlackNotifier(self._slack, self._origin).whisper(progress.moved(proposal))

    def _beside(self) -> SlackNotifier:
        """Leaves the clicked message as it is."""
        return SlackNotifier(self._slack, replace(self._origin, from_private=False))


def _send(client: WebClient, place: Place, message: Message) -> str:
    if place.only_for:
        chat.post_ephemeral(client, place.channel, place.only_for, message, place.thread_ts)
        return ""
    return chat.post(client, place.channel, message, place.thread_ts)


def _place(proposal: Proposal) -> Place:
    """Where a fix has no thread yet, its card starts one."""
    place = proposal.place or Place(channel=proposal.channel)
    return place.but(thread_ts=place.thread_ts or next(iter(proposal.cards), ""))


@contextmanager
def _delivering(proposal: Proposal) -> Iterator[None]:
    try:
        yield
    except SLACK_FAILURES as error:
        raise NotDeliveredError(f"Slack took no news of the fix {proposal.reference}: {error_code(error)}.") from error
