"""Ties the answer to a question to its incident: it starts the incident's thread, goes into it, or links to it."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from redis import RedisError

from diagnostics.fleet.app_state import app_state_of
from diagnostics.fleet.status import AppSummary
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.model.identity import AppId
from diagnostics.reports.finding import Finding
from diagnostics.text.words import clock
from diagnostics.views.facts import Facts
from handlers.incidents.evaluator import LONGEST_GAP, Evaluator
from handlers.incidents.grouping import Grouper
from handlers.incidents.incident import Incident, Thread, new_id
from handlers.incidents.observation import Observation
from handlers.incidents.publisher import HOLD
from handlers.incidents.repository import Transaction
from handlers.storage.records import StorageError
from handlers.teams import Labels, Projects

_IN_SIGHT_FOR = timedelta(minutes=10)
"""So long, an incident's message is taken to be on the asker's screen, and a second one would only repeat it."""
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ThreadTarget:
    """The thread in which an answer belongs."""

    thread_ts: str = ""
    posted: Callable[[Thread], None] = lambda _: None
    """Called with the thread in which it was posted."""
    remarks: tuple[str, ...] = ()
    is_old: bool = False
    """The answer only links to the thread."""


@dataclass(frozen=True)
class QuestionThreads:
    """Links the answers to questions with incidents."""

    looker: Evaluator

    def seat(self, facts: Facts, diagnosis: Diagnosis, channel: str) -> ThreadTarget:
        """The thread for an answer that the channel will see. Without Redis the answer stands alone."""
        evaluator, app_state = self.looker, app_state_of(diagnosis.app, facts.app)
        if channel not in evaluator.routes.channels_of(app_state.app.scoped(app_state.project), app_state.labels):
            return ThreadTarget()
        try:
            now, holder = evaluator.books.clock(), new_id()
            observation = evaluator.sighting(app_state, facts, diagnosis, channel, now)
            mute = evaluator.mutes.covering(app_state, now)
            starts = observation.sick and not observation.unreadable and not mute
            incident = evaluator.books.change(lambda tx: self._record(tx, observation, holder, starts=starts))
        except (StorageError, RedisError):
            return ThreadTarget()
        remarks = (f"It is muted until {clock(mute.until, now)}: `/argo mute` shows by whom.",) if mute else ()
        if incident and incident.delivery.holder == holder:
            return ThreadTarget(posted=lambda thread: self._adopt(incident.id, thread), remarks=remarks)
        return replace(self._target(incident, channel), remarks=remarks)

    def existing_thread(self, app: AppId, project: str, channel: str, labels: Labels | None = None) -> ThreadTarget:
        """The thread for a partial answer. It stores nothing, since the blame can decide which incident it joins."""
        if channel not in self.looker.routes.channels_of(app.scoped(project), labels):
            return ThreadTarget()
        try:
            incident = self.looker.books.change(lambda tx: Grouper(tx, self.looker.settings).holding(app))
        except (StorageError, RedisError):
            return ThreadTarget()
        return self._target(incident, channel)

    def incident_in(self, channel: str, thread_ts: str) -> Incident | None:
        with suppress(StorageError):
            return self.looker.books.in_thread(channel, thread_ts)
        return None

    def diagnosed(self, apps: Sequence[AppSummary], visible: Projects) -> dict[AppId, Diagnosis]:
        """What the watcher has lately found wrong with these apps, where that names nothing beyond `visible`."""
        repository, found = self.looker.books, {}
        with suppress(StorageError, RedisError):
            for each in apps:
                if (finding := repository.finding(each.app)) and repository.change(
                    partial(self._is_still_valid, each, finding, visible)
                ):
                    found[each.app] = finding.diagnosis
        return found

    def _target(self, incident: Incident | None, channel: str) -> ThreadTarget:
        if not (incident and incident.thread and incident.thread.channel == channel):
            return ThreadTarget()
        is_old = self.looker.books.clock() - incident.opened_at > _IN_SIGHT_FOR
        return ThreadTarget(incident.thread.root, is_old=is_old or incident.is_digest_of_several)

    def _is_still_valid(self, summary: AppSummary, finding: Finding, visible: Projects, tx: Transaction) -> bool:
        grouper, app, evaluation = Grouper(tx, self.looker.settings), summary.app, tx.track(summary.app)
        incident = grouper.holding(app)
        if (
            not (incident and grouper.is_sick(app) and evaluation.looked_at)
            or evaluation.other_cause_since
            or evaluation.outage_since
        ):
            return False
        is_recent = tx.now - finding.diagnosis.taken_at <= LONGEST_GAP
        # A later evaluation that could not tell, or found it worth waiting for, stores no finding.
        is_overtaken = evaluation.looked_at > finding.diagnosis.taken_at
        read_with = self.looker.routes.visible_in(incident.channel, app.scoped(summary.project))
        may_see = visible.has_all_of(app.instance) or visible.includes(read_with)
        return is_recent and may_see and not is_overtaken and finding.diagnosis.verdict is Verdict.INTERVENE

    def _record(self, tx: Transaction, observation: Observation, holder: str, *, starts: bool) -> Incident | None:
        grouper, app = Grouper(tx, self.looker.settings), observation.pulse.app
        incident = grouper.holding(app)
        if incident is None and starts:
            incident = grouper.started_by_a_question(observation)
            tx.set_track(app, tx.track(app).but(looked_at=observation.at))
            tx.look_by(app, tx.now + self.looker.settings.interval)
        elif incident and observation.well:
            # The asker has seen it well, so its incident should not stay red for long.
            tx.look_by(app, tx.now)
        if incident and incident.only and not incident.may_be_posted and not incident.delivery.holder:
            # Should the answer not get posted, the hold runs out, and the incident is posted by itself.
            return tx.keep(incident.delivering(holder=holder, held_until=tx.now + HOLD))
        return incident

    def _adopt(self, incident_id: str, thread: Thread) -> None:
        def adopt(tx: Transaction) -> None:
            if (incident := tx.incident(incident_id)) and not incident.may_be_posted:
                adopted = incident.but(thread=thread, reminded_at=tx.now)
                tx.keep(adopted.delivering(holder="", held_until=None, shown_face=incident.face))
                tx.tell_by(incident, tx.now)

        try:
            self.looker.books.change(adopt)
        except StorageError as error:
            log.warning("An answer could not become its incident's thread: %s", error.cause)
