"""Pods that no node can take."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from diagnostics.analysis.allowance import grace, wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause, Confidence, Culprit, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.suspects import Suspect, suspects
from diagnostics.rules.pods.growth_limits import growth_limit
from diagnostics.rules.pods.obstacles import obstacles_of
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.facts import Facts
from diagnostics.views.machine import tells_state
from diagnostics.views.placement import Placement, refusal_of

UNSCHEDULABLE = CauseKind(
    "unschedulable",
    Family.PODS,
    Stage.SCHEDULING,
    traits={Trait.ROLLBACK_HELPS},
    meaning="No node fits the pod, or no scheduler looks at it. The answer leads with the obstacle on the nodes that "
    "the pod is meant for. The verdict is wait while an autoscaler adds one.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`Pending`, with `FailedScheduling` events such as `Insufficient cpu`.",
    reference=f"{KUBERNETES_DOCS}/tasks/debug/debug-application/debug-pods/",
)

_GROWING = ("TriggeredScaleUp", "Nominated")
_NOT_GROWING = ("NotTriggerScaleUp", "FailedScaleUp")
_KARPENTER = "Failed to schedule pod"
_LACKS_ROOM = re.compile(r"Insufficient|Too many pods|anti-affinity|free ports|topology spread|no nodes available")
_DEFAULT_SCHEDULER = "default-scheduler"
_TIME_TO_SCHEDULE = timedelta(seconds=30)
_LACKING = re.compile(r"Insufficient ([\w./-]*\w)")
_CULPRITS = {
    "free ports": Culprit(path=r"hostPort$|hostNetwork$|^spec\.replicas$"),
    "taint": Culprit(path=r"\.tolerations"),
    "affinity|topology": Culprit(path=r"\.(nodeSelector|affinity|topologySpreadConstraints)"),
}


def scheduler_message(suspect: Suspect) -> str:
    return refusal_of(suspect.pod)


def room_is_coming(suspect: Suspect) -> datetime | None:
    """Until when to wait, if an autoscaler adds a node or the scheduler evicts other pods for this one."""
    last = next(iter(suspect.events(*_GROWING, *_NOT_GROWING)), None)
    coming = (last and last.reason in _GROWING) or suspect.pod.doc.text("status.nominatedNodeName")
    return wait_until(suspect.facts, suspect.workload, suspect.pod.created) if coming else None


@Detector
def unschedulable_pods(facts: Facts) -> Iterator[Detection]:
    for suspect in facts.derived(suspects):
        if scheduler_message(suspect):
            yield Symptom(suspect.ref, Stage.SCHEDULING, partial(without_a_node, suspect))


def without_a_node(suspect: Suspect) -> Cause:
    placement = Placement(suspect.facts, suspect.ref, suspect.pod)
    message, obstacles = placement.message, list(dict.fromkeys(obstacles_of(placement)))
    scale_up = suspect.events(*_GROWING, *_NOT_GROWING)[:1]
    scale_up += [event for event in suspect.events("FailedScheduling") if _KARPENTER in event.message][:1]
    until = room_is_coming(suspect)
    # Where the pod's own nodes are in the way, what others would need is no advice.
    ways_out = dict.fromkeys(each.advice for each in obstacles[: len(placement.on_its_nodes) or None])
    unfit = _unfit_nodes(placement)
    unsure = len(placement.reasons) > 1 and not (placement.on_its_nodes or placement.is_borne_out)
    limit = growth_limit("\n".join(event.message for event in scale_up if event.reason not in _GROWING))
    advice = sentences(*list(ways_out)[:2], "Or repair or uncordon those others." if unfit else "")
    # A full node group is reported even for a pod that none of its nodes would take. Karpenter's pools may be empty.
    if limit and limit.advice and (_LACKS_ROOM.search(message) or "NodePool" in limit.advice):
        advice = sentences(limit.advice, "Otherwise:", advice)
    remark = sentences(unfit, limit.said if limit else "") or obstacles[0].remark
    return suspect.cause(
        id=UNSCHEDULABLE.id,
        summary=f"No node can take the pods of {code(suspect.workload)}.",
        detail=sentences(
            f"The nodes {', or '.join(each.words for each in obstacles[:4])}.",
            "Room is being made for it." if until else remark,
        ),
        advice="That takes a few minutes." if until else advice,
        evidence=(Evidence(source="The scheduler", text=message), *(event.evidence for event in scale_up)),
        wait_until=until,
        confidence=Confidence.LIKELY if unsure else Confidence.CONFIRMED,
        culprits=_culprits(placement),
    )


def _culprits(placement: Placement) -> tuple[Culprit, ...]:
    """Nodes that the pod is not meant for refuse it all the time, so their reasons prove little."""
    own = " ".join(placement.on_its_nodes) or placement.message
    signs = {sign: culprit for sign, culprit in _CULPRITS.items() if re.search(sign, placement.message)}
    others = (culprit.but(sure=bool(re.search(sign, own))) for sign, culprit in signs.items())
    found = *_amounts_lacking(placement.message), *others
    # The nodes that are out of service might have taken it.
    return tuple(each.but(tie="never") for each in found) if _unfit_nodes(placement) else found


def _amounts_lacking(message: str) -> list[Culprit]:
    """More CPU does not make a node lack memory."""
    names = "|".join(map(re.escape, dict.fromkeys(_LACKING.findall(message))))
    requested = Culprit(path=rf"\.resources\.requests\.(?:{names})$|^spec\.replicas$", moved="up")
    # A limit counts only where it stands in for the request.
    return [requested, Culprit(path=rf"\.resources\.limits\.(?:{names})$", moved="up", tie="quoted")] if names else []


def _unfit_nodes(placement: Placement) -> str:
    """Nodes of its own that would take it, if they took any pod."""
    if placement.is_borne_out and placement.unfit:
        taints = code_list(dict.fromkeys(placement.unfit.values()), 2)
        return f"Others take no pods for now: {code_list(placement.unfit, 3)} ({taints})."
    of_other_groups = placement.is_borne_out or (placement.chooses and placement.on_its_nodes)
    named = [] if of_other_groups else [taint for taint in placement.named_taints if tells_state(taint)]
    return f"Others take no pods for now ({code_list(named, 2)})." if named else ""


@Detector
def unattended_pods(facts: Facts) -> Iterator[Detection]:
    """Pods that no scheduler has looked at, or on which it has failed."""
    for suspect in facts.derived(suspects):
        pod = suspect.pod
        held = pod.node_name or pod.ended or pod.doc["spec.schedulingGates"] or scheduler_message(suspect)
        if not held and not grace(facts, pod.created or facts.now, _TIME_TO_SCHEDULE):
            yield Symptom(suspect.ref, Stage.SCHEDULING, partial(_unattended, suspect))


def _unattended(suspect: Suspect) -> Cause:
    pod = suspect.pod
    name = pod.doc.text("spec.schedulerName") or _DEFAULT_SCHEDULER
    events = suspect.events("FailedScheduling")
    if said := pod.condition("PodScheduled").text("message") or (events[0].message if events else ""):
        detail, advice = f"It says {quotation(said)}.", "Show that message to whoever runs the cluster."
    elif name != _DEFAULT_SCHEDULER:
        detail = "It has not looked at them, so it is probably not running."
        advice = "Correct or remove `schedulerName` in Git, or install that scheduler."
    else:
        detail, advice = "It has not looked at them.", "Have whoever runs the cluster check `kube-scheduler`."
    return suspect.cause(
        id=UNSCHEDULABLE.id,
        summary=f"The pods of {code(suspect.workload)} get no node from their scheduler, {code(name)}.",
        detail=detail,
        advice=advice,
        evidence=(Evidence(source=f"Status of {suspect.ref}", text=said or "Pending, with no word from a scheduler"),),
        confidence=Confidence.CONFIRMED if said else Confidence.LIKELY,
        culprits=(Culprit(path="schedulerName$"),),
    )
