"""Delivers answers to Slack: in the channel where it may, and else to the asker alone."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, partial

from slack_sdk import WebClient

from bot.render import notices
from bot.render.answers import render
from bot.render.block_kit.blocks import Message, context
from bot.render.first_step import first_step_mark
from bot.render.fixes.amendments import amended, keeping_status
from bot.render.incidents.frame import in_the_frame_of
from bot.render.incidents.thread_links import pointer_to_thread, with_incident_link
from bot.slack import chat
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.details import Details
from bot.slack.incoming import Origin
from bot.slack.message_store import MessageStore
from bot.slack.placement import AnswerPlace, place
from bot.slack.whispers import Whispers
from diagnostics.text.words import code
from handlers.access import NOT_A_MEMBER
from handlers.answering.answer_topics import topic_of_answer
from handlers.commands.command import NAMES_PEOPLE
from handlers.commands.replies import Answer, Problem
from handlers.incidents.incident import Thread

_POST_FAILURES = {
    "not_in_channel": NOT_A_MEMBER,
    "channel_not_found": NOT_A_MEMBER,
    "ratelimited": "Slack is limiting how fast I may post here. Ask again in a minute to show everyone.",
}
_WELCOME = "You're welcome."
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Shown:
    """An answer as the channel got it."""

    thread: Thread
    headline: Message
    details: Details
    mark: str = ""
    """Of a headline that is to be edited, where Redis has it."""


class SlackNotifier:
    """The Notifier for Slack: delivers the replies to one request."""

    def __init__(self, slack: SlackClient, origin: Origin, posted: MessageStore | None = None) -> None:
        self._messages = posted
        self._topics = posted.topics if posted else None
        self._slack = slack
        self._origin = origin
        self._channel = origin.asker.channel
        self._last: tuple[Answer, _Shown | None] | None = None
        self._permalink = cache(lambda ts: chat.permalink(slack.once, origin.asker.channel, ts))

    def help(self) -> None:
        self.whisper(notices.help_message())

    def problem(self, problem: Problem) -> None:
        self.whisper(notices.problem_message(problem))

    def acknowledge(self) -> None:
        self.whisper(Message(_WELCOME, [context(_WELCOME)]))

    def answer(self, answer: Answer) -> Thread | None:
        shown = self._show(answer)
        return shown.thread if shown else None

    def first_step(self, answer: Answer) -> Callable[[Answer], Thread | None]:
        """Posts a preliminary answer. Returns the function that replaces it with the whole one."""
        shown = self._show(answer)
        if shown is None:
            # Slack lets only a click on a private message replace it. Otherwise the whole answer comes below.
            return self.answer
        return partial(self._complete, shown)

    def amend(self, answer: Answer) -> None:
        """Adds what Git has shown to the last answer."""
        earlier, shown = self._last or (None, None)
        if shown:
            self._complete(shown, answer)
        elif earlier is None or earlier.report != answer.report:
            # A private message cannot be edited, so it is repeated if there is news.
            self.answer(answer)

    def whisper(self, message: Message) -> None:
        """Sends a message that only the asker sees."""
        Whispers(self._slack, self._origin).send(message)

    def _show(self, answer: Answer) -> _Shown | None:
        """None when only the asker got it."""
        return self._remember(answer, self._send(answer))

    def _remember(self, answer: Answer, shown: _Shown | None) -> _Shown | None:
        if shown and self._messages and (mark := first_step_mark(shown.headline)):
            stored = self._messages.get(self._channel, shown.thread.ts)
            # Where Redis missed this step, nothing tells whether a later edit has replaced it.
            shown = replace(shown, mark=mark if stored and first_step_mark(stored) == mark else shown.mark)
        self._last = answer, shown
        return shown

    def _send(self, answer: Answer) -> _Shown | None:
        origin, reason = self._origin, answer.privacy_reason
        headline, details = render(answer, datetime.now(UTC))
        private_details = None if answer.still_reading else details
        # A direct message notifies nobody whom it names.
        if reason and not (origin.asker.is_direct and reason == NAMES_PEOPLE):
            if origin.mention_ts:
                self._note_topic(
                    answer, Thread(channel=self._channel, ts=origin.mention_ts, parent_ts=origin.thread_ts)
                )
            can_share = answer.can_be_shared and reason != NOT_A_MEMBER and not answer.still_reading
            share = answer.question if can_share else None
            self.whisper(notices.private_answer(headline, private_details, reason, share))
            return None
        placement = place(answer, origin, self._topics)
        headline = self._linked(headline, answer, placement.parent_ts or origin.replace_ts)
        try:
            thread = self._post_headline(headline, placement.parent_ts)
        except SLACK_FAILURES as error:
            self.whisper(notices.private_answer(headline, private_details, _why_not_posted(error), None))
            return None
        self._note_topic(answer, thread)
        self._point_to(answer, headline, thread, placement)
        shown = _Shown(thread, headline, Details(self._slack, self._messages, origin, thread, self._whisper_details))
        if shown.details.show(answer, headline, details) and not placement.is_elsewhere:
            Whispers(self._slack, origin).delete_clicked()
        return shown

    def _complete(self, first: _Shown, answer: Answer) -> Thread | None:
        """Edits one step of an answer into the next."""
        headline, details = render(answer, datetime.now(UTC))
        thread = first.thread
        headline = self._linked(headline, answer, thread.root)

        def change(now: Message | None) -> Message | None:
            if now and first.mark and first_step_mark(now) != first.mark:
                # A newer answer has replaced the first step.
                return None
            return in_the_frame_of(now, amended(first.headline, now, headline)) if now else headline

        try:
            first.details.show(answer, headline, details)
            self._revise(thread.ts, change, self._slack.patient)
        except SLACK_FAILURES as error:
            log.warning("A first step could not be edited, so the whole answer is a reply: %s", error_code(error))
            self._origin = Origin(
                asker=self._origin.asker, response_url=self._origin.response_url, thread_ts=thread.root
            )
            return self.answer(answer)
        self._remember(answer, replace(first, headline=headline))
        return thread

    def _post_headline(self, headline: Message, parent_ts: str) -> Thread:
        def in_place_of(stored: Message | None) -> Message:
            earlier = stored or self._origin.replaced
            return in_the_frame_of(earlier, keeping_status(earlier, headline)) if earlier else headline

        if ts := self._origin.replace_ts:
            self._revise(ts, in_place_of, self._slack.prompt)
        else:
            ts = chat.post(self._slack.prompt, self._channel, headline, parent_ts)
            if self._messages:
                self._messages.posted(self._channel, ts, headline)
        return Thread(channel=self._channel, ts=ts, parent_ts=parent_ts)

    def _revise(self, ts: str, change: Callable[[Message | None], Message | None], client: WebClient) -> None:
        send = partial(chat.edit, client, self._channel, ts)
        if self._messages:
            self._messages.revise(self._channel, ts, change, send)
        elif message := change(None):
            send(message)

    def _linked(self, headline: Message, answer: Answer, root_ts: str) -> Message:
        """With a link to its incident's thread, unless it is in that one."""
        if answer.incident_ts in ("", root_ts):
            return headline
        return with_incident_link(headline, self._channel, answer.incident_ts, self._permalink(answer.incident_ts))

    def _note_topic(self, answer: Answer, message: Thread) -> None:
        if self._topics:
            topic = topic_of_answer(answer)
            self._topics.set(message, topic)
            if self._origin.asker.is_direct and not message.parent_ts:
                self._topics.set_latest(self._channel, topic)

    def _point_to(self, answer: Answer, headline: Message, thread: Thread, placement: AnswerPlace) -> None:
        if self._topics and placement.digest_ts:
            self._topics.set_branch(placement.digest_ts, answer.apps[0].app, thread)
        if placement.is_elsewhere:
            label = "a thread of its own" if placement.digest_ts else "its incident's thread"
            address = self._permalink(thread.root)
            self.whisper(pointer_to_thread(headline, self._channel, thread.root, address=address, label=label))

    def _whisper_details(self, details: Message, error: Exception) -> None:
        self.whisper(notices.private_answer(details, details.sequel, _why_not_posted(error), None))


def _why_not_posted(error: Exception) -> str:
    why = error_code(error)
    log.info("A post failed, so it is sent as an ephemeral message: %s", why)
    return _POST_FAILURES.get(why, f"Slack did not take my post: {code(why)}.")
