"""What a Secret or ConfigMap asks a well-known controller for, in fields that a snapshot does not keep."""

from diagnostics.model.doc import Doc

_OF_A_TOKEN = ("token", "ca.crt", "namespace")
_GENERATES = "secret-generator.v1.mittwald.de/autogenerate"
_INJECTS = {
    "service.beta.openshift.io/inject-cabundle": "service-ca.crt",
    "config.openshift.io/inject-trusted-cabundle": "ca-bundle.crt",
}
_COPIES = (
    "replicator.v1.mittwald.de/replicate-to",
    "reflector.v1.k8s.emberstack.com/reflection-auto-enabled",
    "kubed.appscode.com/sync",
)


def keys_to_come(manifest: Doc) -> list[str]:
    marks = manifest.mapping("metadata.labels") | manifest.mapping("metadata.annotations")
    return [
        *(_OF_A_TOKEN if manifest.text("type") == "kubernetes.io/service-account-token" else ()),
        *filter(None, map(str.strip, marks.get(_GENERATES, "").split(","))),
        *(key for mark, key in _INJECTS.items() if marks.get(mark) == "true"),
    ]


def is_copied_to_other_namespaces(manifest: Doc) -> bool:
    marks = manifest.mapping("metadata.annotations")
    return any(mark.startswith(_COPIES) and value != "false" for mark, value in marks.items())
