"""The leader's round: updates the problem timers, and queues the evaluations that are due. It diagnoses nothing."""

import logging
from collections import Counter
from collections.abc import Mapping
from datetime import datetime

from redis import RedisError

from diagnostics.errors import SourceError
from diagnostics.fleet.app_state import AppState
from diagnostics.model.identity import AppId
from diagnostics.sources.common.error_isolation import skipped_on_error
from diagnostics.sources.instance import WatchableInstance
from handlers import metrics
from handlers.alerting.mutes import MuteRepository
from handlers.alerting.routing import Routes
from handlers.alerting.settings import WatchSettings
from handlers.alerting.thresholds import ProblemTimer, ProblemTimers, StuckThreshold, start_of
from handlers.apps.deploy_history import DeployHistory
from handlers.incidents.argocd_outage import OutageReporter
from handlers.incidents.jobs import EvaluationJob, about_app
from handlers.storage.records import StorageError
from handlers.storage.work_queue import WorkQueue
from handlers.watch.deploy_times import DeployTimes
from handlers.watch.fleet import Fleet
from handlers.watch.sweep import Sweep

FEWEST_FOR_A_DIGEST = 5
log = logging.getLogger(__name__)


class Watcher:
    """Watches one Argo CD's apps for one term as leader.

    `looks` is the evaluation queue, `learning` the deploy history and `blindness` the outage reporter.
    """

    def __init__(
        self,
        instance: WatchableInstance,
        *,
        settings: WatchSettings,
        routes: Routes,
        learning: DeployHistory,
        looks: WorkQueue,
        blindness: OutageReporter,
    ) -> None:
        self._name = instance.name
        self._clock = instance.clock
        self._settings = settings
        self._routes = routes
        self._evaluations = looks
        self._outage_reporter = blindness
        self._timers = ProblemTimers(looks.redis, instance.name)
        self._mutes = MuteRepository(looks.redis)
        self._threshold = StuckThreshold(settings, learning)
        self._deploy_times = DeployTimes(learning, settings.calm)
        self._sweep = Sweep(settings)
        self._fleet = Fleet(instance, settings.list_every)
        self._is_first_round = True
        self._unswept: set[AppId] = set()
        """Those whose first sweep may find an old problem."""

    def close(self) -> None:
        self._fleet.close()

    def round(self) -> None:
        try:
            try:
                states = self._fleet.pulses(self._clock())
            except SourceError as error:
                self._is_first_round = True
                return self._outage_reporter.failed(error)
            self._outage_reporter.sees()
            self._queue_evaluations(states, self._clock())
            metrics.watched(self._name, len(states))
        except (RedisError, StorageError) as error:
            log.warning("The watcher waits: %s", error)
        return None

    def _queue_evaluations(self, states: Mapping[AppId, AppState], now: datetime) -> None:
        stored, mutes = self._timers.all(), self._mutes.active(now)
        timers = self._with_new_timers(stored, states, now)
        changed: dict[AppId, ProblemTimer | None] = {}
        jobs = []
        for app, timer in timers.items():
            with skipped_on_error(app):
                app_state = states.get(app)
                after = self._advanced(timer, app_state, now)
                if after is None:
                    jobs += [about_app(EvaluationJob.LOOK, app)] * bool(timer.looked_at_state)
                elif (
                    app_state
                    and self._needs_evaluation(after, app_state, now)
                    and not any(mute.covers(app_state) for mute in mutes)
                ):
                    after = after.but(looked_at_state=app_state.state)
                    jobs.append(about_app(EvaluationJob.LOOK, app))
                if after != stored.get(app):
                    changed[app] = after
        for app_state in self._sweep.next_apps(states.values(), now):
            with skipped_on_error(app_state.app):
                if self._routes.channel(app_state):
                    jobs.append(
                        about_app(
                            EvaluationJob.FIRST_SWEEP if app_state.app in self._unswept else EvaluationJob.SWEEP,
                            app_state.app,
                        )
                    )
            self._unswept.discard(app_state.app)
        pipe = self._evaluations.redis.pipeline()
        self._timers.stage(pipe, changed)
        for job in jobs:
            self._evaluations.add_by(pipe, job, now)
        pipe.execute()
        self._is_first_round = False
        # A reload may have changed it.
        self._deploy_times.calm = self._settings.calm
        self._deploy_times.learn(states, [app for app, timer in timers.items() if timer.looked_at_state], now)

    def _with_new_timers(
        self, stored: Mapping[AppId, ProblemTimer], states: Mapping[AppId, AppState], now: datetime
    ) -> dict[AppId, ProblemTimer]:
        new: list[tuple[ProblemTimer, str]] = []
        overdue: Counter[str] = Counter()
        for app_state in (
            app_state for app_state in states.values() if app_state.ailments and app_state.app not in stored
        ):
            with skipped_on_error(app_state.app):
                if channel := self._routes.channel(app_state, app_state.channel):
                    timer = ProblemTimer(app=app_state.app, since=start_of(app_state, now))
                    overdue[channel] += self._is_first_round and self._threshold.ends(app_state, timer.since) <= now
                    new.append((timer, channel))
        if self._is_first_round:
            self._unswept = {app for app, app_state in states.items() if app_state.has_custom_resources}
        return {
            **stored,
            **{timer.app: timer.but(old=overdue[channel] >= FEWEST_FOR_A_DIGEST) for timer, channel in new},
        }

    def _advanced(self, timer: ProblemTimer, app_state: AppState | None, now: datetime) -> ProblemTimer | None:
        """None once the app is gone, or has been well for long enough."""
        if app_state is None:
            return None
        if app_state.ailments:
            # What was put off during a moment of health is due again.
            return (
                timer.but(well_since=None, looked_at_state=timer.looked_at_state and "?") if timer.well_since else timer
            )
        well_since = timer.well_since or now
        return None if now - well_since >= self._settings.calm else timer.but(well_since=well_since)

    def _needs_evaluation(self, timer: ProblemTimer, app_state: AppState, now: datetime) -> bool:
        if not app_state.ailments or app_state.state == timer.looked_at_state:
            return False
        return bool(timer.looked_at_state) or self._threshold.ends(app_state, timer.since) <= now
