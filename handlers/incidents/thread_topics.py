"""Remembers which apps each thread is about, so that a question there needs no name."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Self

from pydantic import Field

from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from handlers.access import Projects
from handlers.incidents.incident import Incident, Thread
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.records import StoredRecord, parsed

KEPT_FOR = timedelta(days=30)


class TopicApp(Model):
    """An app that a thread is about, with what decides who may be told its name."""

    app: AppId
    project: str
    labels: dict[str, str] = Field(default_factory=dict)


class ThreadTopic(StoredRecord):
    """What one thread is about."""

    apps: tuple[TopicApp, ...]
    source_ts: str = ""
    """The message that says so. Only a new version of that one changes the topic."""
    is_digest: bool = False

    @classmethod
    def of(cls, incident: Incident) -> Self:
        """The apps that still fail come first."""
        members = sorted(incident.members, key=lambda member: not member.is_sick)
        apps = tuple(TopicApp(app=member.app, project=member.project, labels=member.labels) for member in members)
        return cls(apps=apps, is_digest=incident.is_digest_of_several)

    def __contains__(self, app: AppId) -> bool:
        return any(each.app == app for each in self.apps)

    def within(self, visible: Projects) -> list[AppId]:
        return [each.app for each in self.apps if visible.shows(each)]


class ThreadTopics:
    """The topics in Redis, by channel and thread."""

    def __init__(self, store: BestEffortStore) -> None:
        self._store = store

    def get(self, channel: str, thread_ts: str) -> ThreadTopic | None:
        return _decoded(self._store.get(_key(channel, thread_ts)))

    def about(self, message: Thread, apps: Iterable[TopicApp]) -> None:
        """Notes what a message is about. The first that is about any app gives its thread the topic."""
        self.set(message, ThreadTopic(apps=tuple(apps)))

    def set(self, message: Thread, topic: ThreadTopic) -> None:
        def first_wins(stored: bytes | None) -> bytes | None:
            earlier = _decoded(stored)
            if earlier and earlier.source_ts != message.ts:
                return stored
            return topic.but(source_ts=message.ts).model_dump_json().encode()

        if topic.apps:
            self._store.rewrite(_key(message.channel, message.root), first_wins, KEPT_FOR.total_seconds())


def _key(channel: str, thread_ts: str) -> str:
    return f"topic:{channel}:{thread_ts}"


def _decoded(stored: bytes | None) -> ThreadTopic | None:
    return parsed(ThreadTopic, stored.decode(errors="replace")) if stored else None
