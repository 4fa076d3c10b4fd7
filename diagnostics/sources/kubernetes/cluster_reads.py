"""Kubernetes reads on behalf of one app, used only once the cluster is proven to be its destination."""

import re
import threading
from contextlib import suppress
from functools import partial
from typing import Any

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError, SourceError
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Read, Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.app_reads import target_of
from diagnostics.sources.common.fetchers import Fetchers
from diagnostics.sources.common.read_ahead import ReadAhead
from diagnostics.sources.common.trimming import pick, trim_events, trim_external
from diagnostics.sources.kubernetes.client import Kubernetes
from diagnostics.sources.kubernetes.destinations import Destinations
from diagnostics.views.application import IN_CLUSTER
from diagnostics.views.facts import Facts

MOST_LOG_LINES = 6
MOST_NAMESAKES = 50
_SERVICE_NAME = re.compile(r"[a-z0-9-]{1,63}")
_ERROR_WORDS = re.compile(r"(?i)\b(error|warn|warning|fatal|cannot|failed)\b")
CLUSTER_FETCHERS: Fetchers["ClusterReads", [Kubernetes, Read, Deadline]] = Fetchers()


class ClusterReads:
    """The reader of Kubernetes for one answer. All that it returns is redacted."""

    def __init__(
        self,
        kubernetes: Destinations | Kubernetes | None,
        redactor: Redactor,
        *,
        log_excerpts: bool = True,
        ahead: ReadAhead | None = None,
    ) -> None:
        self._ahead = ahead or ReadAhead()
        self._asked_ahead: dict[Read, Kubernetes] = {}
        self._destinations = Destinations.of(kubernetes)
        self._redactor = redactor
        self._log_excerpts = log_excerpts
        self._lock = threading.Lock()
        self._proven: dict[str, Kubernetes] = {}
        self._failures: dict[tuple[ObjectRef, ...], SourceError] = {}

    def perform(self, ref: ObjectRef, witnesses: list[ObjectRef], deadline: Deadline) -> Any:
        return self.answer(Read(topic=Topic.CLUSTER, target=ref), witnesses, deadline)

    def answer(self, read: Read, witnesses: list[ObjectRef], deadline: Deadline) -> Any:
        kubernetes = self._access_to(target_of(read).cluster, witnesses, deadline)
        return CLUSTER_FETCHERS.methods[read.topic](self, kubernetes, read, deadline)

    def read_ahead(self, read: Read, witnesses: list[ObjectRef], deadline: Deadline) -> None:
        """Asks the likely cluster while the proof is under way. If that shows another, the response is dropped."""
        cluster = target_of(read).cluster

        def prove() -> None:
            with suppress(SourceError):
                self._access_to(cluster, witnesses, deadline)

        if read.topic is Topic.CLUSTER and read not in self._ahead and (likely := self._destinations.expected(cluster)):
            self._asked_ahead[read] = likely
            self._ahead.start(read, partial(_request_objects, likely, read, deadline))
            threading.Thread(target=prove, name="read-ahead", daemon=True).start()

    @CLUSTER_FETCHERS.register(Topic.CLUSTER_KINDS)
    def _kinds(self, kubernetes: Kubernetes, read: Read, deadline: Deadline) -> Any:
        ref = target_of(read)
        served = kubernetes.kinds(ref.group, ref.version, deadline).each("resources")
        return sorted({entry.text("kind") for entry in served if "/" not in entry.text("name")})

    @CLUSTER_FETCHERS.register(Topic.CLUSTER_API)
    def _api(self, kubernetes: Kubernetes, read: Read, deadline: Deadline) -> Any:
        """The version of a group and its kinds, each with whether it has a namespace."""
        ref = target_of(read)
        served = kubernetes.discover(ref.group, ref.version, deadline)
        kinds = [
            pick(each, ("kind", "namespaced")) for each in served.each("resources") if "/" not in each.text("name")
        ]
        return {"version": served.text("groupVersion").rpartition("/")[2], "kinds": kinds}

    @CLUSTER_FETCHERS.register(Topic.CLUSTER_EVENTS)
    def _events(self, kubernetes: Kubernetes, read: Read, deadline: Deadline) -> Any:
        ref = target_of(read)
        # Those of an object without a namespace are kept in `default`.
        events = ObjectRef(cluster=ref.cluster, kind="Event", namespace=ref.namespace or "default")
        found = kubernetes.get(events, deadline, fieldSelector=f"involvedObject.uid={ref.uid}")
        return self._redactor.field(trim_events(found), "", ())

    @CLUSTER_FETCHERS.register(Topic.CLUSTER)
    def _objects(self, kubernetes: Kubernetes, read: Read, deadline: Deadline) -> Any:
        ref = target_of(read)
        if ref.kind == "Service" and not (ref.name or ref.namespace):
            return self._services_called(read.matching, kubernetes, ref, deadline)
        request = partial(_request_objects, kubernetes, read, deadline)
        found = self._ahead.response(read, request) if self._asked_ahead.get(read) is kubernetes else request()
        if ref.name:
            return self._keep(found, ref.kind)
        items = [self._keep(item, ref.kind) for item in found.each("items")]
        return {"items": items, "cut": bool(found["metadata.continue"])}

    def _services_called(self, wanted: str, kubernetes: Kubernetes, ref: ObjectRef, deadline: Deadline) -> Any:
        """Of all namespaces, only those with this name or cluster IP. The others are other people's."""
        selectors = {"fieldSelector": f"metadata.name={wanted}"} if _SERVICE_NAME.fullmatch(wanted) else {}
        found = kubernetes.get(ref, deadline, **selectors)
        items = [
            item
            for item in found.each("items")
            if wanted and wanted in (item.text("metadata.name"), item.text("spec.clusterIP"))
        ]
        cut = bool(found["metadata.continue"]) or len(items) > MOST_NAMESAKES
        return {"items": [self._keep(item, ref.kind) for item in items[:MOST_NAMESAKES]], "cut": cut}

    @CLUSTER_FETCHERS.register(Topic.CLUSTER_LOG)
    def _lines_about(self, kubernetes: Kubernetes, read: Read, deadline: Deadline) -> list[str]:
        """A controller's error and warning lines about one object. The rest of its log is about other people's."""
        if not self._log_excerpts:
            raise OutOfReachError("Log excerpts are turned off.")
        name = re.compile(rf"(?<![\w-]){re.escape(read.matching)}(?![\w-])")
        lines = kubernetes.log(target_of(read), read.container, deadline)
        return self._redactor.lines(
            [line for line in lines if name.search(line) and _ERROR_WORDS.search(line)][-MOST_LOG_LINES:]
        )

    def _access_to(self, cluster: str, proofs: list[ObjectRef], deadline: Deadline) -> Kubernetes:
        asked = tuple(ref for ref in proofs if ref.cluster == cluster)
        with self._lock:
            if cluster not in self._proven:
                if asked in self._failures:
                    raise self._failures[asked]
                try:
                    self._proven[cluster] = self._destinations.find(cluster, asked, deadline)
                except SourceError as error:
                    self._failures[asked] = error
                    raise
            return self._proven[cluster]

    def _keep(self, found: Doc, kind: str) -> Any:
        # The items of a list do not say their kind.
        return self._redactor.document(trim_external(Doc(found.value | {"kind": kind})))


def _request_objects(kubernetes: Kubernetes, read: Read, deadline: Deadline) -> Doc:
    return kubernetes.get(target_of(read), deadline, **({"labelSelector": read.matching} if read.matching else {}))


def proof_objects(facts: Facts) -> list[ObjectRef]:
    """Objects whose uid, if found in a cluster, proves that it is the app's destination, or Argo CD's own."""
    app = facts.snapshot.app
    live = [node.ref for node in facts.tree.nodes if node.ref.uid]
    found = [ref for kind in ("Pod", "ReplicaSet") for ref in [each for each in live if each.kind == kind][:1]]
    others = [ref for ref in live if "." in ref.group or ref.kind == "ConfigMap"]
    own = ObjectRef(cluster=IN_CLUSTER, kind="Application", namespace=app.namespace, name=app.name, uid=facts.app.uid)
    return [*found, own, *([] if found else others[:1])]
