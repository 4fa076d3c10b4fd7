"""An Ingress or another route that leads to a Service, a port or a class that does not exist."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.model.diagnosis import Cause, Confidence, Culprit, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.kubernetes_kinds import GATEWAY_API
from diagnostics.model.snapshot import Outcome
from diagnostics.model.stage import Stage
from diagnostics.redaction.names import HIDDEN
from diagnostics.rules.common.commands import describe
from diagnostics.rules.traffic.calls import services_named
from diagnostics.rules.traffic.services import ServicePort, ServiceView, listed_services
from diagnostics.rules.traffic.wrong_addresses import likely_services
from diagnostics.text.words import code, code_list, nearest
from diagnostics.views.facts import Facts

BROKEN_ROUTE = CauseKind(
    "broken-route",
    Family.TRAFFIC,
    Stage.ROUTING,
    traits={Trait.ROLLBACK_HELPS, Trait.NEEDS_KUBERNETES},
    meaning="An Ingress, a Gateway API route, an OpenShift Route or an Istio VirtualService names a Service or a port "
    "that does not exist, or an Ingress that still has an address names a class that does not. "
    "Or a TLS Secret seems to be absent.",
    in_argo_cd="Synced and Healthy, as a rule.",
    in_kubectl='`describe ingress` shows `<error: services "…" not found>`, and requests get 503 or 404.',
    reference=f"{KUBERNETES_DOCS}/concepts/services-networking/ingress/",
)

ROUTE_KINDS = {
    ("networking.k8s.io", "Ingress"),
    *((GATEWAY_API, f"{protocol}Route") for protocol in ("HTTP", "GRPC", "TCP", "TLS", "UDP")),
    ("route.openshift.io", "Route"),
    ("networking.istio.io", "VirtualService"),
}


class RouteBackend(NamedTuple):
    """A Service that a route leads to."""

    route: ObjectRef
    service: ObjectRef
    port: str
    """A number, a name, or empty for any."""
    name_field: str
    port_field: str
    host: str = ""
    """How the route spells the Service, if not by its name."""

    def port_of(self, service: ServiceView) -> ServicePort | None:
        if not self.port:
            return service.ports[0] if len(service.ports) == 1 else None
        if self.route.kind != "Route" or not self.port.isdecimal():
            return service.port(self.port)
        # By number, an OpenShift Route names the pods' port.
        return next((port for port in service.ports if port.target == self.port or not port.target.isdecimal()), None)


def backends_of(route: ObjectRef, found: Doc) -> list[RouteBackend]:
    read = {"Ingress": _of_ingress, "Route": _of_openshift, "VirtualService": _of_istio}.get(
        route.kind, _of_gateway_api
    )
    return [
        each._replace(port="") if each.port == HIDDEN else each
        for each in dict.fromkeys(read(route, found["spec"]))
        if each.service.name and HIDDEN not in (each.service.name, each.service.namespace)
    ]


def _of_ingress(route: ObjectRef, spec: Doc) -> Iterator[RouteBackend]:
    paths = [path["backend"] for rule in spec.each("rules") for path in rule.each("http.paths")]
    for service in (backend["service"] for backend in [*paths, spec["defaultBackend"]]):
        port = service.text("port.number") or service.text("port.name")
        # The AWS Load Balancer Controller takes such a backend from an annotation.
        if port != "use-annotation":
            ref = route.neighbour("Service", service.text("name"))
            yield RouteBackend(route, ref, port, "backend.service.name", "backend.service.port")


def _of_gateway_api(route: ObjectRef, spec: Doc) -> Iterator[RouteBackend]:
    for backend in (each for rule in spec.each("rules") for each in rule.each("backendRefs")):
        if backend.text("kind") in ("", "Service") and not backend.text("group") and backend.get("weight") != 0:
            ref = route.neighbour("Service", backend.text("name"))
            ref = ref.but(namespace=backend.text("namespace") or route.namespace)
            yield RouteBackend(route, ref, backend.text("port"), "backendRefs[].name", "backendRefs[].port")


def _of_openshift(route: ObjectRef, spec: Doc) -> Iterator[RouteBackend]:
    backend = partial(RouteBackend, route, port=spec.text("port.targetPort"), port_field="port.targetPort")
    for field, target in [("to", spec["to"]), *(("alternateBackends[]", b) for b in spec.each("alternateBackends"))]:
        if target.get("weight") != 0:
            yield backend(route.neighbour("Service", target.text("name")), name_field=f"{field}.name")


def _of_istio(route: ObjectRef, spec: Doc) -> Iterator[RouteBackend]:
    for step in (each for kind in ("http", "tcp", "tls") for rule in spec.each(kind) for each in rule.each("route")):
        host, port = step.text("destination.host"), step.text("destination.port.number")
        # Any other host may be a ServiceEntry's.
        if ("." not in host or host.endswith(".svc.cluster.local")) and step.get("weight") != 0:
            for ref in services_named(host, route):
                yield RouteBackend(route, ref, port, "destination.host", "destination.port.number", host)


def _cause(route: ObjectRef, summary: str, detail: str, advice: str, evidence: Evidence) -> Cause:
    return Cause(
        id=BROKEN_ROUTE.id,
        summary=summary,
        detail=detail,
        advice=advice,
        resource=route,
        evidence=(evidence,),
        commands=(describe(route),),
        workloads=(route,),
        culprits=(Culprit(path=r"(?i)backend|destination|^spec\.(to|port)\.|ingressClassName"),),
    )


def absent_backend(facts: Facts, backend: RouteBackend, own: list[ServiceView], *, confirmed: bool) -> Cause | None:
    """Unless it is `confirmed`, the Service may be another app's, and only a near name among `own` tells."""
    route, ref = backend.route, backend.service
    near = nearest(ref.name, (each.ref.name for each in own))
    meant = likely_services(facts, ref) if confirmed else [each for each in own if each.ref.name in near]
    if not (confirmed or meant):
        return None
    beside = [each for each in meant if each.ref.namespace == ref.namespace]
    beside = beside or own or listed_services(facts, ref.cluster, ref.namespace)
    field = code(backend.name_field)
    detail = f"The namespace has {code_list((each.ref.name for each in beside), 3)}." if beside else ""
    advice = f"In Git, set its {field} to a Service that exists, or add that Service."
    if len(meant) == 1 and meant[0].ref.namespace != ref.namespace and not (len(own) == 1 and backend.port_of(own[0])):
        detail = f"There is one of that name in {code(meant[0].ref.namespace)}."
        advice = f"In Git, move the {route.kind} to that namespace: it looks for the Service in {code(ref.namespace)}."
    elif len(beside) == 1:
        port = "" if not backend.port or backend.port_of(beside[0]) else f", and its port to {beside[0].port_list}"
        detail, advice = "", f"In Git, set its {field} to {code(beside[0].ref.name)}{port}."
    lack = "does not exist" if confirmed else "the app does not have"
    summary = f"{code(route)} sends traffic to {code(ref)}, which {lack}."
    cause = _cause(route, summary, detail, advice, Evidence(source=f"{ref} in {ref.namespace}", text="not found"))
    cause = _only_for(cause, backend.host or ref.name)
    return cause.but(needs=(ref,), confidence=Confidence.CONFIRMED if confirmed else Confidence.POSSIBLE)


