"""The Order family: hooks and waves."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import NamedTuple

from diagnostics.allowance import wait_until
from diagnostics.diagnosis import Cause, Evidence
from diagnostics.identity import ObjectRef
from diagnostics.rules.commands import argocd_app, describe
from diagnostics.rules.log_excerpt import Excerpt, excerpt
from diagnostics.rules.pods.suspects import suspects
from diagnostics.snapshot import Read, Topic
from diagnostics.views.application import FAILED_PHASES, SyncStep
from diagnostics.views.doc import Doc
from diagnostics.views.facts import TREE, Facts
from diagnostics.views.pod import Container
from diagnostics.words import code, sentences, span

_PHASES = ("PreSync", "Sync", "PostSync")
_WAVE = "argocd.argoproj.io/sync-wave"
_MOST_HOOKS = 3


def failed_hooks(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    failed = [step for step in _hooks(facts) if step.hook_phase in FAILED_PHASES]
    # A SyncFail hook runs only because something else has failed.
    for step in sorted(failed, key=lambda step: step.hook_type == "SyncFail")[:_MOST_HOOKS]:
        if (step.hook_type == "SyncFail" and len(failed) == 1) or _explained(step, found):
            continue
        container, log = _hook_log(facts, step.ref, ended=True)
        if log and log.telling:
            detail = f"Its log says {code(log.telling)}."
        elif container:
            detail = f"It exited with code {container.last_end.number('exitCode')}."
        else:
            gone = facts.look(TREE).seen and not _pods_of(facts, step.ref) and step.ref.kind in ("Job", "Pod")
            detail = sentences(f"Argo CD says {code(step.message)}.", "Its pod and log are gone." if gone else "")
        after = "The rest was already applied." if step.hook_type == "PostSync" else "The sync stopped there."
        yield Cause(
            id="hook-failed",
            summary=f"The {_phase_name(step)} hook {code(step.ref)} failed.",
            detail=sentences(detail, after),
            advice="Fix what made it fail, then sync again. Read its log first: the next sync deletes it."
            if container
            else "Fix what made it fail, then sync again. To keep its log next time, give it the delete policy "
            "`BeforeHookCreation,HookSucceeded`.",
            resource=step.ref,
            evidence=(*(log.evidence if log else ()), Evidence(source=f"Sync result of {step.ref}", text=step.message)),
            commands=(*([log.command] if log else []), argocd_app(facts, "get", "--show-operation")),
            workloads=(step.ref,),
            path=(step.ref, *_pods_of(facts, step.ref)[-1:]),
        )


def running_hooks(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    operation = facts.app.operation
    if not operation.running or operation.between_attempts:
        return
    for step in [step for step in _hooks(facts) if step.hook_phase == "Running"][:_MOST_HOOKS]:
        node = facts.tree.find(step.ref)
        if not node or node.health == "Healthy" or _explained(step, found):
            continue
        container, log = _hook_log(facts, step.ref, ended=False)
        # Under restartPolicy OnFailure a failing hook is restarted in place, and the sync keeps waiting.
        if container and log and container.last_end.number("exitCode"):
            yield _restarting_hook(facts, step, container, log)
            continue
        started = node.doc.time("createdAt") or operation.started or facts.now
        limit = facts.live(node.ref).number("spec.activeDeadlineSeconds")
        until = wait_until(facts, step.ref, since=started)
        ending = (
            f"Kubernetes ends it after {span(timedelta(seconds=limit))}."
            if limit
            else "It has no `activeDeadlineSeconds` to end it."
        )
        yield Cause(
            id="hook-stuck",
            summary=f"The sync waits for the {_phase_name(step)} hook {code(step.ref)}, which "
            + ("is still running." if until else f"has not ended in {span(facts.now - started)}."),
            detail=sentences(f"Its last log line is {code(log.lines[-1])}." if log and log.lines else "", ending),
            advice="Let it run."
            if until
            else "Find out from its log what it waits for. Terminate the sync only if the hook is safe to cut short, "
            "which a migration may not be.",
            resource=step.ref,
            evidence=(*(log.evidence if log else ()), Evidence(source="The sync", text=operation.message)),
            commands=(*([log.command] if log else []), describe(step.ref)),
            wait_until=until,
            workloads=(step.ref,),
            path=(step.ref, *_pods_of(facts, step.ref)[-1:]),
        )


def _restarting_hook(facts: Facts, step: SyncStep, container: Container, log: Excerpt) -> Cause:
    said = f"Its log says {code(log.telling)}." if log.telling else ""
    return Cause(
        id="hook-failed",
        summary=f"The {_phase_name(step)} hook {code(step.ref)} fails with exit code "
        f"{container.last_end.number('exitCode')}, and is being retried.",
        detail=sentences(said, "The sync waits until it succeeds or runs out of tries."),
        advice="Fix what makes it fail. Read its log now: its pod may be deleted after the last try.",
        resource=step.ref,
        evidence=(*log.evidence, Evidence(source="The sync", text=facts.app.operation.message)),
        commands=(log.command, describe(step.ref)),
        workloads=(step.ref,),
        path=(step.ref, *_pods_of(facts, step.ref)[-1:]),
    )


def _hooks(facts: Facts) -> list[SyncStep]:
    steps = facts.app.operation.steps if facts.app.operation_matters else []
    return [step for step in steps if step.hook_type and not step.rejected]


def _phase_name(step: SyncStep) -> str:
    return step.hook_type if step.hook_type.isalpha() else "sync"


def _explained(step: SyncStep, found: Sequence[Cause]) -> bool:
    """A hook whose image is absent is `image-not-found`."""
    return any(workload.key == step.ref.key for cause in found for workload in cause.workloads)


def _pods_of(facts: Facts, hook: ObjectRef) -> list[ObjectRef]:
    node = facts.tree.find(hook)
    pods = [pod for pod in (node, *facts.tree.descendants(node)) if pod.is_pod] if node else []
    return [pod.ref for pod in sorted(pods, key=lambda pod: pod.age_order) if pod.ref != hook or len(pods) == 1]


def _hook_log(facts: Facts, hook: ObjectRef, *, ended: bool) -> tuple[Container | None, Excerpt | None]:
    """Of the container that failed or, for a hook that has not ended, else of one that runs."""
    containers = [
        (suspect.ref, container)
        for suspect in facts.derived(suspects)
        if suspect.workload.key == hook.key
        for container in suspect.pod.containers
    ]
    failed = [pair for pair in containers if pair[1].last_end.number("exitCode")]
    running = [pair for pair in containers if pair[1].running_since]
    for pod, container in (failed or running)[:1]:
        return container, excerpt(facts, pod, container, of_last_end=ended or bool(failed))
    return None, None


class Turn(NamedTuple):
    """When a sync applies an object. Tuples compare as Argo CD orders them."""

    phase: int
    wave: int

    def beside(self, other: "Turn") -> str:
        """Named by what tells it from the other."""
        return f"wave {self.wave}" if self.phase == other.phase else f"the {_PHASES[self.phase]} phase"


def late_dependencies(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Something cannot start without an object that the sync creates only after it has started."""
    if not facts.app.operation_matters:
        return
    for cause in found:
        for waiter in cause.workloads[:1] if cause.needs else ():
            own_turn = _turn_of_waiter(facts, waiter)
            later = [(ref, turn) for ref in cause.needs if (turn := _turn_to_come(facts, ref)) and turn > own_turn]
            if later:
                yield _wave_order(facts, cause, waiter, own_turn, *later[0])


