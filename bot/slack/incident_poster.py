"""Delivers incidents to Slack. Nothing is retried here: only the caller can find out whether a post arrived."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from http.client import HTTPException

from slack_sdk.errors import SlackApiError

from bot.render.block_kit.blocks import Message
from bot.render.incidents import message as incident_message
from bot.render.incidents import notes as incident_notes
from bot.render.incidents.frame import marked, marks_in
from bot.slack import chat
from bot.slack.client import SLACK_FAILURES, SlackClient, error_code
from bot.slack.directory import SlackDirectory
from bot.slack.message_store import MessageStore, PostedDetails, cause_of
from bot.slack.permanent_errors import FINAL
from diagnostics.model.doc import Doc
from diagnostics.text.words import code
from handlers import metrics
from handlers.delivery import NotDeliveredError
from handlers.incidents.incident import Note, NoteKind, Thread
from handlers.incidents.ports import ChannelError, IncidentView, RateLimitedError
from handlers.incidents.thread_topics import ThreadTopic

EVENT_TYPE = "argo_why_incident"
_REFUSED_BLOCKS = ("invalid_blocks", "msg_blocks_too_long", "msg_too_long")
_NOT_EDITABLE = ("message_not_found", "cant_update_message", "edit_window_closed")
_CLOCK_SKEW = timedelta(minutes=2)
_BROADCAST_NOTES = (NoteKind.REMINDER, NoteKind.BACK)
"""A reply reaches only those who follow its thread."""
log = logging.getLogger(__name__)


class SlackPoster:
    """The Poster for Slack: posts, edits and finds an incident's messages."""

    def __init__(self, slack: SlackClient, directory: SlackDirectory, posted: MessageStore) -> None:
        self._client = slack.once
        self._directory = directory
        self._messages = posted

    def check(self, channel: str) -> None:
        with _translating_errors(channel):
            if self._directory.is_shared(channel):
                raise ChannelError(f"The channel {code(channel)} is shared with another workspace.")

    def post(self, view: IncidentView) -> str:
        message = marked(incident_message.first_message(view), view.incident.id)
        ts = self._post(view, message, view.incident.id)
        self._messages.topics.set(Thread(channel=view.channel, ts=ts), ThreadTopic.of(view.incident))
        self._messages.edited(view.channel, ts, message)
        return ts

    def edit(self, view: IncidentView) -> None:
        incident = view.incident
        ts = incident.thread.ts if incident.thread else ""
        same_face = incident.face and incident.face == incident.delivery.shown_face
        if incident.thread:
            self._messages.topics.set(incident.thread, ThreadTopic.of(incident))

        def updated(earlier: Message | None) -> Message:
            return incident_message.first_message(view, earlier if same_face else None)

        with _translating_errors(view.channel, harmless=(*_NOT_EDITABLE, *_REFUSED_BLOCKS)):
            send = partial(chat.edit, self._client, view.channel, ts)
            self._messages.revise(view.channel, ts, updated, send)
            metrics.AUTOMATIC_POSTS.labels("edit").inc()

    def reply(self, view: IncidentView, note: Note) -> None:
        if view.incident.thread and (message := incident_notes.reply(view, note)):
            message, broadcast = marked(message, note.id), note.topic in _BROADCAST_NOTES
            ts = self._post(view, message, note.id, view.incident.thread.root, broadcast=broadcast)
            self._messages.posted(view.channel, ts, message)
            if note.topic is NoteKind.EVIDENCE and view.finding:
                posted = PostedDetails(cause=cause_of(view.finding.diagnosis), pages=(ts,))
                self._messages.set_details(view.incident.thread, incident_message.question_of(view.finding), posted)

    def find(self, channel: str, mark: str, since: datetime, thread_ts: str = "") -> str:
        oldest = f"{(since - _CLOCK_SKEW).timestamp():.6f}"
        with _translating_errors(channel, harmless=("missing_scope", "thread_not_found", *FINAL)):
            pages = (
                self._client.conversations_replies(
                    channel=channel, ts=thread_ts, oldest=oldest, limit=200, include_all_metadata=True
                )
                if thread_ts
                else self._client.conversations_history(
                    channel=channel, oldest=oldest, limit=200, include_all_metadata=True
                )
            )
            for message in (each for page in pages for each in Doc(page.data).each("messages")):
                if mark in (message.text("metadata.event_payload.post"), *marks_in(message)):
                    return message.text("ts")
        return ""

    def _post(
        self, view: IncidentView, message: Message, mark: str, thread_ts: str = "", *, broadcast: bool = False
    ) -> str:
        with _translating_errors(view.channel):
            try:
                ts = chat.post(
                    self._client,
                    view.channel,
                    message,
                    thread_ts,
                    reply_broadcast=broadcast or None,
                    metadata={"event_type": EVENT_TYPE, "event_payload": {"incident": view.incident.id, "post": mark}},
                )
            except SlackApiError as error:
                if error_code(error) not in _REFUSED_BLOCKS or not message.blocks:
                    raise
                log.warning("Slack refused a message's blocks (%s), so its bare text is posted.", error_code(error))
                return self._post(view, replace(message, blocks=[]), mark, thread_ts, broadcast=broadcast)
        metrics.AUTOMATIC_POSTS.labels("reply" if thread_ts else "incident").inc()
        return ts


@contextmanager
def _translating_errors(channel: str, harmless: tuple[str, ...] = ()) -> Iterator[None]:
    try:
        yield
    except (*SLACK_FAILURES, HTTPException) as error:
        why = error_code(error)
        if why in harmless:
            log.warning("Slack answered %s about %s, and I go on without.", why, channel)
        elif why == "ratelimited" and isinstance(error, SlackApiError):
            waits = (str(value) for name, value in error.response.headers.items() if name.lower() == "retry-after")
            raise RateLimitedError(timedelta(seconds=min(3600, Doc(next(waits, "")).number(default=5)))) from error
        elif why in FINAL:
            raise ChannelError(f"I cannot post in {code(channel)}: {code(why)}.", FINAL[why]) from error
        else:
            raise NotDeliveredError(f"Slack answered {code(why)} about {code(channel)}.") from error
