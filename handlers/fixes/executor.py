"""Sends a plan's writes at most once, from wherever an earlier worker left off."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, OutOfReachError, RefusedError, SourceError
from diagnostics.fixes.approval import Approval
from diagnostics.fixes.guarded_controls import GuardedControls
from diagnostics.fixes.steps.step import Controls, GuardError, Signature, Step
from diagnostics.sources.instance import Instance
from diagnostics.text.words import sentences
from diagnostics.views.application import Application
from handlers.fixes.lease import Lease
from handlers.fixes.settings import FixSettings
from handlers.proposals.approvers import READ_ONLY
from handlers.proposals.audit_log import AuditEntry, AuditEvent
from handlers.proposals.proposal import FixOutcome, Write, WriteState, now

MOST_TRIES = 3
_SECONDS_BETWEEN_STEPS = 120
_POLL_SECONDS = 0.25
_READ_SECONDS = 20
_REFUSALS = (DeniedError, RefusedError, AbsentError, OutOfReachError, GuardError)


class StopError(Exception):
    """The fix goes no further."""

    def __init__(self, outcome: FixOutcome, report: str) -> None:
        super().__init__(report)
        self.outcome = outcome
        self.report = report


@dataclass(frozen=True)
class PlanExecutor:
    """Performs the steps of one approved plan, and undoes them if it must stop."""

    journal: Lease
    """This worker's lease on the fix, through which each write is recorded."""
    controls: Controls
    settings: FixSettings
    instance: Instance | None = None
    """Where the app is read to compare it with the plan, just before and after each write."""

    def carry_out(self) -> None:
        """Performs the remaining steps. Returns once the last write has been made, or raises StopError."""
        steps = self.journal.proposal.plan.steps
        for index, step in enumerate(steps):
            signature = self.journal.signature(self._perform(index, step))
            # After a takeover, a later step may have changed the app already.
            if self.journal.proposal.write(index + 1):
                continue
            self._wait_until(self.is_as_approved, 0)
            if index + 1 < len(steps):
                self._await(step, signature)

    def is_as_approved(self) -> bool:
        """True, or else it raises StopError: the last write has done something other than the plan said."""
        proposal = self.journal.proposal
        write = max((each for each in proposal.writes if not each.undo), key=lambda each: each.step)
        done, signature = proposal.plan.steps[: write.step + 1], self.journal.signature(write)
        departure = Approval(proposal.plan, done).departure(self.present_app(), signature)
        if report := departure or done[-1].mishap(self.controls, signature):
            raise StopError(FixOutcome.STALE, report)
        return True

    def present_app(self) -> Application | None:
        """The app as it is now, redacted."""
        opened = self.instance.open(self.journal.proposal.plan.app, Deadline(_READ_SECONDS)) if self.instance else None
        return Application(opened.application) if opened else None

    def undo(self) -> None:
        """Takes back what can be. A failure here shows in the record of the writes."""
        proposal = self.journal.proposal
        # Beside a write that may yet arrive, an undo could do more harm.
        if any(write.state is WriteState.UNKNOWN and not write.undo for write in proposal.writes):
            return
        for index, step in reversed(list(enumerate(proposal.plan.steps))):
            write, opposite = proposal.write(index), step.undo()
            if write and write.state is WriteState.DONE and opposite:
                with suppress(StopError):
                    self._perform(index, opposite, undo=True)

    def _perform(self, index: int, step: Step, *, undo: bool = False) -> Write:
        write = self.journal.proposal.write(index, undo=undo)
        if write is None:
            self._check(step)
            write = self._send(step, Write(step=index, undo=undo, action=step.action, at=now()))
        while write.state in (WriteState.SENDING, WriteState.ACCEPTED):
            if self._has_happened(step, write):
                write = self._record(write, WriteState.DONE, "")
            elif write.tries < MOST_TRIES and (step.idempotent or write.state is WriteState.ACCEPTED):
                write = self._send(step, write.but(tries=write.tries + 1))
            else:
                write = self._record(write, WriteState.UNKNOWN, write.detail)
        if write.state is WriteState.REFUSED:
            raise StopError(FixOutcome.REFUSED, f"I could not {step.action}. {write.detail}")
        if write.state is WriteState.UNKNOWN:
            report = f"I set out to {step.action}, and see no sign that it happened."
            raise StopError(
                FixOutcome.UNCERTAIN, sentences(report, write.detail, "It may still, so I do not try again.")
            )
        return write

    def _check(self, step: Step) -> None:
        try:
            step.check(self.controls)
        except (GuardError, SourceError) as error:
            raise StopError(FixOutcome.REFUSED, f"I could not {step.action}. {error}") from error

    def _send(self, step: Step, write: Write) -> Write:
        if self.settings.read_only:
            raise StopError(FixOutcome.REFUSED, READ_ONLY)
        write = self._record(write, WriteState.SENDING, "")
        signature = self.journal.signature(write)
        guarded = GuardedControls(self.controls, lambda: self._require_unchanged(step, write))
        try:
            step.send(guarded if self.instance else self.controls, signature)
        except StopError as stop:
            self._record(write, WriteState.REFUSED, stop.report)
            raise
        except _REFUSALS as error:
            # An error can also come after the change was made.
            with suppress(SourceError, GuardError):
                if step.happened(self.controls, signature):
                    return self._record(write, WriteState.DONE, "")
            return self._record(write, WriteState.REFUSED, str(error))
        except SourceError as error:
            return write.but(detail=error.cause)
        return self._record(write, WriteState.ACCEPTED if step.can_be_lost else WriteState.DONE, "")

    def _require_unchanged(self, step: Step, write: Write) -> None:
        """The last read before a write. One that is sent again was compared the first time, and names its target."""
        if write.tries > 1:
            return
        plan = self.journal.proposal.plan
        approval = Approval(plan, plan.steps[: write.step])
        try:
            app = self.present_app()
        except SourceError as error:
            if write.undo:
                return
            raise StopError(
                FixOutcome.REFUSED, f"I could not check that the app is as it was shown. {error}"
            ) from error
        if write.undo:
            if obstacle := approval.obstacle_to_undoing(step, app):
                raise GuardError(obstacle)
        elif obstacle := approval.obstacle(step, app):
            raise StopError(FixOutcome.STALE, sentences(f"I did not {step.action}." if write.step else "", obstacle))

    def _record(self, write: Write, state: WriteState, detail: str) -> Write:
        write = write.but(state=state, detail=detail)
        event = AuditEvent.SENDING if state is WriteState.SENDING else AuditEvent.SENT
        entries = (
            [AuditEntry(event=event, result=state, detail=write.action)] if state is not WriteState.ACCEPTED else []
        )
        self.journal.record(lambda current: current.with_write(write), *entries)
        return write

    def _has_happened(self, step: Step, write: Write) -> bool:
        signature = self.journal.signature(write)
        # A request may still be on its way, so a first read that finds nothing settles nothing.
        return self._wait_until(
            lambda: step.happened(self.controls, signature), self.settings.takeover_after.total_seconds()
        )

    def _await(self, step: Step, signature: Signature) -> None:
        if not self._wait_until(lambda: step.finished(self.controls, signature), _SECONDS_BETWEEN_STEPS):
            raise StopError(FixOutcome.UNCERTAIN, f"I began to {step.action}, and that has not finished.")

    def _wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        """Whether it holds in time. While Argo CD cannot be reached, it waits for as long as a fix is verified."""
        timeout, limit = Deadline(seconds), Deadline(max(seconds, self.settings.watch_for.total_seconds()))
        while limit.remaining:
            try:
                if condition():
                    return True
                if not timeout.remaining:
                    break
            except GuardError:
                break
            except SourceError:
                time.sleep(1)
            time.sleep(_POLL_SECONDS)
        return False
