"""The scheduler's reasons in plain words, each with its way out."""

import re
from decimal import Decimal
from typing import NamedTuple

from diagnostics.model.doc import Doc
from diagnostics.rules.common.error_forms import Form, form_of
from diagnostics.text.asides import aside
from diagnostics.text.quantities import quantity
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.machine import Machine, tells_state
from diagnostics.views.placement import Placement


class Obstacle(NamedTuple):
    """What keeps some nodes from taking a pod."""

    words: str
    """Completes "The nodes…"."""
    advice: str
    remark: str = ""


_CONTROL_PLANE = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "CriticalAddonsOnly")
_BUILT_IN = ("cpu", "memory", "ephemeral-storage")
_CORRECT_SELECTOR = "Correct the pod's `nodeSelector` or node affinity in Git, or add a node that matches."
_SOME_TAINT = Obstacle(
    "have a taint that the pod does not tolerate",
    "See the taints with `kubectl describe nodes`. If one starts with `node.kubernetes.io/`, repair that node; "
    "otherwise add it to `tolerations` if the pod belongs there.",
)
_FORMS = (
    Form(r"Too many pods", "run as many pods as they may", "Add a node, or raise the kubelet's `maxPods`."),
    Form(
        r"missing required label",
        "lack the label by which the pod is to be spread",
        "Correct `topologyKey` in its `topologySpreadConstraints` in Git, or give the nodes that label.",
    ),
    Form(
        r"topology spread",
        "would spread the pods too unevenly",
        "Add a node in the zone that is short, or set `whenUnsatisfiable: ScheduleAnyway` in its "
        "`topologySpreadConstraints` in Git.",
    ),
    Form(
        r"existing pods anti-affinity",
        "run pods whose anti-affinity keeps this one away",
        "Add a node, or make those pods' `podAntiAffinity` preferred instead of required.",
    ),
    Form(
        r"anti-affinity",
        "already run a pod that this one may not be next to",
        "Add a node, lower `replicas`, or make its `podAntiAffinity` preferred instead of required in Git.",
    ),
    Form(
        r"pod affinity",
        "run no pod that this one must be next to",
        "Correct the selector of its `podAffinity` in Git, or deploy the pod that it must join.",
    ),
    Form(
        r"volume node affinity|PersistentVolume's node affinity|no available volume zone",
        "are not in the zone or on the machine where the pod's volume is",
        "Add or free a node there that the pod may use. Do not delete the claim: it holds the data.",
    ),
    Form(r"max volume count", "have as many volumes attached as they can", "Add a node in the volume's zone."),
    Form(
        r"ReadWriteOncePod|no available disk",
        "cannot use the pod's volume, which another pod holds",
        "Run one replica with `strategy.type: Recreate` in Git, or give each pod its own claim.",
    ),
    Form(
        r"enough free storage",
        "have too little local storage for the pod's volume",
        "Ask for a smaller volume in Git, or add storage to the nodes.",
    ),
    Form(
        r"non-existent (pv|persistentvolume)",
        "cannot use the pod's claim, whose PersistentVolume is gone",
        "Restore that PersistentVolume. A new claim would start empty.",
    ),
    Form(
        r'persistentvolumeclaim "(?P<claim>[^"]+)" is being deleted',
        "cannot use the claim {claim}, which is being deleted",
        "Set its volume's reclaim policy to `Retain` if the data matters. Then stop the pods that still use the "
        "claim, and sync to create it again.",
    ),
    Form(
        r"(?i)allocate all claims|resourceclaim|device class",
        "have no device that satisfies the pod's ResourceClaim",
        "Correct its `resourceClaims` in Git, or add a node with that device and its driver.",
    ),
    Form(r"no nodes available", "are all gone: the cluster has none", "Add a node."),
)


def obstacles_of(placement: Placement) -> list[Obstacle]:
    """Those on the nodes that the pod is meant for. Other node groups are meant to refuse it."""
    chooses = placement.chooses
    if own := [_on_its_nodes(placement, reason) for reason in placement.on_its_nodes]:
        return own + ([] if chooses else _named_taints(placement, _CONTROL_PLANE))
    if placement.is_borne_out and placement.machines:
        return [_kept_for_others(placement) if placement.chosen else _no_such_node(placement)]
    tainted = _named_taints(placement, _CONTROL_PLANE) or ([_SOME_TAINT] if "taint(s)" in placement.message else [])
    if chooses and "selector" in placement.message:
        return [_no_such_node(placement), *tainted]
    return tainted or _named_taints(placement, ()) or [_SOME_TAINT]


