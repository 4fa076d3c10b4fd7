"""Pods that none of today's nodes could ever take."""

from collections.abc import Iterator

from diagnostics.checks.common.candidate import Candidate, foretold
from diagnostics.checks.common.outcomes import Judgement, fails
from diagnostics.checks.pods.amounts import amounts_in, pod_amounts, sized_containers
from diagnostics.checks.pods.workloads import Workload, examined_workloads
from diagnostics.rules.pods.scheduling import without_a_node
from diagnostics.views.placement import Placement
from diagnostics.views.selector import selects

_PLACING = tuple(
    f"spec.template.spec.{field}"
    for field in ("nodeSelector", "affinity", "tolerations", "containers.resources", "initContainers.resources")
)


def unplaceable_pods(candidate: Candidate) -> Iterator[Judgement]:
    for workload in examined_workloads(candidate):
        manifest = workload.manifest
        moves = (
            manifest.action == "create" or manifest.changes_at(*_PLACING) or workload.ref.key in candidate.also_examined
        )
        is_scheduled = workload.ref.kind != "DaemonSet" and not (
            workload.spec["nodeName"] or workload.spec["runtimeClassName"]
        )
        moves = moves or bool(workload.needs_room_to_roll and _keeps_its_kind_away(workload))
        if moves and is_scheduled and workload.replicas and (said := _obstacle(workload)):
            condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": said}
            cause = without_a_node(workload.suspect({"conditions": [condition]}))
            yield fails(cause.but(evidence=(foretold(said, "the scheduler"),)), "An autoscaler may add such a node.")


def _obstacle(workload: Workload) -> str:
    """In the scheduler's words. What other pods take of a node is left out, since that changes."""
    suspect = workload.suspect()
    placement = Placement(suspect.facts, suspect.ref, suspect.pod)
    if not (machines := placement.machines):
        return ""
    start = f"0/{len(machines)} nodes are available: "
    if not placement.chosen:
        return f"{start}{len(machines)} node(s) didn't match Pod's node affinity/selector."
    if not placement.meant:
        return f"{start}{len(placement.chosen)} node(s) had untolerated taint(s)."
    offers = [amounts_in(each.doc, "status.allocatable", "requests.") for each in placement.meant]
    for name, asked in pod_amounts(sized_containers(workload.spec, [])).items():
        if name.startswith("requests.") and all(offer and offer.get(name, 0) < asked for offer in offers):
            return f"{start}{len(offers)} Insufficient {name.removeprefix('requests.')}."
    at_once = max(workload.replicas, workload.live_pods + 1 if workload.needs_room_to_roll else 0)
    reason = _keeps_its_kind_away(workload)
    return f"{start}{len(offers)} {reason}." if reason and at_once > len(offers) else ""


def _keeps_its_kind_away(workload: Workload) -> str:
    """Why no two of its pods can share a node."""
    spec, labels = workload.spec, workload.manifest.template.mapping("metadata.labels")
    ports = [port for container in spec.each("containers") for port in container.each("ports")]
    if any(port.number("hostPort") or spec.flag("hostNetwork") for port in ports):
        return "node(s) didn't have free ports for the requested pod ports"
    terms = spec.each("affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution")
    # With `matchLabelKeys`, a term usually counts only the pods of one revision.
    own = (each for each in terms if each["labelSelector"] and not each["matchLabelKeys"] and not each["namespaces"])
    if any(
        each.text("topologyKey") == "kubernetes.io/hostname" and selects(each["labelSelector"], labels) for each in own
    ):
        return "node(s) didn't match pod anti-affinity rules"
    return ""
