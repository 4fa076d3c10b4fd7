"""An app and its cluster, worked out from manifests, for the many forms of one fault that need no scenario each."""

from diagnostics.engine import explain
from diagnostics.model.doc import Doc
from diagnostics.model.snapshot import Outcome, Reading, Topic
from diagnostics.redaction.redactor import Redactor
from diagnostics.redaction.service_addresses import addresses_in
from diagnostics.rules import RULES
from diagnostics.sources.common.trimming import trim_external, trim_object
from diagnostics.views.facts import Facts
from tests.lab.manifests import obj
from tests.support.recordings import Edit

HOME = "shop"
_WORKLOADS = ("Deployment", "StatefulSet", "DaemonSet")
_CLUSTER_WIDE = ("Namespace", "IngressClass", "Node")


def _identity(item):
    group, _, version = item["apiVersion"].rpartition("/")
    meta = item["metadata"]
    names = {"kind": item["kind"], "namespace": meta["namespace"], "name": meta["name"]}
    return {"group": group, "version": version, "uid": "/".join(names.values())} | names


class SmallCluster:
    """Each workload has one ready pod, until it is told to fail. The Application is that of a healthy recording."""

    def __init__(self, *own, outside=(), kubernetes=True):
        self.edit, self.kubernetes = Edit("healthy").begun(60), kubernetes
        self.logs, self.health, self.owners = {}, {}, {}
        self.declared = [self._placed(item) for item in own]
        self.own = [*self.declared, *self._pods(self.declared)]
        node = obj("v1", "Node", "node-1", status={"conditions": [{"type": "Ready", "status": "True"}]})
        others = [self._placed(item) for item in (node, *outside)]
        self.outside = [*others, *self._pods(others)]

    def _placed(self, item):
        place = {"namespace": "" if item["kind"] in _CLUSTER_WIDE else HOME, "creationTimestamp": self.edit.ago(60)}
        return item | {"metadata": place | item["metadata"]}

    def _pods(self, items):
        for item in items:
            if item["kind"] in _WORKLOADS and item["spec"].get("replicas") != 0:
                template, name = item["spec"]["template"], item["metadata"]["name"] + "-0"
                running = {"ready": True, "started": True, "state": {"running": {"startedAt": self.edit.ago(50)}}}
                status = {
                    "phase": "Running",
                    "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": self.edit.ago(50)}],
                    "containerStatuses": [{"name": each["name"]} | running for each in template["spec"]["containers"]],
                }
                meta = item["metadata"] | {"name": name, "labels": template["metadata"]["labels"]}
                self.owners[name] = item
                spec = template["spec"] | {"nodeName": "node-1"}
                yield {"apiVersion": "v1", "kind": "Pod", "metadata": meta, "spec": spec, "status": status}

    def pod(self, workload):
        return next(each for each in self.own + self.outside if each["metadata"]["name"] == f"{workload}-0")

    def logging(self, workload, *lines):
        self.logs[f"{workload}-0"] = list(lines)
        return self

    def unready(self, workload):
        status = self.pod(workload)["status"]
        status["conditions"][0]["status"], status["containerStatuses"][0]["ready"] = "False", False
        self.health |= {workload: "Progressing", f"{workload}-0": "Progressing"}
        return self

    def crashing(self, workload, *lines):
        end = {"exitCode": 1, "reason": "Error", "startedAt": self.edit.ago(21), "finishedAt": self.edit.ago(20)}
        state = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": end}}
        self.unready(workload).pod(workload)["status"]["containerStatuses"][0] |= state | {"restartCount": 4}
        self.health[f"{workload}-0"] = "Degraded"
        return self.logging(workload, *lines)

    def _node(self, item):
        name, kind = item["metadata"]["name"], item["kind"]
        node = _identity(item) | {"createdAt": self.edit.ago(60)}
        if kind == "Service":
            return node | {"selector": item["spec"].get("selector") or {}, "health": {"status": "Healthy"}}
        if kind == "Pod":
            reason = "CrashLoopBackOff" if self.health.get(name) == "Degraded" else "Running"
            node |= {"labels": item["metadata"]["labels"], "info": [{"name": "Status Reason", "value": reason}]}
            node["parentRefs"] = [_identity(self.owners[name])]
        judged = kind in ("Pod", "Ingress", *_WORKLOADS) or (name in self.health and "." in node["group"])
        return node | ({"health": {"status": self.health.get(name, "Healthy")}} if judged else {})

    def _data(self, read):
        """None for what is absent."""
        ref, redactor = read.target, Redactor()
        if read.topic is Topic.TREE:
            return {"nodes": [self._node(item) for item in self.own]}
        if read.topic is Topic.LOG:
            return {"lines": self.logs.get(ref.name, [])}
        if read.topic not in (Topic.OBJECT, Topic.MANAGED, Topic.CLUSTER):
            return []
        labels = "" if ref.kind == "Service" else read.matching
        wanted = dict(pair.partition("=")[::2] for pair in labels.split(",") if pair)
        found = [
            Doc(item)
            for item in (self.own + self.outside if read.topic is Topic.CLUSTER else self.own)
            if item["kind"] == ref.kind and wanted.items() <= (item["metadata"].get("labels") or {}).items()
            if ref.name in ("", item["metadata"]["name"]) and ref.namespace in ("", item["metadata"]["namespace"])
        ]
        if ref.kind == "Service" and not (ref.name or ref.namespace):
            found = [each for each in found if read.matching in map(each.text, ("metadata.name", "spec.clusterIP"))]
        if read.topic is Topic.CLUSTER:
            kept = [redactor.document(trim_external(each)) for each in found]
            return next(iter(kept), None) if ref.name else {"items": kept}
        kept = [redactor.document(trim_object(each)) | {"addresses": addresses_in(each)} for each in found]
        return kept if read.topic is Topic.MANAGED else next(iter(kept), None)

    def _reading(self, read):
        if read.topic.traits.through_kubernetes and not self.kubernetes:
            return Reading(read=read, outcome=Outcome.NOT_ASKED, detail="There is no Kubernetes access.")
        data = self._data(read)
        return Reading(read=read, outcome=Outcome.ABSENT if data is None else Outcome.FOUND, data=data)

    def snapshot(self):
        """Before anything is read of its objects."""
        self.edit.body["application"]["spec"]["destination"]["namespace"] = HOME
        self.edit.status["resources"] = [_identity(item) | {"uid": "", "status": "Synced"} for item in self.declared]
        ill = any(item["metadata"]["name"] in self.health for item in self.declared)
        self.edit.status["health"] = {"status": "Progressing" if ill else "Healthy"}
        snapshot = self.edit.snapshot()
        return snapshot.but(readings=tuple(each for each in snapshot.readings if each.read.topic.traits.slow))

    def facts(self, rules=RULES):
        """Once the rules have all that they ask for."""
        snapshot = self.snapshot()
        while True:
            facts = Facts(snapshot)
            explain(facts, rules)
            assert facts.broken_rules == []
            if not facts.wanted:
                return facts
            snapshot = snapshot.but(readings=(*snapshot.readings, *map(self._reading, facts.wanted)))

    def diagnosis(self):
        return explain(self.facts())

    def ids(self):
        return [cause.id for cause in self.diagnosis().causes]

    def message(self):
        """The first cause, as its reader gets it, after its id."""
        first = self.diagnosis().causes[0]
        return f"{first.id}: {first.summary} {first.detail} {first.advice}"
