"""Polls an app until its awaited revision is live and healthy, has failed, or the time is up."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from diagnostics.errors import ArgoWhyError, LoginRejectedError, SourceError
from diagnostics.model.diagnosis import Verdict
from diagnostics.model.identity import AppId
from diagnostics.text.words import sentences
from diagnostics.views.application import Application
from diagnostics.views.revisions import SEAL
from diagnostics.waiting.model import Progress
from diagnostics.waiting.progress import Depth
from handlers.waiting.app_follower import AppFollower, NoSuchAppError

STEADY_SECONDS = 5
"""A crashing pod looks healthy for a moment, and a status can trail the cluster."""
POLL_SECONDS = 2, 5
DIAGNOSIS_SECONDS = 15, 30
"""Each at the start, and after a few minutes."""
SEARCH_SECONDS = 10
"""To look for an absent app, Argo CD must list them all."""
FIRST_CONTACT_SECONDS = 60
"""An Argo CD that has never answered is more likely a wrong address than a restart."""
GONE_SECONDS = 30
"""For so long an app may vanish, as while it is created again or Argo CD loads its roles."""
FORGET_SECONDS = 90
"""A fault that comes back after so long is a new one."""
REPEAT_SECONDS = 120
"""Some CI systems end a job that prints nothing."""
_SLOWING_SECONDS = 180
_IF_IT_IS_NEW = "If it is about to be created, add `--allow-missing`."
_NOT_STEADY = f"It looks healthy, but has not stayed so for {STEADY_SECONDS} s yet."


@dataclass(frozen=True, kw_only=True)
class WaitResult:
    """How a wait ended."""

    name: str
    app: AppId | None
    """None if it was never found."""
    revision: str
    progress: Progress
    waited: timedelta
    timed_out: bool


class Waiter:
    """One wait. Each poll reads the Application; a diagnosis follows only a change of state, or a long pause."""

    def __init__(
        self,
        follower: AppFollower,
        timeout: timedelta,
        *,
        tell: Callable[[str], None],
        allow_missing: bool = False,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        """`tell` is given each new state in words."""
        self._follower = follower
        self._timeout = timeout.total_seconds()
        self._tell = tell
        self._allow_missing = allow_missing
        self._clock = clock
        self._sleep = sleep
        self._began = clock()
        self._has_answered = False
        self._state: object = None
        self._not_missing_at = self._changed_at = self._diagnosed_at = self._told_at = 0.0
        self._diagnosed: Progress | None = None
        self._seen: dict[str, tuple[float, float]] = {}
        """When each fault was first and last seen."""

    def wait(self) -> WaitResult:
        """Raises ArgoWhyError for what no waiting will mend, such as a rejected token."""
        told, is_overtime = "", False
        while True:
            is_last = self._elapsed >= self._timeout
            pause = self._slowed(POLL_SECONDS)
            try:
                progress, has_ended = self._look(is_last=is_last)
            except (NoSuchAppError, SourceError) as error:
                progress, has_ended = self._without_the_app(error), False
                pause = SEARCH_SECONDS if isinstance(error, NoSuchAppError) else pause
            if has_ended:
                return self._result(progress, timed_out=False)
            if is_last and progress.verdict is Verdict.HEALTHY:
                if is_overtime:
                    return self._result(progress.but(verdict=Verdict.WAIT, summary=_NOT_STEADY), timed_out=True)
                self._timeout, is_overtime = self._elapsed + STEADY_SECONDS, True
            elif is_last:
                return self._result(progress, timed_out=True)
            words = _NOT_STEADY if progress.verdict is Verdict.HEALTHY else progress.summary
            if words != told or self._elapsed - self._told_at >= REPEAT_SECONDS:
                self._tell(told := words)
                self._told_at = self._elapsed
            self._sleep(max(0.0, min(pause, self._timeout - self._elapsed)))

    def _result(self, progress: Progress, *, timed_out: bool) -> WaitResult:
        follower, waited = self._follower, timedelta(seconds=self._elapsed)
        return WaitResult(
            name=follower.name,
            app=follower.id,
            revision=follower.revision,
            progress=progress,
            waited=waited,
            timed_out=timed_out,
        )

    def _look(self, *, is_last: bool) -> tuple[Progress, bool]:
        """Also whether that ends the wait."""
        opened = self._follower.open()
        self._has_answered, self._not_missing_at = True, self._elapsed
        app, progress = Application(opened.application), self._follower.progress(opened, Depth.STATUS)
        if (state := (_state_of(app), progress.arrival.match)) != self._state:
            self._state, self._changed_at, self._diagnosed = state, self._elapsed, None
        looks_done = app.health == "Healthy" and app.sync == "Synced" and not app.busy
        is_steady = self._elapsed - self._changed_at >= STEADY_SECONDS
        if progress.needs_diagnosis and not is_last:
            if not self._is_diagnosis_due(is_steady=is_steady):
                return self._diagnosed or progress, False
            if not (looks_done and is_steady and self._diagnosed is None):
                progress = self._note(self._follower.progress(opened, Depth.CAUSES))
                if not self._ends(progress, is_steady=is_steady):
                    return progress, False
        elif not is_last and not self._ends(progress, is_steady=is_steady):
            return progress, False
        progress = self._note(self._follower.progress(opened, Depth.ANSWER))
        return progress, self._ends(progress, is_steady=is_steady)

    def _is_diagnosis_due(self, *, is_steady: bool) -> bool:
        if self._elapsed - self._diagnosed_at >= self._slowed(DIAGNOSIS_SECONDS):
            return True
        return is_steady if self._diagnosed is None else self._ends(self._diagnosed, is_steady=is_steady)

    def _note(self, progress: Progress) -> Progress:
        self._diagnosed_at, self._diagnosed = self._elapsed, progress
        return progress

    def _ends(self, progress: Progress, *, is_steady: bool) -> bool:
        if progress.verdict is Verdict.HEALTHY:
            return is_steady
        if progress.patience is None:
            return False
        # Its clock runs on through moments without it, which a crashing pod has too.
        now = self._elapsed
        first, last = self._seen.get(progress.fault, (now, now))
        first = first if now - last < FORGET_SECONDS else now
        self._seen[progress.fault] = first, now
        return now - first >= progress.patience.total_seconds()

    def _without_the_app(self, error: ArgoWhyError) -> Progress:
        if isinstance(error, NoSuchAppError):
            self._has_answered = True
            if not self._allow_missing and not self._follower.id:
                raise NoSuchAppError(error.cause, sentences(error.remedy, _IF_IT_IS_NEW))
            if not self._allow_missing and self._elapsed - self._not_missing_at >= GONE_SECONDS:
                raise error
        elif isinstance(error, LoginRejectedError) or (
            not self._has_answered and self._elapsed >= FIRST_CONTACT_SECONDS
        ):
            raise error
        else:
            self._not_missing_at = self._elapsed
        self._state = None
        return Progress(verdict=Verdict.UNKNOWN, summary=error.cause, advice=error.remedy)

    def _slowed(self, seconds: tuple[int, int]) -> float:
        return seconds[0] + (seconds[1] - seconds[0]) * min(1.0, self._elapsed / _SLOWING_SECONDS)

    @property
    def _elapsed(self) -> float:
        return self._clock() - self._began


def _state_of(app: Application) -> object:
    """Changes whenever the verdict may have."""
    operation = app.operation
    sync = operation.phase, operation.started, app.busy
    return app.sync, app.health, app.health_since, app.revisions, app.doc.text(SEAL), sync
