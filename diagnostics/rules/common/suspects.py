"""Which pods are worth reading: one of each kind of failure, from the revision that is being rolled out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.common.commands import describe
from diagnostics.rules.common.cron_runs import failures_behind_active_runs
from diagnostics.rules.common.log_excerpt import Excerpt, excerpt
from diagnostics.text.words import count
from diagnostics.views.event import Event
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Container, Pod
from diagnostics.views.tree import Node, Tree

MOST_PODS = 10
MOST_PODS_OF_A_LARGE_APP = 3
_PODS_TIMES_NODES_OF_A_LARGE_APP = 100_000
RESTARTS_OF_A_LOOP = 3
_OVER_ITS_LIMIT = re.compile(r"^(Usage of EmptyDir|Pod ephemeral local storage|Container \S+ exceeded its local)")
_LIKE_WORDS = 30
_LATELY = timedelta(hours=6)


@dataclass(frozen=True)
class Suspect:
    """A pod that stands for all those of its owner that are in the same state."""

    facts: Facts
    node: Node
    pod: Pod
    outdated: bool
    """Its StatefulSet's template has changed since, so its fault may be fixed already."""

    @property
    def ref(self) -> ObjectRef:
        return self.node.ref

    @property
    def path(self) -> tuple[ObjectRef, ...]:
        return self.facts.tree.chain(self.node)

    @property
    def workload(self) -> ObjectRef:
        return self.path[0]

    def events(self, *reasons: str) -> list[Event]:
        return [event for event in self.facts.events(self.ref) if event.reason in reasons]

    def failed_pulls(self, container: Container) -> list[Evidence]:
        return [event.evidence for event in self.events("Failed") if f'"{container.image}"' in event.message]

    def cause(self, *, commands: tuple[str, ...] = (), **fields: Any) -> Cause:
        place: dict[str, Any] = {"resource": self.workload, "workloads": (self.workload,), "path": self.path}
        return Cause(commands=(*commands, describe(self.ref)), **(place | fields))


def suspects(facts: Facts) -> list[Suspect]:
    return [suspect for suspect in facts.derived(examined_pods) if not suspect.outdated]


def examined_pods(facts: Facts) -> list[Suspect]:
    stand_ins = facts.derived(_stand_ins)
    chosen = list(dict.fromkeys(stand_ins.values()))
    most = MOST_PODS_OF_A_LARGE_APP if _is_large(facts.tree) else MOST_PODS
    if alike := len(stand_ins) - len(chosen):
        others = count(alike, "more group of pods is", "more groups of pods are")
        facts.left_out.append(f"{others} in the same state with the same images, and went unexamined.")
    if len(chosen) > most:
        facts.left_out.append(f"{count(len(chosen) - most, 'more group')} of failing pods went unexamined.")
    pods = [(node, Pod(facts.live(node.ref))) for node in chosen[:most]]
    return [Suspect(facts, node, pod, _outdated(facts, node, pod)) for node, pod in pods if pod.doc]


def failing_pods(facts: Facts) -> list[Node]:
    """One of each owner and state, worst first. It reads only the tree."""
    return list(facts.derived(_stand_ins))


def failing_alike(facts: Facts, found: Sequence[Cause]) -> set[Node]:
    """The workloads whose pods look like one that has a lasting fault, or that is still being read."""
    faulty = {ref for cause in found if not (cause.wait_until or cause.harmless) for ref in cause.path}
    awaited = {read.target for read in facts.wanted}
    return {
        facts.tree.path(pod)[0]
        for pod, stand_in in facts.derived(_stand_ins).items()
        if pod is not stand_in and (stand_in.ref in faulty or stand_in.ref in awaited)
    }


def _stand_ins(facts: Facts) -> dict[Node, Node]:
    """A pod of each owner and state, worst first, and the pod that is read for it: itself, unless the app is large."""
    tree = facts.tree
    groups: dict[tuple[Node | None, str], Node] = {}
    failing = [node for node in tree.nodes if node.is_pod and _looks_wrong(facts, node)]
    # The newest pod of a group: a Job's last try says most.
    for node in sorted(failing, key=lambda node: (node.age_order, node.ref.name), reverse=True):
        groups.setdefault((tree.owner(node) or node, node.status_reason), node)
    pods = sorted(
        groups.values(), key=lambda node: (node.health != "Degraded", node.health == "Healthy", node.ref.name)
    )
    if not _is_large(tree):
        return {pod: pod for pod in pods}
    first: dict[tuple[str, ...], Node] = {}
    return {
        pod: first.setdefault((tree.path(pod)[0].ref.kind, pod.status_reason, *sorted(pod.doc.texts("images"))), pod)
        for pod in pods
    }


