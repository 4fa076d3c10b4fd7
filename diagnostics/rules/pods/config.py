"""Pods that lack a ConfigMap or Secret, or a key of one."""

import re
from collections.abc import Iterator

from diagnostics.analysis.catalogue import KUBERNETES_DOCS, CauseKind, Family, Trait
from diagnostics.analysis.detection import Detector
from diagnostics.model.diagnosis import Cause, Culprit, Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import kubectl
from diagnostics.rules.common.suspects import Suspect, suspects
from diagnostics.text.asides import aside
from diagnostics.text.words import code, code_list, nearest
from diagnostics.views.facts import Facts

CONFIG_MISSING = CauseKind(
    "config-missing",
    Family.PODS,
    Stage.CONFIG,
    traits={Trait.ROLLBACK_HELPS},
    meaning="A pod needs a ConfigMap, Secret, key, PriorityClass or RuntimeClass that does not exist. The answer "
    "suggests a similar name.",
    in_argo_cd="Progressing, and Degraded after the progress deadline.",
    in_kubectl="`CreateContainerConfigError`, or `ContainerCreating` with `FailedMount` events.",
    reference=f"{KUBERNETES_DOCS}/tasks/configure-pod-container/configure-pod-configmap/",
)

_KINDS = {"configmap": "ConfigMap", "secret": "Secret"}
_NO_OBJECT = re.compile(r'(?P<kind>configmap|secret)s? "(?P<name>[^"]+)" not found', re.IGNORECASE)
_NO_KEY = re.compile(r"couldn't find key (?P<key>\S+) in (?P<kind>ConfigMap|Secret) [^/\s]+/(?P<name>\S+)")
_NO_VOLUME_KEY = re.compile(
    r'volume "(?P<volume>[^"]+)".*references non-existent (?P<kind>config|secret) key: (?P<key>\S+)'
)


@Detector
def missing_config(facts: Facts) -> Iterator[Cause]:
    for suspect in facts.derived(suspects):
        reports = [
            Evidence(source=f"Container {container.name}", text=container.waiting_message)
            for container in suspect.pod.containers
            if container.waiting_reason == "CreateContainerConfigError"
        ]
        if suspect.pod.being_set_up:
            reports += [event.evidence for event in suspect.events("FailedMount")]
        for report in reports:
            if cause := cause_of_missing_config(suspect, report):
                yield cause


def names_absent_config(error: str) -> bool:
    return any(pattern.search(error) for pattern in (_NO_KEY, _NO_VOLUME_KEY, _NO_OBJECT))


def config_named_in(error: str, pod: ObjectRef) -> ObjectRef | None:
    """The ConfigMap or Secret that a container's error finds absent, or lacking a key."""
    found = _NO_KEY.search(error) or _NO_OBJECT.search(error)
    return pod.neighbour(_KINDS[found["kind"].lower()], found["name"]) if found else None


def cause_of_missing_config(suspect: Suspect, report: Evidence) -> Cause | None:
    if found := _NO_KEY.search(report.text):
        return _no_key(suspect, suspect.ref.neighbour(found["kind"], found["name"]), found["key"], report)
    if found := _NO_VOLUME_KEY.search(report.text):
        volume = suspect.pod.doc.find("spec.volumes", "name", found["volume"])
        kind = "Secret" if found["kind"] == "secret" else "ConfigMap"
        return _no_key(suspect, suspect.ref.neighbour(kind, _holder(volume, found["key"])), found["key"], report)
    if found := _NO_OBJECT.search(report.text):
        ref = suspect.ref.neighbour(_KINDS[found["kind"].lower()], found["name"])
        node = suspect.facts.tree.find(ref)
        # The report can be older than the object.
        return None if node and node.ref.uid else _no_object(suspect, ref, report)
    return None


def _holder(volume: Doc, key: str) -> str:
    """The name of the ConfigMap or Secret from which a volume takes this key."""
    sources = [
        holder[kind] for holder in (volume, *volume.each("projected.sources")) for kind in ("configMap", "secret")
    ]
    source = next((source for source in sources if source.find("items", "key", key)), Doc())
    return source.text("name") or source.text("secretName")


def _no_object(suspect: Suspect, ref: ObjectRef, report: Evidence) -> Cause:
    facts = suspect.facts
    advice = f"Create it in {code(ref.namespace)}, or correct the name in Git. " + aside(
        "If an operator should make it, check that."
    )
    if facts.app.resource(ref):
        detail, advice = "It is in Git, but has not been applied.", "Sync the app, so that it is created."
    else:
        detail = near_name(facts, ref)
    return suspect.cause(
        id=CONFIG_MISSING.id,
        summary=f"The {ref.kind} {code(ref.name)} does not exist, "
        f"so the pods of {code(suspect.workload)} cannot start.",
        detail=detail,
        advice=advice,
        resource=ref,
        evidence=(report,),
        commands=(kubectl(ref, "get", ref.kind.lower()),),
        subject=str(ref.key),
        needs=(ref,),
        culprits=(Culprit(path=r"(?:Ref|\.configMap|\.secret)\.name$|\.secretName$", value=ref.name),),
    )


def _no_key(suspect: Suspect, ref: ObjectRef, key: str, report: Evidence) -> Cause:
    facts = suspect.facts
    node = facts.tree.find(ref)
    if node and node.ref.uid:
        keys = facts.live(node.ref).texts("keys")
    else:
        keys = Doc(facts.in_cluster(ref).data).texts("keys") if ref.kind == "ConfigMap" and ref.name else []
    near = nearest(key, keys) or [other for other in keys if other.lower() == key.lower() and other != key]
    return suspect.cause(
        id=CONFIG_MISSING.id,
        summary=f"The {ref.kind} {code(ref.name)} has no key {code(key)}, "
        f"so the pods of {code(suspect.workload)} cannot start.",
        detail=f"It does have {code_list(near or keys)}." if keys else "",
        advice=f"Correct the key's name in Git, or add that key to the {ref.kind}.",
        resource=ref,
        evidence=(report,),
        subject=f"{ref.key} {key}",
        culprits=(Culprit(path=r"\.key$", value=key), Culprit(path=rf"^(data|stringData)\.{re.escape(key)}$")),
    )


def near_name(facts: Facts, absent: ObjectRef) -> str:
    """A like name that does exist: in the app or, except for Secrets, anywhere in the namespace."""
    peers = [node.ref for node in facts.tree.nodes if node.ref.uid and node.ref.kind == absent.kind]
    near = nearest(absent.name, [ref.name for ref in peers if ref.namespace == absent.namespace])
    if not near and absent.kind != "Secret":
        listed = facts.listed(absent.neighbour(absent.kind))
        near = nearest(absent.name, [item.text("metadata.name") for item in listed])
    return f"There is one named {code(near[0])}." if near else ""
