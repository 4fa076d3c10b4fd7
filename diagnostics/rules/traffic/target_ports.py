"""A Service that forwards to a port on which its pods do not listen."""

import re

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause, Confidence, Culprit, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.stage import Stage
from diagnostics.rules.common.listening import Listener, listeners
from diagnostics.rules.common.log_excerpt import rendered
from diagnostics.rules.pods.running_errors import running_logs
from diagnostics.rules.traffic.services import BackendPod, ServicePort, ServiceView, declared_ports, in_git
from diagnostics.text.words import code, code_list
from diagnostics.views.facts import Facts
from diagnostics.views.pod import Pod

SERVICE_TARGET_PORT = CauseKind(
    "service-target-port",
    Family.TRAFFIC,
    Stage.ROUTING,
    traits={Trait.ROLLBACK_HELPS, Trait.EXPLAINS_A_LOG},
    meaning="A Service's `targetPort` is not a port of its pods, or they listen on it only for themselves. A number "
    "that they merely do not declare is no proof, so their probes and logs decide how sure the answer is.",
    in_argo_cd="Synced and Healthy, unless a caller fails for it.",
    in_kubectl="The pods are ready, and calls to the Service get `connection refused`.",
    reference=f"{KUBERNETES_DOCS}/tasks/debug/debug-application/debug-service/",
)

AUXILIARY = re.compile(r"(?i)metric|prom|monitor|telemetry|exporter|stats|debug|pprof|jmx|admin|manage|health|probe")
_MESH_PROXIES = ("istio-proxy", "linkerd-proxy", "envoy", "consul-dataplane", "kuma-sidecar")


def app_containers(pod_spec: Doc) -> list[Doc]:
    return [each for each in pod_spec.each("containers") if each.text("name") not in _MESH_PROXIES]


_TO_UDP = Culprit(path=r"\]\.ports\[.*\]\.protocol$", value="UDP")


def declares(pod_spec: Doc, target: str) -> bool:
    return any(target in (port.text("containerPort"), port.text("name")) for port in declared_ports(pod_spec))


def probed_ports(pod: BackendPod) -> set[int]:
    """A ready pod listens on these."""
    probes = (each.probe(kind) for each in Pod(pod.doc).containers for kind in ("readiness", "liveness", "startup"))
    return {pod.port_number(probe.port) for probe in probes if probe.port}


def target_port_fault(
    facts: Facts, service: ServiceView, port: ServicePort, pod: BackendPod, *, refused: bool
) -> Cause | None:
    """`pod` is ready. `refused` says that a caller's log shows this port to fail."""
    if not pod.doc or not port.target:
        return None
    number = pod.port_number(port.target)
    containers = app_containers(pod.doc["spec"])
    own = [
        each for container in containers for each in container.each("ports") if not AUXILIARY.search(each.text("name"))
    ]
    if not number:
        return _unknown_name(facts, service, port, pod, own)
    if number in probed_ports(pod):
        return None
    heard = _listeners(facts, pod, containers)
    if here := [each for each in heard if each.port == number]:
        return loopback_fault(service, pod, here)
    taken = {pod.port_number(each.target) for each in service.ports}
    logged = [each for each in heard if each.port not in taken]
    numbers = [each.number("containerPort") for each in own if each.number("containerPort") not in taken]
    declared = declares(pod.doc["spec"], port.target)
    if logged and (refused or (not declared and logged[0].port in numbers)):
        evidence = Evidence(source="Their log", text=logged[0].line)
        return _wrong(facts, service, port, pod, [logged[0].port], "say that they listen on", evidence)
    if declared:
        return None
    probed = [each for each in probed_ports(pod) - taken if each in numbers or (refused and not own)]
    if probed:
        return _wrong(facts, service, port, pod, numbers or probed, "listen on")
    if not numbers:
        return None
    cause = _wrong(facts, service, port, pod, numbers, "declare")
    unless = f"{cause.advice} If they do listen on both, nothing is wrong here."
    return cause if refused else cause.but(confidence=Confidence.POSSIBLE, advice=unless)


def logged_port_fault(facts: Facts, service: ServiceView, port: ServicePort, pod: BackendPod) -> Cause | None:
    """What the log says against a port that the manifest does not contradict, of the logs that are read anyway."""
    if not pod.workload or (facts.app.sync, facts.app.health) != ("Synced", "Healthy"):
        return None
    number = pod.port_number(port.target)
    if number in probed_ports(pod) or len(app_containers(pod.doc["spec"])) > 1:
        return None
    logs = [each.log for each in facts.derived(running_logs) if each.suspect.workload == pod.workload]
    heard = listeners([line for log in logs[:1] for line in log.lines])
    if here := [each for each in heard if each.port == number]:
        return loopback_fault(service, pod, here)
    others = [each for each in heard if not any(pod.port_number(p.target) == each.port for p in service.ports)]
    if not others or len(others) < len(heard):
        return None
    evidence = Evidence(source="Their log", text=others[0].line)
    cause = _wrong(facts, service, port, pod, [others[0].port], "say that they listen on", evidence)
    # A second process in the container may listen without a word. A probe on the logged port makes that unlikely.
    if others[0].port in probed_ports(pod):
        return cause
    return cause.but(harmless=True, advice=f"If calls to it fail, set the Service's `targetPort` to {others[0].port}.")


