"""What the rules will probably ask for next, so that it can be on its way meanwhile.

A wrong guess costs one request, and a missing one a round trip. Neither changes an answer.
"""

import re
from collections.abc import Iterator

from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Reading, Topic
from diagnostics.rules.apply.kept_fields import may_have_leftovers
from diagnostics.rules.argo_cd.children import MOST_CHILDREN
from diagnostics.rules.common.other_apps import DEEPEST
from diagnostics.rules.common.suspects import suspects
from diagnostics.rules.custom.resources import external_secrets_beside
from diagnostics.rules.pods.config import config_named_in
from diagnostics.rules.pods.images import IMAGE_PULL_AUTH, classify_pull_error
from diagnostics.rules.pods.running_errors import MOST_NODES
from diagnostics.views.facts import TREE, Facts
from diagnostics.views.machine import machine_ref
from diagnostics.views.ownership import ownership_read
from diagnostics.views.tree import Node

MOST_PODS = 3
_BACKING_OFF = re.compile(r"restarting failed container=([a-z0-9-]+)")
_PULLS = ("ErrImagePull", "ImagePullBackOff")
_MAY_LACK_A_LOGIN = (IMAGE_PULL_AUTH.id, None)
_TOLD_BY_EVENTS = (*_PULLS, "InvalidImageName", "Pending", "ContainerCreating", "Running")


def likely_reads(facts: Facts) -> list[Read]:
    """Those that would follow from the reads which the rules still lack."""
    likely: list[Read] = []
    pods = 0
    for read in facts.wanted:
        about = facts.of(read.app)
        if read.topic is Topic.TREE:
            likely += (each.but(app=each.app or read.app) for each in _after_the_tree(about))
        elif read.topic is Topic.CANDIDATE:
            likely += _after_the_render(about)
        elif read.topic is Topic.OBJECT and read.target and read.target.kind == "Pod" and pods < MOST_PODS:
            pods += 1
            if pod := about.tree.find(read.target):
                likely += (each.but(app=read.app) for each in _after_the_pod(about, pod))
    return [read for read in likely if read not in facts.asked]


def likely_slow_log(facts: Facts, nodes: list[Doc]) -> list[Read]:
    """In a large app, the log of the pod that the rules will examine first. Argo CD takes long to find it."""
    if len(nodes) <= MOST_NODES:
        return []
    judged = {"nodes": [node.value for node in nodes if node.get("health")]}
    # A view of its own, since these nodes are not redacted.
    view = Facts(facts.snapshot.but(readings=(Reading(read=TREE, outcome=Outcome.FOUND, data=judged),)))
    view.app = facts.app
    suspects(view)
    asked = (view.tree.find(read.target) for read in view.wanted if read.target)
    return next((list(_log(node)) for node in asked if node and node.is_pod), [])


def _after_the_tree(facts: Facts) -> Iterator[Read]:
    """Of a child app only the Application, which says who may see it."""
    children = [ref.as_app(facts.snapshot.app.instance) for ref in facts.app.resources if ref.is_app]
    if len(children) > MOST_CHILDREN:
        yield Read(topic=Topic.APP_STATES)
    elif len(facts.lineage) <= DEEPEST:
        yield from (Read(topic=Topic.APPLICATION, app=child) for child in children if child not in facts.lineage)


def _after_the_render(facts: Facts) -> Iterator[Read]:
    """What a check needs to judge new pods. Most changes start some."""
    if pod := next((node.ref for node in facts.tree.nodes if node.is_pod), None):
        namespace = ObjectRef(cluster=pod.cluster, kind="Namespace", name=pod.namespace)
        for ref in (namespace, pod.neighbour("LimitRange"), pod.neighbour("ResourceQuota")):
            yield Read(topic=Topic.CLUSTER, target=ref)


def _after_the_pod(facts: Facts, pod: Node) -> Iterator[Read]:
    """The tree gives the pod's status as `kubectl get pods` does, and why its containers wait."""
    yield from _log(pod)
    if pod.health == "Healthy":
        return
    state, workload = pod.status_reason, facts.tree.path(pod)[0].ref
    # Each request has Argo CD load the whole tree, so a large app gets only the surer guesses.
    is_small = len(facts.tree.nodes) <= MOST_NODES
    if state in _TOLD_BY_EVENTS or (is_small and state == "CrashLoopBackOff"):
        yield Read(topic=Topic.EVENTS, target=pod.ref)
    if may_have_leftovers(facts, workload):
        yield ownership_read(workload)
    if is_small and workload.group == "apps":
        yield Read(topic=Topic.OBJECT, target=workload)
    machine = pod.info("Node").text()
    if state == ("ContainerCreating" if machine else "Pending"):
        yield Read(topic=Topic.CLUSTER, target=machine_ref(pod.ref, machine))
    if config := config_named_in(pod.message, pod.ref):
        yield from _config(facts, config, whole="not found" in pod.message)
    elif state == "ContainerCreating" or (
        state in _PULLS and classify_pull_error(pod.message, "") in _MAY_LACK_A_LOGIN
    ):
        # Only its events will say whether it lacks a Secret to mount, or to pull with.
        yield Read(topic=Topic.CLUSTER, target=external_secrets_beside(pod.ref))


def _log(pod: Node) -> Iterator[Read]:
    """Without a container's name, a read is for the pod's only container."""
    log = Read(topic=Topic.LOG, target=pod.ref, previous=pod.status_reason == "CrashLoopBackOff")
    if log.previous and (named := _BACKING_OFF.search(pod.message)):
        yield log.but(container=named[1])
    elif pod.status_reason in ("CrashLoopBackOff", "Error", "Running") and pod.info("Containers").text().endswith("/1"):
        yield log


def _config(facts: Facts, ref: ObjectRef, *, whole: bool) -> Iterator[Read]:
    """For a ConfigMap or Secret that is absent as a `whole`, or else lacks a key."""
    node = facts.tree.find(ref)
    if node and node.ref.uid:
        yield Read(topic=Topic.OBJECT, target=node.ref)
    elif node is None and ref.kind == "ConfigMap":
        yield Read(topic=Topic.CLUSTER, target=ref.neighbour(ref.kind) if whole else ref)
    elif node is None and whole:
        yield Read(topic=Topic.CLUSTER, target=external_secrets_beside(ref))
