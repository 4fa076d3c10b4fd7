"""The app that an object's tracking annotation or label names."""

from diagnostics.model.doc import Doc


def tracking_app(found: Doc) -> str:
    """`NAME` or `NAMESPACE/NAME`. Whoever may edit the object can write anything here."""
    annotations, labels = (found.mapping(f"metadata.{part}") for part in ("annotations", "labels"))
    # Before 3.0 Argo CD marks what it manages with a label, which Helm uses too.
    by_label = "" if "meta.helm.sh/release-name" in annotations else labels.get("app.kubernetes.io/instance", "")
    tracked = annotations.get("argocd.argoproj.io/tracking-id", "").partition(":")[0]
    return (tracked or labels.get("argocd.argoproj.io/instance") or by_label).replace("_", "/")
