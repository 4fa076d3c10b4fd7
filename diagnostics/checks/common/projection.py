"""The app as a sync would leave it, in the form that the rules of `why` read."""

from collections.abc import Sequence
from typing import Any

from diagnostics.checks.common.manifests import Manifest
from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Reading, Topic
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from diagnostics.views.serving import SERVING_KINDS
from diagnostics.views.tree import Node

_IDENTITY = {"group", "version", "kind", "namespace", "name"}
_OF_THE_PAST = (Topic.EVENTS, Topic.LOG, Topic.RENDERED)
_KEPT_OF_THE_STATUS = ("sourceType", "sourceTypes", "controllerNamespace")


class Projection(Facts):
    """Facts in which the revision is the app's target. What they do not replace is read from the live app."""

    def __init__(
        self,
        live: Facts,
        revisions: Sequence[str],
        manifests: Sequence[Manifest],
        *,
        synced: bool,
        conditions: Sequence[Json] = (),
        ownership: Json | None = None,
    ) -> None:
        """`synced` is the state after a sync in which all pods became ready, and otherwise that before the sync."""
        vars(self).update(vars(live))
        self._live, self._synced, self._derived, self._trees = live, synced, {}, {}
        self._pruned = {
            each.ref.key: each
            for each in manifests
            if each.action == "prune" and not (synced and each.has_option("Prune=false"))
        }
        self._declared = {each.ref.key: each for each in manifests if each.ref.key not in self._pruned}
        self._ownership = ownership
        self._pods: dict[tuple[str, ...], Doc] = {}
        self.app = Application(self._application(revisions, conditions))

    def _application(self, revisions: Sequence[str], conditions: Sequence[Json]) -> Json:
        doc = self._live.app.doc
        listed = [*self._declared.values(), *(() if self._synced else self._pruned.values())]
        status = {key: doc.get(f"status.{key}") for key in _KEPT_OF_THE_STATUS} | {
            "sync": {"status": "Synced" if self._synced else "OutOfSync", "revisions": list(revisions)},
            "health": {"status": "Healthy"},
            "resources": [self._resource(each) for each in listed],
            "conditions": list(conditions),
        }
        # An answer about a source names its `targetRevision`.
        sources = [
            each.value | {"targetRevision": at}
            for each, at in zip(self._live.app.authored_sources, revisions, strict=True)
        ]
        spec = {key: value for key, value in doc["spec"].value.items() if key not in ("source", "sourceHydrator")}
        spec |= {"sources": sources} if doc["spec.sources"] else {"source": next(iter(sources), None)}
        return {"metadata": doc.get("metadata"), "spec": spec, "status": status}

    def _resource(self, manifest: Manifest) -> Json:
        return _identity(manifest.ref) | {
            "status": "Synced" if self._synced or manifest.action == "same" else "OutOfSync",
            "syncWave": manifest.turn.wave,
            "hook": manifest.action == "hook",
            "requiresPruning": manifest.action == "prune",
        }

    def look(self, read: Read) -> Reading:
        topic, ref = read.topic, read.target
        if topic in _OF_THE_PAST:
            return _found(read, None)
        if topic is Topic.OWNERSHIP:
            return _found(read, self._ownership)
        if topic is Topic.DIFF:
            return _found(read, {"objects": [_diff(each) for each in self._declared.values() if each.is_applied]})
        if topic is Topic.MANAGED and ref:
            return _found(read, [each.doc.value for each in self._declared.values() if _selects(ref, each.ref)])
        if self._synced and topic is Topic.TREE:
            return _found(read, {"nodes": self._nodes()})
        if self._synced and topic is Topic.OBJECT and ref and (doc := self._object(ref)):
            return _found(read, doc.value)
        if self._synced and topic is Topic.CLUSTER and ref:
            return self._without_what_is_gone(self._live.look(read), ref)
        return self._live.look(read)

    def _object(self, ref: ObjectRef) -> Doc | None:
        return self._declared[ref.key].doc if ref.key in self._declared else self._pods.get(ref.key)

    def _without_what_is_gone(self, reading: Reading, ref: ObjectRef) -> Reading:
        if ref.key in self._pruned:
            return Reading(read=reading.read, outcome=Outcome.ABSENT)
        if ref.name or reading.outcome is not Outcome.FOUND:
            return reading

        def stays(item: Doc) -> bool:
            listed = ref.but(name=item.text("metadata.name"))
            node = self._live.tree.find(listed) if ref.kind == "Pod" else None
            return listed.key not in self._pruned and not (node and self._is_replaced(node))

        return reading.but(
            data=reading.data | {"items": [e.value for e in Doc(reading.data).each("items") if stays(e)]}
        )

    def _is_replaced(self, node: Node) -> bool:
        """What an operator has made for one of the app's objects stays as it is."""
        root = self._live.tree.path(node)[0]
        owner = self._declared.get(root.ref.key)
        return root is node or owner is None or bool(owner.template)

    def _nodes(self) -> list[Json]:
        nodes = [node.doc.value for node in self._live.tree.nodes if not self._is_replaced(node)]
        for manifest in (each for each in self._declared.values() if each.action != "hook"):
            ref, live = manifest.ref, self._live.tree.find(manifest.ref)
            uid = (live and live.ref.uid) or "/".join(ref.key)
            node = _identity(ref) | {"uid": uid, "health": {"status": "Healthy"}}
            nodes.append(node | ({"selector": manifest.doc.mapping("spec.selector")} if ref.kind == "Service" else {}))
            serves = ref.kind in SERVING_KINDS and manifest.doc.get("spec.replicas") != 0
            nodes += [self._pod_of(manifest, uid)] if manifest.template and serves else []
        return nodes

    def _pod_of(self, workload: Manifest, owner: str) -> Json:
        ref = workload.ref.neighbour("Pod", f"{workload.ref.name}-{workload.ref.kind.lower()}-pod")
        self._pods[ref.key] = workload.template
        return _identity(ref) | {
            "uid": "/".join(ref.key),
            "parentRefs": [{"uid": owner}],
            "health": {"status": "Healthy"},
            "info": [{"name": "Status Reason", "value": "Running"}],
            "labels": workload.template.mapping("metadata.labels"),
        }


def _found(read: Read, data: Any) -> Reading:
    return Reading(read=read, outcome=Outcome.FOUND, data=data)


def _identity(ref: ObjectRef) -> Json:
    return ref.model_dump(include=_IDENTITY)


def _selects(selector: ObjectRef, ref: ObjectRef) -> bool:
    return selector.key[:4] == ref.key[:4] and selector.name in ("", ref.name)


def _diff(manifest: Manifest) -> Json:
    diff = manifest.entry.get("diff") or {"action": "create"}
    return _identity(manifest.ref) | diff | {"mistyped": manifest.entry.get("mistyped")}
