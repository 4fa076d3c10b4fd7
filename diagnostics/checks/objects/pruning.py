"""Objects that leave Git, and whose deletion would destroy data or hold up the sync."""

from collections.abc import Iterator

from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.outcomes import Judgement, fails
from diagnostics.model.diagnosis import Cause
from diagnostics.model.identity import ObjectRef
from diagnostics.rules.delete.pruning import PRUNE_CONFIRMATION, PRUNE_NEEDED, data_warning, doomed
from diagnostics.text.words import code_list, sentences

_HOLD_DATA = ("PersistentVolumeClaim", "StatefulSet")
_KEEP = "To keep it outside Git, first deploy it with the annotation `argocd.argoproj.io/sync-options: Prune=false`."


def harmful_prunes(candidate: Candidate) -> Iterator[Judgement]:
    # A source without manifests has its own finding.
    gone = [each for each in candidate.pruned if candidate.declared and not each.has_option("Prune=false")]
    for manifest in (each for each in gone if _holds_data(candidate, each)):
        refs, sync = [manifest.ref], "the sync" if candidate.prunes(manifest) else "a sync with pruning"
        cause = Cause(
            id=PRUNE_NEEDED.id,
            summary=f"{code_list(refs)} leaves Git, so {sync} deletes it.",
            detail=data_warning(refs) or "Its data goes with it.",
            advice=f"If its data is still needed, keep it in Git. {_KEEP}",
            resource=manifest.ref,
            evidence=(doomed(refs),),
        )
        yield fails(cause, "That may be meant.")
    if guarded := [each.ref for each in gone if each.has_option("Prune=confirm")]:
        yield fails(_awaits_a_yes(guarded), "That may be meant.")


def _awaits_a_yes(refs: list[ObjectRef]) -> Cause:
    return Cause(
        id=PRUNE_CONFIRMATION.id,
        summary=f"A sync with pruning waits for someone to confirm that {code_list(refs, 3)} may be deleted.",
        detail=sentences("Its owners asked for that safeguard with a `confirm` sync option.", data_warning(refs)),
        advice="If that is meant, be ready to confirm it in Argo CD. If not, keep it in Git.",
        resource=refs[0],
        evidence=(doomed(refs),),
    )


def _holds_data(candidate: Candidate, manifest: Manifest) -> bool:
    """Most custom resources hold none, so one counts only where something shows that it does."""
    ref, doc, tree = manifest.ref, manifest.doc, candidate.facts.tree
    if ref.kind == "StatefulSet":
        return doc.text("spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete"
    if ref.kind == "PersistentVolume":
        return doc.text("spec.persistentVolumeReclaimPolicy") == "Delete"
    if not manifest.is_custom:
        return ref.may_hold_data
    if ref.is_app:
        return any(each.startswith("resources-finalizer.") for each in doc.texts("metadata.finalizers"))
    in_a_cloud = doc["spec.forProvider"] or doc["spec.resourceRef"] or doc["spec.crossplane"]
    owned = tree.descendants(node) if (node := tree.find(ref)) else ()
    return bool(in_a_cloud and doc.text("spec.deletionPolicy") != "Orphan") or any(
        e.ref.kind in _HOLD_DATA for e in owned
    )
