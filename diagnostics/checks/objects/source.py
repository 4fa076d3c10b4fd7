"""A revision that does not render, or renders to nothing or to one object twice."""

import re
from collections.abc import Iterator, Sequence

from diagnostics.analysis.linking import standing
from diagnostics.checks.common.candidate import Candidate
from diagnostics.checks.common.outcomes import Judgement, NotChecked, fails
from diagnostics.model.check import CheckFinding
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.rules.apply.rendered_wrongly import helm_settings_behind_failures, kustomization_as_a_manifest
from diagnostics.rules.source.errors import REVISION_NOT_FOUND, classify, innermost
from diagnostics.rules.source.failures import cause_of_source_fault
from diagnostics.rules.source.manifests import SOURCE_EMPTY, duplicate_resources, empty_source
from diagnostics.rules.source.no_workload import chart_hint, has_no_workload, what_it_holds
from diagnostics.rules.source.settings import misconfigured_sources
from diagnostics.text.logs.shortening import quotation
from diagnostics.text.words import code_list, sentences
from diagnostics.views.revisions import revision_label

_SEEN_IN = "Argo CD's attempt to render it"


def _condition(candidate: Candidate) -> str:
    """The error as the controller would report it."""
    return f"Failed to load target state: {candidate.error}"


def is_unknown_revision(candidate: Candidate) -> bool:
    fault = classify(_condition(candidate))
    return fault is not None and fault.id == REVISION_NOT_FOUND.id


def render_failure(candidate: Candidate) -> CheckFinding | str:
    """The revision's own fault, or else why it cannot be checked."""
    condition = _condition(candidate)
    fault, facts = classify(condition), candidate.reporting("ComparisonError", condition)
    found = [cause_of_source_fault(facts, fault, facts.app.sources, _SEEN_IN).but(condition=condition)] if fault else []
    if is_unknown_revision(candidate):
        return sentences(found[0].summary, "Check its spelling, and that it has been pushed.")
    if fault and fault.kind.outage:
        return sentences(found[0].summary, found[0].advice)
    if not (causes := standing([*found, *misconfigured_sources(facts, found)])):
        return f"Argo CD could not render {revision_label([*candidate.revisions])}: {quotation(candidate.error, 300)}."
    error = fault.error if fault else innermost(condition)
    cause = causes[-1].but(evidence=(Evidence(source=_SEEN_IN, text=error),), subject=error)
    return fails(cause, _network_doubt(error))


def _network_doubt(error: str) -> str:
    """A chart's dependency or a remote base is fetched during the render."""
    inner = classify(error) if re.search(r"https?://|oci://|dial tcp", error) else None
    is_outage = (inner and inner.kind.outage) or re.search(r"timeout after|deadline exceeded|signal: killed", error)
    return "The error reads like an outage, which may pass." if is_outage else ""


def explained_by_settings(candidate: Candidate, findings: Sequence[CheckFinding]) -> list[CheckFinding]:
    """Where a setting of the source is behind a finding, that is named in its place."""
    causes = [each.cause for each in findings]
    rules = (kustomization_as_a_manifest, helm_settings_behind_failures) if causes else ()
    deeper = [(cause.symptom, cause) for rule in rules for cause in rule(candidate.before, causes)]
    return [each.but(cause=next((new for old, new in deeper if old == each.cause), each.cause)) for each in findings]


def no_workload_left(candidate: Candidate) -> Iterator[Judgement]:
    gone = [each.ref for each in candidate.pruned if each.template and each.ref.kind not in ("Job", "Pod")]
    if gone and has_no_workload(candidate.after):
        cause = Cause(
            id=SOURCE_EMPTY.id,
            summary=f"It removes {code_list(gone, 2)}, and leaves this app with no workload.",
            detail=what_it_holds(candidate.after),
            advice=chart_hint(candidate.after) or "If it should still run something, keep that in Git.",
            resource=gone[0],
        )
        yield fails(cause, "That may be meant.")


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
