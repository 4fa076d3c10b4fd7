"""Bolt's listeners. They acknowledge and hand over, so that no slow answer can delay another's ack."""

import logging
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from slack_bolt import Ack, App, BoltContext

from bot.render.block_kit.actions import AGAIN, ASK, OPEN, SHARE
from bot.render.block_kit.menus import MENU
from bot.slack.client import SlackClient, error_code
from bot.slack.fix_announcer import SlackClickResponder
from bot.slack.incoming import (
    Origin,
    from_click,
    from_command,
    from_fix_click,
    from_mention,
    is_new_direct_message,
    pressed_button,
)
from bot.slack.message_store import MessageStore
from bot.slack.notifier import SlackNotifier
from diagnostics.errors import ArgoWhyError, InputError
from diagnostics.model.doc import Doc
from handlers import metrics
from handlers.answering.answerer import Answerer
from handlers.commands.question import Request
from handlers.commands.replies import Problem
from handlers.fixes.approvals import Action, Approvals, Click
from handlers.incidents.acknowledge import AcknowledgeAction, Acknowledger
from handlers.proposals.approvers import READ_ONLY
from handlers.storage.deduplication import Deduplicator

Body = dict[str, Any]
log = logging.getLogger(__name__)


class Listeners:
    """The handlers of slash commands, mentions, direct messages and clicks. Each hands its work to a thread pool."""

    def __init__(
        self,
        answerer: Answerer,
        slack: SlackClient,
        pool: Executor,
        first_sight: Deduplicator,
        *,
        desk: Approvals | None = None,
        posted: MessageStore | None = None,
        responder: Acknowledger | None = None,
    ) -> None:
        self._acknowledger = responder
        self._approvals = desk
        self._messages = posted
        self._answerer = answerer
        self._slack = slack
        self._pool = pool
        self._deduplicator = first_sight

    def register(self, bolt: App) -> None:
        # Any name will do: a workspace may already have an /argo.
        @bolt.command(re.compile(r"^/"))
        def command(ack: Ack, body: Body) -> None:
            ack()
            self._submit(self._answer, *from_command(Doc(body)))

        @bolt.event("app_mention")
        def mention(body: Body, context: BoltContext) -> None:
            self._hear(Doc(body), context.bot_user_id or "")

        @bolt.event("message")
        def message(body: Body, context: BoltContext) -> None:
            if is_new_direct_message(Doc(body)["event"]):
                self._hear(Doc(body), context.bot_user_id or "")

        @bolt.action(re.compile(rf"^(?:{AGAIN}|{SHARE}|{ASK}:\d+)$"))
        def click(ack: Ack, body: Body) -> None:
            ack()
            self._submit(self._answer, *from_click(Doc(body)))

        @bolt.action(re.compile(rf"^(?:{Action.PRESS}:.*|{Action.APPROVE}|{Action.REJECT})$"))
        def fix_click(ack: Ack, body: Body) -> None:
            ack()
            self._submit(self._handle_fix_click, *from_fix_click(Doc(body)))

        @bolt.action(re.compile(rf"^(?:{'|'.join(AcknowledgeAction)})$"))
        def incident_click(ack: Ack, body: Body) -> None:
            ack()
            self._submit(self._acknowledge, Doc(body).each("actions")[0], from_click(Doc(body))[1])

        @bolt.action(re.compile(rf"^{MENU}(?::\d+)?$"))
        def menu_choice(ack: Ack, body: Body) -> None:
            ack()
            button = pressed_button(Doc(body))
            if button.text("action_id") in tuple(AcknowledgeAction):
                self._submit(self._acknowledge, button, from_click(Doc(body))[1])
            elif button.text("action_id") != OPEN:
                self._submit(self._answer, *from_click(Doc(body)))

        @bolt.action(OPEN)
        def followed_link(ack: Ack) -> None:
            ack()

    def _hear(self, body: Doc, bot_user: str) -> None:
        request, origin = from_mention(body, bot_user)
        # A direct message that mentions the bot may come as two events.
        mark = f"{request.asker.channel} {body.text('event.ts')}" if request.asker.is_direct else body.text("event_id")
        if not body["event.bot_id"] and (not mark or self._deduplicator(mark)):
            self._submit(self._answer, request, origin)

    def _submit(self, work: Callable[..., None], *arguments: object) -> None:
        future = self._pool.submit(work, *arguments)
        metrics.REQUESTS_IN_HAND.inc()
        future.add_done_callback(lambda _: metrics.REQUESTS_IN_HAND.dec())

    def _answer(self, request: Request, origin: Origin) -> None:
        with _logged(origin):
            self._answerer.handle(request, SlackNotifier(self._slack, origin, self._messages))

    def _handle_fix_click(self, click: Click, origin: Origin) -> None:
        responder = SlackClickResponder(self._slack, origin)
        with _logged(origin):
            if self._approvals:
                self._approvals.click(click, responder)
            else:
                responder.refused(Problem(cause=READ_ONLY))

    def _acknowledge(self, button: Doc, origin: Origin) -> None:
        with _logged(origin):
            try:
                if self._acknowledger is None:
                    raise InputError("I no longer post by myself, so no reminder will come.")
                self._acknowledger.respond(
                    origin.asker, AcknowledgeAction(button.text("action_id")), button.text("value")
                )
            except ArgoWhyError as error:
                SlackClickResponder(self._slack, origin).refused(Problem(cause=error.cause, remedy=error.remedy))


@contextmanager
def _logged(origin: Origin) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.error("No way was left to answer %s in %s: %s", origin.asker.user, origin.asker.channel, error_code(error))
