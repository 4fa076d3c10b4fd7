"""Groups apps into incidents: which one an app belongs to, and what a new observation changes in it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from diagnostics.analysis.linking import UNEXPLAINED
from diagnostics.model.identity import AppId
from handlers.alerting.settings import WatchSettings
from handlers.incidents.incident import Ending, Incident, IncidentKind, NoteKind
from handlers.incidents.observation import Observation
from handlers.incidents.repository import Transaction

SAME_INCIDENT_WITHIN = timedelta(hours=1)
_DIGEST = "digest"
_DIGEST_ACCEPTS_MEMBERS_FOR = timedelta(minutes=15)
"""An outage that was under way at the start reaches its last apps a little later."""


@dataclass(frozen=True)
class Grouper:
    """Adds apps to incidents and ends their part in them, within one transaction (`page`)."""

    page: Transaction
    settings: WatchSettings

    def holding(self, app: AppId) -> Incident | None:
        """The open incident that this app is a part of now."""
        incident = self.page.incident(self.page.track(app).incident)
        member = incident.member(app) if incident and not incident.ended_at else None
        return incident if incident and member and (incident.only or not member.ending) else None

    def is_sick(self, app: AppId) -> bool:
        """Whether the app is failing in an open incident."""
        incident = self.holding(app)
        return bool(incident and (member := incident.member(app)) and member.is_sick)

    def sick(self, sighting: Observation, *, quietly: bool = False) -> Incident:
        """Records that an app is failing, and returns its incident. `quietly`: it is muted, so no reply is posted."""
        app = sighting.pulse.app
        incident = self.holding(app)
        if incident and incident.outage and not incident.only and self._has_left_the_outage(incident, sighting):
            self.end(app, Ending.MOVED, self.page.now)
            incident = None
        if incident is None:
            return self._save(self._admit(sighting), sighting)
        if (sighting.unreadable and self.is_sick(app)) or self._is_hidden_by_an_outage(incident, sighting):
            return self.page.keep(incident)
        if self._may_be_transient(incident, sighting):
            return self.page.keep(incident)
        return self._save(self._update(incident, sighting, quietly=quietly), sighting)

    def amend(self, sighting: Observation) -> None:
        """Adds what Git has shown to an evaluation that was recorded without it, unless a later one has been."""
        app = sighting.pulse.app
        incident = self.holding(app)
        member = incident.member(app) if incident else None
        is_latest = self.page.track(app).looked_at == sighting.at
        if incident and member and member.is_sick and member.cause == sighting.cause and is_latest:
            self._save(self._update(incident, sighting, quietly=True), sighting)

    def end(self, app: AppId, ending: Ending, at: datetime, health: str = "", *, rerouted: bool = False) -> None:
        incident = self.holding(app)
        if incident and (member := incident.member(app)) and member.is_sick:
            ended = member.but(ending=ending, ended_at=max(at, member.since), health=health, rerouted=rerouted)
            self.page.save(incident.with_member(ended).settled(self.page.now))

    def leave_unless_in(self, app: AppId, channels: Collection[str]) -> str:
        """Ends the app's part in an incident of any other channel. Gives the channel of one that it stays in."""
        incident = self.holding(app)
        if incident and incident.channel not in channels:
            self.end(app, Ending.GONE, self.page.now, rerouted=True)
            self.page.set_track(app, self.page.track(app).but(incident=""))
            return ""
        return incident.channel if incident else ""

    def started_by_a_question(self, sighting: Observation) -> Incident:
        return self.page.keep(self.sick(sighting).but(began_with_a_question=True))

    def opened(self, channel: str, kind: IncidentKind = IncidentKind.APPS, words: str = "") -> Incident:
        """A new incident, not yet saved."""
        return Incident(kind=kind, channel=channel, words=words, opened_at=self.page.now, joined_at=self.page.now)

    def recent(self, channel: str, key: str) -> Incident | None:
        """The incident under this key, if it is open or has only lately ended."""
        found = self.page.about(channel, key)
        return found if found and found.ended_within(SAME_INCIDENT_WITHIN, self.page.now) else None

    def enter(self, app: AppId, incident: Incident) -> None:
        """Makes this the app's current incident."""
        self.page.set_track(app, self.page.track(app).but(incident=incident.id))

    def _admit(self, observation: Observation) -> Incident:
        incident, new = self._incident_for(observation), observation.as_member(was_sick=True)
        if not incident.members:
            outage = observation.outage_key if incident.kind is IncidentKind.APPS else ""
            incident = incident.but(outage=outage, remarks=observation.remarks)
        old = incident.member(new.app)
        # One that comes back soon has not been well for long, so its timer runs on.
        if old and old.ended_at and self.page.now - old.ended_at <= SAME_INCIDENT_WITHIN:
            new = new.but(since=min(old.since, new.since))
        return _with_cause_reported(incident, observation).with_member(new).but(joined_at=self.page.now)

    def _incident_for(self, observation: Observation) -> Incident:
        if observation.old:
            return self.recent(observation.channel, _DIGEST) or self.opened(observation.channel, IncidentKind.DIGEST)
        words = {common.key: common.words for common in observation.finding.commons}
        for key in observation.keys:
            if (found := self.recent(observation.channel, key)) and self._accepts_members(found):
                is_second = found.only and found.only.app != observation.pulse.app
                return found.but(words=words.get(key, "")) if is_second else found
        return self.opened(observation.channel)

    def _accepts_members(self, incident: Incident) -> bool:
        return not incident.is_digest_of_several or self.page.now - incident.opened_at < _DIGEST_ACCEPTS_MEMBERS_FOR

    def _update(self, incident: Incident, observation: Observation, *, quietly: bool) -> Incident:
        new = observation.as_member(was_sick=True)
        old = incident.member(new.app) or new
        if old.is_sick and old.cause == new.cause:
            # Git that has gone out of reach takes nothing out of the message.
            return incident if new.traced in ("", old.traced) else incident.with_member(old.but(traced=new.traced))
        new = new.but(since=old.since) if old.was_sick else new
        changed = _with_cause_reported(incident, observation).with_member(new)
        if incident.only:
            changed = changed.but(outage=observation.outage_key)
        if observation.news in incident.causes_told or quietly or not incident.may_be_posted:
            return changed
        return changed.noting(NoteKind.CHANGED, NoteKind.EVIDENCE, app=new.app)

    def _has_left_the_outage(self, incident: Incident, observation: Observation) -> bool:
        return not observation.unreadable and incident.outage not in observation.keys

    def _is_hidden_by_an_outage(self, incident: Incident, observation: Observation) -> bool:
        """An outage has one message, and is no news in each thread that it touches. It first gets time to show."""
        app, outage = observation.pulse.app, observation.finding.outage
        evaluation, member = self.page.track(app), incident.member(app)
        hides = outage and member and member.is_sick and member.cause != observation.cause
        since = (evaluation.outage_since or self.page.now) if hides else None
        self.page.set_track(app, evaluation.but(outage_since=since))
        if not (outage and since):
            return False
        own = self.page.about(observation.channel, outage.key)
        time_to_show = self.settings.broken + 2 * self.settings.interval
        return bool(own and own.id != incident.id and not own.ended_at) or self.page.now - since < time_to_show

    def _may_be_transient(self, incident: Incident, observation: Observation) -> bool:
        """An app that is being changed goes through brief states, so a named cause gives way only to one that lasts."""
        app = observation.pulse.app
        evaluation, member = self.page.track(app), incident.member(app)
        differs = member and member.is_sick and member.cause not in ("", UNEXPLAINED, observation.cause)
        since = (evaluation.other_cause_since or self.page.now) if differs and not observation.finding.outage else None
        again = since + self.settings.interval if since else self.page.now
        waits = again > self.page.now
        self.page.set_track(app, evaluation.but(other_cause_since=since if waits else None))
        if waits:
            self.page.look_by(app, again)
        return waits

    def _save(self, incident: Incident, observation: Observation) -> Incident:
        before, incident = self.page.incident(incident.id), incident.settled(self.page.now)
        incident = self.page.save(incident.broken_anew(self.page.now) if before and not before.sick else incident)
        self.enter(observation.pulse.app, incident)
        self.page.set_finding(observation.finding)
        for key in (*observation.keys, *[_DIGEST] * (incident.kind is IncidentKind.DIGEST)):
            other = self.page.about(incident.channel, key)
            if not other or other.id == incident.id or other.ended_at or not self._accepts_members(other):
                self.page.point(key, incident)
        return incident


def _with_cause_reported(incident: Incident, observation: Observation) -> Incident:
    return incident.but(causes_told=tuple(dict.fromkeys([*incident.causes_told, observation.news])))
