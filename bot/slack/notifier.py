"""Delivers to Slack: in the channel where it may, and else to the asker alone."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from bot.render import notices
from bot.render.answers import render
from bot.render.blocks import Message
from bot.render.incident_frame import in_the_frame_of
from bot.slack import sending
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.incoming import Origin
from bot.slack.posted import PostedMessages
from bot.slack.sending import INERT as INERT
from diagnostics.words import code
from handlers.access import NOT_A_MEMBER
from handlers.incidents.incident import Thread
from handlers.replies import Answer, Problem

_POST_FAILURES = {
    "not_in_channel": NOT_A_MEMBER,
    "channel_not_found": NOT_A_MEMBER,
    "ratelimited": "Slack is limiting how fast I may post here. Ask again in a minute to show everyone.",
}
log = logging.getLogger(__name__)


class SlackNotifier:
    def __init__(self, slack: SlackClient, origin: Origin, posted: PostedMessages | None = None) -> None:
        self._posted = posted
        self._slack = slack
        self._origin = origin
        self._channel = origin.asker.channel

    def help(self) -> None:
        self.whisper(notices.help_message())

    def problem(self, problem: Problem) -> None:
        self.whisper(notices.problem_message(problem))

    def answer(self, answer: Answer) -> Thread | None:
        headline, details = render(answer, datetime.now(UTC))
        if answer.privacy_reason:
            shareable = answer.privacy_reason != NOT_A_MEMBER
            share = answer.question if shareable else None
            self.whisper(notices.private_answer(headline, details, answer.privacy_reason, share))
            return None
        # An answer that has a place of its own stays there.
        incident_ts = "" if self._origin.thread_ts or self._origin.replace_ts else answer.incident_ts
        try:
            thread = self._post_headline(headline, incident_ts)
        except SLACK_FAILURES as error:
            self.whisper(notices.private_answer(headline, details, _why_not_posted(error), None))
            return None
        if incident_ts:
            self.whisper(notices.pointer_to_thread(headline, self._channel, incident_ts))
        if self._post_details(details, thread) and not incident_ts and self._origin.from_private:
            self._remove_the_private_one()
        return thread

    def _post_headline(self, headline: Message, incident_ts: str) -> Thread:
        origin = self._origin
        parent_ts = incident_ts or origin.thread_ts or origin.mention_ts
        if not (ts := origin.replace_ts):
            return Thread(channel=self._channel, ts=self._post(headline, parent_ts), parent_ts=parent_ts)
        send = partial(sending.edit, self._slack.prompt, self._channel, ts)
        if self._posted:
            self._posted.revise(
                self._channel, ts, lambda earlier: in_the_frame_of(earlier, headline) if earlier else headline, send
            )
        else:
            send(headline)
        return Thread(channel=self._channel, ts=ts, parent_ts=parent_ts)

    def _post_details(self, details: Message | None, thread: Thread) -> bool:
        while details:
            try:
                self._post(details, thread.root)
            except SLACK_FAILURES as error:
                self.whisper(notices.private_answer(details, details.sequel, _why_not_posted(error), None))
                return False
            details = details.sequel
        return True

    def _remove_the_private_one(self) -> None:
        if self._origin.response_url:
            with suppress(*SLACK_FAILURES):
                self._slack.responder(self._origin.response_url).send(delete_original=True)

    def _post(self, message: Message, thread_ts: str) -> str:
        ts = sending.post(self._slack.prompt, self._channel, message, thread_ts)
        if self._posted:
            self._posted.posted(self._channel, ts, message)
        return ts

    def whisper(self, message: Message) -> None:
        origin = self._origin
        if not (origin.response_url and self._respond(message)):
            sending.whisper(self._slack.patient, self._channel, origin.asker.user, message, origin.thread_ts)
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
    log.info("A post failed, so the asker alone gets it: %s", why)
    return _POST_FAILURES.get(why, f"Slack did not take my post: {code(why)}.")
