"""Autoscalers that cannot measure. Argo CD often calls such a one Healthy."""

import re
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from diagnostics.analysis.allowance import grace
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import describe
from diagnostics.text.words import code, code_list, error_tail
from diagnostics.views.facts import Facts
from diagnostics.views.references import referenced
from diagnostics.views.tree import Node

HPA_NO_METRICS = CauseKind(
    "hpa-no-metrics",
    Family.WORKLOADS,
    Stage.AUTOSCALING,
    traits=set(),
    meaning="A HorizontalPodAutoscaler (HPA) lacks a resource request to compare with, a metrics source or its target.",
    in_argo_cd="Often Healthy; otherwise Degraded.",
    in_kubectl="`TARGETS <unknown>`, with `FailedGetResourceMetric` or `FailedGetScale`.",
    reference=f"{KUBERNETES_DOCS}/tasks/run-application/horizontal-pod-autoscale-walkthrough/",
)

KIND = "HorizontalPodAutoscaler"
MOST_AUTOSCALERS = 5
_FIRST_METRICS = timedelta(minutes=5)
_NOT_YET = re.compile(r"did not receive metrics|no metrics returned|no pods returned")
_NO_REQUEST = re.compile(r"missing request for (\w+)")


def _own(facts: Facts) -> list[Node]:
    return sorted(facts.tree.of_kind(KIND), key=lambda node: node.health != "Degraded")[:MOST_AUTOSCALERS]


def autoscaler_of(facts: Facts, workload: ObjectRef) -> tuple[ObjectRef | None, Doc]:
    def targets(found: Doc) -> bool:
        return (found.text("spec.scaleTargetRef.kind"), found.text("spec.scaleTargetRef.name")) == (
            workload.kind,
            workload.name,
        )

    found = next(filter(targets, (facts.live(node.ref) for node in _own(facts))), None)
    found = found or next(filter(targets, facts.listed(workload.neighbour(KIND, group="autoscaling"))), None)
    return (workload.neighbour(KIND, found.text("metadata.name"), "autoscaling"), found) if found else (None, Doc())


@Detector
def autoscalers_without_metrics(facts: Facts) -> Iterator[Detection]:
    for node in _own(facts):
        scaler = facts.live(node.ref)
        failure = next(
            (
                c
                for c in scaler.each("status.conditions")
                if c.text("status") == "False" and c.text("reason").startswith("FailedGet")
            ),
            Doc(),
        )
        target = referenced(node.ref.cluster, scaler["spec.scaleTargetRef"], node.ref.namespace)
        examine = partial(_without_metrics, facts, node, scaler, target, failure)
        # Pods that do not run give no metrics.
        if _NOT_YET.search(failure.text("message")):
            yield Symptom(target, Stage.AUTOSCALING, examine)
        elif failure:
            yield examine()


def _without_metrics(facts: Facts, node: Node, scaler: Doc, target: ObjectRef, failure: Doc) -> Cause:
    evidence = Evidence(source=f"Status of {node.ref}", text=f"{failure.text('reason')}: {failure.text('message')}")
    cause = blind_autoscaler(facts, node.ref, scaler, target, failure)
    return cause.but(
        evidence=(evidence,), commands=(describe(node.ref),), resource=node.ref, path=facts.tree.chain(node)
    )


def blind_autoscaler(facts: Facts, ref: ObjectRef, scaler: Doc, target: ObjectRef, failure: Doc) -> Cause:
    message = failure.text("message")
    cause = Cause(
        id=HPA_NO_METRICS.id,
        summary=f"{code(ref)} gets no metrics, so {code(target)} does not scale.",
        detail=f"It says {code(error_tail(message))}.",
        advice="Check the adapter that serves that metric, and the metric's name.",
    )
    if failure.text("reason") == "FailedGetScale":
        summary = f"{code(ref)} cannot find what it should scale, {code(target)}."
        return cause.but(
            summary=summary, advice="Correct its `scaleTargetRef` in Git.", needs=(target,), workloads=(ref,)
        )
    if lacking := without_a_request(facts, scaler, target, message):
        resource, containers = lacking
        request = f"resources.requests.{resource}"
        return cause.but(
            detail=f"It measures use as a share of {code(request)}, which "
            + (f"the container {code_list(containers)} does not set." if containers else "a container does not set."),
            advice=f"Set {code(request)} on every container of {code(target)} in Git, sidecars included.",
        )
    if _NOT_YET.search(message) and (until := grace(facts, failure.time("lastTransitionTime"), _FIRST_METRICS)):
        return cause.but(advice="New pods take a minute or two to report.", wait_until=until)
    if "Resource" in failure.text("reason"):
        return cause.but(advice="Have the cluster's `metrics-server` installed or repaired.")
    return cause


def without_a_request(facts: Facts, scaler: Doc, target: ObjectRef, message: str) -> tuple[str, list[str]] | None:
    node = facts.tree.find(target)
    containers = facts.live(node.ref).each("spec.template.spec.containers") if node and node.ref.uid else []
    named = _NO_REQUEST.findall(message)
    shares = [
        m.text("resource.name") for m in scaler.each("spec.metrics") if m.text("resource.target.type") == "Utilization"
    ]
    for resource in named + shares:
        # A limit stands in for an absent request.
        bare = [
            c.text("name")
            for c in containers
            if not any(resource in c.mapping(f"resources.{part}") for part in ("requests", "limits"))
        ]
        if bare or resource in named:
            return resource, bare
    return None
