"""The jobs of the queue of looks, and the way in for alerts."""

import logging
from collections.abc import Sequence
from datetime import timedelta

from diagnostics.errors import ArgoWhyError, SourceError
from diagnostics.identity import AppId
from diagnostics.reports.status import AppSummary
from diagnostics.words import code, count
from handlers.durable import StorageError, parsed, storage
from handlers.incidents.alert import Alert
from handlers.incidents.alert_filing import AlertFiling
from handlers.incidents.app_index import AppIndex
from handlers.incidents.jobs import Job
from handlers.incidents.looking import Looker
from handlers.incidents.matching import INSTANCE

_WAIT_FOR_ARGO_CD = timedelta(minutes=1)
_NO_APP = "I find no app that it is about. To name one, give the alert the label `argocd_app`."
log = logging.getLogger(__name__)


class Intake:
    def __init__(self, looker: Looker) -> None:
        self._looker = looker
        self._books = looker.books
        self.clock = looker.books.clock
        self._index = AppIndex(looker.instance)

    def accept(self, alerts: Sequence[Alert]) -> None:
        """Returns once they are all stored."""
        if not self._looker.routes.for_the_bot:
            raise ArgoWhyError("I have no channel to post in.", "Set `teams` or `watch.fallback_channel`.")
        with storage(", so nothing was stored"):
            pipe = self._books.looks.redis.pipeline()
            for alert in alerts:
                self._books.looks.add(pipe, f"{Job.ALERT} {alert.model_dump_json()}")
            pipe.execute()

    def __call__(self, job: str) -> bool:
        kind, _, body = job.partition(" ")
        if kind == Job.ALERT:
            return self._take(alert) if (alert := parsed(Alert, body)) else True
        app = AppId.model_validate_json(body)
        try:
            self._looker.look(app, old=kind == Job.FIRST_SWEEP)
        except SourceError as error:
            # Nothing is concluded from a look that failed.
            log.warning("Could not look at %s: %s", app.address, error)
            if kind == Job.LOOK:
                self._books.change(lambda page: page.look_by(app, page.now + self._looker.settings.broken))
        return True

    def _take(self, alert: Alert) -> bool:
        settings = self._looker.settings
        if not alert.is_hint and self._books.change(lambda page: AlertFiling(page, settings).known(alert)):
            return True
        found: list[AppSummary] = []
        try:
            found = self._index.apps_meant(alert.labels)
            if len(found) == 1 and self._looker.look(found[0].app, alert=alert):
                return True
            label = f"`{INSTANCE}`" if len({app.app.instance for app in found}) > 1 else "`cluster` or `argocd_app`"
            why = f"It fits {count(len(found), 'app')}. To name one, give it the label {label}."
            why = why if len(found) > 1 else _NO_APP
        except StorageError:
            raise
        except SourceError as error:
            if self._books.clock() - alert.heard_at < _WAIT_FOR_ARGO_CD:
                return False
            why = f"I could not look into it. {error.cause}"
        except Exception:
            log.exception("Could not look into the alert %s", code(alert.name))
            why = "I could not look into it: something broke inside me."
        self._post_bare(alert, found, why)
        return True

    def _post_bare(self, alert: Alert, found: Sequence[AppSummary], why: str) -> None:
        routes, settings = self._looker.routes, self._looker.settings
        channels = {routes.channel(app) for app in found}
        channel = channels.pop() if len(channels) == 1 else routes.for_no_team
        if not channel:
            log.warning("The alert %s is not posted: set `watch.fallback_channel`. %s", code(alert.name), why)
            return
        self._books.change(lambda page: AlertFiling(page, settings).about_no_app(alert, channel, why))
