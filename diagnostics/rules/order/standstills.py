"""Why the object that a sync waits for cannot finish, where no pod of it is to blame."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.linking import is_ambiguity
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.snapshot import Outcome
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.order.hooks import HOOK_STUCK
from diagnostics.rules.order.waves import then_sync
from diagnostics.rules.workloads.rollouts import ROLLOUT_PAUSED
from diagnostics.text.asides import aside
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import code, code_list, sentences
from diagnostics.views.facts import TREE, Facts
from diagnostics.views.operation import SyncStep
from diagnostics.views.tree import Node

_MOST_STEPS = 3
_HOOK_FINALIZER = "argocd.argoproj.io/hook-finalizer"
_QUEUE = "kueue.x-k8s.io/queue-name"


def halted_steps(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    operation = facts.app.operation
    if not operation.running or operation.between_attempts or not facts.look(TREE).seen:
        return
    awaited = [(step, facts.tree.find(step.ref)) for step in operation.steps if step.hook_phase == "Running"]
    unfinished = [
        (step, node) for step, node in awaited if (node and node.health == "Suspended") or _may_be_halted(step, node)
    ]
    for step, node in unfinished[:_MOST_STEPS]:
        known = [
            cause
            for cause in found
            if not is_ambiguity(cause) and any(ref.key == step.ref.key for ref in cause.workloads)
        ]
        if any(cause.id not in (HOOK_STUCK.id, ROLLOUT_PAUSED.id) for cause in known):
            continue
        symptom = next(iter(known), None)
        if symptom and symptom.id == ROLLOUT_PAUSED.id:
            detail = sentences(symptom.detail, "The sync waits for it, so nothing later is applied.")
            yield symptom.but(symptom=symptom, detail=detail)
        elif cause := (_halt(facts, step, node, symptom) if node and node.ref.uid else _gone(facts, step)):
            yield cause.but(symptom=symptom)


def _may_be_halted(step: SyncStep, node: Node | None) -> bool:
    return bool(step.hook_type or step.ref.kind == "Job") and not (node and node.health == "Healthy")


def _halt(facts: Facts, step: SyncStep, node: Node, symptom: Cause | None) -> Cause | None:
    live = facts.live(node.ref)
    if node.deleting:
        holders = [each for each in live.texts("metadata.finalizers") if each != _HOOK_FINALIZER]
        if not holders or wait_until(facts):
            return None
        advice = "Check the controller behind that finalizer. Remove the finalizer only if that controller is gone."
        return _cause(facts, step, f"is being deleted, but is held by {code_list(holders, 2)}", "", advice)
    if queue := live.mapping("metadata.labels").get(_QUEUE) if live.flag("spec.suspend") else "":
        advice = f"Check that the queue {code(queue)} exists and has quota left. Do not resume it by hand."
        cause = _cause(facts, step, "Kueue has not admitted", "", advice)
        return cause.but(wait_until=wait_until(facts))
    way_out = "remove its hook annotation" if step.hook_type else "let no later wave or PostSync hook follow it"
    if node.health == "Suspended" or live.flag("spec.suspend"):
        field = next((f"`spec.{key}`" for key in ("suspend", "paused") if live.flag(f"spec.{key}")), "")
        advice = f"In Git, set {field} to `false`" if field else "Resume it"
        return _cause(
            facts,
            step,
            "is suspended",
            "It starts no pod, so it never ends." if step.ref.kind == "Job" else "It cannot turn Healthy like that.",
            sentences(f"{advice}.", aside(f"If it must stay suspended, {way_out}."), then_sync(facts)),
        )
    if step.ref.kind == "Job" and live.get("spec.parallelism") == 0:
        advice = sentences("In Git, set `spec.parallelism` to 1 or more.", then_sync(facts))
        return _cause(facts, step, "has `parallelism: 0`", "It starts no pod, so it never ends.", advice)
    if symptom and not symptom.wait_until and step.ref.kind not in ("Job", "Pod", "Workflow"):
        said = f"It says {quotation(node.message, 200)}." if node.message else ""
        return _cause(
            facts,
            step,
            "has not turned Healthy",
            sentences("A hook that is no Job ends only then.", said),
            sentences("Fix what keeps it from being ready, or remove its hook annotation in Git.", then_sync(facts)),
        )
    return None


def _gone(facts: Facts, step: SyncStep) -> Cause | None:
    # The tree lags behind a hook that has just been created.
    if not step.hook_type or wait_until(facts):
        return None
    with facts.optionally():
        if facts.in_cluster(step.ref).outcome is Outcome.FOUND:
            return None
    return _cause(
        facts,
        step,
        "no longer exists",
        "It was deleted before Argo CD saw it end, as a short `ttlSecondsAfterFinished` does.",
        sentences("Remove that field in Git if it is set, and check that the hook may run twice.", then_sync(facts)),
    ).but(confidence=Confidence.LIKELY)


def _cause(facts: Facts, step: SyncStep, state: str, detail: str, advice: str) -> Cause:
    return Cause(
        id=HOOK_STUCK.id if step.hook_type else ROLLOUT_PAUSED.id,
        stage=Stage.HOOK if step.hook_type else Stage.ROLLOUT,
        summary=f"The sync waits for {'the hook ' if step.hook_type else ''}{code(step.ref)}, which {state}.",
        detail=detail,
        advice=advice,
        resource=step.ref,
        evidence=(facts.app.operation.evidence,),
        commands=(argocd_app(facts, "get", "--show-operation"),),
        workloads=(step.ref,),
    )
