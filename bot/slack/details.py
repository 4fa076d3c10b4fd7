"""Posts and edits an answer's details, such as its evidence, in its thread."""

import logging
from collections.abc import Callable
from functools import partial

from bot.render.block_kit.blocks import Message, context
from bot.render.fixes.amendments import amended
from bot.slack import chat
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.incoming import Origin
from bot.slack.message_store import MessageStore, PostedDetails, cause_of
from diagnostics.model.diagnosis import Diagnosis
from handlers.commands.replies import Answer
from handlers.incidents.incident import Thread

_EMPTIED = Message("Nothing more", [context("There is nothing more.")])
log = logging.getLogger(__name__)


class Details:
    """The details of one answer, through all its steps."""

    def __init__(
        self,
        slack: SlackClient,
        messages: MessageStore | None,
        origin: Origin,
        thread: Thread,
        on_failure: Callable[[Message, Exception], None],
    ) -> None:
        """`on_failure` gets the pages that the channel did not."""
        self._slack = slack
        self._messages = messages
        self._origin = origin
        self._thread = thread
        self._on_failure = on_failure
        self._shown: Message | None = None
        self._pages: tuple[str, ...] = ()

    def show(self, answer: Answer, headline: Message, details: Message | None) -> bool:
        """False when the channel did not get them all. A failed edit of an earlier step is let through."""
        if details and details == self._shown:
            return True
        if self._pages:
            rest = self._edit(self._shown, details)
        elif not self._asks_again(answer):
            rest = details
        elif answer.still_reading:
            # The cause may yet change.
            return True
        else:
            earlier = self._messages.details(self._thread, answer.question) if self._messages else None
            if earlier is None and self._origin.replaced and self._origin.replaced.text == headline.text:
                # Nothing is known of the thread, but the same answer has had the same details.
                return True
            rest = self._reuse(earlier, details) if earlier and earlier.cause == cause_of(answer.report) else details
        is_whole = self._post(rest)
        self._shown = details
        if self._messages:
            posted = PostedDetails(cause=cause_of(answer.report), pages=self._pages)
            self._messages.set_details(self._thread, answer.question, posted)
        return is_whole

    def _asks_again(self, answer: Answer) -> bool:
        """By Check again, or by "is it fixed now?" in the thread."""
        origin = self._origin
        return bool(
            origin.replace_ts or (origin.thread_ts and origin.mention_ts and isinstance(answer.report, Diagnosis))
        )

    def _reuse(self, earlier: PostedDetails, details: Message | None) -> Message | None:
        self._pages = earlier.pages
        try:
            return self._edit(None, details)
        except SLACK_FAILURES as error:
            log.info("The thread's details could not be edited, so they are posted again: %s", error_code(error))
            self._pages = ()
            return details

    def _edit(self, old: Message | None, details: Message | None) -> Message | None:
        """Returns the pages that are still to be posted. `old` is None for those of another answer."""
        for ts in self._pages if details else ():
            self._edit_page(ts, old, details or _EMPTIED)
            old, details = old and old.sequel, details and details.sequel
        return details

    def _edit_page(self, ts: str, old: Message | None, page: Message) -> None:
        channel = self._thread.channel
        send = partial(chat.edit, self._slack.patient, channel, ts)
        if self._messages:
            self._messages.revise(channel, ts, lambda now: amended(old or now, now, page) if now else page, send)
        else:
            send(page)

    def _post(self, page: Message | None) -> bool:
        while page:
            try:
                ts = chat.post(self._slack.prompt, self._thread.channel, page, self._thread.root)
            except SLACK_FAILURES as error:
                self._on_failure(page, error)
                self._pages = ()
                return False
            if self._messages:
                self._messages.posted(self._thread.channel, ts, page)
            self._pages, page = (*self._pages, ts), page.sequel
        return True
