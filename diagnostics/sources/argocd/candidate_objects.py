"""Pairs a revision's manifests with the live objects, and decides what a snapshot keeps of each pair."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.kubernetes_kinds import is_built_in, is_built_in_without_namespace
from diagnostics.redaction import fields
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.client import embedded
from diagnostics.sources.argocd.field_diffs import changes_of, differing_paths, unapplied_paths
from diagnostics.sources.argocd.filled_in import is_copied_to_other_namespaces, keys_to_come
from diagnostics.sources.argocd.invalid_fields import invalid_fields
from diagnostics.sources.argocd.mistyped_fields import mistyped_fields
from diagnostics.sources.argocd.stable_changes import Key
from diagnostics.sources.common.trimming import SYNC_OPTIONS, pick, trim_object
from diagnostics.views.application import Application
from diagnostics.views.differences import ARGO_CD_MANAGERS
from diagnostics.views.hooks import is_resource, is_sync_hook
from diagnostics.views.templates import config_used_by, pod_template

MOST_PLACES = 200
_MOST_COMPLAINTS = 5
_KEY = ("group", "kind", "namespace", "name")
_ORDERING = ("argocd.argoproj.io/", "helm.sh/")
_MERGE_KEYS = ("name", "containerPort", "port", "protocol", "mountPath", "devicePath", "ip", "topologyKey", "uid")
_REPLACED_WHOLE = ("args", "command")
_TYPED_FOR_SURE = re.compile(
    r"(?:^|\.)metadata\.(?:labels|annotations)\b|^(?:data|stringData)\b|^spec\.(?:replicas$|ports\[)"
    r"|[cC]ontainers\[[^\]]*\]\.(?:env|envFrom|args|command|ports|volumeMounts|\w+Probe|securityContext)\b"
    r"|\.spec\.(?:nodeSelector|tolerations|imagePullSecrets|securityContext)\b"
)
"""Elsewhere a field may only share its name with a well-known one, as a selector's label `env` does."""


@dataclass
class Pair:
    """One object, as a revision declares it and as the cluster has it. Neither side is redacted."""

    key: Key
    manifest: Doc = field(default_factory=Doc)
    live: Doc = field(default_factory=Doc)
    action: str = "prune"
    """create, update, same, prune or hook."""
    repeats: int = 1

    @property
    def placed(self) -> Json:
        """The manifest in the namespace that a sync would give it."""
        metadata = {key: value for key, value in self.manifest["metadata"].value.items() if key != "namespace"}
        return {**self.manifest.value, "metadata": metadata | ({"namespace": self.key[2]} if self.key[2] else {})}


def paired(app: Application, manifests: list[Doc], managed: list[Doc]) -> list[Pair]:
    entries = {_key_of_entry(item): item for item in managed}
    synced = {ref.key[1:] for ref, entry in app.resources.items() if entry.text("status") == "Synced"}
    cluster_wide = {key[:2] for key, item in entries.items() if not key[2] and item.text("liveState") != "null"}
    cluster_wide |= {
        (each.text("spec.group"), each.text("spec.names.kind"))
        for each in manifests
        if each.text("kind") == "CustomResourceDefinition" and each.text("spec.scope") == "Cluster"
    }
    applied = [each for each in manifests if each["metadata"] and (is_resource(each) or is_sync_hook(each))]
    keys = [_key_of(each, app.destination_namespace, cluster_wide) for each in applied]
    repeats = Counter(key for key, each in zip(keys, applied, strict=True) if each.text("metadata.name"))
    pairs = {}
    for key, manifest in zip(keys, applied, strict=True):
        entry = entries.get(key, Doc())
        pairs[key] = pair = Pair(key, manifest, embedded(entry, "liveState"), repeats=repeats[key])
        pair.action = _action(pair, embedded(entry, "targetState"), synced=key in synced)
    left = (Pair(key, live=embedded(item, "liveState")) for key, item in entries.items() if key not in pairs)
    return [*pairs.values(), *(pair for pair in left if pair.live and is_resource(pair.live))]


def _key_of_entry(item: Doc) -> Key:
    return item.text("group"), item.text("kind"), item.text("namespace"), item.text("name")


def _key_of(manifest: Doc, namespace: str, cluster_wide: set[tuple[str, str]]) -> Key:
    kind = manifest.text("apiVersion").rpartition("/")[0], manifest.text("kind")
    has_none = kind in cluster_wide or is_built_in_without_namespace(*kind)
    name = manifest.text("metadata.name") or manifest.text("metadata.generateName")
    return *kind, "" if has_none else manifest.text("metadata.namespace") or namespace, name


def _action(pair: Pair, target: Doc, *, synced: bool) -> str:
    if not is_resource(pair.manifest):
        return "hook"
    if not pair.live:
        return "create"
    if pair.key[:2] == ("", "Secret"):
        # Argo CD masks the values, and each of its routes does so differently.
        same = set(trim_object(pair.manifest)["keys"]) == set(trim_object(target or pair.live)["keys"])
        same = same and pair.manifest.text("type") == (target or pair.manifest).text("type")
    elif synced and target:
        # An empty map is no difference of value, and yet `emptyDir: {}` means something.
        same = not (_differences(target, Doc(pair.placed)) or _drops(target.get("spec"), pair.manifest.get("spec")))
    else:
        same = not unapplied_paths(pair.live, pair.manifest)
    return "same" if same else "update"


def _differences(target: Doc, manifest: Doc) -> list[fields.Path]:
    return [path for path in differing_paths(target, manifest) if path[-1] != "argocd.argoproj.io/tracking-id"]


