"""Whose log to show. A name is only ever compared with the app's own tree, so no other pod can be reached."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from diagnostics.model.base import Model
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Topic
from diagnostics.rules.common.suspects import failing_pods
from diagnostics.rules.nodes.sidecars import SIDECAR
from diagnostics.text.words import code, code_list
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Container, Pod
from diagnostics.views.serving import SERVING_KINDS, is_server
from diagnostics.views.tree import Node, Tree

MOST_PODS_READ = 8
_WORKLOAD_KINDS = (*SERVING_KINDS, "CronJob", "Job")
_SHORT_KINDS = {"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "rs": "replicaset", "po": "pod"}
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"


class NoLogError(Exception):
    """Its text says why there is no log to show."""


class OtherLog(Model):
    """A log that the reader may ask for instead."""

    label: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class Choice:
    """One container of one of the app's pods."""

    node: Node
    pod: Pod
    container: Container
    failing: bool
    replaces: str = ""
    """The pod that was asked for, which is gone."""

    @property
    def names(self) -> tuple[str, ...]:
        return names_of(self.node.ref.name, self.container.name)

    @property
    def has_started(self) -> bool:
        return bool(self.container.status["state.running"] or self.container.last_end)


def names_of(pod: str, container: str = "") -> tuple[str, ...]:
    """With their kinds, since a container may be called anything, even `previous`."""
    return (f"pod/{pod}", *([f"container/{container}"] if container else []))


def choose(facts: Facts, names: Sequence[str]) -> Choice:
    """`names` are at most a workload or pod, and a container. Raises `NoLogError`."""
    pods = facts.derived(ranked_pods)
    if not names:
        return _first_with_a_log(facts, pods)
    *place, name = names
    if place:
        return _in_place(facts, place[0], name)
    if not _objects_named(facts.tree, name) and (found := _container_named(facts, pods, name)):
        return found
    return _in_place(facts, name, "")


def names_a_workload(tree: Tree, name: str) -> bool:
    return bool(_objects_named(tree, name))


def ranked_pods(facts: Facts) -> list[Node]:
    """Those that the diagnosis suspects, a hook's first since the sync waits for it. Then the newest that serve."""
    tree = facts.tree

    def standing(pod: Node) -> tuple[object, ...]:
        is_current = pod not in tree.superseded
        return is_server(tree, pod), is_current, pod.health != "Healthy", pod.age_order, pod.ref.name

    def urgency(pod: Node) -> tuple[bool, ...]:
        return facts.app.resource(tree.path(pod)[0].ref).flag("hook"), pod.health == "Degraded", is_server(tree, pod)

    failing = sorted(failing_pods(facts), key=urgency, reverse=True)
    everyone = sorted((node for node in tree.nodes if node.is_pod), key=standing, reverse=True)
    return list(dict.fromkeys([*failing, *everyone]))


def failing_without_a_pod(facts: Facts) -> list[ObjectRef]:
    """A hook that was deleted when it failed, or a workload whose new pods are refused."""
    tree, app = facts.tree, facts.app
    steps = app.operation.steps if app.operation_matters else []
    hooks = [step.ref for step in steps if step.hook_type and step.hook_phase == "Failed" and not step.rejected]
    stuck = [node.ref for node in tree.of_kind(*_WORKLOAD_KINDS) if node.health in ("Degraded", "Progressing")]
    current = (pod for pod in facts.derived(ranked_pods) if pod not in tree.superseded)
    with_pods = {step.ref.key for pod in current for step in tree.path(pod)}
    return list({ref.key: ref for ref in (*hooks, *stuck) if ref.key not in with_pods}.values())


def other_logs(facts: Facts, shown: Choice | None) -> list[OtherLog]:
    """The pod's other containers, then a pod of each other workload, and then the other pods."""
    tree, pods = facts.tree, facts.derived(ranked_pods)
    others = []
    if shown:
        others = [
            OtherLog(label=f"{each.title.capitalize()} {each.name}", names=names_of(shown.node.ref.name, each.name))
            for each in shown.pod.containers
            if each.name != shown.container.name
        ]
    leading = _one_of_each_workload(tree, [shown.node, *pods] if shown else pods)
    for pod in dict.fromkeys([*leading, *pods]):
        if not shown or pod is not shown.node:
            what = _workload_of(tree, pod).ref if pod in leading else pod.ref
            kind = "Old pod" if what.kind == "Pod" and pod in tree.superseded else what.kind
            state = f" ({pod.status_reason})" if pod.status_reason else ""
            others.append(OtherLog(label=f"{kind} {what.name}{state}", names=names_of(pod.ref.name)))
    return others


def _in_place(facts: Facts, name: str, container: str) -> Choice:
    tree = facts.tree
    named = _objects_named(tree, name) or _partly_named(tree, name)
    owners = named or _owners_of_a_former_pod(tree, name)
    if not owners:
        raise NoLogError(f"It has no workload, pod or container {code(_split(name)[1], 80)}.")
    pods = [pod for pod in facts.derived(ranked_pods) if any(step in owners for step in tree.path(pod))]
    if not pods:
        raise NoLogError(f"{code(owners[0].ref)} has no pod, so there is no log.")
    choice = _container_named(facts, pods, container) if container else _first_with_a_log(facts, pods)
    if choice is None:
        known = code_list(each.name for each in _read(facts, pods[0]).containers)
        raise NoLogError(f"{code(owners[0].ref)} has no container {code(_split(container)[1], 80)}, only {known}.")
    return replace(choice, replaces="" if named else _split(name)[1])


