"""The workloads whose pods a sync would start."""

from dataclasses import dataclass

from diagnostics.checks.common.candidate import Candidate, foretold
from diagnostics.checks.common.manifests import Manifest
from diagnostics.model.base import Json
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.common.suspects import Suspect
from diagnostics.rules.pods.creation import cause_of_refused_pods
from diagnostics.text.words import code
from diagnostics.views.application import RESPECT_IGNORED
from diagnostics.views.facts import Facts
from diagnostics.views.placement import Placement
from diagnostics.views.pod import Pod
from diagnostics.views.tree import Node

MOST_NAMESPACES = 4
_FINISHED = ("Completed", "Error", "Evicted", "Terminating")


@dataclass(frozen=True)
class Workload:
    """An object with a pod template."""

    candidate: Candidate
    manifest: Manifest

    @property
    def ref(self) -> ObjectRef:
        return self.manifest.ref

    @property
    def spec(self) -> Doc:
        """Its pods'."""
        return self.manifest.template["spec"]

    @property
    def live_pods(self) -> int:
        tree = self.candidate.facts.tree
        owned = tree.descendants(node) if (node := tree.find(self.ref)) else ()
        return sum(each.is_pod and each.status_reason not in _FINISHED for each in owned)

    @property
    def replicas(self) -> int:
        """How many pods it would have at once."""
        manifest, doc, kind = self.manifest, self.manifest.doc, self.ref.kind
        if kind == "DaemonSet":
            return 0 if self._chooses_no_node else self.live_pods or 1
        if kind in ("Job", "CronJob", "Pod"):
            return 0 if kind == "CronJob" or doc.flag("spec.suspend") else 1
        declared = doc.number("spec.replicas", manifest.entry.number("running.replicas", 1))
        is_left_alone = self.candidate.app.has_option(RESPECT_IGNORED) and manifest.may_be_ignored_at("spec.replicas")
        return manifest.entry.number("running.replicas", declared) if is_left_alone else declared

    @property
    def _chooses_no_node(self) -> bool:
        placement = Placement(self.candidate.facts, self.ref, Pod(self.manifest.template))
        return placement.chooses and bool(placement.machines) and not placement.chosen

    @property
    def has_new_template(self) -> bool:
        return self.manifest.is_always_made_anew or self.manifest.changes_at("spec.template", "spec.jobTemplate")

    @property
    def starts_pods(self) -> bool:
        manifest, doc = self.manifest, self.manifest.doc
        held = doc.flag("spec.paused") or doc.text("spec.updateStrategy.type") == "OnDelete"
        held = held or doc.number("spec.updateStrategy.rollingUpdate.partition") > 0
        replaces = manifest.is_always_made_anew or (self.has_new_template and not held)
        grows = manifest.changes_at("spec.replicas") and self.replicas > self.live_pods
        return bool(self.replicas) and not manifest.runs_only_on_failure and (replaces or grows)

    @property
    def needs_room_to_roll(self) -> bool:
        """A Deployment that may lose no pod must start a new one before an old one goes."""
        strategy = self.manifest.doc["spec.strategy"]
        if self.ref.kind != "Deployment" or strategy.text("type") == "Recreate":
            return False
        if self.manifest.is_always_made_anew or self.manifest.changes_at("spec.selector"):
            return False
        allowed = strategy.text("rollingUpdate.maxUnavailable") or "25%"
        number = Doc(allowed.removesuffix("%")).number()
        may_lose = self.replicas * number // 100 if allowed.endswith("%") else number
        surges = strategy.text("rollingUpdate.maxSurge") not in ("0", "0%")
        return surges and not may_lose and self.has_new_template and 0 < self.live_pods <= self.replicas

    @property
    def idle_doubt(self) -> str:
        if self.ref.kind == "DaemonSet" and not self.live_pods and (self.spec["nodeSelector"] or self.spec["affinity"]):
            return "It may be meant for no node of this cluster."
        return "" if self.starts_pods else "The sync starts no such pod, so it shows only when the next one starts."

    def lateness_doubt(self, kind: str) -> str:
        """For pods that break the rules of their namespace's object of this kind, as the sync would leave it."""
        namespace = self.ref.namespace
        rules = (each for each in self.candidate.applied if each.ref.kind == kind and each.turn > self.manifest.turn)
        late = next((each.ref for each in rules if namespace == (each.ref.namespace or each.ref.name)), None)
        return f"The sync applies {code(late)} after these pods, so it may show only with the next." if late else ""

    def suspect(self, status: Json | None = None, facts: Facts | None = None) -> Suspect:
        """One of its pods, for the rules' wording."""
        node = Node(self.ref.cluster, self.manifest.entry)
        return Suspect(
            facts or self.candidate.after, node, Pod(Doc(self.manifest.template.value | {"status": status})), False
        )

    def refused(self, error: str, facts: Facts | None = None) -> Cause | None:
        cause = cause_of_refused_pods(facts or self.candidate.after, self.ref, foretold(error))
        return cause and cause.but(workloads=(self.ref,), path=(self.ref,))


def all_workloads(candidate: Candidate) -> list[Workload]:
    return [Workload(candidate, each) for each in candidate.declared if each.template]


def examined_workloads(candidate: Candidate) -> list[Workload]:
    """Those whose pods are compared with the cluster, which takes several reads for each namespace."""
    changed = [
        each
        for each in all_workloads(candidate)
        if each.ref.namespace and (each.starts_pods or each.has_new_template or each.ref.key in candidate.also_examined)
    ]
    namespaces = list(dict.fromkeys(each.ref.namespace for each in changed))
    if beyond := len(namespaces[MOST_NAMESPACES:]):
        candidate.facts.left_out.append(f"The pods in {beyond} more of its namespaces went unchecked.")
    return [each for each in changed if each.ref.namespace in namespaces[:MOST_NAMESPACES]]
