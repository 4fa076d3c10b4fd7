"""Containers that the kubelet restarts because they fail a probe."""

import re

from diagnostics.analysis import patches
from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause, Confidence, Evidence, Patch
from diagnostics.model.stage import Stage
from diagnostics.redaction.names import HIDDEN
from diagnostics.rules.common.log_excerpt import excerpt
from diagnostics.rules.common.suspects import Suspect
from diagnostics.rules.pods.endings import code_culprits, container_of, last_end
from diagnostics.rules.pods.probe_errors import probe_advice, probe_error
from diagnostics.rules.pods.probe_reasons import reason_for
from diagnostics.rules.pods.probes import port_mismatch, port_patch, probe_culprits, probe_failures
from diagnostics.text.words import code, sentences, span
from diagnostics.views.event import Event
from diagnostics.views.pod import Container, Probe

LIVENESS_KILL = CauseKind(
    "liveness-kill",
    Family.PODS,
    Stage.CONTAINER,
    traits={Trait.ROLLBACK_HELPS, Trait.FLAPS, Trait.HIDES_BEHIND_HEALTHY, Trait.LOG_MAY_EXPLAIN},
    meaning="The kubelet restarts a container because it fails its liveness or startup probe.",
    in_argo_cd="Progressing or Degraded; it can be Healthy between two restarts.",
    in_kubectl="`Liveness probe failed` and `Killing` events, then `CrashLoopBackOff`.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/configure-liveness-readiness-startup-probes/",
)

_STARTUP_TRIES = 30
_SIGNALLED = (137, 143)


def probe_kill(suspect: Suspect, container: Container) -> Event | None:
    """The exit code proves nothing: it takes the kubelet's own word, and about this run."""
    if not (container.probe("liveness") or container.probe("startup")):
        return None
    started = container.last_end.time("startedAt")
    for event in suspect.events("Killing"):
        if event.message.startswith(f"Container {container.name} failed "):
            # The kubelet drops repeated events, so an older one still counts while the end looks like a kill.
            current = started is None or event.last_seen >= started
            return event if current or container.last_end.number("exitCode") in _SIGNALLED else None
    return None


def killed_by_probe(suspect: Suspect, container: Container, kill: Event) -> Cause:
    probe = container.probe("startup" if "startup probe" in kill.message else "liveness")
    failures = [event.evidence for event in probe_failures(suspect, container, probe)]
    log = excerpt(suspect.facts, suspect.ref, container)
    answer = failures[0].text.partition(": ")[2] if failures else ""
    # An HTTP status proves that the port is right.
    mismatch = "" if "statuscode" in answer else port_mismatch(container, probe)
    got = f"The probe gets {code(probe_error(answer))}." if answer else ""
    reason = None if mismatch else reason_for(suspect, container, probe, answer, log)
    allowance = "" if probe_advice(answer) else f"The probe gives it {span(probe.allowance)} to answer."
    needs_time = not reason or reason.only_slow
    more_time = "raise its `failureThreshold`" if probe.kind == "startup" else "add a `startupProbe` that allows for it"
    return suspect.cause(
        id=LIVENESS_KILL.id,
        summary=f"{container_of(suspect, container)} is restarted again and again, because it fails its "
        f"{probe.kind} probe, {code(probe.action)}.",
        detail=mismatch or sentences(got, (reason.detail if reason else "") or allowance),
        confidence=reason.confidence if reason else Confidence.CONFIRMED,
        advice="Correct the probe's port in Git."
        if mismatch
        else (reason.advice if reason else "")
        or probe_advice(answer)
        or f"If the app just needs longer to start, {more_time}. If not, check the probe's path and port.",
        evidence=(*failures[:1], kill.evidence, last_end(container), *log.evidence),
        patches=port_patch(suspect, container, probe)
        if mismatch
        else _more_time(suspect, container, probe, failures)
        if needs_time
        else (),
        culprits=(
            *(reason.culprits if reason else ()),
            *probe_culprits(container, probe, answer),
            *code_culprits(container.name),
        ),
        commands=(log.command,),
        subject=f"{suspect.workload.key} {container.name}",
    )


def _answers_wrongly(failure: str) -> bool:
    return bool(re.search(r"statuscode: (?!503)", failure) or probe_advice(failure))


def _more_time(suspect: Suspect, container: Container, probe: Probe, failures: list[Evidence]) -> tuple[Patch, ...]:
    """Not for a container that answers with an error: more time would not help that one."""
    check = {key: probe.doc.get(key) for key in ("httpGet", "tcpSocket", "grpc", "exec") if probe.doc[key]}
    if HIDDEN in str(check) or not check or any(_answers_wrongly(each.text) for each in failures[:1]):
        return ()
    tries = max(_STARTUP_TRIES, 2 * int(probe.allowance.total_seconds()) // 10)
    startup = check | {"periodSeconds": 10, "failureThreshold": tries}
    return patches.for_container(suspect.facts, suspect.workload, container.name, {"startupProbe": startup})