def _first_with_a_log(facts: Facts, pods: Sequence[Node]) -> Choice:
    """A pod that works never stands in for one that fails: its log would say that all is well."""
    failing = set(failing_pods(facts))
    candidates = [pod for pod in pods if pod in failing][:MOST_PODS_READ] or pods[:1]
    docs = [facts.live(node.ref) for node in candidates]
    choices: list[Choice] = []
    for node, doc in zip(candidates, docs, strict=True):
        if choices and not doc:
            break
        pod = _read(facts, node)
        choices.append(_choice(facts, node, pod, _troubled(pod) or _main(facts.tree, node, pod)))
    return next((each for each in choices if each.has_started), choices[0])


def _container_named(facts: Facts, pods: Sequence[Node], typed: str) -> Choice | None:
    kind, name = _split(typed)
    nodes = _one_of_each_workload(facts.tree, pods)[:MOST_PODS_READ] if kind in ("", "container") else []
    found = [(node, Pod(facts.live(node.ref))) for node in nodes]
    for node, pod in found:
        if container := next((each for each in pod.containers if each.name == name), None):
            return _choice(facts, node, pod, container)
    return None


def _choice(facts: Facts, node: Node, pod: Pod, container: Container) -> Choice:
    return Choice(node, pod, container, failing=node in failing_pods(facts) and _trouble(container) > 0)


def _read(facts: Facts, node: Node) -> Pod:
    """It comes before the log, since the redactor learns the pod's secrets from it."""
    reading = facts.look(Read(topic=Topic.OBJECT, target=node.ref))
    if reading.outcome is Outcome.ABSENT:
        raise NoLogError(f"Pod {code(node.ref.name)} has just been deleted, and its log with it.")
    if not (pod := Pod(facts.live(node.ref))).containers:
        raise NoLogError(
            f"I could not read pod {code(node.ref.name)}. {reading.detail or 'It is not in this snapshot.'}"
        )
    return pod


def _troubled(pod: Pod) -> Container | None:
    """Of equals the first, since containers start in order."""
    worst = max(pod.containers, key=_trouble)
    return worst if _trouble(worst) else None


def _trouble(container: Container) -> int:
    """A crash outranks a failure to start, and that a container which only waits its turn. 0 is none."""
    end = container.status["state.terminated"]
    if end and not end.number("exitCode") and (container.runs_once or not container.restarts):
        return 0
    # A native sidecar is killed when the work has ended.
    if end and container.is_sidecar and not container.restarts:
        return 0
    if container.ready:
        return 1 if container.restarts else 0
    if container.last_end:
        return 5 if container.running_since else 6
    if container.waiting_reason not in ("", "PodInitializing", "ContainerCreating"):
        return 4
    return 3 if container.status["state.running"] else 2


def _main(tree: Tree, node: Node, pod: Pod) -> Container:
    """A mesh may put its proxy first."""
    default, workload = pod.doc.mapping("metadata.annotations").get(_DEFAULT_CONTAINER), _workload_of(tree, node)

    def standing(container: Container) -> tuple[bool, ...]:
        name = container.name
        return not container.init, name == default, not SIDECAR.search(name), name in workload.ref.name

    return max(pod.containers, key=standing)


def _workload_of(tree: Tree, pod: Node) -> Node:
    path = tree.path(pod)
    return next((step for step in path if step.ref.kind in _WORKLOAD_KINDS), path[0])


def _one_of_each_workload(tree: Tree, pods: Sequence[Node]) -> list[Node]:
    first: dict[Node, Node] = {}
    for pod in pods:
        first.setdefault(_workload_of(tree, pod), pod)
    return list(first.values())


def _split(typed: str) -> tuple[str, str]:
    """The kind, as in `deploy/web` or `deployments.apps/web`, and the name."""
    kind, _, name = typed.rpartition("/")
    kind = kind.partition(".")[0]
    return _SHORT_KINDS.get(kind) or kind.removesuffix("s"), name


def _objects_named(tree: Tree, typed: str) -> list[Node]:
    kind, name = _split(typed)
    return [
        node
        for node in tree.nodes
        if node.ref.name == name
        and kind in ("", node.ref.kind.lower())
        and (node.is_pod or node.ref.kind in _WORKLOAD_KINDS or any(each.is_pod for each in tree.descendants(node)))
    ]


def _owners_of_a_former_pod(tree: Tree, typed: str) -> list[Node]:
    """A pod's name is its workload's, and then an ordinal or random letters."""
    kind, name = _split(typed)
    if kind != "pod" and (kind or not any(map(str.isdigit, name))):
        return []
    owners = [node for node in tree.of_kind(*_WORKLOAD_KINDS) if name.startswith(f"{node.ref.name}-")]
    if not owners and kind:
        raise NoLogError(f"It has no pod {code(name, 80)}. A pod's log is deleted with it.")
    return sorted(owners, key=lambda node: len(node.ref.name))[-1:]


def _partly_named(tree: Tree, typed: str) -> list[Node]:
    """A chart puts its release's name in front: `worker` is `shop-worker`."""
    kind, name = _split(typed)
    found = [
        node
        for node in tree.of_kind(*_WORKLOAD_KINDS)
        if f"-{name}-" in f"-{node.ref.name}-" and kind in ("", node.ref.kind.lower())
        if _workload_of(tree, node) is node
    ]
    if len(found) > 1:
        raise NoLogError(f"{code(name, 80)} could be {code_list((node.ref for node in found), 3)}.")
    return found
