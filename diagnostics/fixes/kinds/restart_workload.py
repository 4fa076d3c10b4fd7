"""Replacing all pods of one workload."""

from collections.abc import Sequence

from diagnostics.fixes.common import guards
from diagnostics.fixes.kinds.delete_pod import scratch_warning
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Prospect, Target
from diagnostics.fixes.steps.objects import RestartWorkload, last_restart
from diagnostics.fixes.steps.step import GuardError
from diagnostics.model.diagnosis import Cause
from diagnostics.rules.common.commands import kubectl, kubectl_name
from diagnostics.rules.unapplied.old_pods import PODS_OUTDATED
from diagnostics.text.words import code

_KINDS = ("Deployment", "StatefulSet", "DaemonSet")


class Restart(FixKind):
    """The fix that restarts one workload."""

    id = "restart-workload"
    action = "restart it"

    def prospect(self, case: FixContext, cause: Cause) -> Prospect:
        return Prospect.MAY_HELP if cause.id == PODS_OUTDATED.id else Prospect.NO_HELP

    def targets(self, case: FixContext) -> Sequence[Target]:
        guards.require_tree(case)
        nodes = [node for node in case.facts.tree.of_kind(*_KINDS) if node.ref.group == "apps"]
        if not nodes:
            raise GuardError("The app runs no Deployment, StatefulSet or DaemonSet.")
        return [node.ref for node in sorted(nodes, key=lambda node: (node.health == "Healthy", node.ref.key))]

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        node, found = guards.live_object(case, target)
        ref = node.ref
        if found["metadata.deletionTimestamp"]:
            raise GuardError(f"{code(ref)} is being deleted.")
        if found.flag("spec.paused") or found.text("spec.updateStrategy.type") == "OnDelete":
            raise GuardError(f"{code(ref)} is paused or updates only `OnDelete`, so a restart would replace no pod.")
        if found.get("spec.replicas") == 0:
            raise GuardError(f"{code(ref)} is scaled to zero.")
        alone = ref.kind == "StatefulSet" and found.number("spec.replicas", 1) == 1
        all_at_once = alone or found.text("spec.strategy.type") == "Recreate"
        troubled = any(ref.key == each.key for cause in case.causes if not cause.harmless for each in cause.workloads)
        return self.planned(
            case,
            "confirm",
            RestartWorkload(ref=ref, last_restart=last_restart(found)),
            target=ref,
            label=f"Restart {ref}",
            summary=f"Replace every pod of {code(ref)} with a new one from the same template.",
            objects=(ref,),
            warnings=[
                "No pod serves until the new ones are ready." if all_at_once else "",
                "A restart alone does not fix what I found wrong with it." if troubled else "",
                scratch_warning(found["spec.template.spec"]),
            ],
            command=kubectl(ref, "rollout", "restart", kubectl_name(ref)),
        )
