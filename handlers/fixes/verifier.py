"""Verifies a fix: polls the app until it is healthy, or plainly is not. An accepted request is not a fixed app."""

import threading
import time
from dataclasses import dataclass
from datetime import datetime

from diagnostics.analysis.hidden_apps import named_apps, without_apps
from diagnostics.deadline import Deadline
from diagnostics.engine import diagnose, explain
from diagnostics.errors import SourceError
from diagnostics.fixes.kinds.sync import DRY_RUN_PROVES_LITTLE
from diagnostics.fixes.steps.application import Refresh
from diagnostics.fixes.steps.step import Controls, GuardError, Step, StepFailedError
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.model.snapshot import Snapshot
from diagnostics.sources.instance import Instance
from diagnostics.text.words import code, quoted_error, sentences, span
from diagnostics.views.application import Application
from handlers.apps.deploy_history import DeployHistory
from handlers.fixes.executor import PlanExecutor
from handlers.fixes.lease import Lease
from handlers.fixes.recheck import without_git
from handlers.fixes.settings import FixSettings
from handlers.proposals.proposal import FixOutcome, now

_STEADY_SECONDS = 5
"""A crashing pod looks healthy for a moment, and a status can trail the cluster."""
_MOVING_SECONDS = 30
"""Old pods take time to go."""
_START_SECONDS = 10
"""Argo CD can overlook a sync that is asked for during a comparison, until the next one."""
_UNFINISHED_SECONDS = 120
"""The fault that a fix is for shows until that fix has taken hold."""


@dataclass(frozen=True)
class Verification:
    """The outcome of a fix, with the report for its thread."""

    outcome: FixOutcome
    report: str
    complete: bool = True
    """Every step has had its whole effect."""


class Verifier:
    """Polls the app after a fix's writes, until the outcome is known."""

    def __init__(
        self, journal: Lease, instance: Instance, controls: Controls, learning: DeployHistory, settings: FixSettings
    ) -> None:
        self._lease = journal
        self._instance = instance
        self._controls = controls
        self._deploy_history = learning
        self._settings = settings
        self._executor = PlanExecutor(journal, controls, settings, instance)
        self._proposal = journal.proposal
        self._began = min(write.at for write in self._proposal.writes)
        self._finished = self._has_reminded = False
        self._state, self._since = "", now()

    def result(self, stopping: threading.Event) -> Verification | None:
        """Waits for the outcome. None when the bot is stopping: whoever takes the fix over goes on waiting.

        Raises StopError when a sync turns out to differ from what was approved.
        """
        started = time.monotonic()
        while self._lease.ledger.has_the_app(self._proposal):
            trouble = ""
            try:
                if result := self._poll():
                    return result
            except StepFailedError as error:
                return Verification(FixOutcome.NOT_FIXED, str(error), complete=False)
            except (SourceError, GuardError) as error:
                self._state, trouble = "", f"I cannot see it: {error.cause}"
            # A state that is about to count is waited out.
            if now() - self._began > self._settings.watch_for and self._state != Verdict.HEALTHY:
                report = f"I have not seen it healthy in {span(now() - self._began)}, and have stopped watching."
                return Verification(FixOutcome.NOT_FIXED, sentences(report, trouble), self._finished)
            if stopping.wait(min(5.0, 0.5 + (time.monotonic() - started) / 20)):
                return None
        return Verification(FixOutcome.SUPERSEDED, "Another fix has taken over.", self._finished)

    def _poll(self) -> Verification | None:
        plan, deadline = self._proposal.plan, Deadline(30)
        if self._controls.application() is None:
            return Verification(FixOutcome.DONE, "The app is now deleted.")
        last = plan.steps[-1]
        if not self._finished and self._has_finished(last):
            if isinstance(last, StartSync) and last.dry_run:
                return Verification(
                    FixOutcome.DONE, f"The dry run passed. Nothing was applied. {DRY_RUN_PROVES_LITTLE}"
                )
            if not isinstance(last, Refresh):
                self._controls.application(refresh="normal")
            self._finished = True
        opened = self._instance.open(plan.app, deadline)
        if opened is None:
            return None
        snapshot = opened.collect(lambda facts: explain(without_git(facts)), deadline)
        app, diagnosis = Application(opened.application), diagnose(snapshot)
        self._remind_of_a_waiting_sync(app)
        verdict = self._verdict(app, diagnosis)
        held = self._held_for(verdict)
        if verdict is Verdict.HEALTHY and held >= _STEADY_SECONDS:
            self._deploy_history.note(opened, healthy=True)
            report = f"{code(plan.app.label)} is healthy after {span(self._since - self._began)}."
            return Verification(FixOutcome.HEALTHY, sentences(report, plan.afterword))
        if verdict is Verdict.INTERVENE and held >= self._grace_seconds(app, diagnosis):
            report = f"It ran, but {code(plan.app.label)} is still not in order after {span(now() - self._began)}."
            return Verification(FixOutcome.NOT_FIXED, report, self._finished)
        return None

    def _remind_of_a_waiting_sync(self, app: Application) -> None:
        is_waiting = app.busy and not app.latest_operation.running
        if is_waiting and not self._has_reminded and (now() - self._began).total_seconds() > _START_SECONDS:
            self._has_reminded = True
            self._controls.application(refresh="normal")

    def _has_finished(self, last: Step) -> bool:
        signature = self._lease.signature(self._proposal.writes[-1])
        try:
            finished = last.finished(self._controls, signature)
        except StepFailedError as error:
            self._executor.is_as_approved()
            if isinstance(last, StartSync) and last.dry_run:
                raise StepFailedError(sentences(str(error), self._dry_run_error(), "Nothing was applied.")) from error
            raise
        # Only now has a sync recorded all that it used.
        return (not isinstance(last, StartSync) or self._executor.is_as_approved()) and finished

    def _dry_run_error(self) -> str:
        """No diagnosis will show it. Other apps go unnamed, since who will read the thread is not known here."""
        if (app := self._executor.present_app()) is None:
            return ""
        snapshot = Snapshot(app=self._proposal.plan.app, taken_at=now(), application=app.doc.value)
        dry_run = Application(without_apps(snapshot, named_apps(snapshot)).application).latest_operation
        error = next((step.message for step in dry_run.steps if step.rejected), dry_run.message)
        return f"Argo CD says {quoted_error(error, 300)}."

    def _verdict(self, app: Application, diagnosis: Diagnosis) -> Verdict:
        unexpected = [c for c in diagnosis.causes if not c.harmless and c.id not in self._proposal.plan.leaves]
        if unexpected or diagnosis.verdict is Verdict.UNKNOWN:
            return diagnosis.verdict
        return Verdict.HEALTHY if self._finished and app.health == "Healthy" and not app.busy else Verdict.WAIT

    def _held_for(self, state: str) -> float:
        moment: datetime = now()
        if state != self._state:
            self._state, self._since = state, moment
        return (moment - self._since).total_seconds()

    def _grace_seconds(self, app: Application, diagnosis: Diagnosis) -> float:
        if not self._finished and diagnosis.causes[0].id == self._proposal.cause:
            return _UNFINISHED_SECONDS
        return _MOVING_SECONDS if app.busy or app.health == "Progressing" or not self._finished else _STEADY_SECONDS
