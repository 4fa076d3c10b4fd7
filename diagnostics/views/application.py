"""An Argo CD Application."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from urllib.parse import urlsplit

from diagnostics.identity import ObjectRef
from diagnostics.model import Json
from diagnostics.views.doc import Doc
from diagnostics.words import code, short

IN_CLUSTER = "in-cluster"
FAILED_PHASES = ("Failed", "Error")
SEAL = "sourcesSeal"
"""Added to a redacted Application and to each of its syncs: `KEY.DIGEST` of its source settings, hidden ones too."""


def object_ref(cluster: str, entry: Doc) -> ObjectRef:
    """From the flat form that Argo CD uses in trees, resource lists and sync results."""
    fields = {field: entry.text(field) for field in ("group", "kind", "namespace", "name", "uid")}
    return ObjectRef(cluster=cluster, version=entry.text("version") or "v1", **fields)


def referenced(cluster: str, reference: Doc, namespace: str = "") -> ObjectRef:
    """From the form with an `apiVersion`, which Kubernetes objects use to name each other."""
    group, _, version = reference.text("apiVersion").rpartition("/")
    return ObjectRef(
        cluster=cluster,
        group=group,
        version=version,
        kind=reference.text("kind"),
        name=reference.text("name"),
        namespace=reference.text("namespace") or namespace,
    )


def revisions_of(holder: Doc) -> list[str]:
    """One revision for each source."""
    return holder.texts("revisions") or [revision for revision in [holder.text("revision")] if revision]


def sources_of(holder: Doc) -> list[Doc]:
    return holder.each("sources") or [source for source in [holder["source"]] if source]


def same_settings(one: Doc, other: Doc) -> bool:
    """Of two holders of sources. Without their seals, two hidden values count as equal."""
    if one.text(SEAL) and other.text(SEAL):
        return one.text(SEAL) == other.text(SEAL)
    return [source.value for source in sources_of(one)] == [source.value for source in sources_of(other)]


def short_revisions(revisions: list[str]) -> str:
    return ", ".join(dict.fromkeys(map(short, revisions)))


def revision_label(revisions: list[str]) -> str:
    return code(short_revisions(revisions))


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
    def terminated(self) -> bool:
        return self.failed and self.message.startswith("Operation terminated")

    @property
    def timed_out(self) -> bool:
        """Ended by the controller's own time limit, as against by a person."""
        return self.terminated and "timeout" in self.message

    @property
    def between_attempts(self) -> bool:
        return self.running and self.finished is not None


class Application:
    def __init__(self, raw: Json) -> None:
        self.doc = doc = Doc(raw)
        self.name = doc.text("metadata.name")
        self.uid = doc.text("metadata.uid")
        self.project = doc.text("spec.project") or "default"
        self.destination_namespace = doc.text("spec.destination.namespace")
        self.cluster = _cluster_name(doc["spec.destination"])
        self.sync = doc.text("status.sync.status") or "Unknown"
        self.health = doc.text("status.health.status") or "Unknown"
        self.health_since = doc.time("status.health.lastTransitionTime")
        self.created = doc.time("metadata.creationTimestamp")
        self.deleted = doc.time("metadata.deletionTimestamp")
        self.reconciled = doc.time("status.reconciledAt")
        self.sources = sources_of(doc["spec"])
        self.revisions = revisions_of(doc["status.sync"])
        self.deploys = doc.each("status.history")
        self.operation = Operation(self.cluster, doc["status.operationState"], doc["status.resources"])

    @property
    def auto_sync(self) -> bool:
        automated = self.doc["spec.syncPolicy.automated"]
        return automated.value is not None and automated.get("enabled") is not False

    @property
    def busy(self) -> bool:
        """A sync runs, or has been asked for."""
        return self.operation.running or bool(self.doc["operation"])

    @property
    def target_was_rolled_back(self) -> bool:
        deployed = [revisions_of(deploy) for deploy in self.deploys]
        if self.revisions in deployed and self.revisions != deployed[-1]:
            return True
        # Going back to earlier settings is also how people revert, so the last sync must look like a rollback.
        ran = [revisions_of(each) == self.revisions and self.has_settings_of(each) for each in self.deploys]
        return any(ran) and not ran[-1] and self.operation.doc.get("operation.sync.syncStrategy.apply") is not None

    def has_settings_of(self, sync: Doc) -> bool:
        return same_settings(Doc({"sources": [each.value for each in self.sources], SEAL: self.doc.get(SEAL)}), sync)

    @property
    def self_heal(self) -> bool:
        return self.auto_sync and self.doc.flag("spec.syncPolicy.automated.selfHeal")

    @property
    def application_set(self) -> str:
        return self.doc.find("metadata.ownerReferences", "kind", "ApplicationSet").text("name")

    @property
    def source_types(self) -> list[str]:
        """Directory, Helm, Kustomize or Plugin."""
        return list(filter(None, self.doc.texts("status.sourceTypes") or [self.doc.text("status.sourceType")]))

    def has_option(self, option: str) -> bool:
        return option in self.doc.texts("spec.syncPolicy.syncOptions")

    def conditions(self, *types: str) -> list[Doc]:
        return [condition for condition in self.doc.each("status.conditions") if condition.text("type") in types]

    @cached_property
    def resources(self) -> dict[ObjectRef, Doc]:
        """The objects that the app manages itself, and its live hooks."""
        return {object_ref(self.cluster, entry): entry for entry in self.doc.each("status.resources")}

    @cached_property
    def _by_key(self) -> dict[tuple[str, ...], Doc]:
        return {ref.key: entry for ref, entry in self.resources.items()}

    def resource(self, ref: ObjectRef) -> Doc:
        return self._by_key.get(ref.key, Doc())

    @property
    def out_of_sync(self) -> list[ObjectRef]:
        return [ref for ref, entry in self.resources.items() if entry.text("status") == "OutOfSync"]

    @property
    def operation_is_for_target(self) -> bool:
        """Whether the last sync was of what the app should run now: same revisions, same source settings."""
        result = self.operation.doc["syncResult"]
        same_sources = not sources_of(result) or self.has_settings_of(result)
        return same_sources and self.operation.revisions in (self.revisions, [])

    @property
    def operation_matters(self) -> bool:
        """The last operation is not the present: a failure counts only while it is about today's target."""
        return self.operation.running or (self.operation.failed and self.operation_is_for_target)

    @cached_property
    def synced_from_target(self) -> set[tuple[str, ...]]:
        """The keys of the objects to which the last sync applied today's manifests."""
        operation = self.operation
        if not self.operation_is_for_target or operation.doc.flag("operation.sync.dryRun"):
            return set()
        # Self-heal syncs only some objects, and only after a whole sync of the same revision.
        if operation.is_self_heal:
            return {ref.key for ref in self.resources}
        return {step.ref.key for step in operation.steps if step.doc.text("status") == "Synced"}

    @property
    def deploy_started(self) -> datetime | None:
        """When the present wait began. Health alone will not do: a second rollout does not reset its clock."""
        moments = [self.created, self.deleted, *(deploy.time("deployStartedAt") for deploy in self.deploys[-1:])]
        if self.operation.running:
            moments.append(self.operation.started)
        elif self.health != "Healthy":
            moments.append(self.health_since)
        return max(filter(None, moments), default=None)


def _cluster_name(destination: Doc) -> str:
    server = destination.text("server")
    try:
        host = urlsplit(server).hostname or server
    except ValueError:
        host = server
    return destination.text("name") or (IN_CLUSTER if host == "kubernetes.default.svc" else host)
