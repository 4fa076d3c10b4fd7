"""Remembers the messages that will be edited. Slack edits only a whole message, and gives none back unasked."""

import hashlib
from collections.abc import Callable
from datetime import timedelta

from pydantic import TypeAdapter

from bot.render.block_kit.blocks import Message
from bot.render.first_step import first_step_mark
from bot.render.fixes.amendments import offered_in
from diagnostics.model.diagnosis import Diagnosis
from handlers.commands.question import Question
from handlers.incidents.incident import Thread
from handlers.incidents.thread_topics import ThreadTopics
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.records import StoredRecord, parsed

_KEPT_FOR = timedelta(days=2)
_CODEC = TypeAdapter(Message)


class PostedDetails(StoredRecord):
    """The details that a thread last got for one question."""

    cause: str
    pages: tuple[str, ...]
    """The ts of each."""


def cause_of(report: object) -> str:
    """Details are edited in place for as long as this stays the same."""
    return report.causes[0].id if isinstance(report, Diagnosis) and report.causes else ""


class MessageStore:
    """The last content of each message that may be edited, by channel and ts."""

    def __init__(self, store: BestEffortStore) -> None:
        self._store = store
        self.topics = ThreadTopics(store)

    def posted(self, channel: str, ts: str, message: Message) -> None:
        """Stores a new message, if it has a part that will be edited."""
        if offered_in(message) or first_step_mark(message):
            self.edited(channel, ts, message)

    def edited(self, channel: str, ts: str, message: Message) -> None:
        """Stores a message with or without buttons, so that an old answer never comes back over a new one."""
        self._store.put(_key(channel, ts), _encoded(message), _KEPT_FOR.total_seconds())

    def get(self, channel: str, ts: str) -> Message | None:
        return _decoded(self._store.get(_key(channel, ts)))

    def details(self, thread: Thread, question: Question) -> PostedDetails | None:
        stored = self._store.get(_details_key(thread, question))
        return parsed(PostedDetails, stored.decode(errors="replace")) if stored else None

    def set_details(self, thread: Thread, question: Question, posted: PostedDetails) -> None:
        self._store.put(_details_key(thread, question), posted.model_dump_json().encode(), _KEPT_FOR.total_seconds())

    def revise(
        self, channel: str, ts: str, change: Callable[[Message | None], Message | None], send: Callable[[Message], None]
    ) -> None:
        """Edits a message.

        An edit that another overlaps is made again on top of that one. `change` gives None for no edit.
        """
        has_sent = False

        def attempt(stored: bytes | None) -> bytes | None:
            nonlocal has_sent
            earlier = _decoded(stored)
            # Even with nothing left to change, Slack may show this edit's last try.
            message = change(earlier) or (earlier if has_sent else None)
            if message is None:
                return None
            send(message)
            has_sent = True
            return _encoded(message)

        self._store.rewrite(_key(channel, ts), attempt, _KEPT_FOR.total_seconds())


def _key(channel: str, ts: str) -> str:
    return f"posted:{channel}:{ts}"


def _details_key(thread: Thread, question: Question) -> str:
    return f"details:{thread.channel}:{thread.root}:{hashlib.sha256(str(question).encode()).hexdigest()[:24]}"


def _encoded(message: Message) -> bytes:
    return _CODEC.dump_json(Message(message.text, message.blocks))


def _decoded(stored: bytes | None) -> Message | None:
    return _CODEC.validate_json(stored) if stored else None
