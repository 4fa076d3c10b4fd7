"""Remembers which apps each thread is about, so that a question there needs no name."""

from datetime import timedelta
from typing import Self

from diagnostics.model.base import Model
from diagnostics.model.identity import AppId
from diagnostics.model.labels import NO_LABELS, LabelsField
from handlers.incidents.incident import Incident, Thread
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.records import StoredRecord, parsed
from handlers.teams import Labelled, Projects

_KEPT_FOR = timedelta(days=30)
_LATEST = "latest"
_LATEST_FOR = timedelta(minutes=30)
"""After that, a question without a name is more likely a new matter than a follow-up."""


class TopicApp(Model):
    """An app that a thread is about, with what decides who may be told its name."""

    app: AppId
    project: str
    labels: LabelsField = NO_LABELS

    @classmethod
    def of(cls, found: Labelled) -> Self:
        return cls(app=found.app, project=found.project, labels=dict(found.labels))


class ThreadTopic(StoredRecord):
    """What one thread is about."""

    apps: tuple[TopicApp, ...]
    source_ts: str = ""
    """The message that says so. Only a new version of that one changes the topic."""
    is_list: bool = False
    """Its apps have no fault in common, as in a `status` or a digest."""
    is_digest: bool = False

    @classmethod
    def of(cls, incident: Incident) -> Self:
        """The apps that still fail come first."""
        members = sorted(incident.members, key=lambda member: not member.is_sick)
        is_digest = incident.is_digest_of_several
        return cls(apps=tuple(map(TopicApp.of, members)), is_list=is_digest, is_digest=is_digest)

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

    def set(self, message: Thread, topic: ThreadTopic) -> None:
        """Notes what a message is about. The first that is about any app gives its thread the topic."""

        def first_wins(stored: bytes | None) -> bytes | None:
            earlier = _decoded(stored)
            if earlier and earlier.source_ts != message.ts:
                return stored
            return topic.but(source_ts=message.ts).model_dump_json().encode()

        if topic.apps:
            self._store.rewrite(_key(message.channel, message.root), first_wins, _KEPT_FOR.total_seconds())

    def latest(self, channel: str) -> ThreadTopic | None:
        """Of a direct conversation, what its last answer was about."""
        return self.get(channel, _LATEST)

    def set_latest(self, channel: str, topic: ThreadTopic) -> None:
        if topic.apps:
            self._store.put(_key(channel, _LATEST), topic.model_dump_json().encode(), _LATEST_FOR.total_seconds())

    def branch(self, channel: str, digest_ts: str, app: AppId) -> str:
        """The thread of its own that one app of a digest has, if any."""
        return (self._store.get(_key(channel, f"{digest_ts}:{app.address}")) or b"").decode()

    def set_branch(self, digest_ts: str, app: AppId, own: Thread) -> None:
        self._store.put(_key(own.channel, f"{digest_ts}:{app.address}"), own.root.encode(), _KEPT_FOR.total_seconds())


def _key(channel: str, thread: str) -> str:
    return f"topic:{channel}:{thread}"


def _decoded(stored: bytes | None) -> ThreadTopic | None:
    return parsed(ThreadTopic, stored.decode(errors="replace")) if stored else None