def _is_large(tree: Tree) -> bool:
    """To serve one log, Argo CD searches the whole tree for the owners of each pod. Ten would miss any deadline."""
    return sum(node.is_pod for node in tree.nodes) * len(tree.nodes) > _PODS_TIMES_NODES_OF_A_LARGE_APP


def failure_log(facts: Facts, owner: ObjectRef, *, ended: bool) -> tuple[Container | None, Excerpt | None]:
    """Of the owner's container that failed or, where none has, of one that runs."""
    containers = [
        (suspect.ref, container)
        for suspect in facts.derived(suspects)
        if any(step.key == owner.key for step in suspect.path)
        for container in suspect.pod.containers
    ]
    failed = [pair for pair in containers if pair[1].last_end.number("exitCode")]
    running = [pair for pair in containers if pair[1].running_since]
    for pod, container in (failed or running)[:1]:
        return container, excerpt(facts, pod, container, of_last_end=ended or bool(failed))
    return None, None


def lingering_in(facts: Facts, owner: ObjectRef) -> list[str]:
    """The names of the containers that keep the owner's pod running after another has ended."""
    pods = (each.pod for each in facts.derived(suspects) if any(step.key == owner.key for step in each.path))
    return [container.name for pod in pods for container in pod.lingering]


def is_spent_hook(facts: Facts, root: Node) -> bool:
    """A hook that an earlier sync left behind says nothing about the present."""
    app = facts.app
    if not app.resource(root.ref).flag("hook"):
        return False
    return not (app.operation_matters and any(step.ref.key == root.ref.key for step in app.operation.steps))


def names_its_node(suspect: Suspect) -> bool:
    """Whether its owner's template sets `nodeName`, which bypasses the scheduler."""
    owner = suspect.facts.tree.owner(suspect.node)
    with suspect.facts.optionally():
        return owner is not None and bool(suspect.facts.live(owner.ref).text("spec.template.spec.nodeName"))


def ended_alike(facts: Facts, pod: Node) -> list[Node]:
    """The pods of its owner, itself included, that a node ended or refused in like words, and that were made lately."""
    owner = facts.tree.owner(pod)
    return [
        other
        for other in (facts.tree.children(owner, "Pod") if owner else [pod])
        if other.message
        and other.message[:_LIKE_WORDS] == pod.message[:_LIKE_WORDS]
        and facts.now - (other.doc.time("createdAt") or facts.now) < _LATELY
    ]


def _looks_wrong(facts: Facts, pod: Node) -> bool:
    tree = facts.tree
    past = pod in tree.superseded and pod not in facts.derived(failures_behind_active_runs)
    if past or pod.status_reason == "Terminating":
        return False
    owner = tree.owner(pod)
    if _OVER_ITS_LIMIT.search(pod.message):
        # Its replacements are Healthy until they have written as much.
        wrong = not owner or owner.health != "Healthy" or len(ended_alike(facts, pod)) > 1
    elif pod.status_reason == "Completed":
        # That is also the status of a pod in which a sidecar that is not ready runs on.
        wrong = pod.health == "Progressing" and (not owner or owner.ref.kind == "Job")
    elif pod.health == "Healthy":
        # Between two crashes, a container with no readiness probe counts as ready.
        wrong = pod.info("Restart Count").number() >= RESTARTS_OF_A_LOOP
    else:
        # An owner is Healthy in spite of evicted pods and a Job's failed first try.
        wrong = not owner or owner.health != "Healthy" or "BackOff" in pod.status_reason
    return wrong and not is_spent_hook(facts, tree.path(pod)[0])


def _outdated(facts: Facts, node: Node, pod: Pod) -> bool:
    owner = facts.tree.owner(node)
    if not owner or owner.ref.kind != "StatefulSet":
        return False
    stateful_set = facts.live(owner.ref)
    held_back = stateful_set.number("spec.updateStrategy.rollingUpdate.partition") > 0
    wanted, running = stateful_set.text("status.updateRevision"), pod.labels.get("controller-revision-hash")
    return bool(wanted and running) and wanted != running and not held_back
