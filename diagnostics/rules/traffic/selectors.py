"""A Service whose selector matches no pod, and the label that keeps it from the pods that it was meant for."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause, Confidence, Culprit, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.namespaces import own_namespaces
from diagnostics.rules.traffic.services import (
    BackendPod,
    ServicePort,
    ServiceView,
    in_git,
    listed_pods,
    matches,
    own_pods_in,
)
from diagnostics.rules.traffic.target_ports import declares, probed_ports
from diagnostics.text.words import code, listing, nearest
from diagnostics.views.facts import Facts
from diagnostics.views.selector import label_list
from diagnostics.views.serving import SERVING_KINDS, is_server
from diagnostics.views.tree import Node

SERVICE_SELECTOR = CauseKind(
    "service-selector",
    Family.TRAFFIC,
    Stage.ROUTING,
    traits={Trait.ROLLBACK_HELPS, Trait.EXPLAINS_A_LOG, Trait.NEEDS_KUBERNETES},
    meaning="A Service's selector matches no pod, so it has no endpoints. The answer names the label that differs "
    "from the pods that it seems to be meant for. Or it also matches pods that do not serve its port.",
    in_argo_cd="Synced and Healthy, unless a caller fails for it.",
    in_kubectl="`describe service` shows no `Endpoints`.",
    reference=f"{KUBERNETES_DOCS}/tasks/debug/debug-application/debug-service/",
)

MOST_IDLE_WORKLOADS = 6
_MOST_CANDIDATES = 50
_MOVING_KEY = re.compile(
    r"(?i)pod-name|pod-index|template-hash|revision-hash|leader|active|master|primary|\w[-./]?role$"
)
_MOVING_VALUE = re.compile(r"(?i)master|primary|replicas?|leader|follower|standby|slave|active|canary|preview|stable")
_NAMING_KEY = re.compile(r"(?:app|name|component|service|run)$")
_SPARE = re.compile(r"-(?:canary|preview)$")
_GENERATED = ("pod-template-hash", "controller-revision-hash", "pod-template-generation", "rollouts-pod-template-hash")


class NearMiss(NamedTuple):
    """A pod that a selector may have been meant for."""

    pod: BackendPod
    differing: dict[str, str]
    """The part of the selector that it lacks."""
    misspelt: bool
    namesake: bool
    unserved: bool
    """No other Service of the app selects it."""

    def has_port_of(self, service: ServiceView) -> bool:
        return any(declares(self.pod.doc["spec"], port.target) for port in service.ports)

    def is_convincing(self, service: ServiceView) -> bool:
        """If not, the pods that were meant may simply not be there, and these would be the wrong ones to select."""
        shares_labels = len(self.differing) < len(service.selector)
        same_program = shares_labels and not any(
            _NAMING_KEY.search(key) and key in self.pod.labels for key in self.differing
        )
        free = self.unserved or not self.pod.node
        return self.namesake or (
            free and (self.misspelt or same_program or (self.unserved and self.has_port_of(service)))
        )


def is_set_by_a_controller(service: ServiceView, labels: dict[str, str]) -> bool:
    """Whether these labels lack only what an operator or Argo Rollouts puts on some pods, some of the time."""
    lacking = {key: value for key, value in service.selector.items() if not matches({key: value}, labels)}
    return all(_MOVING_KEY.search(key) or _MOVING_VALUE.fullmatch(value) for key, value in lacking.items())


def is_spare(service: ServiceView) -> bool:
    return bool(_SPARE.search(service.ref.name))


def idle_workloads_behind(facts: Facts, service: ServiceView) -> list[Node] | None:
    """The app's workloads without a pod whose template it selects. None if that could not be told."""
    tree = facts.tree
    idle = [
        node
        for node in tree.of_kind(*SERVING_KINDS, "CronJob")
        if node.ref.namespace == service.ref.namespace and not any(each.is_pod for each in tree.descendants(node))
    ]
    specs = {node: facts.live(node.ref)["spec"] for node in idle[:MOST_IDLE_WORKLOADS]}
    templates = {node: (spec["jobTemplate.spec"] or spec)["template"] for node, spec in specs.items()}
    behind = [node for node, each in templates.items() if matches(service.selector, each.mapping("metadata.labels"))]
    return behind if behind or (len(specs) == len(idle) and all(specs.values())) else None


