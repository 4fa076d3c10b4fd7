"""Containers that run but are not ready: still starting, or failing a probe."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from diagnostics.analysis import patches
from diagnostics.analysis.allowance import wait_until
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause, Confidence, Culprit, Evidence, Patch
from diagnostics.model.stage import Stage
from diagnostics.rules.common.log_advice import advice_for
from diagnostics.rules.common.log_excerpt import excerpt, rendered
from diagnostics.rules.common.progress import goes_in_circles
from diagnostics.rules.common.suspects import Suspect, suspects
from diagnostics.rules.pods.probe_errors import is_refused, never_passes, probe_advice, probe_error
from diagnostics.rules.pods.probe_reasons import last_words, reason_for
from diagnostics.rules.pods.stalled_starts import why_not_slow
from diagnostics.text.asides import aside
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import code, code_list, sentences, span
from diagnostics.views.event import Event
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Container, Probe

PROBE_FAILING = CauseKind(
    "probe-failing",
    Family.PODS,
    Stage.READINESS,
    traits={Trait.ROLLBACK_HELPS, Trait.OPEN_ENDED, Trait.LOG_MAY_EXPLAIN},
    meaning="A container runs but is not ready, for longer than its probes allow. The verdict is wait while that "
    "looks like a slow start.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`Running` with `READY 0/1`, and `Readiness probe failed` events.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/",
)
SLOW_START = CauseKind(
    "slow-start",
    Family.PODS,
    Stage.READINESS,
    traits=set(),
    meaning="A container is not ready yet, within the time that its probes allow. The verdict is wait.",
    in_argo_cd="Progressing.",
    in_kubectl="`Running` with `READY 0/1`.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/",
)

_ANSWERED = re.compile(r"statuscode|HTTP response")
_AS_IF_STARTING = re.compile(
    r"connection refused|statuscode: 503|deadline exceeded|timeout|timed out|NOT_SERVING", re.I
)


def port_mismatch(container: Container, probe: Probe) -> str:
    """Only a suspicion, since a container may listen on a port that it does not declare."""
    ports = container.spec.each("ports")
    declared = [port.text(field) for port in ports for field in ("containerPort", "name")]
    if not probe.port or probe.port in declared or (not ports and probe.port.isdigit()):
        return ""
    numbers = code_list(port.text("containerPort") for port in ports) or "none"
    return f"The port looks wrong: the probe asks {code(probe.port)}, and the container declares {numbers}."


def port_patch(suspect: Suspect, container: Container, probe: Probe) -> tuple[Patch, ...]:
    """Only where the container declares one port, so that there is nothing to guess."""
    ports = container.spec.each("ports")
    handler = probe.network_handler
    if len(ports) != 1 or not handler:
        return ()
    fields = {f"{probe.kind}Probe": {handler: {"port": ports[0].number("containerPort")}}}
    return patches.for_container(suspect.facts, suspect.workload, container.name, fields)


def probe_culprits(container: Container, probe: Probe, answer: str = "") -> tuple[Culprit, ...]:
    """A probe that gets an answer has the right port and enough time. Only a restart makes its other times matter."""
    own, port = rf"\.{probe.kind}Probe\.", re.escape(probe.port)
    times = "timeoutSeconds" if probe.kind == "readiness" else r"\w+Seconds|failureThreshold"
    unanswered = (
        Culprit(path=rf"{own}(?:{times})$", moved="down"),
        Culprit(path=r"\.containerPort$", was=probe.port or "none"),
        Culprit(path=rf"\.ports\[{port}\]\.containerPort$"),
    )
    found = (
        Culprit(path=rf"{own}(?:httpGet|tcpSocket|grpc|exec)\.(?!httpHeaders)", tie="always"),
        *(() if _ANSWERED.search(answer) else unanswered),
        Culprit(path=rf"{own}|\.containerPort$", tie="never"),
    )
    return tuple(each.but(container=container.name) for each in found)


def probe_failures(suspect: Suspect, container: Container, probe: Probe) -> list[Event]:
    events = suspect.events("Unhealthy")
    return [
        event for event in events if event.message.lower().startswith(probe.kind) and event.concerns(container.name)
    ]


@Detector
def unready_containers(facts: Facts) -> Iterator[Detection]:
    for suspect in facts.derived(suspects):
        for container in suspect.pod.containers:
            # Nothing waits for a Job to be ready, but its work does wait for its sidecars to start.
            if not (suspect.pod.runs_forever or (container.is_sidecar and not container.status.flag("started"))):
                continue
            probe = container.probe("readiness")
            if container.probe("startup") and not container.status.flag("started"):
                probe = container.probe("startup")
            if container.running_since and probe and not container.ready:
                examine = partial(_unready, suspect, container, probe, container.running_since)
                yield Symptom(suspect.ref, Stage.READINESS, examine)


def _unready(suspect: Suspect, container: Container, probe: Probe, started: datetime) -> Cause:
    facts = suspect.facts
    allowed = container.time_to_get_ready
    failure = next(iter(probe_failures(suspect, container, probe)), None)
    workload = facts.tree.find(suspect.workload)
    overdue = workload is not None and workload.health == "Degraded"
    # Past the workload's own deadline, a readiness probe that has failed is the fault, not a slow start.
    hopeless = failure and never_passes(failure.message)
    if facts.now < started + allowed and not (hopeless or (overdue and failure and probe.kind == "readiness")):
        return _slow_start(suspect, container, probe, started + allowed, overdue=overdue)
    return _failing(suspect, container, probe, failure)


def _slow_start(suspect: Suspect, container: Container, probe: Probe, ends: datetime, *, overdue: bool) -> Cause:
    now = suspect.facts.now
    log = excerpt(suspect.facts, suspect.ref, container, of_last_end=False)
    return suspect.cause(
        id=SLOW_START.id,
        summary=f"The container {code(container.name)} of {code(suspect.workload)} is still starting, "
        "within the time that its probes allow.",
        detail=sentences(
            f"It has run for {span(now - (container.running_since or now))}.",
            f"Its last log line is {code(rendered(log.lines[-1]))}." if log.lines else "",
        ),
        advice="Its `progressDeadlineSeconds` is shorter than that, so the rollout counts as failed. Raise it in Git."
        if overdue
        else "A restart would only begin the wait again.",
        evidence=(_probe_evidence(probe), *log.evidence),
        commands=(log.command,),
        wait_until=None if overdue else ends,
        subject=f"{suspect.workload.key} {container.name}",
    )


def _failing(suspect: Suspect, container: Container, probe: Probe, failure: Event | None) -> Cause:
    facts = suspect.facts
    log = excerpt(facts, suspect.ref, container, of_last_end=False)
    answer = failure.message.partition(": ")[2] if failure else ""
    # An HTTP status proves that the port is right.
    mismatch = "" if _ANSWERED.search(answer) else port_mismatch(container, probe)
    may_be_starting = not mismatch and (not answer or bool(_AS_IF_STARTING.search(answer)))
    stalled = goes_in_circles(facts, suspect.workload, container, log)
    until = wait_until(facts, suspect.workload) if may_be_starting and not stalled else None
    not_slow = why_not_slow(suspect, container, log, until) if until else ""
    until = None if not_slow else until
    reason = None if mismatch or until else reason_for(suspect, container, probe, answer, log)
    if not (mismatch or until or (reason and reason.detail)):
        reason = last_words(probe, answer, log, failed=failure is not None) or reason
    advice = reason.advice if reason else probe_advice(answer) or advice_for(log.telling) or _next_step(probe, answer)
    said = f"Its log says {code(log.telling)}." if log.telling else ""
    if not (said or mismatch or until) and log.summary.entries:
        said = f"Its log ends with {code(shortened(log.summary.entries[-1].text))}."
    if mismatch:
        advice = "Correct the probe's port in Git."
    elif until:
        advice = "It may just be slow to start. If it does become ready, give it a `startupProbe` that allows for it."
    blocks = container.is_sidecar and probe.kind == "startup"
    effect = "the pod's other containers do not start" if blocks else "it gets no traffic"
    return suspect.cause(
        id=PROBE_FAILING.id,
        summary=f"The {container.title} {code(container.name)} of {code(suspect.workload)} runs but fails its "
        f"{probe.kind} probe, {code(probe.action)}, so {effect}.",
        detail=sentences(
            mismatch or (f"The probe gets {code(probe_error(answer))}." if answer else ""),
            aside(f"It has run for {span(facts.now - (container.running_since or facts.now))}."),
            not_slow,
            (reason.detail if reason else "") or said,
        ),
        advice=advice,
        confidence=reason.confidence if reason else Confidence.CONFIRMED,
        evidence=(*([failure.evidence] if failure else []), _probe_evidence(probe), *log.evidence),
        commands=(log.command,),
        wait_until=until,
        patches=port_patch(suspect, container, probe) if mismatch else (),
        culprits=(
            *(reason.culprits if reason else ()),
            *probe_culprits(container, probe, answer),
            Culprit(path=r"\]\.image$", container=container.name, sure=False),
        ),
        subject=f"{suspect.workload.key} {container.name}",
    )


def _next_step(probe: Probe, answer: str) -> str:
    if is_refused(answer):
        return (
            "Nothing listens on that port. If the app uses another, correct the probe's port in Git. If not, it has "
            "not finished starting: read its log for where it stopped."
        )
    if probe.doc["exec"]:
        return "Run the probe's `exec.command` in the container to see why it fails, and correct it or what it tests."
    return "Check the probe's path and port against the app, and read its log for why it is not ready."


def _probe_evidence(probe: Probe) -> Evidence:
    timing = f"first tried after {span(probe.delay)}, may fail until {span(probe.allowance)} after the start"
    return Evidence(source=f"The {probe.kind} probe", text=f"{probe.action}; {timing}")
