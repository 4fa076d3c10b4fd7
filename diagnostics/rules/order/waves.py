"""Something waits for what a later wave or phase creates."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diagnostics.analysis import patches
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, stage_of
from diagnostics.model.diagnosis import Cause, Culprit, Patch
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.common.log_excerpt import logs_quoted_by
from diagnostics.rules.custom.inventory import secrets_made_by
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences
from diagnostics.views.conditions import may_report
from diagnostics.views.facts import Facts
from diagnostics.views.operation import SyncStep

WAVE_ORDER = CauseKind(
    "wave-order",
    Family.ORDER,
    Stage.SYNC_ORDER,
    traits=set(),
    meaning="An object waits for what a later sync wave or phase creates: a ConfigMap, Secret, ServiceAccount, "
    "claim or class, the resource that would make a Secret, or a Service whose name a container cannot "
    "resolve. Or it fails on the old version of one that changes only later: a ConfigMap, Secret, role, "
    "NetworkPolicy or Service. Or its pods wait for a Job that comes after them, such as a `post-install` hook.",
    in_argo_cd="Syncing without end: `waiting for healthy state of`.",
    in_kubectl="The earlier object fails for lack of the later one, as with `CreateContainerConfigError`.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-waves/",
)

_PHASES = ("PreSync", "Sync", "PostSync")
WAVE = "argocd.argoproj.io/sync-wave"
_MOST_KINDS = 4
_HAVE_NEEDS_OF_THEIR_OWN = ("Service", "Deployment", "StatefulSet", "DaemonSet", "Rollout", "Job")
"""Moving one of these earlier could break it, so what waits for it moves instead."""
_UNRESOLVED = re.compile(
    r"(?i)no such host|could not (?:translate|resolve) host|name or service not known|ENOTFOUND|UnknownHost|NXDOMAIN"
    r"|bad address|unknown (?:mysql )?server host|name does not resolve"
)
_AWAITED = re.compile(r"(?i:waiting for (?:service |host )?)([a-z][a-z0-9.-]*[a-z0-9])")


def current_hooks(facts: Facts) -> list[SyncStep]:
    steps = facts.app.operation.steps if facts.app.operation_matters else []
    return [step for step in steps if step.hook_type and not step.rejected]


class SyncOrder(NamedTuple):
    """When a sync applies an object. Tuples compare as Argo CD orders them."""

    phase: int
    wave: int

    def beside(self, other: "SyncOrder") -> str:
        """Named by what tells it from the other."""
        return f"wave {self.wave}" if self.phase == other.phase else f"the {_PHASES[self.phase]} phase"


def late_dependencies(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Something cannot start without an object that the sync creates only after it has started."""
    if not facts.app.operation_matters:
        return
    for cause in found:
        needs = cause.needs or _services_not_found(facts, cause)
        for waiter in cause.workloads[:1] if needs else ():
            own_turn = turn_of_waiter(facts, waiter)
            needed = [each for ref in needs for each in (ref, *makers_to_come(facts, ref))]
            later = [(ref, turn) for ref in needed if (turn := _turn_to_come(facts, ref)) and turn > own_turn]
            if later:
                yield wave_order(facts, cause, waiter, own_turn, *later[0])


def wave_order(
    facts: Facts, symptom: Cause, waiter: ObjectRef, own: SyncOrder, needed: ObjectRef, turn: SyncOrder
) -> Cause:
    patch: Patch | None
    declared = next((ref for ref in facts.app.resources if ref.key == needed.key), needed)
    if turn.phase == own.phase and needed.kind in _HAVE_NEEDS_OF_THEIR_OWN:
        # A Service is of use only once what it leads to is ready, which is a wave later.
        wave = turn.wave + (needed.kind == "Service")
        advice = f'In Git, annotate {code(waiter)} with `{WAVE}: "{wave}"`, so that it no longer comes first.'
        patch = patches.annotation(facts, waiter, sync_wave=str(wave))
    elif turn.phase == own.phase:
        advice = f'In Git, annotate {code(needed)} with `{WAVE}: "{own.wave}"`, so that they come together.'
        patch = patches.annotation(facts, declared, sync_wave=str(own.wave))
    else:
        advice = (
            f"In Git, move {code(waiter)} after {code(needed)}: to the `{_PHASES[turn.phase]}` phase with "
            f'`{WAVE}: "{turn.wave + 1}"`.'
        )
        patch = patches.annotation(facts, waiter, hook=_PHASES[turn.phase], sync_wave=str(turn.wave + 1))
        if not facts.app.resource(waiter).flag("hook"):
            advice = f"In Git, remove the hook annotation from {code(needed)}, so that it comes with the rest."
            patch = None
    return Cause(
        id=WAVE_ORDER.id,
        summary=f"{code(waiter)} in {own.beside(turn)} needs {code(needed)}, "
        f"which is not created until {turn.beside(own)}.",
        detail=aside("Argo CD goes on only when the earlier one is ready.") + " So each waits for the other.",
        advice=sentences(advice, then_sync(facts)),
        resource=needed,
        evidence=(*symptom.evidence, facts.app.operation.evidence),
        commands=(argocd_app(facts, "get", "--show-operation"), *symptom.commands),
        workloads=symptom.workloads,
        path=symptom.path,
        symptom=symptom,
        stage=stage_of(symptom),
        patches=(patch,) if patch else (),
        culprits=(Culprit(path=r"argoproj\.io/(sync-wave|hook)$"), *symptom.culprits),
    )


