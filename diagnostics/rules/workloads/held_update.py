"""A rolling update that may stop no old pod, and the change of strategy that lets it."""

from dataclasses import dataclass

from diagnostics.analysis.catalogue import stage_of
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.doc import Doc
from diagnostics.rules.common.suspects import Suspect
from diagnostics.rules.pods.growth_limits import growth_limit
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

_HOLD_NOTHING = ("Pending", "Terminating", "Completed", "Evicted", "ContainerStatusUnknown")


@dataclass(frozen=True)
class HeldUpdate:
    """A rollout that is held up, with the pods of earlier revisions."""

    facts: Facts
    symptom: Cause
    workload: Doc
    old: list[Node]
    new: Suspect | None

    @property
    def said(self) -> str:
        return "\n".join(each.text for each in self.symptom.evidence)

    @property
    def old_pod(self) -> Doc:
        return self.facts.live(self.old[0].ref)["spec"]

    @property
    def new_pod(self) -> Doc:
        return self.new.pod.doc["spec"] if self.new else self.workload["spec.template.spec"]

    @property
    def replicas(self) -> int:
        return self.workload.number("spec.replicas", len(self.old))


def old_pods_of(facts: Facts, root: Node) -> list[Node]:
    """A crashing one is kept too, and holds as much as a ready one."""
    pods = [each for each in facts.tree.descendants(root) if each.is_pod and each.status_reason not in _HOLD_NOTHING]
    if root.ref.kind == "DaemonSet":
        return [each for each in pods if each.health == "Healthy"]
    return [each for each in pods if each in facts.tree.superseded]


def keeps_every_old_pod(update: HeldUpdate) -> bool:
    workload = update.workload
    if workload.text("kind") == "DaemonSet":
        return workload.text("spec.updateStrategy.rollingUpdate.maxSurge") not in ("", "0", "0%")
    surge, spare = (workload.text(f"spec.strategy.rollingUpdate.{key}") for key in ("maxSurge", "maxUnavailable"))
    number = Doc(spare.removesuffix("%")).number()
    return surge not in ("", "0", "0%") and (number * update.replicas // 100 if "%" in spare else number) == 0


def held(update: HeldUpdate, what: str, *, shared: bool = False, other_way: str = "") -> Cause:
    """`shared` is for what the old pods hold together, so that all must go before one new pod can have it."""
    symptom, one = update.symptom, update.replicas == 1
    field = "updateStrategy" if update.workload.text("kind") == "DaemonSet" else "strategy"
    spare = "100%" if shared and not one else "1"
    advice = f"In Git, set `maxSurge: 0` and `maxUnavailable: {spare}` under `{field}.rollingUpdate`"
    # Under server-side apply, the old `rollingUpdate` stays and makes that change invalid.
    if (one or shared) and field == "strategy" and not update.facts.app.has_option("ServerSideApply=true"):
        advice += ", or `strategy.type: Recreate` instead"
    cost = "That means a short outage at each deploy." if one or shared else "Each deploy then runs one pod short."
    cause = symptom.but(
        symptom=symptom,
        stage=stage_of(symptom),
        summary=f"The new pod of {code(symptom.path[0])} needs {what}.",
        detail="No old pod stops until a new one is ready, so each waits for the other.",
        advice=sentences(f"{advice}.", cost, aside(other_way)),
        evidence=(*symptom.evidence, Evidence(source="Old pods", text="\n".join(p.ref.name for p in update.old[:5]))),
        confidence=Confidence.CONFIRMED,
        wait_until=None,
        culprits=(),
        patches=(),
    )
    limit = None if shared else growth_limit(update.said)
    if not limit or not limit.advice:
        return cause.but(detail=sentences(cause.detail, limit.said)) if limit else cause
    # An autoscaler should have added a node, so its reason comes first.
    return cause.but(
        summary=f"The new pod of {code(symptom.path[0])} needs another node.",
        detail=f"{limit.said} No old pod makes room until a new one is ready.",
        advice=sentences(limit.advice, aside(f"Or, in {advice.removeprefix('In ')}. {cost}")),
    )
