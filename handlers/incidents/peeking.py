"""Follows an app whose changes the watcher does not report: one cheap read each interval, and few diagnoses."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from diagnostics.identity import AppId
from diagnostics.reports.pulse import Pulse
from diagnostics.views.application import Application
from handlers.incidents.books import Page
from handlers.watch.clocks import Clock


def fingerprint_of(pulse: Pulse, app: Application, clock: Clock | None) -> str:
    """Changes when the app may have recovered, or have left a rollback."""
    return f"{pulse.state} {pulse.health} {app.sync} auto-sync={app.auto_sync} calm={clock is None}"


@dataclass(frozen=True)
class Peeking:
    page: Page
    interval: timedelta

    def finds_no_news(self, app: AppId, fingerprint: str) -> bool:
        """Whether the last diagnosis still stands. If so, the next peek is ordered."""
        track, now = self.page.track(app), self.page.now
        if track.fingerprint != fingerprint or not track.diagnose_at or track.diagnose_at <= now:
            return False
        self.page.look_by(app, min(track.diagnose_at, now + self.interval))
        return True

    def until(self, app: AppId, fingerprint: str, diagnose_at: datetime) -> None:
        self.page.set_track(app, self.page.track(app).but(fingerprint=fingerprint, diagnose_at=diagnose_at))
        self.page.look_by(app, min(diagnose_at, self.page.now + self.interval))
