"""A workload's pod template, and the settings that it takes from other objects."""

from collections.abc import Iterator

from diagnostics.model.doc import Doc

_PATHS = {
    **{("apps", kind): "spec.template" for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")},
    ("argoproj.io", "Rollout"): "spec.template",
    ("batch", "Job"): "spec.template",
    ("batch", "CronJob"): "spec.jobTemplate.spec.template",
}


def template_path(manifest: Doc) -> str:
    """Empty for a kind without one."""
    return _PATHS.get((manifest.text("apiVersion").rpartition("/")[0], manifest.text("kind")), "")


def pod_template(manifest: Doc) -> Doc:
    """A bare Pod is its own."""
    if (manifest.text("apiVersion"), manifest.text("kind")) == ("v1", "Pod"):
        return manifest
    return manifest[path] if (path := template_path(manifest)) else Doc()


def config_used_by(pod_spec: Doc, *, unmounted_too: bool = False) -> Iterator[tuple[str, str, str]]:
    """The kind and name of each ConfigMap and Secret that is not optional, with a key that is needed or none."""
    containers = pod_spec.each("initContainers") + pod_spec.each("containers")
    for container in containers:
        for source in (*container.each("envFrom"), *(each["valueFrom"] for each in container.each("env"))):
            yield from _named("ConfigMap", source["configMapRef"] or source["configMapKeyRef"])
            yield from _named("Secret", source["secretRef"] or source["secretKeyRef"])
    # The kubelet sets up only the volumes that a container mounts.
    mounted = {mount.text("name") for each in containers for mount in each.each("volumeMounts")}
    for volume in pod_spec.each("volumes") if unmounted_too else pod_spec.where("volumes", "name", tuple(mounted)):
        for source in (volume, *volume.each("projected.sources")):
            yield from _named("ConfigMap", source["configMap"])
            yield from _named("Secret", source["secret"])


def _named(kind: str, reference: Doc) -> Iterator[tuple[str, str, str]]:
    if reference and not reference.flag("optional"):
        keys = [each.text("key") for each in (reference, *reference.each("items")) if each["key"]]
        yield from ((kind, reference.text("name") or reference.text("secretName"), key) for key in keys or [""])
