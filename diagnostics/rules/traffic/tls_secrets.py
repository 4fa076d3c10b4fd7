"""The TLS Secrets of Ingresses and Gateways. No Secret is read, so only other evidence shows that one is absent."""

import re
from collections.abc import Iterator, Sequence

from diagnostics.analysis.linking import faults_among
from diagnostics.model.diagnosis import Cause, Confidence, Culprit, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.redaction.names import HIDDEN
from diagnostics.rules.common.commands import kubectl
from diagnostics.rules.traffic.routes import BROKEN_ROUTE
from diagnostics.rules.traffic.wiring import MOST_OF_A_KIND
from diagnostics.text.words import code, code_list
from diagnostics.views.facts import Facts

_MOST_READS = 2
_USERS = (("networking.k8s.io", "Ingress"), ("gateway.networking.k8s.io", "Gateway"))
_MAKERS = {
    "Certificate": "spec.secretName",
    "ExternalSecret": "spec.target.name",
    "SealedSecret": "spec.template.metadata.name",
}
_ASKS_FOR_A_CERTIFICATE = ("cert-manager.io/issuer", "cert-manager.io/cluster-issuer", "kubernetes.io/tls-acme")
_ABSENT = re.compile(r"not found|does(?: not|n't) exist|could not find", re.IGNORECASE)


def absent_tls_secrets(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    app = facts.app
    settled = (app.sync, app.health) == ("Synced", "Healthy") and not app.operation.running
    if not settled or len(facts.lineage) > 1 or faults_among(found):
        return
    for index, (user, secret) in enumerate(facts.derived(_outside_secrets)):
        if cause := (_reported(facts, user, secret) if index < _MOST_READS else None) or _astray(facts, user, secret):
            yield cause


def unchecked_tls_secrets(facts: Facts) -> str:
    """For a healthy answer. It starts no read: only the rule does."""
    pairs = facts.derived(_outside_secrets) if facts.has_derived(_outside_secrets) else []
    if not (secrets := list(dict.fromkeys(secret for _, secret in pairs))):
        return ""
    places = {secret.namespace for secret in secrets}
    where = f"the namespace {code(secrets[0].namespace)}" if len(places) == 1 else "the namespaces that use them"
    names = code_list((secret.name for secret in secrets), 2)
    return f"I did not check the TLS Secret{'s' if secrets[1:] else ''} {names}, which must exist in {where}."


def _outside_secrets(facts: Facts) -> list[tuple[ObjectRef, ObjectRef]]:
    """Each Secret that the app neither holds nor makes, after the object that names it."""
    users = [ref for ref in facts.app.resources if (ref.group, ref.kind) in _USERS]
    kinds = list(dict.fromkeys(ref.neighbour(ref.kind, group=ref.group) for ref in users))
    with facts.optionally():
        return [
            (node.ref, secret)
            for kind in (kinds[:_MOST_READS] if len(users) <= MOST_OF_A_KIND else [])
            for doc in facts.managed(kind)
            if (node := facts.tree.find(kind.but(name=doc.text("metadata.name"))))
            for secret in _named_by(node.ref, doc)
            if not facts.tree.find(secret) and not _is_made(facts, secret)
        ]


def _named_by(user: ObjectRef, doc: Doc) -> list[ObjectRef]:
    if any(key in _ASKS_FOR_A_CERTIFICATE for key in doc.mapping("metadata.annotations")):
        return []
    named = [(entry.text("secretName"), "") for entry in doc.each("spec.tls")]
    named += [
        (ref.text("name"), ref.text("namespace"))
        for listener in doc.each("spec.listeners")
        for ref in listener.each("tls.certificateRefs")
        if ref.text("kind") in ("", "Secret")
    ]
    return [
        user.neighbour("Secret", name).but(namespace=namespace or user.namespace)
        for name, namespace in dict.fromkeys(named)
        # With a slash, it is a controller's own way to name another namespace.
        if name and "/" not in name and HIDDEN not in (name, namespace)
    ]


def _is_made(facts: Facts, secret: ObjectRef) -> bool:
    makers = (ref for ref in facts.app.resources if ref.kind in _MAKERS and ref.namespace == secret.namespace)
    return any(
        (doc.text(_MAKERS[kind.kind]) or doc.text("metadata.name")) in (secret.name, HIDDEN)
        for kind in dict.fromkeys(ref.neighbour(ref.kind, group=ref.group) for ref in makers)
        for doc in facts.managed(kind)
    )


def _reported(facts: Facts, user: ObjectRef, secret: ObjectRef) -> Cause | None:
    with facts.optionally():
        events = facts.events(user)
    # A later event may mean that the controller has found it since.
    for event in (each for each in events if each.warning and each.last_seen == events[0].last_seen):
        words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", event.message)}
        if secret.name in words and "secret" in event.message.lower() and _ABSENT.search(event.message):
            advice = f"Create that Secret in the namespace {code(secret.namespace)}, or correct its name in Git."
            return _cause(user, secret, "its controller cannot find", advice, event.evidence)
    return None


def _astray(facts: Facts, user: ObjectRef, secret: ObjectRef) -> Cause | None:
    twins = (ref for ref in facts.app.resources if (ref.group, ref.kind, ref.name) == ("", "Secret", secret.name))
    if not (twin := next((ref for ref in twins if ref.namespace != secret.namespace), None)):
        return None
    advice = f"Unless something copies it there, add that Secret to the namespace {code(secret.namespace)} in Git."
    evidence = Evidence(source="The app's objects", text=f"{twin} in {twin.namespace}")
    return _cause(user, secret, f"the app has only in another namespace, {code(twin.namespace)}", advice, evidence)


def _cause(user: ObjectRef, secret: ObjectRef, lack: str, advice: str, evidence: Evidence) -> Cause:
    return Cause(
        id=BROKEN_ROUTE.id,
        confidence=Confidence.LIKELY,
        summary=f"{code(user)} names the TLS Secret {code(secret.name)}, which {lack}.",
        detail="Without it, HTTPS fails or is served with the controller's default certificate.",
        advice=advice,
        resource=user,
        evidence=(evidence,),
        commands=(kubectl(secret, "get", "secret", secret.name),),
        subject=f"{secret.namespace}/{secret.name}",
        workloads=(user,),
        culprits=(
            Culprit(path="secretName$|certificateRefs", value=secret.name),
            Culprit(path=r"certificateRefs.*\.namespace$"),
        ),
    )