def reached(facts: Facts) -> set[tuple[str, ...]]:
    """The keys of what the sync has got to. Argo CD records its first steps only some time after it took them."""
    app = facts.app
    if app.operation.steps or not app.operation.running or app.operation.doc["operation.sync.resources"]:
        return {step.ref.key for step in app.operation.steps}
    return {ref.key for ref, entry in app.resources.items() if entry.text("status") == "Synced"}


def then_sync(facts: Facts) -> str:
    if facts.app.operation.running:
        return "Then terminate the running sync, which cannot finish, and sync again."
    return "Then sync again."


def _services_not_found(facts: Facts, cause: Cause) -> tuple[ObjectRef, ...]:
    """The app's own Services whose names a container, by its log, cannot resolve or waits for."""
    logs = logs_quoted_by(cause)
    failures = [line for log in logs for line in log.splitlines() if _UNRESOLVED.search(line)]
    hosts = {host for line in failures for host in re.findall(r"(?<![\w.-])[a-z][a-z0-9.-]*[a-z0-9]", line)}
    hosts |= {host for log in logs for host in _AWAITED.findall(log)}
    return tuple(
        ref
        for ref in (facts.app.out_of_sync if hosts else ())
        if ref.kind == "Service"
        and any(f"{ref.name}.{ref.namespace}.svc.cluster.local.".startswith(f"{host}.") for host in hosts)
    )


def makers_to_come(facts: Facts, secret: ObjectRef) -> list[ObjectRef]:
    """The custom resources in Git, not yet created, that would make this Secret."""
    absent = [ref for ref in facts.app.out_of_sync if secret.kind == "Secret" and may_report(ref)]
    kinds = sorted(
        {ref.neighbour(ref.kind, group=ref.group) for ref in absent},
        key=lambda kind: ("Secret" not in kind.kind, kind.kind),
    )
    makers = [
        (kind.but(name=declared.text("metadata.name")), declared)
        for kind in kinds[:_MOST_KINDS]
        for declared in facts.managed(kind)
    ]
    return [ref for ref, declared in makers if secret in secrets_made_by(ref, declared)]


def _turn(hook: str, wave: int) -> SyncOrder:
    return SyncOrder(
        next((index for index, phase in enumerate(_PHASES) if phase in hook.replace(" ", "").split(",")), 1), wave
    )


def turn_of_waiter(facts: Facts, ref: ObjectRef) -> SyncOrder:
    step = next((step for step in current_hooks(facts) if step.ref.key == ref.key), None)
    wave = facts.app.resource(ref).number("syncWave")
    return _turn(step.hook_type if step else "Sync", wave)


def _turn_to_come(facts: Facts, ref: ObjectRef) -> SyncOrder | None:
    """None unless the app declares this object and has yet to create it."""
    node = facts.tree.find(ref)
    if node and node.ref.uid:
        return None
    if entry := facts.app.resource(ref):
        return _turn("Sync", entry.number("syncWave"))
    for hook in facts.doc(Read(topic=Topic.RENDERED)).each():
        if (hook.text("kind"), hook.text("name")) == (ref.kind, ref.name):
            return turn_of_hook(hook.mapping("order"))
    return None


def turn_of_hook(annotations: dict[str, str]) -> SyncOrder:
    helm = annotations.get("helm.sh/hook", "")
    helm_phase = "PreSync" if "pre-install" in helm or "pre-upgrade" in helm else "PostSync"
    wave = annotations.get(WAVE) or annotations.get("helm.sh/hook-weight")
    return _turn(annotations.get("argocd.argoproj.io/hook", helm_phase), Doc(wave).number())
