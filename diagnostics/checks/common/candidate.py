"""A revision that has not been synced, beside the live app."""

from collections.abc import Collection
from functools import cached_property

from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.projection import Projection
from diagnostics.checks.common.revisions import Revisions
from diagnostics.model.diagnosis import Evidence
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome, Read, Topic
from diagnostics.rules.common.refusals import Refusal
from diagnostics.views.facts import Facts


class Candidate:
    """What each check is given."""

    def __init__(self, facts: Facts, revisions: Revisions, also_examined: Collection[tuple[str, ...]] = ()) -> None:
        """`also_examined` are the keys of workloads whose pods are judged though the sync would start none."""
        self.facts, self.app, self.revisions = facts, facts.app, revisions
        self.also_examined = also_examined
        self.reading = facts.look(Read(topic=Topic.CANDIDATE, after=revisions))
        found = Doc(self.reading.data)
        self.error = found.text("error")
        """Why it does not render."""
        self.manifests = [Manifest(self.app, entry) for entry in found.each("objects")]
        self.declared = [each for each in self.manifests if each.action != "prune"]
        self.applied = [each for each in self.declared if each.is_applied and not each.runs_only_on_failure]
        self.pruned = [each for each in self.manifests if each.action == "prune"]
        self._by_key = {each.ref.key: each for each in self.manifests}

    def find(self, ref: ObjectRef) -> Manifest | None:
        return self._by_key.get(ref.key)

    @cached_property
    def before(self) -> Facts:
        """The app with this revision as its target, before any sync."""
        return Projection(self.facts, self.revisions, self.manifests, synced=False)

    @cached_property
    def after(self) -> Facts:
        """The app after a sync with pruning, in which all pods became ready."""
        return Projection(self.facts, self.revisions, self.manifests, synced=True)

    def reporting(self, condition: str, *messages: str) -> Facts:
        """As `before`, with the conditions that Argo CD would report."""
        conditions = [{"type": condition, "message": each} for each in messages]
        return Projection(self.facts, self.revisions, self.manifests, synced=False, conditions=conditions)

    def refusal(self, manifest: Manifest, error: str, who: str = "Kubernetes") -> Refusal:
        return Refusal(self.before, (manifest.ref,), foretold(error, who))

    def dry_run_refusal(self, manifest: Manifest, error: str, ownership: Doc) -> Refusal:
        """`ownership` says who wrote the fields of the live object."""
        facts = Projection(self.facts, self.revisions, self.manifests, synced=False, ownership=ownership.value)
        return Refusal(facts, (manifest.ref,), Evidence(source="Argo CD's dry run", text=error))

    def prunes(self, manifest: Manifest) -> bool:
        """Whether that needs nobody's say."""
        automatic = self.app.auto_sync and self.app.doc.flag("spec.syncPolicy.automated.prune")
        return automatic and not (manifest.has_option("Prune=false") or manifest.has_option("Prune=confirm"))

    def in_namespace(self, near: ObjectRef, kind: str, group: str = "") -> list[Doc] | None:
        """All of a kind, as they would be after the sync. None if the cluster's could not all be read."""
        every = near.neighbour(kind, group=group)
        reading = self.after.in_cluster(every)
        if reading.outcome is not Outcome.FOUND or Doc(reading.data).flag("cut"):
            return None
        live = {each.text("metadata.name"): each for each in Doc(reading.data).each("items")}
        for doc in self.after.managed(every):
            name = doc.text("metadata.name")
            live[name] = Doc(doc.value | {"status": live.get(name, Doc()).get("status")})
        return list(live.values())

    def in_cluster(self, kind: str, group: str) -> list[Doc] | None:
        """The same of a kind without a namespace."""
        return self.in_namespace(ObjectRef(cluster=self.app.cluster, kind=kind), kind, group)


def foretold(error: str, who: str = "Kubernetes") -> Evidence:
    return Evidence(source=f"The error to expect from {who}", text=error)
