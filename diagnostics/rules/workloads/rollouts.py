"""Rollouts that stand still: paused, stopped by their analysis, or held up by their stable pods or their router."""

from collections.abc import Iterator
from datetime import timedelta

from diagnostics.analysis.allowance import DEFAULT_DEADLINE, grace
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.stage import Stage
from diagnostics.rules.apply.fields import INVALID_MANIFEST
from diagnostics.rules.common.commands import describe, kubectl, kubectl_name
from diagnostics.rules.common.old_revisions import failing_old_pods
from diagnostics.rules.workloads.rollout_specs import spec_advice
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.quantities import duration
from diagnostics.text.words import code, inline_command, shell
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

ROLLOUT_PAUSED = CauseKind(
    "rollout-paused",
    Family.WORKLOADS,
    Stage.ROLLOUT,
    traits={Trait.AWAITS_A_DECISION},
    meaning="A Deployment or an Argo Rollout is paused, a canary is held up by its broken stable version or its "
    "traffic router, or a sync waits for a suspended object. The verdict is wait if the pause has an end.",
    in_argo_cd="Suspended.",
    in_kubectl="`spec.paused`, or a Rollout's `pauseConditions`.",
    reference=f"{KUBERNETES_DOCS}/concepts/workloads/controllers/deployment/",
)
ROLLOUT_ANALYSIS_FAILED = CauseKind(
    "rollout-analysis-failed",
    Family.WORKLOADS,
    Stage.ROLLOUT,
    traits={Trait.ROLLBACK_HELPS},
    meaning="An Argo Rollout's analysis failed, was inconclusive or could not measure. The answer names the "
    "metric, its value and its condition.",
    in_argo_cd="Degraded, or Suspended if it is inconclusive.",
    in_kubectl="`RolloutAborted`, and an AnalysisRun that is `Failed`, `Error` or `Inconclusive`.",
    reference="https://argoproj.github.io/argo-rollouts/features/analysis/",
)

MOST_ROLLOUTS = 4
_SLACK = timedelta(seconds=30)
_BAD_PHASES = ("Failed", "Error", "Inconclusive")


@Detector
def halted_rollouts(facts: Facts) -> Iterator[Cause]:
    for node in facts.tree.of_kind("Deployment"):
        if node.health == "Suspended":
            yield _placed(node, _paused_by_hand(node, kubectl(node.ref, "rollout", "resume", kubectl_name(node.ref))))
    unsettled = [node for node in facts.tree.of_kind("Rollout") if node.health != "Healthy"]
    for node in unsettled[:MOST_ROLLOUTS]:
        if cause := _halt(facts, node, facts.live(node.ref)):
            yield _placed(node, cause)


def _halt(facts: Facts, node: Node, rollout: Doc) -> Cause | None:
    pause = next(iter(rollout.each("status.pauseConditions")), Doc())
    said = rollout.text("status.message") or node.message
    aborted = rollout.flag("status.abort") or said.startswith("RolloutAborted")
    runs = sorted(facts.tree.children(node, "AnalysisRun"), key=lambda run: run.doc.text("createdAt"), reverse=True)
    if "Inconclusive" in pause.text("reason") or (
        aborted and ("Metric " in said or any(run.health == "Degraded" for run in runs[:1]))
    ):
        return _failed_analysis(facts, node, runs, said, inconclusive=not aborted)
    if said.startswith("InvalidSpec"):
        return Cause(
            id=INVALID_MANIFEST.id,
            summary=f"Argo Rollouts rejects the spec of {code(node.ref)}.",
            detail=f"It says {quotation(said, 300)}.",
            advice=spec_advice(said),
        )
    promote = shell("kubectl", "argo", "rollouts", "promote", "-n", node.ref.namespace, node.ref.name)
    if aborted:
        return None
    if pause:
        return _pause(facts, node, rollout, pause, promote)
    if rollout.flag("spec.paused"):
        return _paused_by_hand(node, promote)
    return _broken_stable(facts, node, rollout, promote) or _failing_router(facts, node, rollout)


def _broken_stable(facts: Facts, node: Node, rollout: Doc, promote: str) -> Cause | None:
    """A canary's step ends only when both versions have their share of available pods."""
    steps = rollout.each("spec.strategy.canary.steps")
    pods = failing_old_pods(facts.tree, node) if rollout.number("status.currentStepIndex") < len(steps) else []
    if not pods:
        return None
    state = pods[0].status_reason if pods[0].status_reason not in ("", "Running") else "not ready"
    return Cause(
        id=ROLLOUT_PAUSED.id,
        summary=f"{code(node.ref)} cannot finish its canary step, because pods of the old, stable version are "
        f"failing ({code(state)}).",
        detail="The new version's pods are ready, but a step waits for both versions.",
        advice=f"If you trust the new version, skip its remaining steps and analysis: "
        f"{inline_command(f'{promote} --full')}. Do not abort, which goes back to the failing version.",
        evidence=(Evidence(source=f"Health of {pods[0].ref}", text=pods[0].message or state),),
    )


