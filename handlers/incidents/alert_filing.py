"""Which incident an alert belongs to. An accepted alert is always shown, even one that has ended by then."""

from dataclasses import dataclass

from handlers.incidents.alert import Alert
from handlers.incidents.books import Heard, Page
from handlers.incidents.filing import SAME_INCIDENT_WITHIN, Filing
from handlers.incidents.incident import ALERTS_IN_FIRST_MESSAGE, Incident, Kind
from handlers.incidents.sighting import Sighting
from handlers.watch.settings import WatchSettings

_MOST_ENDED_ALERTS = 100


@dataclass(frozen=True)
class AlertFiling:
    page: Page
    settings: WatchSettings

    def known(self, alert: Alert) -> bool:
        """Deals with a repeat or a resolution, for which no app need be found. False for anything else."""
        heard = self.page.heard(alert.id)
        incident = self.page.incident(heard.incident) if heard else None
        if heard and heard.at >= alert.heard_at:
            # Overtaken. Its start must still be shown, if nothing of it was.
            return incident is not None or not alert.firing
        old = incident.alert(alert.id) if incident else None
        if alert.firing and not (old and old.firing):
            return False
        if incident and old:
            self.page.save(incident.with_alert(_bare(alert)).settled(self.page.now))
        shown_in = incident.id if incident and old and old.firing else ""
        self.page.set_heard(alert.id, Heard(incident=shown_in, at=alert.heard_at, firing=alert.firing))
        return True

    def about_app(self, alert: Alert, sighting: Sighting) -> None:
        if self.known(alert):
            return
        filing, app = Filing(self.page, self.settings), sighting.pulse.app
        key = f"alerts {app.instance} {app.qualified}"
        incident = filing.holding(app) or self._earlier(alert, Kind.APPS, key, sighting.channel)
        incident = incident or filing.opened(sighting.channel).but(remarks=sighting.remarks)
        if not incident.members or (incident.only and incident.ended_at):
            incident = incident.with_member(sighting.as_member(was_sick=False))
            self.page.set_finding(sighting.finding)
        filing.enter(app, incident)
        self._add(alert, incident, key)

    def about_no_app(self, alert: Alert, channel: str, why: str) -> None:
        if not self.known(alert):
            key = f"unmatched {alert.name}"
            earlier = self._earlier(alert, Kind.UNMATCHED, key, channel)
            self._add(alert, earlier or Filing(self.page, self.settings).opened(channel, Kind.UNMATCHED, why), key)

    def _earlier(self, alert: Alert, kind: Kind, key: str, channel: str) -> Incident | None:
        """One that is open, or that this very alert was in a short while ago."""
        found = self.page.about(channel, key)
        if not found or found.kind is not kind or (kind is Kind.APPS and not found.only):
            return None
        same_alert = any(each.name == alert.name for each in found.alerts)
        recent = same_alert and found.ended_within(SAME_INCIDENT_WITHIN, self.page.now)
        return found if recent or not found.ended_at else None

    def _add(self, alert: Alert, incident: Incident, key: str) -> None:
        heard = self.page.heard(alert.id)
        if heard and heard.at > alert.heard_at:
            alert = alert.but(firing=heard.firing, heard_at=heard.at)
        in_first_message = not incident.may_be_posted and len(incident.alerts) < ALERTS_IN_FIRST_MESSAGE
        if not in_first_message and not incident.alert(alert.id):
            incident = incident.noting_alert(_bare(alert))
        incident = _pruned(incident.with_alert(_bare(alert))).but(joined_at=self.page.now)
        self.page.point(key, self.page.save(incident.settled(self.page.now)))
        self.page.set_heard(alert.id, Heard(incident=incident.id, at=alert.heard_at, firing=alert.firing))


def _bare(alert: Alert) -> Alert:
    return alert.but(labels={})


def _pruned(incident: Incident) -> Incident:
    ended = [alert.id for alert in incident.alerts[ALERTS_IN_FIRST_MESSAGE:] if not alert.firing]
    dropped = set(ended[:-_MOST_ENDED_ALERTS])
    return incident.but(alerts=tuple(alert for alert in incident.alerts if alert.id not in dropped))