def near_miss(facts: Facts, service: ServiceView, *, anywhere: bool) -> NearMiss | None:
    """Among the app's own pods or, `anywhere`, among all in the namespace if none of its own is close."""
    own = [pod for pod in own_pods_in(facts, service.ref.namespace) if pod.node and is_server(facts.tree, pod.node)]
    best = _closest(facts, service, own) if facts.tree.find(service.ref) else None
    if not anywhere or (best and best.is_convincing(service)):
        return best
    among: dict[str, str] = {}
    if service.ref.namespace not in facts.derived(own_namespaces):
        # Of another team's pods, only those of the program that was called are this team's business.
        among = dict([label for label in service.selector.items() if _NAMING_KEY.search(label[0])][:1])
        if not among:
            return best
    other = _closest(facts, service, [pod for pod in listed_pods(facts, service.ref, among) or () if not pod.node])
    return other if other and other.is_convincing(service) else best


def _closest(facts: Facts, service: ServiceView, pods: list[BackendPod]) -> NearMiss | None:
    selectors = [
        selector
        for node in facts.tree.of_kind("Service")
        if node.ref.namespace == service.ref.namespace and (selector := node.doc.mapping("selector"))
    ]
    distinct = {pod.workload or label_list(pod.labels): pod for pod in reversed(pods)}
    misses = [_miss(service, pod, selectors) for pod in list(distinct.values())[-_MOST_CANDIDATES:]]
    return max(
        (miss for miss in misses if miss.differing),
        key=lambda miss: (miss.unserved + miss.namesake + miss.misspelt - len(miss.differing), miss.unserved),
        default=None,
    )


def _miss(service: ServiceView, pod: BackendPod, selectors: list[dict[str, str]]) -> NearMiss:
    differing = {key: value for key, value in service.selector.items() if not matches({key: value}, pod.labels)}
    name = pod.workload.name if pod.workload else pod.doc.text("metadata.name").rsplit("-", 2)[0]
    return NearMiss(
        pod,
        differing,
        misspelt=all(_is_misspelt(key, value, pod.labels) for key, value in differing.items()),
        namesake=_stem(name) == _stem(service.ref.name),
        unserved=bool(pod.node) and not any(matches(selector, pod.labels) for selector in selectors),
    )


def _stem(name: str) -> str:
    return re.sub(r"-(?:svc|service|deploy|deployment|headless)$", "", name)


def _is_misspelt(key: str, value: str, labels: dict[str, str]) -> bool:
    if key not in labels:
        return bool(_other_key(key, value, labels))
    # `shop-v2` beside `shop-v1` is another version, not a slip.
    same_letters = re.sub(r"\d", "", value) == re.sub(r"\d", "", labels[key])
    return not same_letters and SequenceMatcher(None, value.lower(), labels[key].lower()).ratio() >= 0.8


def _other_key(key: str, value: str, labels: dict[str, str]) -> str:
    """The label under which the pods have this value, as `app.kubernetes.io/name` for `app`."""
    holders = [other for other, held in labels.items() if held == value]
    return next(iter(nearest(key, holders) or holders), "")


