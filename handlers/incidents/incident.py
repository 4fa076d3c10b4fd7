"""The model of an incident, as Redis holds it."""

import secrets
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from pydantic import AwareDatetime, Field

from diagnostics.model.base import Model
from diagnostics.model.identity import DEFAULT_INSTANCE, AppId
from diagnostics.model.labels import NO_LABELS, LabelsField
from handlers.incidents.alert import Alert
from handlers.storage.records import StoredRecord

ALERTS_IN_FIRST_MESSAGE = 3
_ALERTS_IN_A_NOTE = 15


def new_id() -> str:
    return secrets.token_hex(12)


class IncidentKind(StrEnum):
    """What an incident is about."""

    APPS = "apps"
    DIGEST = "digest"
    UNMATCHED = "unmatched"
    """Alerts that fit no app."""
    BLIND = "blind"
    """The bot cannot reach Argo CD."""


class Ending(StrEnum):
    """How an app's part in an incident ended. An older replica takes an incident with a new value for a damaged one."""

    RECOVERED = "recovered"
    QUIET = "quiet"
    """No longer failing, and not Healthy either."""
    GONE = "gone"
    MOVED = "moved"
    """The outage is over for it, and it has a fault of its own."""


class Member(Model):
    """One app in an incident."""

    app: AppId
    project: str
    cluster: str
    labels: LabelsField = NO_LABELS
    since: AwareDatetime
    cause: str = ""
    summary: str = ""
    was_sick: bool = True
    """False for an app that is here only because of an alert."""
    ending: Ending | None = None
    ended_at: AwareDatetime | None = None
    rerouted: bool = False
    """It is `GONE` only from this channel, by the config or its labels."""
    health: str = ""
    """At its end."""
    was_rolled_back: bool = False
    rollback: str = ""
    """How the rollback that ended its trouble stands. Empty once the app has left it and is well."""
    traced: str = ""
    """A key for what Git has shown of its cause."""

    @property
    def is_sick(self) -> bool:
        return self.was_sick and self.ending is None


class NoteKind(StrEnum):
    """What a reply in an incident's thread is about."""

    EVIDENCE = "evidence"
    EXAMPLE = "example"
    CHANGED = "changed"
    BACK = "back"
    ALERTS = "alerts"
    REMINDER = "reminder"


class Note(Model):
    """A reply that is still to be posted."""

    id: str = Field(default_factory=new_id)
    topic: NoteKind
    app: AppId | None = None
    alerts: tuple[Alert, ...] = ()
    attempt_at: AwareDatetime | None = None
    """Set before it is sent. While it stands, the reply may or may not be in Slack."""


class Thread(Model):
    """Where an incident is in Slack."""

    channel: str
    ts: str
    """Of the incident's first message."""
    parent_ts: str = ""
    """Set when that message is itself a reply, to someone's question."""

    @property
    def root(self) -> str:
        return self.parent_ts or self.ts


class PublishState(Model):
    """How far Slack is behind the incident."""

    attempt_at: AwareDatetime | None = None
    """As a note's, for the first message."""
    shown_version: int = 0
    shown_face: str = ""
    edited_at: AwareDatetime | None = None
    holder: str = ""
    held_until: AwareDatetime | None = None
    """Only the holder posts. After this, another worker checks what became of its attempt."""
    failures: int = 0
    not_before: AwareDatetime | None = None
    diverted: str = ""
    """Why it is in the fallback channel, and not in its own."""


