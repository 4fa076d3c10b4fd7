"""Kubernetes reads on behalf of one app, allowed only once the cluster is proven to be its destination."""

import threading
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, OutOfReachError, SourceError
from diagnostics.identity import ObjectRef
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.kubernetes import Kubernetes
from diagnostics.sources.trimming import trim_object
from diagnostics.views.application import IN_CLUSTER
from diagnostics.views.doc import Doc
from diagnostics.views.facts import Facts
from diagnostics.words import code


class ClusterReads:
    def __init__(self, kubernetes: Kubernetes | None, redactor: Redactor) -> None:
        self._kubernetes = kubernetes
        self._redactor = redactor
        self._lock = threading.Lock()
        self._proven = False
        self._doubt: SourceError | None = None

    def perform(self, ref: ObjectRef, witnesses: list[ObjectRef], deadline: Deadline) -> Any:
        if self._kubernetes is None:
            raise OutOfReachError("The bot has no Kubernetes access.")
        with self._lock:
            if not self._proven and self._doubt is None:
                self._doubt = _doubt(self._kubernetes, ref.cluster, witnesses, deadline)
                self._proven = self._doubt is None
        if self._doubt:
            raise self._doubt
        found = self._kubernetes.get(ref, deadline)
        if ref.name:
            return self._keep(found, ref.kind)
        items = [self._keep(item, ref.kind) for item in found.each("items")]
        return {"items": items, "cut": bool(found["metadata.continue"])}

    def _keep(self, found: Doc, kind: str) -> Any:
        # The items of a list do not say their kind.
        return self._redactor.document(trim_object(Doc(found.value | {"kind": kind})))


def witnesses(facts: Facts) -> list[ObjectRef]:
    """Objects whose uid, if found in a cluster, proves that it is the app's destination."""
    app = facts.snapshot.app
    live = [node.ref for node in facts.tree.nodes if node.ref.uid]
    found = [ref for kind in ("Pod", "ReplicaSet") for ref in [each for each in live if each.kind == kind][:1]]
    if facts.app.cluster == IN_CLUSTER:
        found.append(
            ObjectRef(cluster=IN_CLUSTER, kind="Application", namespace=app.namespace, name=app.name, uid=facts.app.uid)
        )
    return found


def _doubt(kubernetes: Kubernetes, cluster: str, witnesses: list[ObjectRef], deadline: Deadline) -> SourceError | None:
    denial = None
    for witness in witnesses:
        try:
            if witness.uid and kubernetes.get(witness, deadline).text("metadata.uid") == witness.uid:
                return None
        except AbsentError:
            continue
        except DeniedError as error:
            denial = denial or error
        except SourceError as error:
            return error
    return denial or OutOfReachError(f"The bot's Kubernetes access is not to this app's cluster, {code(cluster)}.")
