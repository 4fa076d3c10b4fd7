"""Puts findings in order: each cause once, above its symptoms, the most urgent first."""

from collections.abc import Sequence

from diagnostics.diagnosis import Cause

UNEXPLAINED = "unexplained"


def link(findings: Sequence[Cause]) -> tuple[Cause, ...]:
    """Among equals the order of the rules holds, which runs from the source to the pods."""
    symptoms = [finding.symptom for finding in findings if finding.symptom]
    merged: dict[tuple[str, str], Cause] = {}
    for finding in findings:
        if finding not in symptoms:
            key = finding.id, finding.subject or finding.summary
            merged[key] = _merge(merged[key], finding) if key in merged else finding
    broken = {workload for cause in merged.values() if not cause.wait_until for workload in cause.workloads}
    # "Still starting" is no news about a workload that is broken anyway.
    causes = [cause for cause in merged.values() if not (cause.wait_until and broken.intersection(cause.workloads))]
    return tuple(sorted(causes, key=lambda cause: (cause.wait_until is not None, cause.id == UNEXPLAINED)))


def _merge(first: Cause, repeat: Cause) -> Cause:
    lead, other = (repeat, first) if first.wait_until and not repeat.wait_until else (first, repeat)
    return lead.model_copy(update={"workloads": tuple(dict.fromkeys(lead.workloads + other.workloads))})