class Incident(StoredRecord):
    """One thread in Slack: the apps and alerts that it is about, and what is still to be posted in it."""

    id: str = Field(default_factory=new_id)
    kind: IncidentKind = IncidentKind.APPS
    channel: str
    opened_at: AwareDatetime
    joined_at: AwareDatetime
    ended_at: AwareDatetime | None = None
    amended_at: AwareDatetime | None = None
    """When the news of a rollback last changed, which may be days after the end."""
    reopened: int = 0
    began_with_a_question: bool = False
    words: str = ""
    """What its apps have in common; why its alerts fit no app; or why Argo CD cannot be reached."""
    instance: str = DEFAULT_INSTANCE
    """The Argo CD that cannot be reached."""
    outage: str = ""
    """The key of the outage that it is about."""
    members: tuple[Member, ...] = ()
    alerts: tuple[Alert, ...] = ()
    causes_told: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    reminders: int = 0
    reminded_at: AwareDatetime | None = None
    taken_by: str = ""
    released_by: str = ""
    snoozed_by: str = ""
    snoozed_until: AwareDatetime | None = None

    version: int = 1
    """Goes up whenever the first message should change."""
    thread: Thread | None = None
    notes: tuple[Note, ...] = ()
    delivery: PublishState = PublishState()

    @property
    def sick(self) -> list[Member]:
        """The members that are still failing."""
        return [member for member in self.members if member.is_sick]

    @property
    def only(self) -> Member | None:
        """Its member, if it has exactly one."""
        return self.members[0] if len(self.members) == 1 else None

    @property
    def is_digest_of_several(self) -> bool:
        """A digest with one app is an incident like any other."""
        return self.kind is IncidentKind.DIGEST and not self.only

    @property
    def face(self) -> str:
        """A key that stays the same for as long as one diagnosis, with its buttons, can stay in the first message."""
        only = self.only
        shows_one = only and not only.ending and not self.ended_at
        if not (only and shows_one):
            return ""
        # An answer adds Git's part to its own message.
        traced = f" {only.traced}" if only.traced and not self.began_with_a_question else ""
        return f"{only.cause} {only.was_sick} {self.reopened} {only.since.isoformat()}{traced}"

    @property
    def may_be_posted(self) -> bool:
        return self.thread is not None or self.delivery.attempt_at is not None

    def member(self, app: AppId) -> Member | None:
        return next((member for member in self.members if member.app == app), None)

    def alert(self, alert_id: str) -> Alert | None:
        return next((alert for alert in self.alerts if alert.id == alert_id), None)

    def ended_within(self, gap: timedelta, now: datetime) -> bool:
        """True for one that is open, too."""
        return now - (self.ended_at or now) <= gap

    def shown(self, **fields: object) -> Self:
        """With a change that the first message shows."""
        return self.but(version=self.version + 1, **fields)

    def delivering(self, **changes: object) -> Self:
        """With these changes to its PublishState."""
        return self.but(delivery=self.delivery.but(**changes))

    def with_member(self, member: Member) -> Self:
        replaced = tuple(member if old.app == member.app else old for old in self.members)
        return self.shown(members=replaced if self.member(member.app) else (*replaced, member))

    def with_alert(self, alert: Alert) -> Self:
        old = self.alert(alert.id)
        alerts = tuple(alert if each.id == alert.id else each for each in self.alerts) if old else (*self.alerts, alert)
        return self.but(alerts=alerts) if old and old.firing == alert.firing else self.shown(alerts=alerts)

    def noting(self, *topics: NoteKind, app: AppId | None = None) -> Self:
        """With a reply of each of these kinds queued."""
        return self.but(notes=(*self.notes, *(Note(topic=topic, app=app) for topic in topics)))

    def noting_alert(self, alert: Alert) -> Self:
        """With a reply for this alert queued. Alerts that wait together are one reply."""
        last = self.notes[-1] if self.notes else None
        if last and last.topic is NoteKind.ALERTS and not last.attempt_at and len(last.alerts) < _ALERTS_IN_A_NOTE:
            return self.but(notes=(*self.notes[:-1], last.but(alerts=(*last.alerts, alert))))
        return self.but(notes=(*self.notes, Note(topic=NoteKind.ALERTS, alerts=(alert,))))

    def released(self, now: datetime, by: str = "") -> Self:
        """With nobody on it, and its reminders starting over."""
        return self.shown(taken_by="", released_by=by, reminders=0, reminded_at=now)

    def broken_anew(self, now: datetime) -> Self:
        """After an app fails again: unassigned and announced, since whoever took the last failure believes it over."""
        if not self.taken_by:
            return self.but(released_by="")
        is_noted = any(note.topic is NoteKind.BACK for note in self.notes)
        return (self if is_noted else self.noting(NoteKind.BACK)).released(now)

    def settled(self, now: datetime) -> Self:
        """Ended or opened again, as its apps and alerts now are."""
        is_open = bool(self.sick) or any(alert.firing for alert in self.alerts)
        if is_open == (self.ended_at is None):
            return self
        return self.opened_again() if is_open else self.shown(ended_at=now)

    def opened_again(self) -> Self:
        """Only its first return is news. After that it is flapping, and the reminders cover it."""
        again = self.shown(ended_at=None, reopened=self.reopened + self.may_be_posted)
        return again.noting(NoteKind.BACK) if self.may_be_posted and not self.reopened else again
