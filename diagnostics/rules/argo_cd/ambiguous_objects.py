"""An object with two declarations or two owners, where the one that won may be why something fails."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.linking import faults_among
from diagnostics.model.diagnosis import Cause
from diagnostics.model.doc import Doc
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.argo_cd.sharing import SHARED_RESOURCE
from diagnostics.rules.source.manifests import DUPLICATE_RESOURCE
from diagnostics.text.words import sentences
from diagnostics.views.applied import applied_entries
from diagnostics.views.facts import Facts


def ambiguous_objects_behind_failures(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """It comes first then, since an edit of the declaration that lost would change nothing."""
    failures = [cause for cause in faults_among(found) if not (cause.wait_until or cause.app)]
    for cause in found:
        if cause.id not in (SHARED_RESOURCE.id, DUPLICATE_RESOURCE.id) or cause.stage or cause.app:
            continue
        ref = cause.resource
        if failure := next((each for each in failures if ref and _rests_on(facts, each, ref)), None):
            detail = sentences(cause.detail, f"That may explain this: {failure.summary}")
            yield cause.but(symptom=cause, stage=Stage.MANIFESTS, detail=detail, harmless=False)


def _rests_on(facts: Facts, failure: Cause, ref: ObjectRef) -> bool:
    if any(each and each.key == ref.key for each in (failure.resource, *failure.workloads)):
        return True
    # A setting's content can break a program, but not the scheduling of its pod or the pull of its image.
    in_a_program = has_trait(failure, Trait.LOG_MAY_EXPLAIN) or has_trait(failure, Trait.EXPLAINS_A_LOG)
    if not in_a_program or ref.kind not in ("ConfigMap", "Secret"):
        return False
    workloads = applied_entries(facts, "workloads")
    return any(
        workload.neighbour(use.text("kind"), use.text("name")).key == ref.key
        for workload in failure.workloads
        for use in workloads.get(workload.key, Doc()).each("uses")
    )
