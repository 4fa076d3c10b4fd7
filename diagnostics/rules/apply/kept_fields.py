"""A field that another manager left in a Synced object, and that still takes effect."""

import re
from collections.abc import Iterator, Sequence

from diagnostics.analysis.blame import undoing
from diagnostics.analysis.catalogue import ARGO_CD_DOCS, CauseKind, Family, Trait, stage_of
from diagnostics.model.diagnosis import Cause, Confidence, Evidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.rules.apply.leftovers import leftover_names, origin_of, overwrite_once, show_managers
from diagnostics.rules.common.drift_origins import is_a_persons_tool
from diagnostics.text.asides import aside
from diagnostics.text.words import code, sentences
from diagnostics.views.differences import ObjectDiff
from diagnostics.views.facts import Facts
from diagnostics.views.ownership import Leftover, Ownership

LEFTOVER_FIELD = CauseKind(
    "leftover-field",
    Family.APPLY,
    Stage.APPLY,
    traits={Trait.EXPLAINS_OUT_OF_SYNC},
    meaning="The app fails on a field that Git does not hold, such as an old probe, limit or container. Another "
    "manager wrote it, so no sync removes it. The answer names both. Such a variable, container or volume in a "
    "healthy app gets a note.",
    in_argo_cd="Synced, with no diff, and Progressing or Degraded.",
    in_kubectl="`get --show-managed-fields` shows the field and its manager, such as `helm`.",
    reference=f"{ARGO_CD_DOCS}/user-guide/sync-options/#replace-resource-instead-of-applying-changes",
)

MOST_OBJECTS = 2
_MERGED_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Service")
_WORTH_A_NOTE = re.compile(r"(?:Probe|\.(?:command|args|envFrom|nodeSelector)|(?:ontainers|\.env|\.volumes)\[\])$")
_CAN_DO_HARM = re.compile(
    r"(?:Probe|\.command|\.args|\.envFrom|\.affinity|\.nodeSelector|\.topologySpreadConstraints|ClassName"
    r"|\.(?:[a-z]+C|c)ontainers\[\]|\.(?:env|volumes|volumeMounts|imagePullSecrets)\[\]|\.limits|\.requests)$"
    r"|\.(?:nodeSelector|limits|requests|securityContext)\.|^spec\.selector\."
)
"""Unlike the defaults that Kubernetes fills in, which Git does not hold either."""


def harmful_leftovers(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Argo CD compares only what Git sets, so such an object is Synced."""
    lasting = [cause for cause in found if cause.culprits and not (cause.wait_until or cause.harmless or cause.app)]
    pairs = [(cause, ref) for cause in lasting for ref in _synced_objects(facts, cause)]
    for cause, ref in pairs[:MOST_OBJECTS]:
        ownership = Ownership(facts, ref)
        for leftover in ownership.leftovers:
            if leftover.writer and _CAN_DO_HARM.search(leftover.place) and _explains(cause, ref, leftover):
                yield _harmful(facts, cause, ref, leftover, ownership)
                break


def _synced_objects(facts: Facts, cause: Cause) -> list[ObjectRef]:
    refs = {ref.key: ref for ref in (cause.resource, *cause.workloads[:1]) if ref}
    return [ref for ref in refs.values() if may_have_leftovers(facts, ref)]


def may_have_leftovers(facts: Facts, ref: ObjectRef) -> bool:
    return ref.kind in _MERGED_KINDS and facts.app.resource(ref).text("status") == "Synced"


def _explains(cause: Cause, ref: ObjectRef, leftover: Leftover) -> bool:
    container = re.search(r"ontainers\[([^\]]+)\]", leftover.path)
    failing = container is not None and any(each.container == container[1] for each in cause.culprits)
    if leftover.place.endswith(("ontainers[]", ".command", ".args")):
        return failing and (leftover.place.endswith("[]") or stage_of(cause) is Stage.CONTAINER)
    if leftover.place.endswith(".env[]") and failing:
        return bool(re.search(rf"\b{re.escape(leftover.path.rpartition('[')[2][:-1])}\b", cause.summary + cause.detail))
    match = undoing(cause, [ObjectDiff(ref=ref, action="update", changes=leftover.leaves)])
    return match is not None and match.sure


def _harmful(facts: Facts, symptom: Cause, ref: ObjectRef, leftover: Leftover, ownership: Ownership) -> Cause:
    return Cause(
        id=LEFTOVER_FIELD.id,
        confidence=Confidence.LIKELY,
        stage=stage_of(symptom),
        summary=f"The live {code(ref)} still has {leftover_names([leftover])}, which Git does not hold and no "
        "sync removes.",
        detail=sentences(aside(f"{origin_of(leftover)}."), symptom.summary),
        advice=sentences(overwrite_once(facts, ref, ownership), aside("Or, to keep it, set it correctly in Git.")),
        resource=ref,
        evidence=(Evidence(source=f"Only in the live {ref}", text=leftover.path), *symptom.evidence),
        commands=(show_managers(ref), *symptom.commands),
        workloads=symptom.workloads,
        path=symptom.path,
        symptom=symptom,
    )


def quiet_leftovers(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    """Answers "I took it out of Git, and it is still there". What a controller adds is its own business."""
    if found or facts.app.sync != "Synced":
        return
    workloads = [ref for ref in facts.app.resources if ref.group == "apps" and ref.kind in _MERGED_KINDS]
    for ref, ownership in [(ref, Ownership(facts, ref)) for ref in workloads[:MOST_OBJECTS]]:
        kept = [each for each in ownership.leftovers if _WORTH_A_NOTE.search(each.place) and _is_of_a_deploy(each)]
        if kept:
            yield Cause(
                id=LEFTOVER_FIELD.id,
                summary=f"The live {code(ref)} still has {leftover_names(kept)}, which Git does not hold and no sync "
                "removes.",
                detail=f"{origin_of(kept[0])}.",
                advice=f"If it should stay, put it in Git. If not: {overwrite_once(facts, ref, ownership)}",
                resource=ref,
                evidence=(Evidence(source=f"Only in the live {ref}", text="\n".join(each.path for each in kept)),),
                commands=(show_managers(ref),),
                harmless=True,
            )
            return


def _is_of_a_deploy(leftover: Leftover) -> bool:
    writer = leftover.writer
    former = ("before-first-apply", "kustomize-controller", "helm-controller")
    return writer is not None and (writer.is_argo_cd or writer.manager in former or is_a_persons_tool(writer.manager))
