"""Hooks that fail or do not end."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app, describe
from diagnostics.rules.common.job_progress import while_it_advances
from diagnostics.rules.common.log_advice import advice_for
from diagnostics.rules.common.log_excerpt import Excerpt, rendered
from diagnostics.rules.common.progress import goes_in_circles, repeated_line
from diagnostics.rules.common.suspects import failure_log, lingering_in
from diagnostics.rules.order.waves import current_hooks
from diagnostics.rules.pods.crashes import code_culprits
from diagnostics.rules.workloads.jobs import failure_advice
from diagnostics.text.asides import aside
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import code, code_list, sentences, span
from diagnostics.views.facts import TREE, Facts
from diagnostics.views.operation import FAILED_PHASES, SyncStep
from diagnostics.views.pod import Container
from diagnostics.views.tree import Node

HOOK_FAILED = CauseKind(
    "hook-failed",
    Family.ORDER,
    Stage.HOOK,
    traits={Trait.LOG_MAY_EXPLAIN},
    meaning="A hook of the current revision has failed, such as a PreSync migration. The answer quotes its log.",
    in_argo_cd="Sync failed, with the hook marked Failed.",
    in_kubectl="The hook's pod is in `Error`, unless it has been deleted.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-waves/",
)
HOOK_STUCK = CauseKind(
    "hook-stuck",
    Family.ORDER,
    Stage.HOOK,
    traits={Trait.TERMINATING_HELPS, Trait.OPEN_ENDED, Trait.LOG_MAY_EXPLAIN},
    meaning="The sync waits for a hook that has not ended. The verdict is wait until its deadline or, if it "
    "has none, until its log only repeats itself. It is also wait while its log shows progress. The answer says if it "
    "cannot end: it is suspended, has `parallelism: 0`, is gone, or is no Job and never turns Healthy.",
    in_argo_cd="Syncing: `waiting for completion of hook`.",
    in_kubectl="The hook's pod is `Running`.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-waves/",
)

_MOST_HOOKS = 3


@Detector
def failed_hooks(facts: Facts) -> Iterator[Detection]:
    failed = [step for step in current_hooks(facts) if step.hook_phase in FAILED_PHASES]
    # A SyncFail hook runs only because something else has failed.
    for step in sorted(failed, key=lambda step: step.hook_type == "SyncFail")[:_MOST_HOOKS]:
        if step.hook_type != "SyncFail" or len(failed) > 1:
            yield Symptom(step.ref, Stage.HOOK, partial(_failed_hook, facts, step))


def _failed_hook(facts: Facts, step: SyncStep) -> Cause | None:
    # A hook that was cut short did not fail.
    if facts.app.operation.terminated and step.message in ("Terminated", "Deleted"):
        return _timed_out_hook(facts, step) if facts.app.operation.timed_out else None
    container, log = failure_log(facts, step.ref, ended=True)
    if log and log.telling:
        detail = log.account
    elif container:
        detail = sentences(f"It exited with code {container.last_end.number('exitCode')}.", log.account if log else "")
    else:
        gone = facts.look(TREE).seen and not _pods_of(facts, step.ref) and step.ref.kind in ("Job", "Pod")
        detail = sentences(f"Argo CD says {quotation(step.message)}.", "Its pod and log are gone." if gone else "")
    after = "The rest was already applied." if step.hook_type == "PostSync" else "The sync stopped there."
    return Cause(
        id=HOOK_FAILED.id,
        summary=f"The {_phase_name(step)} hook {code(step.ref)} failed.",
        detail=sentences(detail, after),
        advice=sentences(
            failure_advice(log, out_of_time="longer than specified deadline" in step.message),
            "Then sync again, which deletes its log."
            if container
            else "Then sync again. "
            + aside("To keep its log next time, give it the delete policy `BeforeHookCreation,HookSucceeded`."),
        ),
        resource=step.ref,
        evidence=(*(log.evidence if log else ()), Evidence(source=f"Sync result of {step.ref}", text=step.message)),
        commands=(*([log.command] if log else []), argocd_app(facts, "get", "--show-operation")),
        workloads=(step.ref,),
        path=(step.ref, *_pods_of(facts, step.ref)[-1:]),
        culprits=code_culprits(container.name) if container else (),
    )


@Detector
def running_hooks(facts: Facts) -> Iterator[Detection]:
    operation = facts.app.operation
    if not operation.running or operation.between_attempts:
        return
    for step in [step for step in current_hooks(facts) if step.hook_phase == "Running"][:_MOST_HOOKS]:
        node = facts.tree.find(step.ref)
        if node and node.health != "Healthy":
            yield Symptom(step.ref, Stage.HOOK, partial(_running_hook, facts, step, node))


def _running_hook(facts: Facts, step: SyncStep, node: Node) -> Cause:
    operation = facts.app.operation
    container, log = failure_log(facts, step.ref, ended=False)
    # Under restartPolicy OnFailure a failing hook is restarted in place, and the sync keeps waiting.
    if container and log and container.last_end.number("exitCode"):
        return _restarting_hook(facts, step, container, log)
    started = node.doc.time("createdAt") or operation.started or facts.now
    limit = facts.live(node.ref).number("spec.activeDeadlineSeconds")
    # A declared deadline is its authors' word on how long it may wait.
    stalled = not limit and container and log and goes_in_circles(facts, step.ref, container, log)
    until = (
        None
        if stalled
        else wait_until(facts, step.ref, since=started) or while_it_advances(facts, node, container, log)
    )
    where_to_look = (
        "Find out from its log what it waits for."
        if _pods_of(facts, step.ref)
        else "It has no pod, so find out from its events and status why it starts none."
    )
    ending = (
        f"Kubernetes ends it after {span(timedelta(seconds=limit))}."
        if limit
        else "It has no `activeDeadlineSeconds` to end it."
    )
    return Cause(
        id=HOOK_STUCK.id,
        summary=f"The sync waits for the {_phase_name(step)} hook {code(step.ref)}, which "
        + ("is still running." if until else f"has not ended in {span(facts.now - started)}."),
        detail=sentences(f"Its last log line is {code(rendered(log.lines[-1]))}." if log and log.lines else "", ending),
        advice="Let it run."
        if until
        else sentences(
            (advice_for(repeated_line(log)[0]) if log else "") or where_to_look,
            "Terminate the sync only if the hook is safe to cut short, which a migration may not be.",
        ),
        resource=step.ref,
        evidence=(*(log.evidence if log else ()), operation.evidence),
        commands=(*([log.command] if log else []), describe(step.ref)),
        wait_until=until,
        workloads=(step.ref,),
        path=(step.ref, *_pods_of(facts, step.ref)[-1:]),
    )


def _timed_out_hook(facts: Facts, step: SyncStep) -> Cause:
    return Cause(
        id=HOOK_STUCK.id,
        summary=f"The {_phase_name(step)} hook {code(step.ref)} had not ended when Argo CD's sync timeout cut it "
        "short.",
        advice="Check what it left half done, and find out what it waited for, before you sync again.",
        resource=step.ref,
        evidence=(facts.app.operation.evidence,),
        commands=(argocd_app(facts, "get", "--show-operation"),),
        workloads=(step.ref,),
    )


def _restarting_hook(facts: Facts, step: SyncStep, container: Container, log: Excerpt) -> Cause:
    sidecars = code_list(lingering_in(facts, step.ref), 3)
    return Cause(
        id=HOOK_FAILED.id,
        summary=f"The {_phase_name(step)} hook {code(step.ref)} fails with exit code "
        f"{container.last_end.number('exitCode')}, and "
        + (f"its sidecar {sidecars} keeps it from ending." if sidecars else "is being retried."),
        detail=sentences(log.account, "" if sidecars else "The sync waits until it succeeds or runs out of tries."),
        advice=sentences(
            failure_advice(log),
            "Make the sidecar a native one, terminate the sync, and sync again."
            if sidecars
            else "Read its log now: its pod may be deleted after the last try.",
        ),
        resource=step.ref,
        evidence=(*log.evidence, facts.app.operation.evidence),
        commands=(log.command, describe(step.ref)),
        workloads=(step.ref,),
        path=(step.ref, *_pods_of(facts, step.ref)[-1:]),
    )


def _phase_name(step: SyncStep) -> str:
    return step.hook_type if step.hook_type.isalpha() else "sync"


def _pods_of(facts: Facts, hook: ObjectRef) -> list[ObjectRef]:
    node = facts.tree.find(hook)
    pods = [pod for pod in (node, *facts.tree.descendants(node)) if pod.is_pod] if node else []
    return [pod.ref for pod in sorted(pods, key=lambda pod: pod.age_order) if pod.ref != hook or len(pods) == 1]
