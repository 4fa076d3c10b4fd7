"""Runs an approved fix, from the last check to the report of its result. It can be resumed at any point."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from diagnostics.analysis.hidden_apps import named_apps, without_apps
from diagnostics.engine import diagnose
from diagnostics.errors import ArgoWhyError, OutOfReachError, SourceError
from diagnostics.fixes.approval import applied_by
from diagnostics.fixes.plan import FixPlan
from diagnostics.fixes.steps.application import PauseAutoSync
from diagnostics.fixes.steps.step import Controls, GuardError
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.diagnosis import Diagnosis, Evidence
from diagnostics.model.snapshot import Snapshot
from diagnostics.text.words import sentences
from diagnostics.views.application import Application
from handlers.delivery import NotDeliveredError
from handlers.fixes.executor import PlanExecutor, StopError
from handlers.fixes.lease import Lease, TakenOverError
from handlers.fixes.progress import ProgressReporter
from handlers.fixes.recheck import CHANGED_TEAMS, Recheck, StaleError
from handlers.fixes.settings import FixSettings
from handlers.fixes.verifier import Verification, Verifier
from handlers.proposals.approvers import Approvers
from handlers.proposals.audit_log import AuditEntry, AuditEvent
from handlers.proposals.proposal import FixOutcome, Proposal, ProposalStage, WriteState, now
from handlers.storage.records import StorageError

_RETRY_REPORT_FOR = timedelta(hours=1)
_NO_DIAGNOSIS = (FixOutcome.HEALTHY, FixOutcome.DONE, FixOutcome.SUPERSEDED)
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class FixRunner:
    """Takes an approved fix through its stages: recheck, execute, verify and report."""

    recheck: Recheck
    approvers: Approvers
    reporter: ProgressReporter
    settings: FixSettings
    stopping: threading.Event

    def run(self, proposal_id: str) -> bool:
        """Runs or resumes a fix. False when there is more to do later."""
        lease = Lease(self.reporter.ledger, proposal_id)
        plan = lease.proposal.plan
        try:
            controls = self._controls(plan)
        except OutOfReachError as error:
            return self._give_up(lease, error)
        try:
            if lease.proposal.stage is ProposalStage.RUNNING:
                self._execute(lease, controls)
            if lease.proposal.stage is ProposalStage.WATCHING:
                self._verify(lease, controls)
            return lease.proposal.stage is ProposalStage.ENDED and self._report_result(lease)
        except TakenOverError:
            return False

    def _controls(self, plan: FixPlan) -> Controls:
        return self.recheck.instance.controls(plan.app, plan.project)

    def _executor(self, lease: Lease, controls: Controls) -> PlanExecutor:
        return PlanExecutor(lease, controls, self.settings, self.recheck.instance)

    def _give_up(self, lease: Lease, error: OutOfReachError) -> bool:
        """Its Argo CD is unknown here. During a rollout another replica may know it, so that one gets time first."""
        proposal = lease.proposal
        if proposal.stage is not ProposalStage.ENDED:
            if now() - (proposal.approved_at or proposal.expires) < self.settings.watch_for:
                return False
            report = f"I cannot tell what came of it. {error}" if proposal.writes else f"Nothing ran. {error}"
            self._end(
                lease,
                Verification(FixOutcome.UNCERTAIN if proposal.writes else FixOutcome.REFUSED, report, complete=False),
            )
        return self._report_result(lease)

    def _execute(self, lease: Lease, controls: Controls) -> None:
        executor = self._executor(lease, controls)
        lease.proposal = self.reporter.show(lease.proposal)
        if not lease.proposal.outcome:
            if not (stop := self._attempt(lease, controls, executor)):
                lease.record(lambda current: current.but(stage=ProposalStage.WATCHING))
                return
            # Recorded first, so that whoever takes over goes on undoing.
            lease.record(lambda current: current.but(outcome=stop.outcome, report=stop.report))
        executor.undo()
        proposal = lease.proposal
        untouched = all(write.state is WriteState.REFUSED for write in proposal.writes)
        report = f"Nothing ran. {proposal.report}" if untouched else sentences(proposal.report, _applied(executor))
        self._end(lease, Verification(proposal.outcome or FixOutcome.UNCERTAIN, report, complete=False))

    def _attempt(self, lease: Lease, controls: Controls, executor: PlanExecutor) -> StopError | None:
        try:
            if not lease.proposal.writes:
                self._prepare(lease, controls)
            executor.carry_out()
        except StopError as stop:
            return stop
        except StaleError as error:
            return StopError(FixOutcome.STALE, str(error))
        except (GuardError, SourceError) as error:
            return StopError(FixOutcome.REFUSED, str(error))
        except (StorageError, TakenOverError):
            raise
        except Exception:
            log.exception("The fix %s crashed", lease.proposal.reference)
            return StopError(FixOutcome.UNCERTAIN, "I hit an internal error. My log has the details.")
        return None

    def _prepare(self, lease: Lease, controls: Controls) -> None:
        plan = lease.proposal.plan
        self._require_allowed(lease.proposal)
        snapshot, diagnosis = self._recheck(lease)
        # Each step is checked again just before it is sent.
        for step in plan.steps[1:]:
            step.check(controls)
        if any(isinstance(step, StartSync) for step in plan.steps) and (
            evidence := _evidence_erased_by_sync(snapshot, diagnosis)
        ):
            with suppress(NotDeliveredError):
                self.reporter.announcer.show_evidence(lease.proposal, evidence)

    def _require_allowed(self, proposal: Proposal) -> None:
        self.approvers.read_projects()
        if obstacle := self.approvers.obstacle(proposal.plan):
            raise GuardError(obstacle)
        if proposal.approved_at and now() - proposal.approved_at > self.settings.expire_after:
            raise StopError(FixOutcome.EXPIRED, "I could not start it before its approval had expired.")
        if proposal.plan.risk != "safe":
            self._require_approvers(proposal)

    def _require_approvers(self, proposal: Proposal) -> None:
        """The config or a user group may have changed since the last click."""
        try:
            approved = all(self.approvers.may_approve(each.id, proposal.plan) for each in proposal.approvals)
        except ArgoWhyError as error:
            raise GuardError(error.cause) from error
        if not approved:
            raise GuardError("Someone who approved it is no longer an approver.")

    def _recheck(self, lease: Lease) -> tuple[Snapshot, Diagnosis]:
        """Keeps what it read as the fix's evidence."""
        snapshot, diagnosis = self.recheck(lease.proposal.plan, with_git=True)
        if self.approvers.has_changed_teams(lease.proposal.plan, Application(snapshot.application).labels):
            raise StaleError(CHANGED_TEAMS)
        lease.ledger.save_evidence(lease.proposal, snapshot)
        lease.record(lambda current: current.but(cause=next((cause.id for cause in diagnosis.causes), "")))
        return snapshot, diagnosis

    def _verify(self, lease: Lease, controls: Controls) -> None:
        lease.proposal = self.reporter.show(lease.proposal)
        verifier = Verifier(lease, self.recheck.instance, controls, self.recheck.learning, self.settings)
        try:
            result = verifier.result(self.stopping)
        except StopError as error:
            stop = {"stage": ProposalStage.RUNNING, "outcome": error.outcome, "report": error.report}
            # Back to the stage in which whoever holds the fix undoes it.
            lease.record(lambda current: current.but(**stop))
            self._execute(lease, controls)
            return
        if result:
            self._end(lease, result)

    def _end(self, lease: Lease, result: Verification) -> None:
        proposal = lease.proposal
        in_effect = [step for index, step in enumerate(proposal.plan.steps) if _may_be_in_effect(proposal, index)]
        restore = () if result.complete else tuple(step.restore for step in in_effect if step.restore)
        paused = any(isinstance(step, PauseAutoSync) for step in in_effect)
        lease.record(
            lambda current: current.ended(result.outcome, result.report).but(
                restore=restore, remind_at=now() + self.settings.remind_after if paused else None
            ),
            AuditEntry(event=AuditEvent.ENDED, result=result.outcome, detail=" ".join([result.report, *restore])),
        )

    def _report_result(self, lease: Lease) -> bool:
        proposal = lease.proposal
        if proposal.told:
            return True
        proposal = self.reporter.show(proposal)
        try:
            self.reporter.announcer.show_result(proposal)
        except NotDeliveredError as error:
            log.warning("%s", error)
            return now() - (proposal.ended_at or now()) > _RETRY_REPORT_FOR
        lease.record(lambda current: current.but(told=True))
        if proposal.outcome not in _NO_DIAGNOSIS:
            self.reporter.diagnose_anew(proposal, proposal.approvals[-1].id)
        return True


