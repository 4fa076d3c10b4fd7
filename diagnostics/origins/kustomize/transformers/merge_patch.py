"""Strategic merge patches."""

from diagnostics.origins.common.places import YamlPlace
from diagnostics.origins.kustomize.tree.resources import BuiltObject, CannotFollowError
from diagnostics.origins.kustomize.tree.tracked_values import Tracked, Writer

_BY_NAME = (
    *("containers", "initContainers", "ephemeralContainers", "env", "volumes", "imagePullSecrets", "secrets"),
    *("webhooks", "resourceClaims", "schedulingGates", "matchConditions"),
)
_MERGE_KEYS = dict.fromkeys(_BY_NAME, "name") | {
    "volumeMounts": "mountPath",
    "volumeDevices": "devicePath",
    "hostAliases": "ip",
    "topologySpreadConstraints": "topologyKey",
    "ownerReferences": "uid",
    "finalizers": "",
}
"""The lists that Kubernetes' schema merges, and by which key. A patch replaces any other list whole."""
_GROUPS_WITH_SCHEMA = ("", "apps", "batch", "admissionregistration.k8s.io")
_DIRECTIVE = "$patch"


def apply_merge_patch(target: BuiltObject, patch: Writer, options: YamlPlace, *, custom_schema: bool) -> bool:
    """False if the patch deletes the object."""
    if patch.place.doc.text(_DIRECTIVE) == "delete":
        return False
    kept = {("apiVersion",), ("metadata", "namespace")}
    for path, option in ((("metadata", "name"), "allowNameChange"), (("kind",), "allowKindChange")):
        if options.doc.flag(option):
            target.keep_id()
        else:
            kept.add(path)
    has_schema = custom_schema or target.group in _GROUPS_WITH_SCHEMA
    _Merge(target.id.kind, has_schema, kept).maps(target.root, patch, ())
    return True


class _Merge:
    def __init__(self, kind: str, has_schema: bool, kept: set[tuple[str, ...]]) -> None:
        self._kind, self._has_schema, self._kept = kind, has_schema, kept

    def maps(self, target: Tracked, patch: Writer, path: tuple[str, ...], identity: str = "") -> None:
        """`identity` is the key that only names a list's item."""
        if patch.place.doc.text(_DIRECTIVE) == "replace":
            for key in [key for key in target.members if (*path, key) not in self._kept | {("metadata",)}]:
                del target.members[key]
            target.removals["*"] = patch
        target.writers.insert(0, patch)
        for place in patch.place.each():
            key, writer = str(place.key), patch.below(place)
            old = target.members.get(key)
            if key.startswith(("$patch", "$retainKeys", "$setElementOrder")) or (*path, key) in self._kept:
                continue
            if old and key == identity:
                continue
            if place.value is None or place.doc.text(_DIRECTIVE) == "delete":
                target.members.pop(key, None)
                target.removals[key] = writer
            elif isinstance(place.value, dict):
                if old is None or not old.is_map:
                    target.members[key] = Tracked({})
                self.maps(target.members[key], writer, (*path, key))
            elif isinstance(place.value, list) and (merge_key := self._merge_key((*path, key))) is not None:
                if old is None or not old.is_list:
                    target.members[key] = Tracked([])
                self._lists(target.members[key], writer, (*path, key), merge_key)
            else:
                target.ensure(key).replace(Tracked.at(writer))

    def _lists(self, target: Tracked, patch: Writer, path: tuple[str, ...], key: str) -> None:
        """Kustomize puts the patch's items first."""
        target.writers.insert(0, patch)
        entries = [entry for entry in patch.place.each() if entry.value != {_DIRECTIVE: "replace"}]
        if len(entries) < len(patch.place.value):
            target.items, target.removals["*"] = [], patch
        first = []
        for entry in entries:
            if key and entry[key].value is None:
                raise CannotFollowError
            old = next((item for item in target.items if _is_same_item(item, entry, key)), None)
            target.items = [item for item in target.items if item is not old]
            if entry.doc.text(_DIRECTIVE) == "delete":
                target.removals[f"[{entry.doc.text('name') or (old.text('name') if old else '')}]"] = patch.below(entry)
            elif key:
                first.append(old or Tracked({}))
                self.maps(first[-1], patch.below(entry), path, key)
            else:
                first.append(old or Tracked.at(patch.below(entry)))
        target.items = [*first, *target.items]

    def _merge_key(self, path: tuple[str, ...]) -> str | None:
        if not self._has_schema or "volumeClaimTemplates" in path:
            return None
        if path[-1] != "ports":
            return _MERGE_KEYS.get(path[-1])
        return "port" if self._kind == "Service" else "containerPort" if "ontainers" in "".join(path[-2:]) else None


def _is_same_item(item: Tracked, entry: YamlPlace, key: str) -> bool:
    if not key:
        return bool(item.value == entry.value)
    second = "whenUnsatisfiable" if key == "topologyKey" else "protocol"
    own, other = item.text(second), entry.doc.text(second)
    return item.text(key) == entry.doc.text(key) and (own == other or not own or not other)
