"""Trimming: drops the fields that no rule reads, before an object is redacted and stored."""

from collections.abc import Iterable

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.kubernetes_kinds import Kept, kept_of
from diagnostics.sources.common.launch_settings import launch_settings
from diagnostics.views.spec_references import references_in
from diagnostics.views.status_fields import reports_in

MOST_EVENTS = 50
SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_EVENT = ("reason", "message", "type", "count", "lastTimestamp", "eventTime", "series", "involvedObject")
_METADATA = ("name", "namespace", "uid", "labels", "generation", "creationTimestamp", "deletionTimestamp", "finalizers")
_ANNOTATIONS = ("argocd.argoproj.io/", "crossplane.io/", "ingressclass.kubernetes.io/")
_BESIDE_THE_SPEC = ("imagePullSecrets", "volumeBindingMode", "allowVolumeExpansion")
_OF_RBAC = ("rules", "aggregationRule", "roleRef", "subjects")
_OF_A_SERVICE = ("type", "clusterIP", "externalName", "selector", "ports", "publishNotReadyAddresses")
_REFERENCES = (
    *("resourceRef", "resourceRefs", "crossplane", "compositionRef", "compositionSelector", "compositeTypeRef"),
    *("providerConfigRef", "writeConnectionSecretToRef", "group", "names", "claimNames", "package"),
    *("secretName", "secretStoreRef", "issuerRef"),
)


def pick(doc: Doc, fields: Iterable[str]) -> Json:
    """The fields are keys, not paths."""
    found = doc.value if isinstance(doc.value, dict) else {}
    return {field: value for field in fields if (value := found.get(field)) is not None}


def sync_options_annotation(objects: Iterable[tuple[tuple[str, ...], Doc]]) -> list[Json]:
    """Of objects with their group, kind, namespace and name: the sync options that each is annotated with."""
    return [
        dict(zip(("group", "kind", "namespace", "name"), key, strict=True)) | {"options": options}
        for key, found in objects
        if (options := found.mapping("metadata.annotations").get(SYNC_OPTIONS))
    ]


def trim_object(found: Doc) -> Json:
    """What is kept of one of the app's own objects. Of a ConfigMap or Secret, that is only the names of the keys."""
    if found.text("kind") == "Secret" or kept_of(found.text("kind")) is Kept.KEY_NAMES:
        keys = [key for body in ("data", "stringData", "binaryData") for key in found.mapping(body)]
        kept: Json = {"kind": found.text("kind"), "metadata": _bare_metadata(found), "keys": keys}
    else:
        kept = pick(found, ("apiVersion", "kind", "metadata", "spec", "status", *_BESIDE_THE_SPEC))
    # In a custom resource, fields of these names could hold anything.
    if found.text("apiVersion").startswith("rbac.authorization.k8s.io/"):
        kept |= pick(found, _OF_RBAC)
    if found.text("kind") == "Pod" and (settings := launch_settings(found)):
        kept["launchSettings"] = settings
    adders = [
        {"name": key[3:-1], "manager": entry.text("manager")}
        for entry in found.each("metadata.managedFields")
        for key in entry.mapping("fieldsV1.f:metadata.f:finalizers")
        if key.startswith("v:")
    ]
    return kept | ({"finalizersAddedBy": adders} if adders else {})


def trim_external(found: Doc) -> Json:
    """What is kept of an object outside the app. Its spec may hold anything, so most kinds keep only references."""
    keeps = kept_of(found.text("kind"))
    if keeps in (Kept.SPEC, Kept.KEY_NAMES):
        return trim_object(found)
    if keeps is Kept.SERVICE:
        names = pick(found["metadata"], ("name", "namespace"))
        return {"kind": found.text("kind"), "metadata": names, "spec": pick(found["spec"], _OF_A_SERVICE)}
    kept = pick(found, ("apiVersion", "kind")) | {
        "metadata": _bare_metadata(found),
        "spec": pick(found["spec"], _REFERENCES)
        | ({"forProvider": {}} if found.get("spec.forProvider") is not None else {}),
        "status": pick(found["status"], ("conditions", "phase", "state", "message", "reason", "observedGeneration")),
    }
    if keeps is Kept.REFERENCES:
        kept["spec"] = (references_in(found.get("spec")) or {}) | kept["spec"]
        kept["status"] = (reports_in(found.get("status")) or {}) | kept["status"]
    if target := pick(found["spec.target"], ("name", "creationPolicy")):
        kept["spec"]["target"] = target
    if keeps is Kept.CONTAINERS:
        claims = [pick(volume, ("persistentVolumeClaim",)) for volume in found.each("spec.volumes")]
        containers = [pick(container, ("name", "ports")) for container in found.each("spec.containers")]
        kept["spec"] = {"containers": containers, "volumes": list(filter(None, claims))}
        kept["spec"] |= pick(found["spec"], ("nodeName", "hostNetwork"))
        kept["status"] |= pick(without_termination_logs(found)["status"], ("containerStatuses",))
    if keeps is Kept.NODE:
        kept["spec"] = pick(found["spec"], ("taints",)) | {"cordoned": found.flag("spec.unschedulable")}
        kept["status"] |= pick(found["status"], ("allocatable",))
        kept["status"]["nodeInfo"] = pick(found["status.nodeInfo"], ("architecture", "operatingSystem"))
    if webhooks := found.each("webhooks"):
        kept["webhooks"] = [pick(hook, ("name", "rules", "namespaceSelector", "objectSelector")) for hook in webhooks]
    return kept


def _bare_metadata(found: Doc) -> Json:
    annotations = {
        key: text for key, text in found.mapping("metadata.annotations").items() if key.startswith(_ANNOTATIONS)
    }
    return pick(found["metadata"], _METADATA) | ({"annotations": annotations} if annotations else {})


def without_termination_logs(pod: Doc) -> Doc:
    """With `FallbackToLogsOnError`, a container's termination message is the end of its log."""
    lists = ("containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses")
    for status in (each for name in lists for each in pod.each(f"status.{name}")):
        for end in filter(None, (status["state.terminated"], status["lastState.terminated"])):
            end.value.pop("message", None)
    return pod


def trim_events(found: Doc) -> list[Json]:
    """The newest, oldest first."""
    events = sorted(found.each("items"), key=lambda event: event.text("lastTimestamp") or event.text("eventTime"))
    return [pick(event, _EVENT) for event in events[-MOST_EVENTS:]]
