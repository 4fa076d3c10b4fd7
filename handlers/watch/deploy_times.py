"""Derives from the apps' states which deploys ended well, and how long they took."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from itertools import islice

from diagnostics.fleet.app_state import AppState
from diagnostics.model.identity import AppId
from diagnostics.sources.common.error_isolation import skipped_on_error
from handlers.apps.deploy_history import DeployHistory

_MOST_AT_ONCE = 200


class DeployTimes:
    """Records each deploy in the deploy history, once it has settled."""

    def __init__(self, learning: DeployHistory, calm: timedelta) -> None:
        self._deploy_history = learning
        self.calm = calm
        self._began: datetime | None = None
        self._recorded: dict[str, int | None] = {}
        self._stuck: dict[str, int | None] = {}

    def learn(self, pulses: Mapping[AppId, AppState], overdue: Collection[AppId], now: datetime) -> None:
        self._began = self._began or now
        self._stuck |= {pulses[app].uid: pulses[app].deploy for app in overdue if app in pulses}
        new = (app_state for app_state in pulses.values() if app_state.deploy != self._recorded.get(app_state.uid))
        for app_state in islice((app_state for app_state in new if self._has_settled(app_state, now)), _MOST_AT_ONCE):
            with skipped_on_error(app_state.app):
                self._deploy_history.note_settled(app_state, self._took(app_state))
            self._recorded[app_state.uid] = app_state.deploy
            self._stuck.pop(app_state.uid, None)
        if len(self._recorded) + len(self._stuck) > 3 * len(pulses):
            alive = {app_state.uid for app_state in pulses.values()}
            self._recorded, self._stuck = (
                {u: d for u, d in m.items() if u in alive} for m in (self._recorded, self._stuck)
            )

    def _has_settled(self, app_state: AppState, now: datetime) -> bool:
        """Just after a sync, the health can still be that of the deploy before."""
        end = _end(app_state)
        return app_state.health == "Healthy" and not app_state.ailments and end is not None and now - end >= self.calm

    def _took(self, app_state: AppState) -> timedelta | None:
        """Only of one that was watched from its start: later, the health may have changed for other reasons."""
        began, end = app_state.deploy_began, _end(app_state)
        watched = began and self._began and began >= self._began and app_state.health_since
        was_stuck = self._stuck.get(app_state.uid, -1) == app_state.deploy
        return end - began if watched and began and end and not was_stuck else None


def _end(app_state: AppState) -> datetime | None:
    return max(filter(None, (app_state.health_since, app_state.deploy_synced)), default=None)
