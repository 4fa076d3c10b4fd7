"""The objects without which a pod does not start."""

from collections.abc import Iterator
from typing import NamedTuple

from diagnostics.checks.pods.workloads import Workload
from diagnostics.model.identity import ObjectRef
from diagnostics.redaction.names import HIDDEN
from diagnostics.views.templates import config_used_by

CLAIM = "PersistentVolumeClaim"
_CLASSES = {
    "priorityClassName": ("PriorityClass", "scheduling.k8s.io"),
    "runtimeClassName": ("RuntimeClass", "node.k8s.io"),
}
_IN_EVERY_NAMESPACE = {("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")}


class Need(NamedTuple):
    """An object, or one key of it."""

    ref: ObjectRef
    key: str = ""


def needs_of(workload: Workload) -> list[Need]:
    return [
        need
        for need in dict.fromkeys(_named_by(workload))
        if need.ref.name
        and HIDDEN not in need.ref.name + need.key
        and (need.ref.kind, need.ref.name) not in _IN_EVERY_NAMESPACE
    ]


def unused_doubt(workload: Workload, need: Need) -> str:
    used = (need.ref.kind, need.ref.name) in {each[:2] for each in config_used_by(workload.spec)}
    is_config = need.ref.kind in ("ConfigMap", "Secret")
    return "No container mounts that volume, so the pods may start without it." if is_config and not used else ""


def _named_by(workload: Workload) -> Iterator[Need]:
    near, spec = workload.ref, workload.spec
    yield Need(near.neighbour("ServiceAccount", spec.text("serviceAccountName") or spec.text("serviceAccount")))
    for field, (kind, group) in _CLASSES.items():
        yield Need(ObjectRef(cluster=near.cluster, group=group, kind=kind, name=spec.text(field)))
    yield from (Need(near.neighbour(kind, name), key) for kind, name, key in config_used_by(spec, unmounted_too=True))
    # A claim template replaces the volume of its name.
    replaced = {each.text("metadata.name") for each in workload.manifest.doc.each("spec.volumeClaimTemplates")}
    for volume in (each for each in spec.each("volumes") if each.text("name") not in replaced):
        yield Need(near.neighbour(CLAIM, volume.text("persistentVolumeClaim.claimName")))
