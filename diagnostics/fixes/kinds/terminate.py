"""Ending a sync that cannot finish."""

from collections.abc import Sequence

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Target
from diagnostics.fixes.steps.step import GuardError
from diagnostics.fixes.steps.syncs import Terminate
from diagnostics.model.diagnosis import Cause
from diagnostics.rules.common.commands import argocd_app
from diagnostics.text.words import code_list
from diagnostics.views.revisions import revision_label


class TerminateSync(FixKind):
    """The fix that terminates the running sync."""

    id = "terminate"

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        stuck = has_trait(cause, Trait.TERMINATING_HELPS) and not cause.wait_until and case.app.operation.running
        # No rollback can start until the sync that waits for the bad revision has ended.
        in_the_way = bool(cause.blamed_deploy and cause.culprits) and case.app.operation.phase == "Running"
        return [None] if stuck or in_the_way else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        app, operation = case.app, case.app.operation
        if operation.phase != "Running" or not operation.started:
            raise GuardError("The sync is being terminated already." if operation.running else "No sync is running.")
        hooks = operation.running_hooks
        follows = app.auto_sync and not app.operation_is_for_target
        return self.planned(
            case,
            "confirm",
            Terminate(started=operation.started),
            label="Terminate the sync",
            summary=f"End the running sync of {revision_label(operation.revisions)}. What it has applied stays.",
            objects=tuple(hooks),
            warnings=[
                f"The running hook {code_list(hooks, 3)} is deleted, and may leave its work half done."
                if hooks
                else "",
                f"Auto-sync then deploys {revision_label(app.revisions)}." if follows else "",
            ],
            command=argocd_app(case.facts, "terminate-op"),
        )