def absent_backend_port(backend: RouteBackend, service: ServiceView) -> Cause | None:
    if not backend.port or backend.port_of(service) or service.alias or not service.ports:
        return None
    meant = [port for port in service.ports if port.target == backend.port] or service.ports
    names = [port.name for port in meant if port.name]
    value = names[0] if names and not backend.port.isdecimal() else meant[0].number
    if backend.route.kind == "Route":
        value = meant[0].name or meant[0].target
    elif backend.route.kind == "Ingress":
        value = f"{'number' if isinstance(value, int) else 'name'}: {value}"
    has = service.port_list if backend.port.isdecimal() or not names else code_list(names)
    cause = _cause(
        backend.route,
        f"{code(backend.route)} sends traffic to port {code(backend.port)} of {code(service.ref)}, "
        f"which has only {has}.",
        "That is the pods' own port, not the Service's." if meant[0].target == backend.port else "",
        f"In Git, set its {code(backend.port_field)} to {code(value) if len(meant) == 1 else 'one of those'}.",
        service.evidence,
    )
    # A backend may also have been turned to this Service, and kept its port.
    turned = [each.but(sure=False) for each in _only_for(cause, backend.host or service.ref.name).culprits]
    taken_away = Culprit(path=r"^spec\.ports\[.*\]\.(port|name)$", was=backend.port, object=service.ref)
    return cause.but(culprits=(*_only_for(cause, backend.port).culprits, taken_away, *turned))


def _only_for(cause: Cause, value: str) -> Cause:
    """The route's other backends have no bearing on it."""
    return cause.but(culprits=tuple(culprit.but(value=value) for culprit in cause.culprits))


def absent_class(facts: Facts, route: ObjectRef, found: Doc) -> Cause | None:
    """An Ingress keeps its last address when its class is changed to one that no controller serves."""
    wanted = found.text("spec.ingressClassName")
    if not wanted:
        return None
    listed = facts.in_cluster(ObjectRef(cluster=route.cluster, group=route.group, kind="IngressClass"))
    classes = [each.text("metadata.name") for each in Doc(listed.data).each("items")]
    # Some controllers serve a class without any IngressClass.
    if listed.outcome is not Outcome.FOUND or not classes or wanted in classes:
        return None
    meant = nearest(wanted, classes) or classes
    return _cause(
        route,
        f"{code(route)} names the IngressClass {code(wanted)}, which does not exist.",
        "It still has an address, but probably no controller serves it now.",
        f"In Git, set its `ingressClassName` to {'' if len(meant) == 1 else 'one of '}{code_list(meant)}.",
        Evidence(source="The cluster's IngressClasses", text=", ".join(classes)),
    ).but(confidence=Confidence.LIKELY)
