"""How Argo CD and Kubernetes name an object."""

from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef


def object_ref(cluster: str, entry: Doc) -> ObjectRef:
    """From the flat form that Argo CD uses in trees, resource lists and sync results."""
    text = entry.text
    return ObjectRef(
        cluster=cluster,
        group=text("group"),
        version=text("version") or "v1",
        kind=text("kind"),
        namespace=text("namespace"),
        name=text("name"),
        uid=text("uid"),
    )


def referenced(cluster: str, reference: Doc, namespace: str = "") -> ObjectRef:
    """From the form with an `apiVersion`, which Kubernetes objects use to name each other."""
    group, _, version = reference.text("apiVersion").rpartition("/")
    return ObjectRef(
        cluster=cluster,
        group=group,
        version=version,
        kind=reference.text("kind"),
        name=reference.text("name"),
        namespace=reference.text("namespace") or namespace,
    )
