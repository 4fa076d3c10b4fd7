"""Why a probe fails, where the container's log or spec says more than the probe's own answer."""

import re
from dataclasses import dataclass

from diagnostics.model.diagnosis import Confidence, Culprit
from diagnostics.rules.common.listening import listeners
from diagnostics.rules.common.log_advice import advice_for
from diagnostics.rules.common.log_excerpt import Excerpt, rendered
from diagnostics.rules.common.suspects import Suspect
from diagnostics.rules.common.tiny_limits import tiny_limits
from diagnostics.rules.pods.probe_errors import is_refused, probe_advice, times_out
from diagnostics.text.asides import aside
from diagnostics.text.logs.entries import Severity
from diagnostics.text.logs.shortening import shortened
from diagnostics.text.words import code, sentences
from diagnostics.views.pod import Container, Probe

_SERVERS = (
    (re.compile(r"resuming normal operations"), "Apache", 80),
    (re.compile(r"start worker process|Configuration complete; ready for start up"), "nginx", 80),
    (re.compile(r"NOTICE: ready to handle connections"), "PHP-FPM", 9000),
    (re.compile(r"database system is ready to accept connections"), "PostgreSQL", 5432),
    (re.compile(r"(?:mysqld|mariadbd): ready for connections"), "MySQL", 3306),
    (re.compile(r"\* Ready to accept connections"), "Redis", 6379),
    (re.compile(r"Server startup in \[?\d"), "Tomcat", 8080),
)
"""What each logs once it has started, and its default port."""
_STARTED = re.compile(
    r"(?i)\bStarted \w{1,80} in [\d.]{1,12} seconds|\b(?:application|server) (?:successfully |has )?started\b"
    r"|startup complete|ready to (?:accept|handle|serve) (?:connections|requests)"
)
_AWAITS_PEERS = re.compile(
    r"(?i)quorum|master.not.discovered|no (?:cluster |known )?leader|cluster-manager not discovered"
    r"|waiting for .{0,40}\b(?:peers?|members|nodes)\b"
    r"|(?:failed|unable) to (?:join|reach|resolve) .{0,20}(?:cluster|peer)"
)
_WAITS = re.compile(r"(?i)\ba?wait(?:ing|s)\b|\bnot (?:yet )?initiali[sz]ed|\buninitiali[sz]ed|\bis sealed")
_LISTENS = re.compile(r"(?i)waiting for (?:\w{1,20} )?(?:connections|requests)")
_ASKS_TO_RUN = re.compile(r"(?i)\b(?:run|execute|awaiting|waiting for):? [`'\"]([\w./-]{1,60} [^`'\"]{1,80})[`'\"]")
_LAST_LINES = 10


@dataclass(frozen=True)
class Reason:
    """What to say in the place of advice about the probe."""

    detail: str
    advice: str
    confidence: Confidence = Confidence.CONFIRMED
    culprits: tuple[Culprit, ...] = ()
    only_slow: bool = False
    """More time would help too."""


def reason_for(suspect: Suspect, container: Container, probe: Probe, answer: str, log: Excerpt) -> Reason | None:
    """None where the probe's answer alone points to a setting, or nothing does."""
    if probe_advice(answer) and not times_out(answer):
        return None
    silent = not answer or is_refused(answer) or times_out(answer)
    return (
        _awaited_peers(suspect, log)
        or (_serving_elsewhere(container, probe, log) if is_refused(answer) else None)
        or _logged_error(probe, log)
        or (_starved(container, log) if silent else None)
        or _unwell(probe, answer)
    )


def last_words(probe: Probe, answer: str, log: Excerpt, *, failed: bool) -> Reason | None:
    """What a log without an error says: that the program waits for something, or that it has started."""
    if advice_for(log.telling) or (probe_advice(answer) and not times_out(answer)):
        return None
    for line in reversed(log.lines):
        if _STARTED.search(line) or _LISTENS.search(line) or any(sign.search(line) for sign, _, _ in _SERVERS):
            if not (failed and probe.doc["exec"]) or answer.strip():
                return None
            return Reason(
                f"Yet its log says {code(rendered(line))}, and the probe fails with no output.",
                f"The probe itself is the suspect. Correct `{probe.kind}Probe.exec.command` in Git: run it in the "
                "container, and look for a missing argument or a test that can never match.",
                Confidence.LIKELY,
            )
        if (asked := _ASKS_TO_RUN.search(line)) and any(map(_WAITS.search, [line, *log.lines[-3:]])):
            return Reason(
                f"Its log says {code(rendered(line))}.",
                f"If {code(asked[1])} was never run, have its owners run it once, or add a Job that does. The probe "
                "only reports the wait.",
                Confidence.LIKELY,
            )
    if line := next(filter(_WAITS.search, reversed(log.lines[-3:])), ""):
        advice = "Provide what it is waiting for, or correct that in its settings. The probe only reports the wait."
        return Reason(f"Its log says {code(rendered(line))}.", advice, Confidence.LIKELY)
    return None


