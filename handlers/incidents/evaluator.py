"""Evaluates one app: diagnoses it if it needs that, updates its incident, and schedules the next evaluation."""

import logging
from concurrent.futures import wait
from dataclasses import dataclass
from datetime import datetime, timedelta

from diagnostics.deadline import Deadline
from diagnostics.fleet.app_state import CHANNEL, STUCK_AFTER, AppState, app_state_of
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.model.identity import AppId
from diagnostics.reports.finding import explain_with_last_deploy, finding_of
from diagnostics.reports.sweep import explain_for_a_sweep
from diagnostics.sources.instance import Instance
from diagnostics.text.words import code
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.pause import pause_of
from handlers.alerting.mutes import MuteRepository
from handlers.alerting.routing import Routes
from handlers.alerting.settings import WatchSettings
from handlers.alerting.thresholds import ProblemTimer, ProblemTimers, StuckThreshold, own_limit, start_of
from handlers.apps.reader import AppReader
from handlers.concurrency.second_steps import AnswerStep
from handlers.incidents.alert import Alert
from handlers.incidents.alert_grouping import AlertGrouper
from handlers.incidents.grouping import Grouper
from handlers.incidents.incident import Ending
from handlers.incidents.observation import Observation
from handlers.incidents.poller import Poller, fingerprint_of
from handlers.incidents.repository import EvaluationState, IncidentRepository, Transaction
from handlers.incidents.rollbacks import RollbackTracker

