"""Follows a claim or composite down to the part that is at fault."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from diagnostics.analysis.allowance import grace
from diagnostics.analysis.catalogue import CauseKind, Family, Trait
from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.analysis.linking import UNEXPLAINED, covered
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.doc import Doc
from diagnostics.model.stage import Stage
from diagnostics.rules.common.commands import describe
from diagnostics.rules.crossplane import compositions, providers
from diagnostics.rules.crossplane.parts import Part
from diagnostics.rules.custom.inventory import custom_resources, secrets_made_by
from diagnostics.rules.custom.lua import check_that_would_notice
from diagnostics.text.asides import aside
from diagnostics.text.words import code, count, sentences, span
from diagnostics.views.facts import Facts
from diagnostics.views.tree import Node

CROSSPLANE_PROVISIONING = CauseKind(
    "crossplane-provisioning",
    Family.CROSSPLANE,
    Stage.CROSSPLANE,
    traits={Trait.HIDES_BEHIND_HEALTHY},
    meaning="A claim or composite is not ready, and nothing reports an error. The verdict is wait for 30 minutes.",
    in_argo_cd="Healthy or Progressing.",
    in_kubectl="`SYNCED True` and `READY False`, with `Creating`.",
    reference="https://docs.crossplane.io/latest/guides/troubleshoot-crossplane/",
)
CROSSPLANE_PAUSED = CauseKind(
    "crossplane-paused",
    Family.CROSSPLANE,
    Stage.CROSSPLANE,
    traits=set(),
    meaning="A claim, composite or managed resource is annotated `crossplane.io/paused`.",
    in_argo_cd="Often Healthy; otherwise Degraded.",
    in_kubectl="`SYNCED False`, with `ReconcilePaused`.",
    reference="https://docs.crossplane.io/latest/managed-resources/managed-resources/#paused",
)

MOST_PARTS = 24
MOST_FAULTS = 3
DEEPEST = 5
_A_CLOUD_TAKES = timedelta(minutes=30)
"""Enough for a managed database or cluster."""


@Detector
def failing_chains(facts: Facts) -> Iterator[Detection]:
    budget = MOST_PARTS
    for node, own in sorted(facts.derived(custom_resources), key=lambda pair: Part((pair[0].ref,), pair[1]).ready):
        top = Part((node.ref,), own)
        if node.ref.group == "pkg.crossplane.io":
            yield from providers.broken_package(top)
        elif (
            top.is_crossplanes
            and not node.ref.group.startswith("apiextensions.")
            and "ProviderConfig" not in node.ref.kind
        ):
            parts, whole = _walk(facts, top, budget)
            budget -= len(parts) - 1
            secrets = tuple(secret for part in parts for secret in secrets_made_by(part.ref, part.doc))
            for cause in _faults(facts, parts, whole=whole):
                place = partial(_placed, facts, node, top, cause.but(provides=secrets, stage=Stage.CROSSPLANE))
                # A deletion that nothing fails is its finalizer's story, and pods that fail tell their own.
                if not cause.wait_until:
                    yield place()
                elif not node.deleting and not (
                    node.health == "Healthy" and own["status"] and not own["status.conditions"]
                ):
                    yield Symptom(node.ref, Stage.CROSSPLANE, place)


def _walk(facts: Facts, top: Part, budget: int) -> tuple[list[Part], bool]:
    """Nearest first, and whether that is all of them."""
    parts, whole, skipped = [top], True, 0
    met = {top.ref.key}
    for part in parts:
        for ref in [ref for ref in part.parts if ref.key not in met]:
            met.add(ref.key)
            if len(met) > budget + 1 or len(part.path) >= DEEPEST:
                skipped += 1
                continue
            reading = facts.anywhere(ref)
            whole = whole and reading.seen
            if (below := Part((*part.path, ref), Doc(reading.data))).doc and below.is_crossplanes:
                parts.append(below)
    if skipped:
        facts.left_out.append(f"{count(skipped, 'more part')} of {code(top.ref)} went unexamined.")
    return parts, whole and not skipped


def _faults(facts: Facts, parts: list[Part], *, whole: bool) -> list[Cause]:
    deepest_first = parts[::-1]
    faults: list[Cause] = []
    for part in deepest_first:
        if len(faults) < MOST_FAULTS and not covered(part.ref, faults) and (cause := _fault(facts, part)):
            faults.append(cause.but(resource=part.ref, path=part.path, commands=(describe(part.ref), *cause.commands)))
    unready = next((part for part in deepest_first if not part.ready), None)
    if faults or unready is None or parts[0].ready:
        return faults
    cause = _provisioning(facts, unready) if whole or unready.is_managed else _out_of_sight(facts, unready)
    return [
        cause.but(
            resource=unready.ref,
            path=unready.path,
            evidence=(unready.status,),
            commands=(describe(unready.ref),),
            doubtful=not whole,
        )
    ]


def _fault(facts: Facts, part: Part) -> Cause | None:
    if part.paused:
        return Cause(
            id=CROSSPLANE_PAUSED.id,
            summary=f"Crossplane is paused for {code(part.ref)}, so it applies no change to it and would not delete "
            "it.",
            advice="Ask why: it may be in the middle of a migration. To go on, remove its annotation "
            "`crossplane.io/paused`.",
            evidence=(part.status,),
        )
    return providers.provider_failure(facts, part) if part.is_managed else compositions.composition_failure(facts, part)


def _provisioning(facts: Facts, part: Part) -> Cause:
    since = (
        part.condition("Ready").time("lastTransitionTime") or part.doc.time("metadata.creationTimestamp") or facts.now
    )
    until = grace(facts, since, _A_CLOUD_TAKES)
    return Cause(
        id=CROSSPLANE_PROVISIONING.id,
        summary=f"The cloud has reported {code(part.ref)} as unavailable for {span(facts.now - since)}."
        if part.condition("Ready").text("reason") == "Unavailable"
        else f"Crossplane is still creating {code(part.ref)}, after {span(facts.now - since)}.",
        detail="Nothing reports an error.",
        advice="A cloud can take up to half an hour. Do not delete it to hurry it."
        if until
        else "That is too long. Look at it in the cloud's console, and at the Composition's readiness checks.",
        wait_until=until,
    )


def _out_of_sight(facts: Facts, part: Part) -> Cause:
    since = part.condition("Ready").time("lastTransitionTime") or facts.now
    return Cause(
        id=UNEXPLAINED,
        confidence=Confidence.POSSIBLE,
        summary=f"{code(part.ref)} is not ready, and the reason lies in Crossplane objects that I could not read.",
        advice="Follow its `resourceRef` by hand, or with the Crossplane CLI's `trace`.",
        wait_until=grace(facts, since, _A_CLOUD_TAKES),
    )


def _placed(facts: Facts, node: Node, top: Part, cause: Cause) -> Cause:
    unnoticed = not node.health and not cause.wait_until
    return cause.but(
        detail=sentences(
            cause.detail,
            f"It is part of {code(top.ref)}." if len(cause.path) > 1 else "",
            aside("Argo CD has no health check for that kind, so it does not notice.") if unnoticed else "",
        ),
        patches=check_that_would_notice(facts, top.ref, top.doc) if unnoticed else (),
        subject=cause.subject or str(cause.resource and cause.resource.key),
        workloads=(top.ref,),
    )
