"""A question shares its incident's thread: its answer starts that thread, or goes into it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from redis import RedisError

from diagnostics.diagnosis import Diagnosis
from diagnostics.reports.pulse import pulse_of
from diagnostics.views.facts import Facts
from diagnostics.words import clock
from handlers.durable import StorageError
from handlers.incidents.books import Page
from handlers.incidents.filing import Filing
from handlers.incidents.incident import Incident, Thread, new_id
from handlers.incidents.looking import Looker
from handlers.incidents.sighting import Sighting
from handlers.incidents.telling import HOLD

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Seat:
    """Where an answer belongs."""

    thread_ts: str = ""
    posted: Callable[[Thread], None] = lambda _: None
    """To be told where it went."""
    remarks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Asking:
    looker: Looker

    def seat(self, facts: Facts, diagnosis: Diagnosis, channel: str) -> Seat:
        """For an answer that the channel will see. Without Redis it just stands alone."""
        looker, pulse = self.looker, pulse_of(diagnosis.app, facts.app)
        if channel not in looker.routes.channels_of(pulse.app.scoped(pulse.project)):
            return Seat()
        try:
            now, holder = looker.books.clock(), new_id()
            sighting = looker.sighting(pulse, facts, diagnosis, channel, now)
            mute = looker.mutes.covering(pulse, now)
            starts = sighting.sick and not sighting.unreadable and not mute
            incident = looker.books.change(lambda page: self._file(page, sighting, holder, starts=starts))
        except (StorageError, RedisError):
            return Seat()
        remarks = (f"It is muted until {clock(mute.until, now)}: `mute` shows by whom.",) if mute else ()
        if incident and incident.thread and incident.thread.channel == channel:
            return Seat(incident.thread.root, remarks=remarks)
        if incident and incident.delivery.holder == holder:
            return Seat(posted=lambda thread: self._adopt(incident.id, thread), remarks=remarks)
        return Seat(remarks=remarks)

    def _file(self, page: Page, sighting: Sighting, holder: str, *, starts: bool) -> Incident | None:
        filing, app = Filing(page, self.looker.settings), sighting.pulse.app
        incident = filing.holding(app)
        if incident is None and starts:
            incident = filing.sick(sighting)
            page.set_track(app, page.track(app).but(looked_at=sighting.at))
            page.look_by(app, page.now + self.looker.settings.interval)
        if incident and incident.only and not incident.may_be_posted and not incident.delivery.holder:
            # Should the answer not get posted, the hold runs out, and the incident is posted by itself.
            return page.keep(incident.delivering(holder=holder, held_until=page.now + HOLD))
        return incident

    def _adopt(self, incident_id: str, thread: Thread) -> None:
        def adopt(page: Page) -> None:
            if (incident := page.incident(incident_id)) and not incident.may_be_posted:
                adopted = incident.but(thread=thread, reminded_at=page.now)
                page.keep(adopted.delivering(holder="", held_until=None, shown_face=incident.face))
                page.tell_by(incident, page.now)

        try:
            self.looker.books.change(adopt)
        except StorageError as error:
            log.warning("An answer could not become its incident's thread: %s", error.cause)
