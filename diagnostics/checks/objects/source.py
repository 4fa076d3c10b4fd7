"""A revision that does not render, or renders to nothing or to one object twice."""

from collections.abc import Iterator

from diagnostics.analysis.linking import standing
from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.model.check import CheckFinding
from diagnostics.rules.source.errors import REVISION_NOT_FOUND, SourceFault, classify
from diagnostics.rules.source.failures import cause_of_source_fault
from diagnostics.rules.source.manifests import duplicate_resources, empty_source
from diagnostics.rules.source.settings import misconfigured_sources
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import code_list, sentences
from diagnostics.views.revisions import revision_label

_SEEN_IN = "Argo CD's attempt to render it"


def is_unknown_revision(candidate: Candidate) -> bool:
    fault = classify(candidate.error)
    return fault is not None and fault.id == REVISION_NOT_FOUND.id


def render_failure(candidate: Candidate) -> CheckFinding | str:
    """The revision's own fault, or else why it cannot be checked."""
    fault, facts = classify(candidate.error), candidate.reporting("ComparisonError", candidate.error)
    if fault is None:
        return f"Argo CD could not render {revision_label([*candidate.revisions])}: {quotation(candidate.error, 300)}."
    cause = cause_of_source_fault(facts, fault, facts.app.sources, _SEEN_IN).but(condition=candidate.error)
    if is_unknown_revision(candidate):
        return sentences(cause.summary, "Check its spelling, and that it has been pushed.")
    if fault.kind.outage:
        return sentences(cause.summary, cause.advice)
    cause = standing([cause, *misconfigured_sources(facts, [cause])])[-1]
    return fails(cause.but(evidence=cause.evidence[:1], subject=fault.error), _network_doubt(fault))


def _network_doubt(fault: SourceFault) -> str:
    inner = classify(fault.error)
    timed_out = "timeout" in fault.error.lower() or "deadline exceeded" in fault.error
    return "The error reads like an outage, which may pass." if timed_out or (inner and inner.kind.outage) else ""


def no_manifests(candidate: Candidate) -> Iterator[Judgement]:
    if candidate.declared or candidate.app.doc.flag("spec.syncPolicy.automated.allowEmpty"):
        return
    # Auto-sync refuses to prune all of an app.
    refused = candidate.pruned and all(map(candidate.prunes, candidate.pruned))
    for cause in empty_source(candidate.before if candidate.pruned else candidate.after):
        yield fails(cause.but(subject="empty"), "" if refused else "That may be meant.")


def repeated_objects(candidate: Candidate) -> Iterator[Judgement]:
    repeats = [
        f"Resource {'/'.join(each.ref.key[1:])} appeared {times} times among application resources."
        for each in candidate.declared
        if (times := each.entry.number("repeats")) > 1
    ]
    for cause in duplicate_resources(candidate.reporting("RepeatedResourceWarning", *repeats)) if repeats else ():
        yield fails(cause.but(harmless=False), "Argo CD syncs in spite of it.")


def child_apps(candidate: Candidate) -> Iterator[Judgement]:
    children = [each.ref for each in candidate.applied if each.ref.is_app or each.ref.kind == "ApplicationSet"]
    if children:
        yield NotChecked(f"What {code_list(children, 3)} would deploy with the new settings.")