def _wave_order(facts: Facts, symptom: Cause, waiter: ObjectRef, own: Turn, needed: ObjectRef, turn: Turn) -> Cause:
    if turn.phase == own.phase:
        advice = f'In Git, annotate {code(needed)} with `{_WAVE}: "{own.wave}"`, so that they come together.'
    else:
        advice = (
            f"In Git, move {code(waiter)} after {code(needed)}: to the `{_PHASES[turn.phase]}` phase with "
            f'`{_WAVE}: "{turn.wave + 1}"`.'
        )
        if not facts.app.resource(waiter).flag("hook"):
            advice = f"In Git, remove the hook annotation from {code(needed)}, so that it comes with the rest."
    stop = (
        "Then terminate the running sync, which cannot finish, and sync again." if facts.app.operation.running else ""
    )
    return Cause(
        id="wave-order",
        summary=f"{code(waiter)} in {own.beside(turn)} needs {code(needed)}, "
        f"which is not created until {turn.beside(own)}.",
        detail="Argo CD goes on only when the earlier one is ready, so each waits for the other.",
        advice=sentences(advice, stop or "Then sync again."),
        resource=needed,
        evidence=(*symptom.evidence, Evidence(source="The sync", text=facts.app.operation.message)),
        commands=(argocd_app(facts, "get", "--show-operation"), *symptom.commands),
        workloads=symptom.workloads,
        path=symptom.path,
        symptom=symptom,
    )


def _turn(hook: str, wave: int) -> Turn:
    return Turn(
        next((index for index, phase in enumerate(_PHASES) if phase in hook.replace(" ", "").split(",")), 1), wave
    )


def _turn_of_waiter(facts: Facts, ref: ObjectRef) -> Turn:
    step = next((step for step in _hooks(facts) if step.ref.key == ref.key), None)
    wave = facts.app.resource(ref).number("syncWave")
    return _turn(step.hook_type if step else "Sync", wave)


def _turn_to_come(facts: Facts, ref: ObjectRef) -> Turn | None:
    """None unless the app declares this object and has yet to create it."""
    node = facts.tree.find(ref)
    if node and node.ref.uid:
        return None
    if entry := facts.app.resource(ref):
        return _turn("Sync", entry.number("syncWave"))
    for hook in facts.doc(Read(topic=Topic.RENDERED)).each():
        if (hook.text("kind"), hook.text("name")) == (ref.kind, ref.name):
            return _turn_of_hook(hook.mapping("order"))
    return None


def _turn_of_hook(annotations: dict[str, str]) -> Turn:
    helm = annotations.get("helm.sh/hook", "")
    helm_phase = "PreSync" if "pre-" in helm else "PostSync"
    wave = annotations.get(_WAVE) or annotations.get("helm.sh/hook-weight")
    return _turn(annotations.get("argocd.argoproj.io/hook", helm_phase), Doc(wave).number())
