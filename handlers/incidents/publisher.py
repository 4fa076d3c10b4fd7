"""Brings Slack up to date with one incident. The job can be resumed at any point, and posts nothing twice."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from handlers.access import Asker
from handlers.alerting.routing import Routes
from handlers.delivery import NotDeliveredError
from handlers.incidents.author_mentions import AuthorMentions
from handlers.incidents.incident import Incident, IncidentKind, Note, NoteKind, Thread, new_id
from handlers.incidents.outbox import OutboxAction, OutboxItem, hold_back, next_item
from handlers.incidents.ports import ChannelError, IncidentView, Poster, RateLimitedError
from handlers.incidents.reminders import Reminders
from handlers.incidents.repository import IncidentRepository, Transaction
from handlers.proposals.offers import Offers

HOLD = timedelta(seconds=20)
"""Longer than a call to Slack can take."""
_LONGEST_RETRY_SECONDS = 60
IncidentUpdate = Callable[[Incident], Incident]
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Publisher:
    """Handles one job of the post queue: sends what is due in an incident's outbox."""

    books: IncidentRepository
    poster: Poster
    reminders: Reminders
    routes: Routes
    offers: Offers
    workspace: str
    authors: AuthorMentions | None = None

    def __call__(self, incident_id: str) -> bool:
        holder = new_id()
        while item := self.books.change(lambda tx: self._next(tx, incident_id, holder)):
            try:
                self._change(item, self._perform(item, holder))
            except (RateLimitedError, ChannelError, NotDeliveredError) as error:
                self.books.change(partial(self._failed, item=item, error=error))
        if self.authors and (incident := self.books.change(lambda tx: tx.incident(incident_id))):
            self.authors.tell_in(incident, self.books)
        return True

    def _next(self, tx: Transaction, incident_id: str, holder: str) -> OutboxItem | None:
        incident = tx.incident(incident_id)
        if incident is None:
            return None
        delivery = incident.delivery
        if delivery.held_until and delivery.held_until > tx.now and delivery.holder != holder:
            tx.tell_by(incident, delivery.held_until)
            return None
        incident = self.reminders.tend(tx, incident)
        unposted_in = self.routes.fallback if delivery.diverted and self.routes.fallback else incident.channel
        item = next_item(tx, incident, incident.thread.channel if incident.thread else unposted_in)
        tx.keep(incident.delivering(holder=holder if item else "", held_until=tx.now + HOLD if item else None))
        return item

    def _perform(self, item: OutboxItem, holder: str) -> IncidentUpdate:
        """Gives what is then to be recorded."""
        if item.act is OutboxAction.FIND:
            return self._find(item)
        self.poster.check(item.channel)
        # Read again, and with the intent stored first.
        incident = self.books.change(lambda tx: _record_intent(tx, item, holder))
        if incident is None:
            return lambda current: current
        note = next((each for each in incident.notes if item.note and each.id == item.note.id), None)
        view = self._view(incident, item.channel, note)
        if note:
            self.poster.reply(view, note)
            return lambda current: _without(current, note)
        shown = {"shown_version": incident.version, "shown_face": incident.face, "edited_at": view.now}
        if item.act is OutboxAction.EDIT:
            self.poster.edit(view)
            return lambda current: current.delivering(**shown)
        thread = Thread(channel=item.channel, ts=self.poster.post(view))
        return lambda current: _messages(current, thread, view.now).delivering(**shown)

    def _find(self, item: OutboxItem) -> IncidentUpdate:
        incident, note, now = item.incident, item.note, self.books.clock()
        if note and incident.thread:
            if self.poster.find(item.channel, note.id, note.attempt_at or now, incident.thread.root):
                return lambda current: _without(current, note)
        elif ts := self.poster.find(item.channel, incident.id, incident.delivery.attempt_at or now):
            return lambda current: _messages(current, Thread(channel=item.channel, ts=ts), now)
        return lambda current: _attempting(current, item, None)

    def _view(self, incident: Incident, channel: str, note: Note | None) -> IncidentView:
        lead = next(iter(incident.sick or incident.members), None)
        app = note.app if note and note.app else lead.app if lead else None
        finding = self.books.finding(app) if app else None
        nobody = Asker(user="", workspace=self.workspace, channel=channel)
        plans = finding.plans if finding else ()
        offers, previews = partial(self.offers.make, plans, nobody), partial(self.offers.describe, plans)
        return IncidentView(
            incident=incident,
            channel=channel,
            now=self.books.clock(),
            finding=finding,
            offers=offers,
            previews=previews,
        )

    def _change(self, item: OutboxItem, change: IncidentUpdate) -> None:
        def decide(tx: Transaction) -> None:
            if current := tx.incident(item.incident.id):
                # That nothing was found does not show that posts work again.
                tx.keep(change(current if item.act is OutboxAction.FIND else current.delivering(failures=0)))

        self.books.change(decide)

    def _failed(self, tx: Transaction, item: OutboxItem, error: Exception) -> None:
        incident = tx.incident(item.incident.id)
        if incident is None:
            return
        if item.act in (OutboxAction.POST, OutboxAction.REPLY) and not isinstance(error, NotDeliveredError):
            incident = _attempting(incident, item, None)
        if isinstance(error, RateLimitedError):
            hold_back(tx, item, error.wait)
        elif isinstance(error, ChannelError) and self.routes.fallback not in ("", item.channel):
            log.warning("An incident goes to the fallback channel. %s", error)
            incident = incident.but(thread=None).delivering(diverted=error.cause, attempt_at=None)
        else:
            failures = incident.delivery.failures + 1
            log.warning("An incident's post waits. %s", error)
            wait = timedelta(seconds=min(_LONGEST_RETRY_SECONDS, 2 ** min(failures, 10)))
            incident = incident.delivering(failures=failures, not_before=tx.now + wait)
        tx.keep(incident)


def _record_intent(tx: Transaction, item: OutboxItem, holder: str) -> Incident | None:
    """None when another has taken over."""
    incident = tx.incident(item.incident.id)
    if incident is None or incident.delivery.holder != holder:
        return None
    incident = incident.delivering(held_until=tx.now + HOLD)
    return tx.keep(incident if item.act is OutboxAction.EDIT else _attempting(incident, item, tx.now))


def _attempting(incident: Incident, item: OutboxItem, at: datetime | None) -> Incident:
    if (note := item.note) is None:
        return incident.delivering(attempt_at=at)
    notes = (each.but(attempt_at=at) if each.id == note.id else each for each in incident.notes)
    return incident.but(notes=tuple(notes))


def _without(incident: Incident, note: Note) -> Incident:
    return incident.but(notes=tuple(each for each in incident.notes if each.id != note.id))


def _messages(incident: Incident, thread: Thread, now: datetime) -> Incident:
    if incident.thread:
        return incident
    topics = (
        [NoteKind.EVIDENCE]
        if incident.only
        else [NoteKind.EXAMPLE, NoteKind.EVIDENCE] * (incident.kind is IncidentKind.APPS)
    )
    first = tuple(
        Note(topic=topic, app=member.app) for member in (incident.sick or incident.members)[:1] for topic in topics
    )
    return incident.but(thread=thread, reminded_at=now, notes=(*first, *incident.notes)).delivering(attempt_at=None)
