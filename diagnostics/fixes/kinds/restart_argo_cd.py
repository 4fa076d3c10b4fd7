"""Restarting a part of Argo CD itself."""

from collections.abc import Sequence
from typing import ClassVar

from diagnostics.analysis import patches
from diagnostics.fixes.common import guards
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Target
from diagnostics.fixes.steps.objects import RestartInCluster
from diagnostics.fixes.steps.step import GuardError
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.rules.argo_cd.own_health import ARGOCD_UNHEALTHY, PARTS
from diagnostics.rules.common.commands import kubectl, kubectl_name
from diagnostics.text.words import code, code_list


class _RestartPart(FixKind):
    part: ClassVar[str]
    effect: ClassVar[str]

    def helps(self, case: FixContext, cause: Cause) -> Sequence[Target]:
        # A cluster whose cache cannot be filled is put down to the controller too, and no restart fixes that.
        silent = cause.subject == self.part and (cause.leads or self.part == "repo-server")
        return [None] if cause.id == ARGOCD_UNHEALTHY.id and silent else []

    def plan(self, case: FixContext, target: Target) -> FixPlan:
        ref = self._workload(case)
        return self.planned(
            case,
            "confirm",
            RestartInCluster(ref=ref),
            label=f"Restart Argo CD's {self.part}",
            summary=f"Restart {code(ref)} in {code(ref.namespace)}.",
            objects=(ref,),
            warnings=[f"It affects every app: {self.effect}"],
            command=kubectl(ref, "rollout", "restart", kubectl_name(ref)),
            affects_all=True,
        )

    def _workload(self, case: FixContext) -> ObjectRef:
        home = patches.argo_object(case.facts, "Pod", "")
        kinds = [home.neighbour(kind, group="apps") for kind in ("Deployment", "StatefulSet")]
        reads = [case.facts.look(Read(topic=Topic.CLUSTER, target=kind, matching=PARTS)).read for kind in kinds]
        found = [
            kind.but(name=item.text("metadata.name"), uid=item.text("metadata.uid"))
            for kind, read in zip(kinds, reads, strict=True)
            for item in guards.seen(case, read, "Argo CD's own workloads").each("items")
            if item.text("metadata.name").endswith(self.part)
        ]
        if len(found) != 1:
            raise GuardError(
                f"I cannot tell which of {code_list(found)} is Argo CD's {self.part}."
                if found
                else f"I find no workload in {code(home.namespace)} that is Argo CD's {self.part}."
            )
        return found[0]


class RestartRepoServer(_RestartPart):
    """The fix that restarts Argo CD's repo-server."""

    id = "restart-repo-server"
    part = "repo-server"
    effect = "renders that are under way fail. It clears no cache, since that is in Redis."


class RestartController(_RestartPart):
    """The fix that restarts Argo CD's application controller."""

    id = "restart-controller"
    part = "application-controller"
    effect = "nothing is synced or checked until it has read every cluster again."