def _on_its_nodes(placement: Placement, reason: str) -> Obstacle:
    if reason.startswith("Insufficient "):
        return _too_small(placement, reason.removeprefix("Insufficient "))
    if "free ports" in reason:
        ports = (port.text("hostPort") for each in placement.pod.containers for port in each.spec.each("ports"))
        field = "`hostNetwork`" if placement.pod.doc.flag("spec.hostNetwork") else "`hostPort`"
        return Obstacle(
            sentences("already run a pod on the host port", code_list(filter(None, ports), 3)),
            f"Only one pod on a node can have it. Change the port or remove {field} in Git, or remove the other pod.",
        )
    pinned = [field.texts("values") for term in placement.pod.node_terms for field in term.each("matchFields")]
    if "Too many pods" in reason and pinned:
        return Obstacle(
            "run as many pods as they may",
            "Give it a higher `priorityClassName` in Git, so that others make room. Or move a pod off that node, or "
            "raise its kubelet's `maxPods`.",
            f"Its pod must run on {code_list(pinned[0], 1) or 'one given node'}, so another node would not help.",
        )
    form = form_of(reason, _FORMS)
    if not form:
        return Obstacle(f"report {code(reason)}", "Show the scheduler's message to whoever runs the cluster.")
    return Obstacle(form.meaning, form.advice)


def _too_small(placement: Placement, resource: str) -> Obstacle:
    asked = [(each, each.spec.mapping("resources.requests").get(resource, "")) for each in placement.pod.containers]
    amounts = [amount for each, amount in asked if amount and not each.runs_once]
    total = sum((quantity(amount) or 0 for amount in amounts), Decimal())
    who = "a pod"
    for container, amount in asked:
        # Init containers run alone, so the largest counts if it asks for more than all the others together.
        if container.runs_once and (size := quantity(amount) or Decimal()) > total:
            who, amounts, total = f"its init container {code(container.name)}", [amount], size
    words = f"lack free {code(resource)}" + (f" ({who} asks for {code(' + '.join(amounts))})" if amounts else "")
    offers = [each.doc.mapping("status.allocatable").get(resource, "0") for each in placement.meant]
    largest = max(offers, key=lambda offer: quantity(offer) or 0, default=None)
    if largest == "0" and resource not in _BUILT_IN:
        advice = "Add a node that has it, check its device plugin, or correct the name in `resources` in Git."
        return Obstacle(words, advice, "None of the pod's nodes offers that at all.")
    if largest and (quantity(largest) or 0) < total:
        advice = f"Lower the pod's `resources.requests` in Git to under {code(largest)}, or add a larger node."
        return Obstacle(words, advice)
    if any(term["matchFields"] for term in placement.pod.node_terms):
        advice = "Its pod must run on one given node. Lower its `resources.requests` in Git, or give it a higher "
        return Obstacle(words, advice + "`priorityClassName`, so that others make room.")
    return Obstacle(words, "Lower the pod's `resources.requests` in Git, or add a node with room for it.")


def _tainted(taint: str) -> Obstacle:
    words = f"have the taint {code(taint)} that the pod does not tolerate"
    if taint.startswith(_CONTROL_PLANE):
        return Obstacle(words, "Add a worker node or, if the pod belongs on the system's nodes, a toleration in Git.")
    return Obstacle(words, "Add it to the pod's `tolerations` in Git, if the pod belongs on those nodes.")


def _named_taints(placement: Placement, but: tuple[str, ...]) -> list[Obstacle]:
    named = placement.named_taints
    return [_tainted(taint) for taint in named if not taint.startswith(but) and not tells_state(taint.split(":")[0])]


def _kept_for_others(placement: Placement) -> Obstacle:
    taints = [
        f"{taint.text('key')}={taint.text('value')}".rstrip("=") + f":{taint.text('effect')}"
        for machine in placement.chosen
        for taint in machine.taints_against(placement.pod)
        if not tells_state(taint.text("key"))
    ]
    obstacle = _tainted(min(taints, key=lambda taint: taint.startswith(_CONTROL_PLANE), default=""))
    chooses = len(placement.chosen) < len(placement.machines or ())
    return obstacle._replace(words=f"that it selects {obstacle.words}") if chooses else obstacle


def _no_such_node(placement: Placement) -> Obstacle:
    pod, machines = placement.pod, placement.machines or []
    pairs = pod.doc.mapping("spec.nodeSelector").items()
    wanted = [Doc({"key": key, "operator": "In", "values": [value]}) for key, value in pairs]
    wanted += [expression for term in pod.node_terms[:1] for expression in term.each("matchExpressions")]
    unmet = [each for each in wanted if not any(machine.satisfies(each) for machine in machines)]
    if not wanted:
        return Obstacle("do not match the pod's node affinity", _CORRECT_SELECTOR)
    labels = code_list(map(_requirement, unmet or wanted), 3)
    return Obstacle(
        f"do not have the label {labels}", _CORRECT_SELECTOR, _on_offer(unmet[0], machines) if unmet else ""
    )


def _requirement(expression: Doc) -> str:
    key, operator, values = expression.text("key"), expression.text("operator"), expression.texts("values")
    return f"{key}={' or '.join(values)}" if operator == "In" else f"{key} {operator} {', '.join(values)}"


def _on_offer(expression: Doc, machines: list[Machine]) -> str:
    key = expression.text("key")
    if values := sorted({machine.labels[key] for machine in machines if key in machine.labels}):
        return aside(f"Their values for it are {code_list(values, 4)}.")
    ending = re.split(r"[/.]", key)[-1]
    others = sorted({label for machine in machines for label in machine.labels if label.endswith(f"/{ending}")})
    return f"They do have the label {code(others[0])}." if others else ""