def protocol_fault(facts: Facts, service: ServiceView, port: ServicePort, pod: BackendPod) -> Cause | None:
    """A Service's port is TCP unless it says otherwise, which is easily forgotten for a UDP server."""
    named = [each for each in pod.ports if port.target in (each.text("containerPort"), each.text("name"))]
    protocols = {each.text("protocol") for each in named}
    also_udp = any(each.protocol == "UDP" and each.target == port.target for each in service.ports)
    if protocols != {"UDP"} or port.protocol != "TCP" or also_udp or pod.port_number(port.target) in probed_ports(pod):
        return None
    return _cause(
        service,
        pod,
        summary=f"Port {port.number} of {code(service.ref)} is TCP, but {_pods(pod)} declare it as UDP.",
        detail="",
        advice=f"{in_git(facts, service.ref)} set `protocol: UDP` on that port of the Service.",
    ).but(confidence=Confidence.LIKELY, culprits=(*_port_culprits(service, port, pod), _TO_UDP))


def _listeners(facts: Facts, pod: BackendPod, containers: list[Doc]) -> list[Listener]:
    """No log of another app is read."""
    if not pod.node:
        return []
    logs = [facts.log(pod.node.ref, each.text("name"), previous=False) for each in containers[:2]]
    return listeners([line for log in logs for line in log.texts("lines")])


def _pods(pod: BackendPod) -> str:
    return f"the pods of {code(pod.workload)}" if pod.workload else "its pods"


def _cause(service: ServiceView, pod: BackendPod, *evidence: Evidence, summary: str, detail: str, advice: str) -> Cause:
    ports = ", ".join(f"{each.text('containerPort')} {each.text('name')}".strip() for each in pod.ports)
    return service.cause(
        id=SERVICE_TARGET_PORT.id,
        summary=summary,
        detail=detail,
        advice=advice,
        evidence=(Evidence(source="Ports that its pods declare", text=ports or "none"), *evidence),
        workloads=(pod.workload,) if pod.workload else (),
    )


def _port_culprits(service: ServiceView, port: ServicePort, pod: BackendPod) -> tuple[Culprit, ...]:
    """The Service's other ports, and the pods', have no bearing on it."""
    own = re.escape(port.name or str(service.ports.index(port)))
    return (
        Culprit(path=rf"^spec\.ports\[{own}\]\.(?:targetPort|protocol)$", tie="always"),
        Culprit(path=r"^spec\.ports\[.*\]\.(?:port|targetPort)$", value=port.target),
        Culprit(path=r"\]\.ports\[.*\]\.(?:containerPort|name)$", was=port.target),
        Culprit(path=rf"\]\.ports\[{re.escape(port.target)}\]\.(?:containerPort|protocol)$", tie="always"),
    )


def _unknown_name(facts: Facts, service: ServiceView, port: ServicePort, pod: BackendPod, own: list[Doc]) -> Cause:
    choices = [each.text("name") or each.text("containerPort") for each in own or pod.ports]
    value = code(choices[0]) if len(choices) == 1 else "the port on which they listen"
    return _cause(
        service,
        pod,
        summary=f"{service.named_from(facts.app.destination_namespace)} forwards to a port named "
        f"{code(port.target)}, which {_pods(pod)} do not have, so calls to it fail.",
        detail=f"They have {code_list(choices)}." if len(choices) > 1 else "" if choices else "They declare no port.",
        advice=f"{in_git(facts, service.ref)} set the `targetPort` of the Service's port {port.number} to {value}.",
    ).but(culprits=_port_culprits(service, port, pod))


def _wrong(
    facts: Facts, service: ServiceView, port: ServicePort, pod: BackendPod, real: list[int], verb: str, *proof: Evidence
) -> Cause:
    value = code(real[0]) if len(real) == 1 else "the right one of those"
    return _cause(
        service,
        pod,
        *proof,
        summary=f"{service.named_from(facts.app.destination_namespace)} forwards to port "
        f"{code(pod.port_number(port.target))}, but {_pods(pod)} {verb} {code_list(real)}.",
        detail="",
        advice=f"{in_git(facts, service.ref)} set the Service's `targetPort` to {value}.",
    ).but(confidence=Confidence.LIKELY, culprits=_port_culprits(service, port, pod))


def loopback_fault(service: ServiceView, pod: BackendPod, heard: list[Listener]) -> Cause | None:
    """`heard` are those on the Service's target port. A second container may be a proxy in front of it."""
    if not heard or not all(map(_is_bound_to_loopback, heard)) or len(pod.doc.each("spec.containers")) > 1:
        return None
    return _cause(
        service,
        pod,
        Evidence(source="Their log", text=heard[0].line),
        summary=f"{code(service.ref)} cannot reach {_pods(pod)}, which listen only on localhost.",
        detail=f"They log {code(rendered(heard[0].line), 120)}.",
        advice="In Git, make the program listen on `0.0.0.0`: set its host or bind address in its `args` or `env`.",
    ).but(confidence=Confidence.LIKELY, culprits=(Culprit(path=r"\]\.(image|command|args|env)\b", sure=False),))


def _is_bound_to_loopback(listener: Listener) -> bool:
    """Many programs print `http://localhost:3000` whatever they are bound to."""
    return listener.is_loopback and listener.host != "localhost"
