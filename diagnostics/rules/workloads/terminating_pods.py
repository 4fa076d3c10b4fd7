"""An old pod that is slow to end, in a workload that starts no new one before it is gone."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from diagnostics.analysis.allowance import DEFAULT_DEADLINE
from diagnostics.analysis.linking import covered
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.doc import Doc
from diagnostics.rules.common.commands import describe, kubectl
from diagnostics.rules.workloads.old_pods import OLD_POD_IN_THE_WAY
from diagnostics.text.asides import aside
from diagnostics.text.words import code, span
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

MOST_WORKLOADS = 3
_CLEAN_UP = timedelta(minutes=2)
"""What a node may take, after the grace period, to kill the containers and release their volumes."""


def awaited_terminations(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    tree = facts.tree
    ending = {tree.path(pod)[0]: pod for pod in tree.nodes if pod.is_pod and pod.status_reason == "Terminating"}
    held = [
        (root, pod)
        for root, pod in ending.items()
        if root.ref.kind in ("Deployment", "StatefulSet", "DaemonSet")
        and root.health in ("Progressing", "Degraded")
        and not (root.deleting or covered(root.ref, found) or covered(pod.ref, found))
    ]
    for root, pod in held[:MOST_WORKLOADS]:
        with facts.optionally():
            workload, doc = facts.live(root.ref), facts.live(pod.ref)
        if (
            workload
            and workload.text("spec.strategy.type") != "RollingUpdate"
            and (cause := _awaited(facts, root, pod, doc))
        ):
            yield cause


def _awaited(facts: Facts, root: Node, pod: Node, doc: Doc) -> Cause | None:
    due = doc.time("metadata.deletionTimestamp")
    if due is None:
        return None
    allowed = timedelta(seconds=doc.number("metadata.deletionGracePeriodSeconds"))
    has_hook = any(each["lifecycle.preStop"] for each in doc.each("spec.containers"))
    until, node = None, code(doc.text("spec.nodeName"))
    if facts.now > due + _CLEAN_UP:
        detail = f"It should have been killed {span(facts.now - due)} ago, and its node {node} has not confirmed that."
        force = kubectl(pod.ref, "delete", "pod", pod.ref.name, "--force", "--grace-period=0")
        advice = f"Have that node checked. Only once the pod is known to have stopped, run {code(force, 400)}."
    else:
        slow = "Its `preStop` hook or its process" if has_hook else "Its process"
        detail = f"{slow} has not ended, and `terminationGracePeriodSeconds` gives it {span(allowed)}."
        advice = "It is killed when that is over."
        until = due + _CLEAN_UP
        if due - facts.now > DEFAULT_DEADLINE or (root.health == "Degraded" and due > facts.now):
            hurry = kubectl(pod.ref, "delete", "pod", pod.ref.name, "--grace-period=1")
            until = None
            instead = "shorten the hook" if has_hook else "have the program exit on SIGTERM"
            advice = f"If it has no work to finish, end it with {code(hurry, 400)}. " + aside(
                f"For next time, lower that setting in Git, or {instead}."
            )
    why = " with the strategy `Recreate`," if root.ref.kind == "Deployment" else ""
    return Cause(
        id=OLD_POD_IN_THE_WAY.id,
        confidence=Confidence.CONFIRMED,
        summary=f"The old pod {code(pod.ref.name)} is still `Terminating`, and{why} {code(root.ref)} starts no new one "
        "until it is gone.",
        detail=detail,
        advice=advice,
        resource=root.ref,
        evidence=(Evidence(source=str(pod.ref), text=f"deletionTimestamp: {doc.text('metadata.deletionTimestamp')}"),),
        commands=(describe(pod.ref),),
        wait_until=until,
        workloads=(root.ref,),
        path=facts.tree.chain(pod),
    )
