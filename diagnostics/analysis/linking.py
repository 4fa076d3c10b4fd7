"""Puts findings in order: each cause once, above its symptoms, the most urgent first."""

from collections.abc import Sequence

from diagnostics.analysis.catalogue import Trait, has_trait, stage_of
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.identity import ObjectRef
from diagnostics.model.stage import Stage
from diagnostics.text.words import sentences

UNEXPLAINED, IN_PROGRESS = "unexplained", "deploy-in-progress"
NAME_NO_FAULT = (UNEXPLAINED, IN_PROGRESS)
"""The causes that are left when no rule has found a fault."""
_LATE_FAILURES = (Stage.AUTOSCALING, Stage.SYNC_ORDER, Stage.UNKNOWN)


def rank(findings: Sequence[Cause]) -> tuple[Cause, ...]:
    """Merges repeats, and sorts by urgency, stage and confidence."""
    merged: dict[tuple[str, str], Cause] = {}
    for finding in standing(findings):
        key = finding.id, finding.subject or finding.summary
        merged[key] = _merge(merged[key], finding) if key in merged else finding
    lasting = [cause for cause in merged.values() if not (cause.wait_until or cause.harmless)]
    broken = {workload for cause in lasting for workload in cause.workloads}
    # "Still starting" is no news about a workload that is broken anyway.
    causes = [cause for cause in merged.values() if not (cause.wait_until and broken.intersection(cause.workloads))]
    return tuple(sorted(causes, key=lambda cause: _urgency(cause, last=_comes_last(cause, lasting))))


def standing(findings: Sequence[Cause]) -> tuple[Cause, ...]:
    """Without those that a deeper one has replaced."""
    symptoms = [finding.symptom for finding in findings if finding.symptom and _may_replace(finding, finding.symptom)]
    return tuple(finding for finding in findings if finding not in symptoms)


def _may_replace(finding: Cause, symptom: Cause) -> bool:
    """A mere suspicion is added to a proven finding. "I cannot tell" does take a claim back."""
    return finding.confidence is not Confidence.POSSIBLE or finding.id in (symptom.id, UNEXPLAINED)


def outranked(finding: Cause, lead: Cause) -> Cause:
    """Still true and still listed, but its own advice would now mislead."""
    advice = "Look at this again once the first cause is dealt with."
    quiet = finding.but(symptom=finding, advice=advice, patches=(), culprits=(), leads=False)
    return quiet.but(wait_until=lead.wait_until, stage=stage_of(lead))


def _comes_last(cause: Cause, lasting: Sequence[Cause]) -> bool:
    """An ambiguity yields to any failure. One that a sync would touch stays ahead of what calls for a sync."""
    if not is_ambiguity(cause):
        return False
    bears_on_a_sync = has_trait(cause, Trait.CONTESTED) or bool(cause.workloads)
    return not bears_on_a_sync or any(stage_of(other) in _LATE_FAILURES for other in lasting)


def _urgency(cause: Cause, *, last: bool) -> tuple[int, ...]:
    return (
        cause.harmless,
        cause.wait_until is not None,
        not cause.leads,
        last,
        cause.confidence is Confidence.POSSIBLE,
        stage_of(cause).rank,
        cause.confidence is Confidence.LIKELY,
    )


def is_ambiguity(cause: Cause) -> bool:
    """It says why an object differs from Git, and nothing of why one fails."""
    return stage_of(cause) is Stage.AMBIGUITY


def faults_among(found: Sequence[Cause]) -> list[Cause]:
    """The findings that may account for a failure."""
    return [cause for cause in found if not (cause.harmless or is_ambiguity(cause))]


def covered(ref: ObjectRef, found: Sequence[Cause]) -> bool:
    """Whether a finding already accounts for this object's trouble."""
    held_up = (other for cause in found if not is_ambiguity(cause) for other in (*cause.workloads, *cause.path))
    return any(other.key == ref.key for other in held_up)


def explaining(cause: Cause, provided: Sequence[ObjectRef], found: Sequence[Cause]) -> list[Cause]:
    """`cause`, in the place of each finding that only lacks an object which it should have provided."""
    keys = {ref.key for ref in provided}
    return [
        cause.but(
            symptom=victim,
            detail=sentences(cause.detail, victim.summary),
            evidence=(*cause.evidence, *victim.evidence[:1]),
            workloads=(*victim.workloads, *cause.workloads),
            path=(*victim.path, lacking, *cause.path),
            needs=(),
        )
        for victim in found
        for lacking in victim.needs
        if lacking.key in keys
    ] or [cause]


def _merge(first: Cause, repeat: Cause) -> Cause:
    lead, other = (repeat, first) if first.wait_until and not repeat.wait_until else (first, repeat)
    return lead.but(workloads=tuple(dict.fromkeys(lead.workloads + other.workloads)))
