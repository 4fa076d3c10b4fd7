"""Pods that are not replaced, though what they should run has changed."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import describe
from diagnostics.rules.unapplied.wording import is_well
from diagnostics.text.asides import aside
from diagnostics.text.words import code, count, span
from diagnostics.views.applied import applied_entries, seems_applied
from diagnostics.views.facts import Facts
from diagnostics.views.serving import ready_pods
from diagnostics.views.tree import Node

PODS_OUTDATED = CauseKind(
    "pods-outdated",
    Family.UNAPPLIED,
    Stage.SKIPPED_CHANGE,
    traits=set(),
    meaning="A change is applied, and the running pods do not have it. They started before their ConfigMap or Secret "
    "changed, or `OnDelete` or a `partition` holds them back. A tag such as `latest` gets a note, and the verdict "
    "stays healthy.",
    in_argo_cd="Synced and Healthy.",
    in_kubectl="The pods are older than the change.",
    reference=f"{KUBERNETES_DOCS}/concepts/configuration/configmap/#mounted-configmaps-are-updated-automatically",
)

_ON_DELETE = re.compile(r"statefulset has \d+ ready pods|daemon set \d+ out of \d+ new pods")
_PARTITIONED = re.compile(r"partitioned roll out complete: (\d{1,9}) new")
_MOVING_TAGS = ("latest", "main", "master", "dev", "develop", "staging", "stable", "prod", "nightly", "edge")
_JUST_PULLED = timedelta(minutes=10)


def held_back_pods(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    if not seems_applied(facts):
        return
    for node in facts.tree.of_kind("StatefulSet", "DaemonSet"):
        if node.health != "Healthy" or not facts.app.resource(node.ref) or not _may_hold_back(facts, node):
            continue
        if not (workload := applied_entries(facts, "workloads").get(node.ref.key)):
            continue
        counts, partition = workload["counts"], workload.number("partition")
        pods = counts.number("replicas") or counts.number("currentNumberScheduled")
        old = pods - (counts.number("updatedReplicas") or counts.number("updatedNumberScheduled"))
        on_delete = workload.text("strategy") == "OnDelete"
        if (
            old <= 0
            or not (on_delete or partition)
            or counts.number("observedGeneration") != workload.number("generation")
        ):
            continue
        yield Cause(
            id=PODS_OUTDATED.id,
            summary=f"{code(node.ref)} has a new template, but {count(old, 'pod')} still "
            f"{'runs' if old == 1 else 'run'} the old one.",
            detail="Its `updateStrategy` is `OnDelete`, so a pod is updated only when someone deletes it."
            if on_delete
            else f"Its `partition` is {partition}, so no pod with a lower number is updated.",
            advice="Delete the old pods one at a time, each once the last is ready again. "
            + aside("To have that done for you, set `updateStrategy.type` to `RollingUpdate` in Git.")
            if on_delete
            else "To finish the rollout, set `updateStrategy.rollingUpdate.partition` to 0 in Git.",
            resource=node.ref,
            evidence=(Evidence(source=f"Status of {node.ref}", text=f"{pods - old} of {pods} pods are updated"),),
            commands=(describe(node.ref),),
        )


def _may_hold_back(facts: Facts, node: Node) -> bool:
    """Argo CD's health message gives the strategy away."""
    updated = _PARTITIONED.match(node.message)
    return int(updated[1]) < len(facts.tree.children(node, "Pod")) if updated else bool(_ON_DELETE.match(node.message))


def moving_tags(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    if not (seems_applied(facts) and is_well(found)):
        return
    for pod in ready_pods(facts.tree):
        workload, created = facts.tree.path(pod)[0].ref, pod.doc.time("createdAt")
        image = next(filter(_is_moving, pod.doc.texts("images")), "")
        if image and created and workload.kind in ("Deployment", "StatefulSet", "DaemonSet"):
            age = f", and its pod is {span(facts.now - created)} old" if facts.now - created > _JUST_PULLED else ""
            yield Cause(
                id=PODS_OUTDATED.id,
                summary=f"{code(workload)} runs {code(image.rpartition('/')[2])}{age}. A new image under the same tag "
                "changes no manifest, so Argo CD does not deploy it.",
                advice="Give each build its own tag in Git. Until then, restart the pods, "
                "with `imagePullPolicy: Always`.",
                resource=workload,
                evidence=(Evidence(source=f"Image of {pod.ref}", text=image),),
                commands=(describe(workload),),
                harmless=True,
            )
            return


def _is_moving(image: str) -> bool:
    """Not one of Docker's official images, to which the app's owners push nothing."""
    path, _, name = image.rpartition("/")
    tag = name.partition(":")[2] or "latest"
    return (
        bool(path) and not path.endswith("library") and "@" not in name and (tag in _MOVING_TAGS or "SNAPSHOT" in tag)
    )
