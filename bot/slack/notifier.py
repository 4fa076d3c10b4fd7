"""Delivers answers to Slack: in the channel where it may, and else to the asker alone."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from bot.render import notices
from bot.render.amendments import amended
from bot.render.answers import render
from bot.render.blocks import Message
from bot.render.first_step import first_step_mark
from bot.render.incident_frame import in_the_frame_of
from bot.slack import chat
from bot.slack.chat import INERT
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.incoming import Origin
from bot.slack.message_store import MessageStore
from diagnostics.text.words import code
from handlers.access import NOT_A_MEMBER
from handlers.commands.replies import Answer, Problem
from handlers.incidents.incident import Thread

_POST_FAILURES = {
    "not_in_channel": NOT_A_MEMBER,
    "channel_not_found": NOT_A_MEMBER,
    "ratelimited": "Slack is limiting how fast I may post here. Ask again in a minute to show everyone.",
}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Shown:
    """An answer as the channel got it."""

    thread: Thread
    headline: Message
    details: Message | None
    details_ts: tuple[str, ...]
    """Of each of their pages. Empty when the channel did not get them all."""
    mark: str = ""
    """Of a headline that is to be edited, where Redis has it."""


class SlackNotifier:
    """The Notifier for Slack: delivers the replies to one request."""

    def __init__(self, slack: SlackClient, origin: Origin, posted: MessageStore | None = None) -> None:
        self._messages = posted
        self._slack = slack
        self._origin = origin
        self._channel = origin.asker.channel
        self._last: tuple[Answer, _Shown | None] | None = None

    def help(self) -> None:
        self.whisper(notices.help_message())

    def problem(self, problem: Problem) -> None:
        self.whisper(notices.problem_message(problem))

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
        headline, details = render(answer, datetime.now(UTC))
        private_details = None if answer.still_reading else details
        if answer.privacy_reason:
            shareable = answer.privacy_reason != NOT_A_MEMBER and not answer.still_reading
            share = answer.question if shareable else None
            self.whisper(notices.private_answer(headline, private_details, answer.privacy_reason, share))
            return None
        # An answer that has a place of its own stays there.
        incident_ts = "" if self._origin.thread_ts or self._origin.replace_ts else answer.incident_ts
        try:
            thread = self._post_headline(headline, incident_ts)
        except SLACK_FAILURES as error:
            self.whisper(notices.private_answer(headline, private_details, _why_not_posted(error), None))
            return None
        if self._messages:
            self._messages.topics.about(thread, answer.apps)
        if incident_ts:
            self.whisper(notices.pointer_to_thread(headline, self._channel, incident_ts))
        details_ts = self._post_details(details, thread)
        if (details_ts or not details) and not incident_ts and self._origin.from_private:
            self._delete_ephemeral()
        return _Shown(thread, headline, details, details_ts)

    def _complete(self, first: _Shown, answer: Answer) -> Thread | None:
        """Edits one step of an answer into the next."""
        headline, details = render(answer, datetime.now(UTC))
        thread = first.thread
        try:
            details_ts = self._edit_details(first, details) if details != first.details else first.details_ts
            self._edit(thread.ts, first.headline, headline, first.mark)
        except SLACK_FAILURES as error:
            log.warning("A first step could not be edited, so the whole answer is a reply: %s", error_code(error))
            self._origin = replace(self._origin, thread_ts=thread.root, replace_ts="", from_private=False)
            return self.answer(answer)
        self._remember(answer, _Shown(thread, headline, details, details_ts, first.mark))
        return thread

    def _edit_details(self, first: _Shown, details: Message | None) -> tuple[str, ...]:
        old = first.details
        for ts in first.details_ts:
            if old and details:
                self._edit(ts, old, details)
                old, details = old.sequel, details.sequel
        return (*first.details_ts, *self._post_details(details, first.thread))

    def _edit(self, ts: str, posted: Message, whole: Message, mark: str = "") -> None:
        """With the `mark` of what was posted, it leaves alone whatever has replaced that."""

        def change(now: Message | None) -> Message | None:
            if now and mark and first_step_mark(now) != mark:
                return None
            return in_the_frame_of(now, amended(posted, now, whole)) if now else whole

        send = partial(chat.edit, self._slack.patient, self._channel, ts)
        if self._messages:
            self._messages.revise(self._channel, ts, change, send)
        else:
            send(whole)

    def _post_headline(self, headline: Message, incident_ts: str) -> Thread:
        origin = self._origin
        parent_ts = incident_ts or origin.thread_ts or origin.mention_ts
        if not (ts := origin.replace_ts):
            return Thread(channel=self._channel, ts=self._post(headline, parent_ts), parent_ts=parent_ts)
        send = partial(chat.edit, self._slack.prompt, self._channel, ts)
        if self._messages:
            self._messages.revise(
                self._channel, ts, lambda earlier: in_the_frame_of(earlier, headline) if earlier else headline, send
            )
        else:
            send(headline)
        return Thread(channel=self._channel, ts=ts, parent_ts=parent_ts)

    def _post_details(self, details: Message | None, thread: Thread) -> tuple[str, ...]:
        """Returns the ts of each page. Empty when the channel did not get them all."""
        posted = []
        while details:
            try:
                posted.append(self._post(details, thread.root))
            except SLACK_FAILURES as error:
                self.whisper(notices.private_answer(details, details.sequel, _why_not_posted(error), None))
                return ()
            details = details.sequel
        return tuple(posted)

    def _delete_ephemeral(self) -> None:
        if self._origin.response_url:
            with suppress(*SLACK_FAILURES):
                self._slack.responder(self._origin.response_url).send(delete_original=True)

    def _post(self, message: Message, thread_ts: str) -> str:
        ts = chat.post(self._slack.prompt, self._channel, message, thread_ts)
        if self._messages:
            self._messages.posted(self._channel, ts, message)
        return ts

    def whisper(self, message: Message) -> None:
        """Sends an ephemeral message to the asker."""
        origin = self._origin
        if not (origin.response_url and self._respond(message)):
            chat.post_ephemeral(self._slack.patient, self._channel, origin.asker.user, message, origin.thread_ts)
        if message.sequel:
            SlackNotifier(self._slack, replace(origin, from_private=False)).whisper(message.sequel)

    def _respond(self, message: Message) -> bool:
        """A response_url works even where the bot is not a member."""
        origin = self._origin
        body = {"response_type": "ephemeral", "replace_original": origin.from_private, **INERT}
        body |= {"thread_ts": origin.thread_ts} if origin.thread_ts else {}
        try:
            sent = self._slack.responder(origin.response_url).send_dict(
                body | {"text": message.text, "blocks": message.blocks}
            )
        except SLACK_FAILURES as error:
            log.warning("The response_url failed: %s", error_code(error))
            return False
        return sent.status_code == 200


def _why_not_posted(error: Exception) -> str:
    why = error_code(error)
    log.info("A post failed, so it is sent as an ephemeral message: %s", why)
    return _POST_FAILURES.get(why, f"Slack did not take my post: {code(why)}.")
