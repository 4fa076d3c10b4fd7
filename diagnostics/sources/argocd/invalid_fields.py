"""Kubernetes' commonest objections to a manifest, in its own words. Argo CD's dry run takes no new object."""

import re
from collections.abc import Iterator

from diagnostics.model.doc import Doc
from diagnostics.text.quantities import quantity
from diagnostics.views.templates import template_path

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_SUBDOMAIN = r"(?=.{1,253}$)[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*"
_LABEL_VALUE = re.compile(r"(?:[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?)?", re.ASCII)
_NAMES = dict.fromkeys(("Service", "Namespace"), (_LABEL, "label")) | dict.fromkeys(
    ("Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "ConfigMap", "Secret", "Ingress", "ServiceAccount"),
    (_SUBDOMAIN, "subdomain"),
)
_LONGEST_NAMES = {"CronJob": 52}
_HIGHEST_PORT = 65535
_LONGEST_PORT_NAME = 15


def invalid_fields(manifest: Doc) -> Iterator[str]:
    """For a built-in kind. Only what every version refuses, and no webhook is likely to mend."""
    kind = manifest.text("kind")
    yield from _of_the_name(kind, manifest.text("metadata.name"))
    yield from _of_labels("metadata.labels", manifest)
    if kind == "Service":
        yield from _of_a_service(manifest["spec"])
    # Kubernetes looks at a StatefulSet's pod only when it makes one.
    if (path := template_path(manifest)) and not (kind == "StatefulSet" and manifest.get("spec.replicas") == 0):
        yield from _of_a_workload(manifest, path)


def _of_the_name(kind: str, name: str) -> Iterator[str]:
    pattern, form = _NAMES.get(kind, (".*", ""))
    if name and not re.fullmatch(pattern, name):
        yield f'metadata.name: Invalid value: "{name}": must be a lowercase RFC 1123 {form}'
    elif len(name) > _LONGEST_NAMES.get(kind, len(name)):
        yield f'metadata.name: Invalid value: "{name}": must be no more than {_LONGEST_NAMES[kind]} characters'


def _of_labels(path: str, manifest: Doc) -> Iterator[str]:
    for key, value in manifest.mapping(path).items():
        if not _LABEL_VALUE.fullmatch(value):
            yield (
                f"{path}: Invalid value: the value of {key} must be at most 63 letters, digits, '-', '_' or '.', "
                "and must start and end with a letter or a digit"
            )


def _of_a_service(spec: Doc) -> Iterator[str]:
    ports = spec.each("ports")
    for index, port in enumerate(ports):
        yield from _of_a_port(f"spec.ports[{index}].port", port.get("port"))
        # A target port of 0 is one that is not set.
        yield from _of_a_port(f"spec.ports[{index}].targetPort", port.get("targetPort") or None)
        if len(ports) > 1 and not port.text("name"):
            yield f"spec.ports[{index}].name: Required value"


def _of_a_port(path: str, number: object) -> Iterator[str]:
    if isinstance(number, int) and not 0 < number <= _HIGHEST_PORT:
        yield f"{path}: Invalid value: {number}: must be between 1 and {_HIGHEST_PORT}, inclusive"


def _of_a_workload(manifest: Doc, path: str) -> Iterator[str]:
    template, kind = manifest[path], manifest.text("kind")
    yield from _of_labels(f"{path}.metadata.labels", manifest)
    if not manifest.mapping("spec.selector.matchLabels").items() <= template.mapping("metadata.labels").items():
        yield f"{path}.metadata.labels: Invalid value: `selector` does not match template `labels`"
    if kind in ("Job", "CronJob") and template.text("spec.restartPolicy") not in ("Never", "OnFailure"):
        yield f'{path}.spec.restartPolicy: Required value: valid values: "OnFailure", "Never"'
    volumes = {each.text("name") for each in template.each("spec.volumes")}
    volumes |= {each.text("metadata.name") for each in manifest.each("spec.volumeClaimTemplates")}
    for group in ("initContainers", "containers"):
        for index, container in enumerate(template.each(f"spec.{group}")):
            yield from _of_a_container(f"{path}.spec.{group}[{index}]", container, volumes)


def _of_a_container(path: str, container: Doc, volumes: set[str]) -> Iterator[str]:
    for index, port in enumerate(container.each("ports")):
        yield from _of_a_port(f"{path}.ports[{index}].containerPort", port.get("containerPort"))
        if len(name := port.text("name")) > _LONGEST_PORT_NAME:
            yield f'{path}.ports[{index}].name: Invalid value: "{name}": must be no more than 15 characters'
    for index, mount in enumerate(container.each("volumeMounts")):
        if mount.text("name") not in volumes:
            yield f'{path}.volumeMounts[{index}].name: Not found: "{mount.text("name")}"'
    limits = container.mapping("resources.limits")
    for resource, request in container.mapping("resources.requests").items():
        asked, most = quantity(request), quantity(limits.get(resource, ""))
        if asked is not None and most is not None and asked > most:
            yield (
                f'{path}.resources.requests: Invalid value: "{request}": must be less than or equal to {resource} '
                f"limit of {limits[resource]}"
            )
