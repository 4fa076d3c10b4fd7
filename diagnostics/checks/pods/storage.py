"""New volume claims that would get no disk."""

from collections.abc import Iterator

from diagnostics.checks.common.candidate import Candidate, foretold
from diagnostics.checks.common.makers import maker_doubt
from diagnostics.checks.common.manifests import Manifest
from diagnostics.checks.common.outcomes import Judgement, fails
from diagnostics.checks.pods.needs import CLAIM, Need, needs_of
from diagnostics.checks.pods.workloads import all_workloads
from diagnostics.model.diagnosis import Cause, Culprit
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import Outcome
from diagnostics.rules.order.waves import wave_order
from diagnostics.rules.pods.volumes import VOLUME_UNBOUND, classes_on_offer
from diagnostics.text.words import code, sentences

_DEFAULT = "storageclass.kubernetes.io/is-default-class"
_BY_HAND = "A volume that was made by hand could still fit it."


def unbound_claims(candidate: Candidate) -> Iterator[Judgement]:
    has_volumes = any(each.ref.kind == "PersistentVolume" for each in candidate.declared)
    for owner, ref, spec in () if has_volumes else _new_claims(candidate):
        classes = candidate.in_cluster("StorageClass", "storage.k8s.io")
        wanted = spec.get("storageClassName")
        if (
            classes is None
            or spec["volumeName"]
            or wanted == ""
            or candidate.facts.in_cluster(ref).outcome is Outcome.FOUND
        ):
            continue
        fitting = (each for each in classes if (each.text("metadata.name") == wanted if wanted else _is_default(each)))
        if not (found := next(fitting, None)):
            cause = _without_a_class(candidate, owner, ref, wanted)
            yield fails(cause, *(maker_doubt(candidate, each) for each in cause.needs), _BY_HAND)
        elif found.text("volumeBindingMode") == "WaitForFirstConsumer" and owner.ref == ref:
            yield from _before_its_pod(candidate, owner)


def _is_default(storage_class: Doc) -> bool:
    return storage_class.mapping("metadata.annotations").get(_DEFAULT) == "true"


def _new_claims(candidate: Candidate) -> Iterator[tuple[Manifest, ObjectRef, Doc]]:
    """Each with the object that declares it. A StatefulSet's first claim stands for its others."""
    for each in (each for each in candidate.applied if each.action == "create"):
        if (each.ref.group, each.ref.kind) == ("", CLAIM):
            yield each, each.ref, each.doc["spec"]
        elif each.template and each.doc.get("spec.replicas") != 0:
            for claim in each.doc.each("spec.volumeClaimTemplates"):
                yield each, each.ref.neighbour(CLAIM, f"{claim.text('metadata.name')}-{each.ref.name}-0"), claim["spec"]


def _without_a_class(candidate: Candidate, owner: Manifest, ref: ObjectRef, wanted: str | None) -> Cause:
    lack = (
        f"Its storage class {code(wanted)} does not exist."
        if wanted
        else "It names no storage class, and the cluster has no default."
    )
    said = f'storageclass.storage.k8s.io "{wanted}" not found' if wanted else "no storage class is set"
    return Cause(
        id=VOLUME_UNBOUND.id,
        summary=f"The volume claim {code(ref.name)} gets no disk.",
        detail=sentences(lack, classes_on_offer(candidate.facts, ref)),
        advice="Set `storageClassName` in Git to a class that exists. It cannot be edited after the sync.",
        resource=owner.ref,
        evidence=(foretold(said),),
        workloads=(owner.ref,),
        needs=(ObjectRef(cluster=ref.cluster, group="storage.k8s.io", kind="StorageClass", name=wanted or ""),),
        culprits=(Culprit(path="storageClassName$"),),
    )


def _before_its_pod(candidate: Candidate, claim: Manifest) -> Iterator[Judgement]:
    users = [each.manifest for each in all_workloads(candidate) if Need(claim.ref) in needs_of(each)]
    if users and (first := min(users, key=lambda each: each.turn)).turn > claim.turn:
        said = foretold("waiting for first consumer to be created before binding")
        symptom = Cause(id=VOLUME_UNBOUND.id, summary="", advice="", evidence=(said,), workloads=(claim.ref,))
        cause = wave_order(candidate.before, symptom, claim.ref, claim.turn, first.ref, first.turn)
        yield fails(cause, "Argo CD may have a health check that does not wait for a claim.")
