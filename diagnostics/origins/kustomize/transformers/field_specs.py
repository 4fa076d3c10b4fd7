"""Which fields each of Kustomize's transformers writes, by default and through `configurations`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from diagnostics.model.doc import Doc
from diagnostics.origins.kustomize.tree.resources import BuiltObject
from diagnostics.origins.kustomize.tree.tracked_values import Tracked

_MOST_STEPS = 40


@dataclass(frozen=True)
class FieldSpec:
    """A path with slashes, which passes through every item of a list."""

    path: str
    kinds: tuple[str, ...] = ()
    """None means any."""
    create: bool = False
    group: str = ""


def field_specs(written: Doc) -> list[FieldSpec]:
    return [
        FieldSpec(each.text("path"), tuple(filter(None, [each.text("kind")])), each.flag("create"), each.text("group"))
        for each in written.each()
    ]


def fields_of(target: BuiltObject, specs: Iterable[FieldSpec], empty: object = None) -> list[Tracked]:
    """Each once. One that has to be created starts as `empty`."""
    kind = target.root.text("kind")
    found: dict[Tracked, None] = {}
    for spec in specs:
        if (not spec.kinds or kind in spec.kinds) and spec.group in ("", target.group or "core"):
            keys = [key.replace("\0", "/") for key in spec.path.replace("\\/", "\0").strip("/").split("/")]
            found |= dict.fromkeys(_reach(target.root, keys[:_MOST_STEPS], spec.create, empty))
    return list(found)


def _reach(value: Tracked, keys: list[str], create: bool, empty: object) -> Iterator[Tracked]:
    if not keys:
        yield value
    elif value.is_list:
        for item in value.items:
            yield from _reach(item, keys, create, empty)
    elif value.is_map:
        key = keys[0].removesuffix("[]")
        if create and key == keys[0]:
            value.ensure(key, {} if keys[1:] else empty)
        if key in value.members:
            yield from _reach(value.members[key], keys[1:], create, empty)


_CONTROLLERS = ("Deployment", "ReplicaSet", "DaemonSet", "StatefulSet")
_SPREAD = (
    *(
        f"affinity/{affinity}/{term}"
        for affinity in ("podAffinity", "podAntiAffinity")
        for term in (
            "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
            "requiredDuringSchedulingIgnoredDuringExecution",
        )
    ),
    "topologySpreadConstraints",
)


def _metadata(part: str) -> list[FieldSpec]:
    return [
        FieldSpec(f"metadata/{part}", create=True),
        FieldSpec(f"spec/template/metadata/{part}", (*_CONTROLLERS, "ReplicationController", "Job"), True),
        FieldSpec(f"spec/jobTemplate/metadata/{part}", ("CronJob",), True),
        FieldSpec(f"spec/jobTemplate/spec/template/metadata/{part}", ("CronJob",), True),
    ]


_TEMPLATE_LABELS = [
    *_metadata("labels"),
    FieldSpec("spec/volumeClaimTemplates[]/metadata/labels", ("StatefulSet",), True),
]

DEFAULT_SPECS: dict[str, list[FieldSpec]] = {
    "labels": [FieldSpec("metadata/labels", create=True)],
    "templateLabels": _TEMPLATE_LABELS,
    "commonLabels": [
        *_TEMPLATE_LABELS,
        FieldSpec("spec/selector", ("Service", "ReplicationController"), True),
        FieldSpec("spec/selector/matchLabels", _CONTROLLERS, True),
        FieldSpec("spec/selector/matchLabels", ("Job", "PodDisruptionBudget")),
        FieldSpec("spec/jobTemplate/spec/selector/matchLabels", ("CronJob",)),
        *(
            FieldSpec(f"spec/template/spec/{term}/labelSelector/matchLabels", ("Deployment", "StatefulSet"))
            for term in _SPREAD
        ),
        *(
            FieldSpec(f"spec/{peer}podSelector/matchLabels", ("NetworkPolicy",))
            for peer in ("", "ingress/from/", "egress/to/")
        ),
    ],
    "commonAnnotations": _metadata("annotations"),
    "namespace": [
        FieldSpec("metadata/name", ("Namespace",), True, "core"),
        FieldSpec("spec/service/namespace", ("APIService",), True),
        FieldSpec("spec/conversion/webhook/clientConfig/service/namespace", ("CustomResourceDefinition",)),
    ],
    "namePrefix": [FieldSpec("metadata/name")],
    "nameSuffix": [FieldSpec("metadata/name")],
    "replicas": [
        FieldSpec("spec/replicas", ("Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"), True)
    ],
    "images": [FieldSpec(f"spec/{above}volumes[]/image/reference") for above in ("", "template/spec/")],
}
"""By the key that a file under `configurations` uses. Images are also found in any list of containers."""