LONGEST_GAP = timedelta(minutes=10)
_SECONDS = 30
"""Nobody waits for this answer, and a partial one would be noise."""
_GIT_SECONDS = 2
"""Enough for a warm clone, so that most posts and their threads need no edit."""
_TRIES_BEFORE_CANNOT_TELL = 3
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Evaluator:
    """Decides whether an app needs a diagnosis now, and what the result means for its incident."""

    instance: Instance
    reader: AppReader
    books: IncidentRepository
    clocks: ProblemTimers | None
    """Since when each app has had a problem. None when no watcher keeps the timers."""
    patience: StuckThreshold
    routes: Routes
    mutes: MuteRepository
    settings: WatchSettings

    def look(self, app: AppId, *, alert: Alert | None = None, old: bool = False) -> bool:
        """Evaluates one app. False when it is absent. Raises SourceError when Argo CD cannot say."""
        at, deadline = self.books.clock(), Deadline(_SECONDS)
        opened = self.instance.open(app, deadline)
        if opened is None:
            self.books.change(lambda tx: self._record_absence(tx, app))
            return False
        application = Application(opened.application)
        app_state = app_state_of(app, application)
        channel, mute = self.routes.channel(app_state, app_state.channel), self.mutes.covering(app_state, at)
        channels = self.routes.channels_that_keep(app.scoped(app_state.project), app_state.labels)
        held_in = self.books.change(lambda tx: Grouper(tx, self.settings).leave_unless_in(app, channels))
        if alert and (mute or not channel):
            why = "it is muted" if mute else "no channel is set for it: set `watch.fallback_channel`"
            log.warning("The alert %s about %s is not posted, since %s.", code(alert.name), app.address, why)
            return True
        timer = self.clocks.get(app) if self.clocks else None
        fingerprint = fingerprint_of(app_state, application, timer)
        is_due = alert or self.books.change(
            lambda tx: self._is_due(tx, app_state, timer, fingerprint, muted=bool(mute))
        )
        if not is_due and not self.books.change(lambda tx: self._has_rollback_news(tx, app, fingerprint)):
            return True
        visible = self.routes.visible_in_both(channel, held_in or channel, app.scoped(app_state.project))
        suspected = alert or app_state.ailments or self.books.change(lambda tx: self._is_suspected(tx, app))
        plan = explain_with_last_deploy if suspected else explain_for_a_sweep
        reading = self.reader.start(opened, plan, visible, deadline, fresh=not alert)
        reading.reads.may_add.set()
        reading.reads.until_settled()
        has_git = not wait([reading.reads.result], _GIT_SECONDS).not_done

        def observe(step: AnswerStep) -> Observation:
            return self.sighting(app_state, *reading.at(step), channel, at, old=old)

        def amend(_: object) -> None:
            whole = observe(AnswerStep.WHOLE)
            self.books.change(lambda tx: Grouper(tx, self.settings).amend(whole))

        observation = observe(AnswerStep.WHOLE if has_git else AnswerStep.SETTLED)

        def record(tx: Transaction) -> None:
            # An evaluation that is only about a rollback starts no incident before its time.
            if is_due:
                self._record(tx, observation, timer, alert, muted=bool(mute))
            self._follow_rollback(tx, observation, timer)

        self.books.change(record)
        if not has_git:
            reading.reads.result.add_done_callback(amend)
        return True

    def sighting(
        self, pulse: AppState, facts: Facts, diagnosis: Diagnosis, channel: str, at: datetime, *, old: bool = False
    ) -> Observation:
        """Makes an Observation of a diagnosis."""
        timer = self.clocks.get(pulse.app) if self.clocks else None
        wrong_limit = pulse.stuck_after and not own_limit(pulse)
        wrong_channel = pulse.channel and self.routes.channel(pulse, pulse.channel) != pulse.channel
        pause = pause_of(facts.app)
        remarks = (
            f"I ignore its annotation `{STUCK_AFTER}`: it takes a duration, such as `20m`, of at most 290 years."
            if wrong_limit
            else "",
            f"I ignore its annotation `{CHANNEL}`: it takes the id of one of its team's channels."
            if wrong_channel and not self.settings.trial_channel
            else "",
        )
        return Observation(
            pulse=pulse,
            finding=finding_of(facts, diagnosis),
            complete=facts.snapshot.complete,
            at=at,
            since=timer.since if timer else start_of(pulse, at),
            channel=channel,
            old=old or bool(timer and timer.old),
            remarks=tuple(filter(None, remarks)),
            fingerprint=fingerprint_of(pulse, facts.app, timer),
            paused_at=pause.at if pause else None,
        )

    def _record_absence(self, tx: Transaction, app: AppId) -> None:
        Grouper(tx, self.settings).end(app, Ending.GONE, tx.now)
        RollbackTracker(tx).end(app, Ending.GONE)

    def _has_rollback_news(self, tx: Transaction, app: AppId, fingerprint: str) -> bool:
        poller = Poller(tx, self.settings.interval)
        return RollbackTracker(tx).follows(app) and not poller.finds_no_news(app, fingerprint)

    def _follow_rollback(self, tx: Transaction, observation: Observation, timer: ProblemTimer | None) -> None:
        rollbacks, app = RollbackTracker(tx), observation.pulse.app
        rollbacks.update(observation, calm=timer is None)
        # While it is in another incident, the evaluations for that one serve both.
        if rollbacks.follows(app) and not Grouper(tx, self.settings).is_sick(app):
            Poller(tx, self.settings.interval).until(app, observation.fingerprint, tx.now + LONGEST_GAP)

    def _is_suspected(self, tx: Transaction, app: AppId) -> bool:
        return Grouper(tx, self.settings).is_sick(app) or bool(tx.track(app).suspected_since)

    def _is_due(
        self, tx: Transaction, app_state: AppState, timer: ProblemTimer | None, fingerprint: str, *, muted: bool
    ) -> bool:
        """Whether it needs a diagnosis now. If it may later, that evaluation is scheduled."""
        app, evaluation = app_state.app, tx.track(app_state.app)
        if Grouper(tx, self.settings).is_sick(app):
            later = self._calming_until(app_state, timer, tx.now)
            if _needs_polling(app_state, timer) and not evaluation.other_cause_since:
                return not Poller(tx, self.settings.interval).finds_no_news(app, fingerprint)
        elif not self.routes.channel(app_state):
            return False
        elif app_state.ailments:
            first_seen = evaluation.changed_at if evaluation.state == app_state.state else None
            tx.set_track(app, evaluation.but(state=app_state.state, changed_at=first_seen or tx.now))
            overdue_at = self.patience.ends(
                app_state, timer.since if timer else start_of(app_state, first_seen or tx.now)
            )
            later = overdue_at if overdue_at > tx.now else tx.now + self.settings.stuck_after if muted else None
        elif muted or not (app_state.has_custom_resources or evaluation.suspected_since):
            return False
        else:
            later = None
        if later:
            tx.look_by(app, later)
        return later is None

    def _calming_until(self, app_state: AppState, timer: ProblemTimer | None, now: datetime) -> datetime | None:
        """When next to evaluate an app of an incident that is well, but has not been for long enough."""
        if app_state.ailments:
            return None
        if timer:
            # The watcher says when that has lasted only of an app that it has reported itself.
            return now + (LONGEST_GAP if timer.looked_at_state else self.settings.interval)
        since = app_state.health_since
        return since + self.settings.calm if since and since <= now < since + self.settings.calm else None

    def _record(
        self, tx: Transaction, observation: Observation, timer: ProblemTimer | None, alert: Alert | None, *, muted: bool
    ) -> None:
        grouper, app_state = Grouper(tx, self.settings), observation.pulse
        # Two evaluations of one app can overlap, and the earlier must not undo the later.
        if ((before := tx.track(app_state.app)).looked_at or observation.at) <= observation.at:
            evaluation = _state_after(before, observation)
            tx.set_track(app_state.app, evaluation)
            if observation.sick and (
                grouper.is_sick(app_state.app) or self._is_confirmed(evaluation, observation, alert)
            ):
                grouper.sick(observation, quietly=muted)
            elif observation.well and (app_state.ailments or not timer) and grouper.is_sick(app_state.app):
                ending = Ending.RECOVERED if app_state.health == "Healthy" else Ending.QUIET
                grouper.end(app_state.app, ending, _well_since(observation, before), app_state.health)
                RollbackTracker(tx).begin(observation)
        if alert and not alert.is_hint:
            AlertGrouper(tx, self.settings).about_app(alert, observation)
        self._schedule_next(tx, observation, timer)

    def _schedule_next(self, tx: Transaction, observation: Observation, timer: ProblemTimer | None) -> None:
        grouper, app_state = Grouper(tx, self.settings), observation.pulse
        evaluation, incident, is_sick = (
            tx.track(app_state.app),
            grouper.holding(app_state.app),
            grouper.is_sick(app_state.app),
        )
        later = self._next_evaluation_at(evaluation, observation, tx.now)
        if is_sick and _needs_polling(app_state, timer):
            Poller(tx, self.settings.interval).until(app_state.app, observation.fingerprint, later)
        elif is_sick and incident and incident.began_with_a_question and not app_state.ailments:
            # Only a diagnosis shows the end of a fault behind a green status, and someone waits for it.
            tx.look_by(app_state.app, min(later, tx.now + self.settings.broken))
        elif is_sick or evaluation.suspected_since or app_state.ailments:
            tx.look_by(app_state.app, later)

    def _is_confirmed(self, evaluation: EvaluationState, observation: Observation, alert: Alert | None) -> bool:
        if observation.unreadable and observation.pulse.ailments:
            return evaluation.unreadable >= _TRIES_BEFORE_CANNOT_TELL
        if observation.pulse.ailments or alert or observation.old:
            return True
        return observation.at - (evaluation.suspected_since or observation.at) >= self.settings.broken

    def _next_evaluation_at(self, evaluation: EvaluationState, observation: Observation, now: datetime) -> datetime:
        """As long again as its state has stood, so the gaps double."""
        gap = min(LONGEST_GAP, max(self.settings.interval, now - (evaluation.changed_at or now)))
        deadlines = (cause.wait_until for cause in observation.finding.diagnosis.causes if cause.wait_until)
        return min([now + gap, *(max(now, moment) + timedelta(seconds=1) for moment in deadlines)])


def _needs_polling(app_state: AppState, timer: ProblemTimer | None) -> bool:
    """Whether the app must be polled, since the watcher does not report it.

    A question or an alert can start an incident before the watcher would have, or with no watcher at all.
    """
    return bool(app_state.ailments) and not (timer and timer.looked_at_state)


def _state_after(evaluation: EvaluationState, observation: Observation) -> EvaluationState:
    state, suspected = observation.pulse.state, observation.sick and not observation.pulse.ailments
    return evaluation.but(
        state=state,
        changed_at=evaluation.changed_at
        if state == evaluation.state and suspected == bool(evaluation.suspected_since)
        else observation.at,
        looked_at=observation.at,
        unreadable=evaluation.unreadable + 1 if observation.unreadable else 0,
        suspected_since=(evaluation.suspected_since or observation.at) if suspected else None,
        other_cause_since=evaluation.other_cause_since if observation.sick else None,
    )


def _well_since(observation: Observation, before: EvaluationState) -> datetime:
    """Argo CD times only the health. Any other recovery is timed by this evaluation."""
    since = observation.pulse.health_since
    return since if since and before.looked_at and before.looked_at.replace(microsecond=0) <= since else observation.at