def selector_fault(facts: Facts, service: ServiceView, miss: NearMiss | None, *, confirmed: bool) -> Cause:
    who = in_git(facts, service.ref)
    cause = service.cause(
        id=SERVICE_SELECTOR.id,
        confidence=Confidence.CONFIRMED if confirmed else Confidence.LIKELY,
        summary=f"{service.named_from(facts.app.destination_namespace)} selects no pod, so calls to it fail.",
        detail=f"No pod in its namespace has {code(label_list(service.selector))}.",
        advice=f"{who} start the workload behind it (it may be scaled to zero), or correct its `spec.selector`.",
        culprits=_label_culprits([*service.selector]),
    )
    if miss is None:
        return cause
    labels, workload = miss.pod.labels, miss.pod.workload
    theirs = {key if key in labels else _other_key(key, value, labels): key for key, value in miss.differing.items()}
    have = {key: labels[key] for key in theirs if key}
    if not have and len(miss.differing) == len(service.selector):
        have = dict([(key, value) for key, value in labels.items() if key not in _GENERATED][:2])
    pods = f"the pods of {code(workload)}" if workload else "the closest pods"
    change = f"change that in the Service's `spec.selector` to {_labels(have)}, which they have."
    if not have:
        change = "remove that label from the Service's `spec.selector`, or add it to the pod template."
    sure = miss.is_convincing(service)
    return cause.but(
        confidence=cause.confidence if sure else Confidence.POSSIBLE,
        detail=f"Its selector asks for {_labels(miss.differing)}, which {pods} lack.",
        advice=f"{who} {change}" if sure else f"If it is meant for those pods, {change} If not, deploy its own.",
        evidence=(
            *cause.evidence,
            Evidence(source=f"Labels of {workload or 'the closest pod'}", text=label_list(labels)),
        ),
        workloads=(workload,) if workload else (),
        culprits=_label_culprits([*miss.differing, *filter(None, theirs)]),
    )


def _label_culprits(keys: list[str]) -> tuple[Culprit, ...]:
    """The pods' other labels have no bearing on it."""
    names = "|".join(map(re.escape, dict.fromkeys(keys)))
    return (Culprit(path=rf"^spec\.(?:selector|template\.metadata\.labels)\.(?:{names})$"),)


def too_wide(
    facts: Facts,
    service: ServiceView,
    port: ServicePort,
    pods: list[BackendPod],
    *,
    doubt: Confidence = Confidence.LIKELY,
) -> Cause | None:
    """`pods` are one of each workload. A named target port leaves out those that lack it, but a number does not."""
    right = [pod for pod in pods if declares(pod.doc["spec"], port.target)]
    stray = next((pod for pod in pods if pod.doc and pod.workload and pod not in right), None)
    if not (right and stray and stray.workload and port.target.isdecimal()) or int(port.target) in probed_ports(stray):
        return None
    telling = [(key, value) for key, value in right[0].labels.items() if stray.labels.get(key) != value]
    label = dict([(key, value) for key, value in telling if key not in _GENERATED and "pod-" not in key][:1])
    add = f"add {_labels(label)} to" if label else f"give {code(right[0].workload)} a label of its own, and add it to"
    cause = service.cause(
        id=SERVICE_SELECTOR.id,
        confidence=doubt,
        summary=f"{code(service.ref)} also selects the pods of {code(stray.workload)}, so some calls to it fail.",
        detail=f"Unlike those of {code(right[0].workload)}, they do not declare its target port {code(port.target)}.",
        advice=f"{in_git(facts, service.ref)} {add} the Service's `spec.selector`.",
        workloads=(stray.workload,),
        culprits=(Culprit(path=r"^spec\.selector\..+"), *_label_culprits([*service.selector])),
    )
    if not (twin := _crossed_service(facts, service, stray, right[0])):
        return cause
    return cause.but(
        confidence=Confidence.LIKELY,
        detail=f"{cause.detail} {code(twin.ref)} selects both workloads too.",
        advice=f"{in_git(facts, service.ref)} give each workload's pods a label of their own, and add the right one to "
        "the `spec.selector` of both Services.",
    )


def _crossed_service(facts: Facts, service: ServiceView, stray: BackendPod, other: BackendPod) -> Node | None:
    """A Service that is meant for the stray pod, and has the same fault the other way round."""
    overlapping = [
        node
        for node in facts.tree.of_kind("Service")
        if node.ref.namespace == service.ref.namespace
        and node.ref.name != service.ref.name
        and (selector := node.doc.mapping("selector"))
        and all(matches(selector, pod.labels) for pod in (stray, other))
    ]
    for node in overlapping[:2]:
        for port in facts.live(node.ref).each("spec.ports"):
            target = str(port.number("targetPort"))
            if declares(stray.doc["spec"], target) and not declares(other.doc["spec"], target):
                return node
    return None


def _labels(labels: dict[str, str]) -> str:
    return listing(code(f"{key}: {value}") for key, value in labels.items())
