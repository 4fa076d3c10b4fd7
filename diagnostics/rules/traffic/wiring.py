"""Checks that the app's routes lead to its Services, and those to its pods. Argo CD's health looks at neither."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from diagnostics.analysis.linking import UNEXPLAINED, covered, faults_among
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome
from diagnostics.rules.traffic import routes
from diagnostics.rules.traffic.routes import ROUTE_KINDS, RouteBackend
from diagnostics.rules.traffic.service_checks import check_service
from diagnostics.rules.traffic.services import ServiceView
from diagnostics.text.words import count
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

MOST_OF_A_KIND = 40
"""They come in one read, which for more would hold up the answer."""
MOST_KINDS = 4
MOST_OUTSIDE_SERVICES = 4
MOST_READS_FOR_SERVICES = 16


@dataclass
class Wiring:
    """What the check found."""

    faults: list[Cause] = field(default_factory=list)
    sound: list[ObjectRef] = field(default_factory=list)


def broken_wiring(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    lasting = any(not cause.wait_until for cause in faults_among(found))
    for fault in facts.derived(_wiring).faults:
        ref = fault.resource
        about_it = [cause for cause in found if ref and cause.resource and cause.resource.key == ref.key]
        if any(cause.id == fault.id for cause in about_it):
            continue
        # A suspicion neither ends a wait nor crowds a fault.
        weak = fault.harmless or fault.confidence is Confidence.POSSIBLE
        if weak and (lasting or facts.app.health != "Healthy"):
            continue
        vague = [cause for cause in about_it if fault.needs and _is_about(cause, fault.needs[0])]
        yield fault.but(symptom=vague[0]) if vague and ref and covered(ref, vague) else fault


def _is_about(cause: Cause, absent: ObjectRef) -> bool:
    """Whether it only passes on a controller's complaint about the absent Service."""
    return cause.id == UNEXPLAINED or any(absent.name in each.text for each in cause.evidence)


def checked_wiring(facts: Facts) -> tuple[ObjectRef, ...]:
    """The Services and routes that were checked and found sound. It starts no read: only the rule does."""
    return tuple(facts.derived(_wiring).sound) if facts.has_derived(_wiring) else ()


def _wiring(facts: Facts) -> Wiring:
    wiring, app = Wiring(), facts.app
    # In the middle of a sync, or before its rest is applied, the wiring is not yet what Git says.
    if len(facts.lineage) > 1 or app.operation.running or app.deleted or _lacks_objects(facts):
        return wiring
    with facts.optionally() as asked:
        declared = _declared(facts)
        services = {node.ref.key: ServiceView(node.ref, doc) for node, doc in declared if node.ref.kind == "Service"}
        backends = {node: routes.backends_of(node.ref, doc) for node, doc in declared if node.ref.kind != "Service"}
        every = [backend for each in backends.values() for backend in each]
        outside = list(dict.fromkeys(each.service for each in every if not facts.tree.find(each.service)))
        for node, doc in declared:
            if node in backends:
                _check_route(facts, wiring, node, doc, backends[node], services, outside[:MOST_OUTSIDE_SERVICES])
    spent = len(asked)
    for index, service in enumerate(services.values()):
        if len(asked) - spent >= MOST_READS_FOR_SERVICES:
            facts.left_out.append(f"The wiring of {count(len(services) - index, 'more Service')} went unchecked.")
            break
        with facts.optionally() as more:
            result = check_service(facts, service, [each for each in every if each.service.key == service.ref.key])
        asked |= more
        if isinstance(result, Cause):
            wiring.faults.append(result)
        elif result:
            wiring.sound.append(service.ref)
    return wiring


def _lacks_objects(facts: Facts) -> bool:
    nodes = (facts.tree.find(ref) for ref in facts.app.out_of_sync)
    return not all(node and node.ref.uid for node in nodes)


def _declared(facts: Facts) -> list[tuple[Node, Doc]]:
    """The Services and routes that are as Git has them. What an operator makes is the operator's to wire."""
    kinds: dict[ObjectRef, dict[str, Node]] = {}
    for node in facts.tree.roots:
        ref = node.ref
        is_service = (ref.group, ref.kind) == ("", "Service") and node.doc.get("selector") is not None
        wired = is_service or (ref.group, ref.kind) in ROUTE_KINDS
        if wired and ref.uid and facts.app.resource(ref).text("status") == "Synced":
            kinds.setdefault(ref.neighbour(ref.kind, group=ref.group), {})[ref.name] = node
    chosen = [kind for kind, nodes in kinds.items() if len(nodes) <= MOST_OF_A_KIND]
    chosen = sorted(chosen, key=lambda kind: kind.namespace != facts.app.destination_namespace)[:MOST_KINDS]
    named = [(kinds[kind].get(doc.text("metadata.name")), doc) for kind in chosen for doc in facts.managed(kind)]
    return [(node, doc) for node, doc in named if node]


def _check_route(
    facts: Facts,
    wiring: Wiring,
    node: Node,
    doc: Doc,
    backends: list[RouteBackend],
    own: dict[tuple[str, str, str, str, str], ServiceView],
    outside: list[ObjectRef],
) -> None:
    faults, all_seen = [], bool(backends)
    for backend in backends:
        ref, service = backend.service, own.get(backend.service.key)
        if ref in outside:
            reading = facts.in_cluster(ref)
            service = ServiceView(ref, Doc(reading.data)) if reading.data else None
            if not service and reading.read not in facts.wanted:
                beside = [each for each in own.values() if each.ref.namespace == ref.namespace]
                faults.append(
                    routes.absent_backend(facts, backend, beside, confirmed=reading.outcome is Outcome.ABSENT)
                )
        all_seen = all_seen and service is not None
        faults.append(routes.absent_backend_port(backend, service) if service else None)
    # Without an address it is Progressing, which has a rule of its own.
    if node.ref.kind == "Ingress" and node.health == "Healthy":
        faults.append(routes.absent_class(facts, node.ref, doc))
    wiring.faults += filter(None, faults)
    if all_seen and not any(faults):
        wiring.sound.append(node.ref)
