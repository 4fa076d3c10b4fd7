"""A container that calls an address at which there is nothing: no Service, no such port, or its own pod."""

import re

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause, Confidence, Culprit, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import kubectl
from diagnostics.rules.common.listening import listeners
from diagnostics.rules.common.namespaces import namespace_of
from diagnostics.rules.traffic.calls import FailedCall, services_named, settings_of, usual_port
from diagnostics.rules.traffic.services import ServiceView, is_absent, listed_services
from diagnostics.rules.traffic.target_ports import app_containers
from diagnostics.text.words import code, code_list, nearest
from diagnostics.views.facts import Facts

WRONG_ADDRESS = CauseKind(
    "wrong-address",
    Family.TRAFFIC,
    Stage.NETWORK,
    traits={Trait.ROLLBACK_HELPS, Trait.EXPLAINS_A_LOG, Trait.NEEDS_KUBERNETES},
    meaning="A container calls a Service that does not exist, a port that the Service lacks, or `localhost` where "
    "nothing in its pod listens. The answer suggests the address that was probably meant.",
    in_argo_cd="Progressing or Degraded if the caller fails for it, and otherwise Healthy.",
    in_kubectl="`no such host`, `connection refused` or a timeout in the caller's log.",
    reference=f"{KUBERNETES_DOCS}/concepts/services-networking/dns-pod-service/",
)

_USUAL_PORTS = (1433, 1521, 2181, 2379, 3306, 4222, 5432, 5672, 6379, 8086, 8888, 9042, 9092, 9200, 11211, 27017)
"""Of databases and brokers, whose clients call localhost unless they are told otherwise."""
_A_PROXY = re.compile(r"(?i)proxy|bouncer|tunnel")


def _cause(call: FailedCall, summary: str, detail: str, advice: str) -> Cause:
    return Cause(
        id=WRONG_ADDRESS.id,
        confidence=Confidence.LIKELY if call.inferred else Confidence.CONFIRMED,
        summary=summary,
        detail=detail,
        advice=advice,
        commands=(kubectl(call.pod, "get", "services"),),
        culprits=(Culprit(path=r"\]\.(command|args|env|envFrom)\b", container=call.error.container.name, sure=False),),
    )


def _correct(call: FailedCall, part: str, value: object) -> str:
    where = call.setting or "the app's settings"
    return f"In Git, change the {part} in {where} to {code(value)}."


def absent_service(call: FailedCall) -> Cause | None:
    facts, host, home = call.facts, call.address.host, call.pod.namespace
    without_svc = host.removesuffix(".cluster.local")
    lacks_svc = without_svc != host and "." in without_svc and not without_svc.endswith(".svc")
    refs = list(services_named(without_svc if lacks_svc else host, call.pod))
    absent = [is_absent(facts, ref) for ref in refs]
    if not refs or not (lacks_svc or all(absent)):
        return None
    ref = refs[0]
    meant = likely_services(facts, ref, call.address.port or usual_port(ref.name))
    if lacks_svc and not any(each.ref.key == ref.key for each in meant):
        return None
    if not (call.failure.of_dns or meant or call.setting or ".svc" in host):
        return None
    namespace = namespace_of(facts, ref)
    no_namespace = namespace.outcome is Outcome.ABSENT and ref.namespace != home
    # Without `.svc`, `name.other` is as likely to be a host outside the cluster.
    if ref.namespace != home and ".svc" not in host and not meant and namespace.outcome is not Outcome.FOUND:
        return None
    place = "its namespace" if ref.namespace == home else code(ref.namespace)
    lack = f"there is no namespace {place}" if no_namespace else f"{place} has no Service of that name"
    summary = f"{call.caller} calls {code(host)}, but {'a full name needs `.svc`' if lacks_svc else lack}."
    if len(meant) == 1:
        pod_name = host.partition(".")[0] + "." if not host.startswith(f"{ref.name}.") and "." in host else ""
        detail = f"There is {meant[0].named_from(home)}."
        cause = _cause(call, summary, detail, _correct(call, "host", pod_name + meant[0].host_from(home)))
    else:
        others = meant or listed_services(facts, ref.cluster, ref.namespace)
        detail = f"There {'is' if len(others) == 1 else 'are'} {code_list((s.host_from(home) for s in others), 3)}."
        where = call.setting or "the app's settings"
        advice = f"In Git, correct the host in {where}, or add that Service if it should exist."
        cause = _cause(call, summary, detail if others else "", advice)
    return cause.but(needs=(ref,), evidence=(Evidence(source=f"{ref} in {ref.namespace}", text="not found"),))


def likely_services(facts: Facts, absent: ObjectRef, port: int = 0) -> list[ServiceView]:
    """What may have been meant: a near name beside it, the same name elsewhere, or the one with that port."""
    beside, everywhere = (
        listed_services(facts, absent.cluster, absent.namespace),
        listed_services(facts, absent.cluster, called=absent.name),
    )
    fitting = [each for each in beside if not port or each.port(port) or not each.ports]
    # A chart's headless twin is for its own pods.
    fitting = [each for each in fitting if not each.headless] or fitting
    names = [each.ref.name for each in fitting]
    alike = nearest(absent.name, names, 4)
    # Of a database's Services, only one takes writes.
    near = [name for name in alike if name.endswith(("-rw", "-master", "-primary"))][:1] or alike[:1]
    near = near or [name for name in names if absent.name in name.split("-")]
    near = [absent.name] if absent.name in names else near
    home = facts.app.destination_namespace
    namesakes = [each for each in everywhere if each.ref.name == absent.name]
    close = nearest(absent.namespace, (each.ref.namespace for each in namesakes))
    return (
        [each for each in fitting if each.ref.name in near]
        or [each for each in namesakes if each.ref.namespace == home]
        or [each for each in fitting if port in _USUAL_PORTS and each.port(port)]
        or [each for each in namesakes if each.ref.namespace in close and absent.namespace != home]
        or namesakes
    )


