"""A sync, as Argo CD records it."""

from dataclasses import dataclass
from functools import cached_property

from diagnostics.model.diagnosis import Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.views.references import object_ref
from diagnostics.views.revisions import revisions_of

FAILED_PHASES = ("Failed", "Error")


@dataclass(frozen=True)
class SyncStep:
    """What a sync did with one object."""

    ref: ObjectRef
    doc: Doc

    @property
    def hook_type(self) -> str:
        return self.doc.text("hookType")

    @property
    def hook_phase(self) -> str:
        return self.doc.text("hookPhase")

    @property
    def message(self) -> str:
        return self.doc.text("message")

    @property
    def applied(self) -> bool:
        return self.doc.text("status") == "Synced"

    @property
    def pruned(self) -> bool:
        return self.doc.text("status") == "Pruned"

    @property
    def rejected(self) -> bool:
        """Kubernetes did not accept it, so it never ran."""
        return self.doc.text("status") == "SyncFailed"


class Operation:
    """The running sync, or the last one."""

    def __init__(self, cluster: str, doc: Doc, resources: Doc | None = None) -> None:
        self._cluster = cluster
        self._resources = resources or Doc()
        self.doc = doc
        self.phase = doc.text("phase")
        self.message = doc.text("message")
        self.started = doc.time("startedAt")
        self.finished = doc.time("finishedAt")
        self.running = self.phase in ("Running", "Terminating")
        self.failed = self.phase in FAILED_PHASES
        self.revisions = revisions_of(doc["syncResult"]) or revisions_of(doc["operation.sync"])

    def info(self, name: str) -> str:
        """What whoever started it wrote into its record."""
        return self.doc.find("operation.info", "name", name).text("value")

    @property
    def evidence(self) -> Evidence:
        return Evidence(source="The sync", text=self.message)

    @property
    def running_hooks(self) -> list[ObjectRef]:
        return [step.ref for step in self.steps if step.hook_type and step.hook_phase == "Running"]

    @cached_property
    def steps(self) -> list[SyncStep]:
        # A sync's result gives the app's namespace even to an object that has none.
        cluster_wide = {(e.text("group"), e.text("kind")) for e in self._resources.each() if not e.text("namespace")}

        def ref_of(step: Doc) -> ObjectRef:
            ref = object_ref(self._cluster, step)
            return ref.but(namespace="") if (ref.group, ref.kind) in cluster_wide else ref

        return [SyncStep(ref_of(step), step) for step in self.doc.each("syncResult.resources")]

    @property
    def is_self_heal(self) -> bool:
        """Auto-sync names the objects to sync only when it undoes a change in the cluster."""
        return self.doc.flag("operation.initiatedBy.automated") and bool(self.doc["operation.sync.resources"])

    @property
    def is_dry_run(self) -> bool:
        return self.doc.flag("operation.sync.dryRun")

    @property
    def terminated(self) -> bool:
        return self.failed and self.message.startswith("Operation terminated")

    @property
    def timed_out(self) -> bool:
        """Ended by the controller's own time limit, as against by a person."""
        return self.terminated and "timeout" in self.message

    @property
    def between_attempts(self) -> bool:
        return self.running and self.finished is not None
