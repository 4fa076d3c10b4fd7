"""Drops what no rule reads, before it is redacted and stored."""

from collections.abc import Iterable

from diagnostics.model import Json
from diagnostics.views.doc import Doc


def pick(doc: Doc, fields: Iterable[str]) -> Json:
    return {field: doc.get(field) for field in fields if doc.get(field) is not None}


def trim_object(found: Doc) -> Json:
    """Of a ConfigMap or Secret, only the names of the keys are kept."""
    if found.text("kind") in ("ConfigMap", "Secret"):
        keys = [key for body in ("data", "stringData", "binaryData") for key in found.mapping(body)]
        return {"kind": found.text("kind"), "metadata": pick(found["metadata"], ("name", "namespace")), "keys": keys}
    return pick(found, ("apiVersion", "kind", "metadata", "spec", "status", "imagePullSecrets", "volumeBindingMode"))


def without_termination_logs(pod: Doc) -> Doc:
    """With `FallbackToLogsOnError`, a container's termination message is the end of its log."""
    for status in pod.each("status.containerStatuses") + pod.each("status.initContainerStatuses"):
        for end in filter(None, (status["state.terminated"], status["lastState.terminated"])):
            end.value.pop("message", None)
    return pod