def _failing_router(facts: Facts, node: Node, rollout: Doc) -> Cause | None:
    if not rollout["spec.strategy.canary.trafficRouting"]:
        return None
    # Any later event shows that it has moved on.
    latest = next(iter(facts.events(node.ref)), None)
    if not latest or latest.reason != "TrafficRoutingError" or "has been modified" in latest.message:
        return None
    if node.health != "Degraded" and not grace(facts, latest.last_seen, DEFAULT_DEADLINE):
        return None
    return Cause(
        id=ROLLOUT_PAUSED.id,
        summary=f"{code(node.ref)} cannot shift traffic to its new version.",
        detail=f"It says {quotation(latest.message, 300)}.",
        advice="In Git, make `trafficRouting` in the Rollout agree with the route that it names, or add that route.",
        evidence=(latest.evidence,),
    )


def _placed(node: Node, cause: Cause) -> Cause:
    status = Evidence(source=f"Health of {node.ref}", text=node.message or node.health)
    return cause.but(
        stage=Stage.ROLLOUT,
        resource=node.ref,
        workloads=(node.ref,),
        evidence=(*cause.evidence, status),
        commands=(describe(node.ref),),
    )


def _paused_by_hand(node: Node, resume: str) -> Cause:
    return Cause(
        id=ROLLOUT_PAUSED.id,
        summary=f"{code(node.ref)} is paused, so no change to it is rolled out.",
        detail="Someone set `spec.paused`.",
        advice=f"Ask why. To go on, remove `paused` from Git if it is there, or run {inline_command(resume)}.",
    )


def _pause(facts: Facts, node: Node, rollout: Doc, pause: Doc, promote: str) -> Cause:
    steps, index = rollout.each("spec.strategy.canary.steps"), rollout.number("status.currentStepIndex")
    where, length = (
        "before it switches traffic to the new version",
        rollout.text("spec.strategy.blueGreen.autoPromotionSeconds"),
    )
    if rollout.get("spec.strategy.blueGreen.autoPromotionEnabled") is False:
        length = ""
    if 0 <= index < len(steps):
        where, length = f"at step {index + 1} of {len(steps)}", steps[index].text("pause.duration")
    timed = duration(f"{length}s" if length.isdigit() else length)
    until = grace(facts, pause.time("startTime"), timed + _SLACK) if timed else None
    detail = "That pause has no end: it waits for a person."
    if timed:
        detail = f"That pause is for {code(length)}." + (
            "" if until else " It is over, so check the Argo Rollouts controller."
        )
    return Cause(
        id=ROLLOUT_PAUSED.id,
        summary=f"{code(node.ref)} is paused {where}, as its strategy says.",
        detail=detail,
        advice="It goes on by itself."
        if until
        else f"If the new version looks good, promote it: {inline_command(promote)}.",
        wait_until=until,
    )


def _failed_analysis(facts: Facts, node: Node, runs: list[Node], said: str, *, inconclusive: bool) -> Cause:
    latest = next((facts.live(run.ref) for run in runs if run.health not in ("Healthy", "Progressing")), Doc())
    result = next((each for each in latest.each("status.metricResults") if each.text("phase") in _BAD_PHASES), Doc())
    metric = latest.find("spec.metrics", "name", result.text("name"))
    measured = next(
        (each for each in reversed(result.each("measurements")) if each.text("phase") in _BAD_PHASES), Doc()
    )
    name = result.text("name") or said.partition('Metric "')[2].partition('"')[0]
    of_metric = f"its metric {code(name)}" if name else "its analysis"
    wanted = [
        f"it must {'not ' if key == 'failure' else ''}meet {code(text)}"
        for key in ("success", "failure")
        if (text := metric.text(f"{key}Condition"))
    ]
    error = measured.text("message") if measured.text("phase") == "Error" else ""
    detail = (
        f"It measured {code(measured.text('value'))}{''.join(f', and {each}' for each in wanted[:1])}."
        if measured.text("value")
        else ""
    )
    summary = f"{code(node.ref)} stopped its update, because {of_metric} failed."
    advice = "Fix or revert the new version in Git. Retry the rollout only if the measurement was wrong."
    if error:
        summary = f"{code(node.ref)} stopped its update, because {of_metric} could not be measured."
        detail, advice = (
            f"It got {quotation(error, 300)}.",
            "Fix the metric's query or its source, then retry the rollout.",
        )
    elif inconclusive:
        summary = f"{code(node.ref)} waits for a person, because {of_metric} was inconclusive."
        advice = "Judge the new version yourself, then promote or abort the rollout."
    return Cause(
        id=ROLLOUT_ANALYSIS_FAILED.id,
        summary=summary,
        detail=detail or f"It says {quotation(said, 300)}.",
        advice=advice,
        evidence=(Evidence(source="Its analysis", text=text),) if (text := latest.text("status.message")) else (),
    )
