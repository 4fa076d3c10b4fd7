"""An Argo CD Application."""

from datetime import datetime
from functools import cached_property
from urllib.parse import urlsplit

from diagnostics.model.base import Json
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.redaction.settings import HIDDEN_SETTINGS
from diagnostics.views.dry_runs import BEFORE_DRY_RUN, REBUILT, UNCERTAIN, rebuilt_deploy
from diagnostics.views.hydration import Hydration
from diagnostics.views.operation import Operation
from diagnostics.views.references import object_ref
from diagnostics.views.revisions import SEAL, revisions_of, same_settings, sources_of

IN_CLUSTER = "in-cluster"
SKIP_RECONCILE = "argocd.argoproj.io/skip-reconcile"
REFRESH = "argocd.argoproj.io/refresh"
RESPECT_IGNORED = "RespectIgnoreDifferences=true"
_TRUE = ("true", "True", "TRUE", "t", "T", "1")
"""As Go reads a boolean."""


class Application:
    """A view of an Argo CD Application."""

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
        state = doc["status.operationState"]
        # A sync that was asked for has no state until the controller takes it up.
        latest = Doc({"operation": doc.get("operation")}) if doc["operation"] and not state["phase"] else state
        self.latest_operation = Operation(self.cluster, latest, doc["status.resources"])
        """Whatever was last asked of Argo CD, even a dry run."""
        if self.latest_operation.is_dry_run:
            state = doc[f"status.{BEFORE_DRY_RUN}"] or Doc(rebuilt_deploy(doc))
        self.operation = Operation(self.cluster, state, doc["status.resources"])
        """The running sync, or the last one. Never a dry run, which applies nothing and so proves nothing."""

    @property
    def last_sync_is_rebuilt(self) -> bool:
        """A dry run has erased its record, and `operation` is pieced together from its traces."""
        return self.operation.doc.flag(REBUILT)

    @property
    def last_sync_is_uncertain(self) -> bool:
        """A dry run has erased its record, and `operation` may be about another sync."""
        return self.operation.doc.flag(UNCERTAIN)

    @property
    def is_hydrated(self) -> bool:
        """Whether it uses the source hydrator. `sources` and all revisions are then those of the hydrated branch."""
        return bool(self.doc["spec.sourceHydrator"])

    @cached_property
    def hydration(self) -> Hydration:
        return Hydration(self.doc)

    @property
    def authored_sources(self) -> list[Doc]:
        """Those that people edit, and that Argo CD's `manifests` route renders."""
        return [self.hydration.dry_source] if self.is_hydrated else self.sources

    def authored_revisions(self, revisions: list[str]) -> list[str] | None:
        """The revisions of `authored_sources` behind these synced ones. None where Argo CD does not say."""
        if not self.is_hydrated or not revisions:
            return revisions
        # Argo CD names the dry commit of the newest hydration alone.
        newest = self.hydration.last_dry_revision
        return [newest] if newest and revisions == self.revisions else None

    @property
    def auto_sync(self) -> bool:
        automated = self.doc["spec.syncPolicy.automated"]
        return automated.value is not None and automated.get("enabled") is not False

    @property
    def busy(self) -> bool:
        """A sync or a dry run is running, or has been asked for."""
        return self.latest_operation.running or bool(self.doc["operation"])

    @property
    def sync_is_queued(self) -> bool:
        return self.busy and not self.operation.running and not self.latest_operation.is_dry_run

    @property
    def awaits_refresh(self) -> bool:
        return REFRESH in self.doc.mapping("metadata.annotations")

    @property
    def skips_reconcile(self) -> bool:
        """Argo CD has been told not to look at it."""
        return self.doc.mapping("metadata.annotations").get(SKIP_RECONCILE) in _TRUE

    @property
    def target_was_rolled_back(self) -> bool:
        deployed = [revisions_of(deploy) for deploy in self.deploys]
        if self.revisions in deployed and self.revisions != deployed[-1]:
            return True
        # Going back to earlier settings is also how people revert, so the last sync must look like a rollback.
        ran = [revisions_of(each) == self.revisions and self.has_settings_of(each) for each in self.deploys]
        return any(ran) and not ran[-1] and self.operation.doc.get("operation.sync.syncStrategy.apply") is not None

    @property
    def source_settings(self) -> Doc:
        """Today's, in the form in which a deploy or a sync holds them."""
        marks = {key: self.doc.get(key) for key in (SEAL, HIDDEN_SETTINGS)}
        return Doc({"sources": [source.value for source in self.sources]} | marks)

    def source_steps(self, index: int) -> tuple[str, ...]:
        """From the Application's root to one of its sources."""
        return ("spec", "sources", f"[{index}]") if self.doc["spec.sources"] else ("spec", "source")

    def has_settings_of(self, sync: Doc) -> bool:
        return same_settings(self.source_settings, sync)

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

    @property
    def is_templated(self) -> bool:
        """Whether its source may make up a value at each render."""
        return self.is_hydrated or not {"Directory", "Kustomize"}.issuperset(self.source_types)

    @property
    def sync_options(self) -> list[str]:
        return self.doc.texts("spec.syncPolicy.syncOptions")

    def has_option(self, option: str) -> bool:
        return option in self.sync_options

    def conditions(self, *types: str) -> list[Doc]:
        return [condition for condition in self.doc.each("status.conditions") if condition.text("type") in types]

    @property
    def labels(self) -> dict[str, str]:
        return self.doc.mapping("metadata.labels")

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
        return list(self._out_of_sync)

    @cached_property
    def _out_of_sync(self) -> list[ObjectRef]:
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
        if not self.operation_is_for_target:
            return set()
        # Self-heal syncs only some objects, and only after a whole sync of the same revision.
        if operation.is_self_heal:
            return {ref.key for ref in self.resources}
        return {step.ref.key for step in operation.steps if step.applied}

    @property
    def last_deployed(self) -> datetime | None:
        return self.deploys[-1].time("deployedAt") if self.deploys else None

    def ignore_entries(self, ref: ObjectRef) -> list[Doc]:
        """Those of its own `ignoreDifferences` that are for this object."""
        return [
            entry
            for entry in self.doc.each("spec.ignoreDifferences")
            if entry.text("group") in (ref.group, "*")
            and entry.text("kind") in (ref.kind, "*")
            and entry.text("name") in (ref.name, "")
            and entry.text("namespace") in (ref.namespace, "")
        ]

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