def _awaited_peers(suspect: Suspect, log: Excerpt) -> Reason | None:
    line = next(filter(_AWAITS_PEERS.search, reversed(log.lines[-_LAST_LINES:])), "")
    if not line or suspect.workload.kind != "StatefulSet":
        return None
    facts = suspect.facts
    with facts.optionally():
        spec = facts.live(suspect.workload)["spec"]
        ref = suspect.workload.neighbour("Service", spec.text("serviceName"))
        service = facts.live(node.ref)["spec"] if (node := facts.tree.find(ref)) else None
    root = facts.tree.find(suspect.workload)
    if not root or spec.number("replicas", 1) < 2:
        return None
    pods = sum(each.is_pod for each in facts.tree.descendants(root))
    unborn = spec.text("podManagementPolicy") != "Parallel" and pods < spec.number("replicas")
    hidden = service and service.text("clusterIP") == "None" and not service.flag("publishNotReadyAddresses")
    if not (unborn or hidden):
        return None
    why = "are not created until it is ready" if unborn else "have no DNS names until they are ready"
    advice = sentences(
        f"Set `publishNotReadyAddresses: true` on {code(ref)} in Git." if hidden else "",
        "Set `podManagementPolicy: Parallel` in Git. That field cannot be changed in place, so delete the "
        "StatefulSet with `--cascade=orphan`, then sync."
        if unborn
        else "",
    )
    return Reason(f"Its log says {code(rendered(line))}, but its peers {why}.", advice, Confidence.LIKELY)


def _serving_elsewhere(container: Container, probe: Probe, log: Excerpt) -> Reason | None:
    # A log that names its port is judged by that.
    if not probe.port or listeners(log.lines):
        return None
    after_errors = log.lines[max((entry.at + 1 for entry in log.summary.errors), default=0) :]
    asked = container.spec.find("ports", "name", probe.port).text("containerPort") or probe.port
    also = "with `containerPort` and the Service's `targetPort`"
    for sign, server, port in _SERVERS:
        if str(port) != asked and any(map(sign.search, after_errors)):
            return Reason(
                f"Its log shows that {server} has started, and its default port is {port}.",
                f"Change the port of its probes to {port} in Git, {also}. If it is set to another port, use that.",
                Confidence.LIKELY,
            )
    if line := next(filter(_STARTED.search, after_errors[-3:]), ""):
        return Reason(
            f"Yet it has started: its log says {code(rendered(line))}.",
            f"Change the port of its probes in Git to the one that the app listens on, {also}. If the port is right, "
            "have the app listen on `0.0.0.0`.",
            Confidence.LIKELY,
        )
    return None


def _logged_error(probe: Probe, log: Excerpt) -> Reason | None:
    grave = (entry.text for entry in log.summary.errors if entry.severity >= Severity.ERROR)
    errors = [*log.recurring, *grave]
    if not errors:
        return None
    error = next(filter(advice_for, errors), errors[0])
    advice = advice_for(error) or f"Fix what that error names first: the {probe.kind} probe probably only reports it."
    return Reason(f"Its log says {code(shortened(error))}.", advice)


def _starved(container: Container, log: Excerpt) -> Reason | None:
    if not (limits := tiny_limits(container, log.lines)):
        return None
    return Reason(
        "Its limits are so low that it is probably too slow to answer.",
        f"Raise {limits} in Git. " + aside("If that does not help, check the probe's port and timing."),
        Confidence.LIKELY,
        (Culprit(path=r"\.resources\.limits\.", container=container.name, moved="down"),),
        only_slow=True,
    )


def _unwell(probe: Probe, answer: str) -> Reason | None:
    if not re.search(r"statuscode: 5\d\d|NOT_SERVING", answer):
        return None
    advice = "The app itself reports that it is unwell, often because its health check tests a database or another "
    advice += "service. Read that check's response for the part that fails, and repair that."
    if probe.kind == "liveness":
        advice += " Point the liveness probe at a check that tests no dependency or, if this only happens while it "
        advice += "starts, add a `startupProbe`."
    return Reason("", advice, only_slow=True)