def kept_of_pair(pair: Pair, redactor: Redactor) -> Json:
    found = pair.manifest or pair.live
    annotations = {
        key: text for key, text in found.mapping("metadata.annotations").items() if key.startswith(_ORDERING)
    }
    kept: Json = dict(zip(_KEY, pair.key, strict=True)) | {
        "version": found.text("apiVersion").rpartition("/")[2],
        "action": pair.action,
        "repeats": pair.repeats,
        "annotations": redactor.field(annotations, "", ()),
        "manifest": redactor.document(_trimmed(found)),
    }
    if pair.key[:2] in (("", "ConfigMap"), ("", "Secret")):
        kept["keysToCome"] = [redactor.text(each) for each in keys_to_come(found)]
        kept["copied"] = is_copied_to_other_namespaces(found)
    if pod_template(pair.live):
        kept["running"] = redactor.field(_running(pair.live), "", ())
    if options := pair.live.mapping("metadata.annotations").get(SYNC_OPTIONS):
        # Argo CD reads these two from the live object as well.
        kept["liveOptions"] = ",".join(each for each in ("Replace=true", "Force=true") if each in options)
    if pair.action in ("create", "update", "hook"):
        kept |= _faults(pair, redactor)
    if pair.action == "update":
        kept |= _update(pair, redactor)
    return kept


def _trimmed(found: Doc) -> Json:
    kept = {key: value for key, value in trim_object(found).items() if key != "status"}
    if found.text("kind") == "CustomResourceDefinition":
        kept["spec"] = pick(found["spec"], ("group", "names", "scope"))
    return kept


def _running(live: Doc) -> Json:
    """What its pods take of a quota, and the objects that they use."""
    spec = pod_template(live)["spec"]
    sizes = {
        group: [pick(each, ("name", "resources", "restartPolicy")) for each in spec.each(group)]
        for group in ("initContainers", "containers")
    }
    uses = {f"{kind}/{name}" for kind, name, _ in config_used_by(spec)}
    uses |= {f"PersistentVolumeClaim/{each.text('persistentVolumeClaim.claimName')}" for each in spec.each("volumes")}
    uses.add(f"ServiceAccount/{spec.text('serviceAccountName')}")
    return pick(live["spec"], ("replicas",)) | {"spec": sizes, "uses": sorted(each for each in uses if each[-1] != "/")}


def _faults(pair: Pair, redactor: Redactor) -> Json:
    size = {"size": len(json.dumps(pair.placed, separators=(",", ":"), ensure_ascii=False).encode())}
    if not is_built_in(pair.key[0]) or pair.key[1] == "CustomResourceDefinition":
        return size
    mistyped = [each for each in mistyped_fields(pair.manifest, redactor) if _TYPED_FOR_SURE.search(each["path"])]
    complaints = islice(invalid_fields(pair.manifest), _MOST_COMPLAINTS)
    return size | {"mistyped": mistyped, "invalid": [redactor.text(each) for each in complaints]}


def _update(pair: Pair, redactor: Redactor) -> Json:
    paths = unapplied_paths(pair.live, pair.manifest)
    diff = changes_of(
        live=pair.live,
        desired=pair.manifest,
        as_stored=pair.live,
        declared=pair.manifest,
        redactor=redactor,
        only=paths,
    )
    places = dict.fromkeys(re.sub(r"\[[^\]]*\]", "", fields.dotted(path)) for path in (*paths, *_dropped_labels(pair)))
    applied = _last_applied(pair.live)
    return {
        "diff": diff,
        "places": [redactor.text(place) for place in islice(places, MOST_PLACES)],
        "dropsFields": _drops({key: part for key, part in applied.items() if key != "status"}, pair.placed),
    }


def _dropped_labels(pair: Pair) -> list[fields.Path]:
    """Server-side apply keeps no copy of the last manifest, but a record of the fields that it set."""
    applied = (
        key.removeprefix("f:")
        for entry in pair.live.where("metadata.managedFields", "manager", tuple(ARGO_CD_MANAGERS))
        if entry.text("operation") == "Apply"
        for key in entry.mapping("fieldsV1.f:metadata.f:labels")
        if key != "."
    )
    return [("metadata", "labels", key) for key in applied if key not in pair.manifest.mapping("metadata.labels")]


def _last_applied(live: Doc) -> Json:
    try:
        applied = json.loads(live.mapping("metadata.annotations").get(fields.LAST_APPLIED, ""))
    except ValueError:
        return {}
    return applied if isinstance(applied, dict) else {}


def _drops(old: Any, new: Any) -> bool:
    """Whether a field or a list's item is gone. Client-side apply removes it, and the dry run's merge does not."""
    if isinstance(old, dict):
        return not isinstance(new, dict) or any(
            _drops(part, new.get(key)) for key, part in old.items() if key not in _REPLACED_WHOLE or key not in new
        )
    if isinstance(old, list) and all(isinstance(item, dict) for item in old):
        items = Doc(new).each()
        return not all(any(_is_kept(item, each.value) for each in items) for item in old)
    if isinstance(old, list) and isinstance(new, list):
        # Only its schema tells whether it is a set, of which the dry run would take the union.
        return any(item not in new for item in old)
    return old is not None and new is None


def _is_kept(old: Json, new: Any) -> bool:
    return isinstance(new, dict) and all(old.get(key) == new.get(key) for key in _MERGE_KEYS) and not _drops(old, new)
