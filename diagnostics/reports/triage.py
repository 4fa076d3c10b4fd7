"""Corrects what `status` made of Argo CD's list with the diagnoses of its apps."""

from collections.abc import Mapping

from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.linking import IN_PROGRESS
from diagnostics.fleet.status import AppSummary, Attention, StatusReport
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.model.identity import AppId


def with_diagnoses(report: StatusReport, found: Mapping[AppId, Diagnosis | None]) -> StatusReport:
    """An app that was found healthy is left out. One that could not be told stays where the list put it."""
    judged = []
    for attention, summary in report.listed:
        diagnosis = found.get(summary.app)
        if diagnosis and diagnosis.verdict is Verdict.HEALTHY:
            continue
        if diagnosis and diagnosis.causes and diagnosis.verdict is not Verdict.UNKNOWN:
            lead = diagnosis.causes[0]
            explained = summary.but(cause=lead.id, cause_summary=lead.summary)
            judged.append((_attention(attention, summary, diagnosis), explained))
        else:
            judged.append((attention, summary))
    return report.listing(judged)


def _attention(listed: Attention, summary: AppSummary, diagnosis: Diagnosis) -> Attention:
    if diagnosis.verdict is Verdict.WAIT:
        lead = diagnosis.causes[0]
        is_moving = listed is Attention.DEPLOYING or "Syncing" in summary.troubles or lead.id == IN_PROGRESS
        return Attention.DEPLOYING if is_moving and not has_trait(lead, Trait.HOLDS_NEXT_SYNC) else Attention.WAITING
    lasting = [cause for cause in diagnosis.causes if not (cause.harmless or cause.wait_until)]
    is_a_choice = listed is Attention.WAITING and all(has_trait(each, Trait.AWAITS_A_DECISION) for each in lasting)
    return Attention.WAITING if is_a_choice else Attention.TROUBLED
