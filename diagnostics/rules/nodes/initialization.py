"""Pods that are not refused, and still have not reached their main containers."""

import re
from collections.abc import Iterator
from functools import partial

from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.stage import Stage
from diagnostics.rules.common.log_advice import advice_for
from diagnostics.rules.common.log_excerpt import Excerpt, excerpt, rendered
from diagnostics.rules.common.progress import goes_in_circles, repeated_line
from diagnostics.rules.common.suspects import Suspect, suspects
from diagnostics.rules.common.tiny_limits import tiny_limits
from diagnostics.rules.pods.endings import code_culprits
from diagnostics.rules.pods.images import REGISTRY_UNREACHABLE
from diagnostics.rules.pods.probes import SLOW_START
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences, span
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Container

INIT_STUCK = CauseKind(
    "init-container-stuck",
    Family.NODES,
    Stage.READINESS,
    traits={Trait.ROLLBACK_HELPS, Trait.OPEN_ENDED, Trait.LOG_MAY_EXPLAIN},
    meaning="An init container has not ended, so the pod's other containers do not start. The verdict is wait until "
    "the deadline, unless its log only repeats that it waits.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`Init:0/1`, with no restarts.",
    reference=f"{KUBERNETES_DOCS}/tasks/debug/debug-application/debug-init-containers/",
)

_SERVES = re.compile(r"(?i)\b(listening on|ready (for|to accept) (new )?connections|proxy is ready|server started)")
_MESH_PROXIES = ("istio-proxy", "linkerd-proxy")
_STEPS = ("Pulling", "Pulled", "Created", "Started", "VolumePermissionChangeInProgress")


@Detector
def unfinished_starts(facts: Facts) -> Iterator[Detection]:
    for suspect in facts.derived(suspects):
        containers = suspect.pod.containers
        if running := next((each for each in containers if each.runs_once and each.running_since), None):
            yield Symptom(suspect.ref, Stage.READINESS, partial(_initializing, suspect, running))
        elif suspect.pod.node_name and any(each.waiting_reason for each in containers) and not suspect.pod.ended:
            yield Symptom(suspect.ref, Stage.READINESS, partial(_being_prepared, suspect))


def _initializing(suspect: Suspect, container: Container) -> Cause:
    facts = suspect.facts
    with facts.optionally():
        log = excerpt(facts, suspect.ref, container, of_last_end=False)
    stalled = goes_in_circles(facts, suspect.workload, container, log)
    until = None if stalled else wait_until(facts, suspect.workload, suspect.pod.created)
    age = span(facts.now - (container.running_since or facts.now))
    repeated = repeated_line(log)[0]
    said = (
        f"Its log ends with {code(rendered(log.lines[-1]))}."
        if log.lines
        else "Its log is empty."
        if log.readable
        else ""
    )
    if advice_for(log.telling):
        said = f"Its log says {code(log.telling)}."
    return suspect.cause(
        id=INIT_STUCK.id,
        summary=f"The pods of {code(suspect.workload)} wait for their init container {code(container.name)}, which "
        + (f"has run for {age}." if until else "does not end."),
        detail=sentences(
            f"Its log keeps saying {code(rendered(repeated))}." if repeated else said,
            "" if until else aside(f"It has run for {age}."),
        ),
        advice="A restart would only begin the wait again." if until else _way_out(suspect, container, log),
        evidence=log.evidence or (Evidence(source=f"Container {container.name}", text=f"Running for {age}"),),
        commands=(log.command,),
        wait_until=until,
        doubtful=not log.readable,
        culprits=code_culprits(container.name),
        subject=f"{suspect.workload.key} {container.name}",
    )


def _way_out(suspect: Suspect, container: Container, log: Excerpt) -> str:
    repeated = repeated_line(log)[0]
    if not repeated and any(map(_SERVES.search, log.lines)):
        return "It is a server, which never ends. Give it `restartPolicy: Always` in Git, which makes it a sidecar."
    proxy = next((each.name for each in suspect.pod.containers if each.name in _MESH_PROXIES and not each.init), "")
    if not (repeated or proxy):
        if advice := advice_for(log.telling):
            return advice
        if limits := tiny_limits(container, log.lines):
            return f"Raise its {limits} in Git: so little can stall it. " + aside(
                "If it still hangs, check its `command`."
            )
    return sentences(
        advice_for(repeated) or "Bring up what it waits for, or correct that name or address in Git."
        if repeated
        else "Check what its `command` waits for. If it is meant to keep running, give it `restartPolicy: Always`.",
        f"It has no network before {code(proxy)} starts, so run that as a native sidecar." if proxy else "",
    )


def _being_prepared(suspect: Suspect) -> Cause | None:
    """The kubelet's last word is that it is at work on something slow."""
    facts = suspect.facts
    waiting = {each.waiting_reason for each in suspect.pod.containers} - {""}
    steps = suspect.events(*_STEPS) if waiting <= {"ContainerCreating", "PodInitializing"} else []
    latest = [step for step in steps if step.last_seen == steps[0].last_seen]
    if not latest or any(step.reason in ("Pulled", "Created", "Started") for step in latest):
        return None
    step, until = latest[0], wait_until(facts, suspect.workload, suspect.pod.created)
    if step.reason != "Pulling":
        return suspect.cause(
            id=SLOW_START.id,
            summary=f"A pod of {code(suspect.workload)} waits while the kubelet sets who owns its volume's files.",
            advice="Set `securityContext.fsGroupChangePolicy: OnRootMismatch` in Git, so that this is done only once.",
            evidence=(step.evidence,),
            wait_until=until,
        )
    image = step.message.removeprefix("Pulling image ").strip('"')
    return suspect.cause(
        id=SLOW_START.id if until else REGISTRY_UNREACHABLE.id,
        summary=f"The node {code(suspect.pod.node_name)} has been pulling {code(image)} for "
        f"{span(facts.now - step.last_seen)}, so a pod of {code(suspect.workload)} has yet to start.",
        advice="A large image takes a few minutes."
        if until
        else "Check the node's connection to the registry, and whether another pull holds this one up. If the image "
        "is just large, raise `progressDeadlineSeconds` in Git.",
        evidence=(step.evidence,),
        wait_until=until,
        confidence=Confidence.CONFIRMED if until else Confidence.LIKELY,
        subject=image,
    )