def absent_port(call: FailedCall, service: ServiceView) -> Cause:
    called = call.address.port
    meant = [port for port in service.ports if port.target == str(called)] or service.ports
    summary = f"{call.caller} calls port {code(called)} of {service.named_from(call.pod.namespace)}, "
    summary += f"which has only {service.port_list}."
    advice = f"In Git, call one of those ports, or add {called} to the Service's `ports`."
    if len(meant) == 1:
        advice = _correct(call, "port", meant[0].number)[:-1] + f", or the Service's `port` to {code(called)}."
    detail = "That is the pods' own port, not the Service's." if meant[0].target == str(called) else ""
    cause = _cause(call, summary, detail, advice)
    culprits = (*cause.culprits, Culprit(path=r"^spec\.ports\[.*\]\.port$", was=str(called)))
    return cause.but(resource=service.ref, evidence=(service.evidence,), culprits=culprits)


def unresolved_alias(call: FailedCall, service: ServiceView) -> Cause | None:
    targets = list(services_named(service.alias.rstrip("."), service.ref))
    # DNS follows an alias as it stands, without the pod's search domains.
    short = bool(targets) and ".svc." not in service.alias
    if not short and targets and not is_absent(call.facts, targets[-1]):
        return None
    name = "the full name, which ends in `.svc.cluster.local`" if short else "a host that exists"
    summary = f"{call.caller} calls {code(service.ref)}, an alias for {code(service.alias)}, which does not resolve."
    cause = _cause(call, summary, "", f"In Git, set the Service's `externalName` to {name}.")
    return cause.but(resource=service.ref, confidence=Confidence.LIKELY, culprits=(Culprit(path="externalName$"),))


def outside_cluster_dns(call: FailedCall, service: ServiceView) -> Cause | None:
    spec = call.error.suspect.pod.doc["spec"]
    policy, on_host = spec.text("dnsPolicy"), spec.flag("hostNetwork")
    if policy != "Default" and not (on_host and policy == "ClusterFirst"):
        return None
    setting = "`hostNetwork: true`" if policy != "Default" else "`dnsPolicy: Default`"
    return _cause(
        call,
        f"{call.caller} cannot resolve {service.named_from(call.pod.namespace)}, since it uses the node's DNS.",
        f"That comes with {setting}.",
        f"In Git, set `dnsPolicy: {'ClusterFirstWithHostNet' if on_host else 'ClusterFirst'}` in its pod template.",
    ).but(culprits=(Culprit(path=r"\.(dnsPolicy|hostNetwork)$"),))


def nothing_on_localhost(call: FailedCall) -> Cause | None:
    error, port = call.error, call.address.port
    pod = error.suspect.pod
    if not port or pod.doc.flag("spec.hostNetwork"):
        return None
    called = f"{call.caller} calls {code(f'localhost:{port}')}"
    serving = [
        each
        for each in pod.containers
        if any(declared.number("containerPort") == port for declared in each.spec.each("ports"))
        or any(each.probe(kind).port == str(port) for kind in ("readiness", "liveness", "startup"))
    ]
    names = {each.text("name") for each in app_containers(pod.doc["spec"])}
    proxies = [each for each in pod.containers if _A_PROXY.search(each.name) and each.name in names]
    if error.container.runs_once and (late := [each for each in serving or proxies if not each.init]):
        return _cause(
            call,
            f"{called} from an init container, before its container {code(late[0].name)} has started.",
            "",
            f"In Git, move {code(late[0].name)} to the top of `initContainers`, with `restartPolicy: Always`.",
        ).but(confidence=Confidence.LIKELY)
    # Another container may listen on a port that it does not declare.
    silent = [each for each in pod.containers if each.name != error.container.name and not each.runs_once]
    silent = [each for each in silent if not each.spec["ports"] or each in proxies]
    if serving or silent or any(each.port == port for each in listeners(error.log.lines)):
        return None
    services = [each for each in listed_services(call.facts, call.pod.cluster, call.pod.namespace) if each.port(port)]
    services = [each for each in services if not each.headless] or services
    if not (services or call.setting or port in _USUAL_PORTS):
        return None
    host = code(services[0].ref.name) if len(services) == 1 else "the name of the Service that it needs"
    advice = f"In Git, change the host in {call.setting} to {host}."
    if not call.setting:
        unread = [each for each in settings_of(error) if each.address.port == port or code(each.address.host) == host]
        advice = f"Its address is probably unset. In Git, set the variable or flag for that host to {host}."
        if unread:
            advice = f"It ignores {unread[0]}. In Git, give that address the name that the program reads."
    summary = f"{called}, which is its own pod, where nothing listens on that port."
    return _cause(call, summary, "", advice).but(confidence=Confidence.LIKELY)
