"""The Pod Security Standards, as far as all supported versions of Kubernetes agree on them."""

from collections.abc import Iterator
from typing import NamedTuple

from diagnostics.model.doc import Doc
from diagnostics.redaction.names import HIDDEN

_BASELINE_CAPABILITIES = {
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP"),
    *("SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
}
_RESTRICTED_VOLUMES = {
    *("awsElasticBlockStore", "azureDisk", "azureFile", "cephfs", "cinder", "fc", "flexVolume", "flocker"),
    *("gcePersistentDisk", "gitRepo", "glusterfs", "iscsi", "nfs", "photonPersistentDisk", "portworxVolume"),
    *("quobyte", "rbd", "scaleIO", "storageos", "vsphereVolume"),
}
"""The forbidden ones are listed, since Kubernetes drops a field that it does not know."""
_PROFILES = ("RuntimeDefault", "Localhost")


class Violation(NamedTuple):
    """One rule that a pod breaks, in the words of Kubernetes."""

    text: str
    by_omission: bool = False


def violations(level: str, spec: Doc) -> list[Violation]:
    containers = spec.each("initContainers") + spec.each("containers")
    found = list(_of_baseline(spec, containers)) if level in ("baseline", "restricted") else []
    return [*found, *(_of_restricted(spec, containers) if level == "restricted" else ())]


def _who(containers: list[Doc]) -> str:
    return f"container{'s' * (len(containers) > 1)} " + ", ".join(f'"{each.text("name")}"' for each in containers)


def _adding(containers: list[Doc], allowed: set[str]) -> list[Doc]:
    return [each for each in containers if set(each.texts("securityContext.capabilities.add")) - allowed - {HIDDEN}]


def _of_baseline(spec: Doc, containers: list[Doc]) -> Iterator[Violation]:
    if shared := [f"{field}=true" for field in ("hostNetwork", "hostPID", "hostIPC") if spec.flag(field)]:
        yield Violation(f"host namespaces ({', '.join(shared)})")
    if volumes := [f'"{each.text("name")}"' for each in spec.having("volumes", "hostPath") if each["hostPath"]]:
        yield Violation(f"hostPath volumes (volume {', '.join(volumes)})")
    if found := [each for each in containers if any(port.number("hostPort") for port in each.each("ports"))]:
        yield Violation(f"hostPort ({_who(found)} must not use a hostPort)")
    if found := [each for each in containers if each.flag("securityContext.privileged")]:
        yield Violation(f"privileged ({_who(found)} must not set securityContext.privileged=true)")
    if found := _adding(containers, _BASELINE_CAPABILITIES):
        yield Violation(f"non-default capabilities ({_who(found)} must not add them in securityContext.capabilities)")
    for field in ("seccompProfile", "appArmorProfile"):
        if any(each.text(f"securityContext.{field}.type") == "Unconfined" for each in (spec, *containers)):
            yield Violation(f'{field} (securityContext.{field}.type must not be "Unconfined")')


def _of_restricted(spec: Doc, containers: list[Doc]) -> Iterator[Violation]:
    def lacking(field: str, *wanted: object) -> list[Doc]:
        """A container inherits the pod's."""
        values = ((each, each.get(f"securityContext.{field}")) for each in containers)
        return [
            each for each, own in values if (spec.get(f"securityContext.{field}") if own is None else own) not in wanted
        ]

    kinds = {key for each in spec.each("volumes") for key, value in each.value.items() if value is not None}
    if other := sorted(kinds & _RESTRICTED_VOLUMES):
        yield Violation(f"restricted volume types ({', '.join(other)})")
    # A pod in a user namespace may run as root.
    if spec.get("hostUsers") is not False:
        if any(each.get("securityContext.runAsUser") == 0 for each in (spec, *containers)):
            yield Violation("runAsUser=0 (securityContext.runAsUser must not be 0)")
        if found := lacking("runAsNonRoot", True):
            yield Violation(
                f"runAsNonRoot != true (pod or {_who(found)} must set securityContext.runAsNonRoot=true)", True
            )
    if spec.text("os.name") == "windows":
        return
    if found := [each for each in containers if each.get("securityContext.allowPrivilegeEscalation") is not False]:
        rule = "must set securityContext.allowPrivilegeEscalation=false"
        yield Violation(f"allowPrivilegeEscalation != false ({_who(found)} {rule})", True)
    if found := [each for each in containers if "ALL" not in each.texts("securityContext.capabilities.drop")]:
        yield Violation(
            f'unrestricted capabilities ({_who(found)} must set securityContext.capabilities.drop=["ALL"])', True
        )
    if found := _adding(containers, {"NET_BIND_SERVICE"}):
        yield Violation(f'added capabilities ({_who(found)} may add only "NET_BIND_SERVICE")')
    if found := lacking("seccompProfile.type", *_PROFILES, "Unconfined"):
        rule = 'must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"'
        yield Violation(f"seccompProfile (pod or {_who(found)} {rule})", True)
