"""Sends messages that only the asker sees."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.render.block_kit.blocks import Message
from bot.slack import chat
from bot.slack.chat import INERT
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.incoming import Origin

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Whispers:
    """The private way back to whoever sent one request."""

    slack: SlackClient
    origin: Origin

    def send(self, message: Message) -> None:
        origin, asker = self.origin, self.origin.asker
        if asker.is_direct and not origin.response_url:
            # A direct message is private as it is, and an ephemeral one would be gone after a reload.
            chat.post(self.slack.patient, asker.channel, message, origin.thread_ts)
        elif not (origin.response_url and self._respond(message)):
            chat.post_ephemeral(self.slack.patient, asker.channel, asker.user, message, origin.thread_ts)
        if message.sequel:
            Whispers(self.slack, replace(origin, from_private=False)).send(message.sequel)

    def delete_clicked(self) -> None:
        """Takes away the private message whose button was pressed, if it was one."""
        if self.origin.from_private and self.origin.response_url:
            with suppress(*SLACK_FAILURES):
                self.slack.responder(self.origin.response_url).send(delete_original=True)

    def _respond(self, message: Message) -> bool:
        """A response_url works even where the bot is not a member."""
        origin = self.origin
        body = {"response_type": "ephemeral", "replace_original": origin.from_private, **INERT}
        body |= {"thread_ts": origin.thread_ts} if origin.thread_ts else {}
        try:
            sent = self.slack.responder(origin.response_url).send_dict(
                body | {"text": message.text, "blocks": message.blocks}
            )
        except SLACK_FAILURES as error:
            log.warning("The response_url failed: %s", error_code(error))
            return False
        return sent.status_code == 200