def _applied(executor: PlanExecutor) -> str:
    """What a sync that was not as approved has done."""
    proposal = executor.journal.proposal
    for index, step in enumerate(proposal.plan.steps if proposal.outcome is FixOutcome.STALE else ()):
        if isinstance(step, StartSync) and (write := proposal.write(index)) and write.state is WriteState.DONE:
            app = None
            with suppress(SourceError):
                app = executor.present_app()
            return applied_by(step, app, executor.journal.signature(write))
    return ""


def _may_be_in_effect(proposal: Proposal, index: int) -> bool:
    write, undo = proposal.write(index), proposal.write(index, undo=True)
    return bool(write and write.state is not WriteState.REFUSED and not (undo and undo.state is WriteState.DONE))


def _evidence_erased_by_sync(snapshot: Snapshot, diagnosis: Diagnosis) -> list[Evidence]:
    """What a new sync takes away of a failed one. A parent's would name apps that its team may not see."""
    app = Application(snapshot.application)
    if not app.operation.failed or any(ref.is_app for ref in app.resources):
        return []
    # Who will read the thread is not known here.
    if others := named_apps(snapshot):
        snapshot = without_apps(snapshot, others)
        app, diagnosis = Application(snapshot.application), diagnose(snapshot)
    own = [item for cause in diagnosis.causes[:1] for item in cause.evidence[:2]]
    return [Evidence(source="The last sync", text=app.operation.message), *own]
