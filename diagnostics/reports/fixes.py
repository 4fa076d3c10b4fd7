"""All that could be done to an app now."""

from datetime import datetime

from diagnostics.diagnosis import Verdict, WithheldFix
from diagnostics.engine import explain
from diagnostics.fixes.choosing import case_of, possible_fixes
from diagnostics.fixes.plan import FixPlan
from diagnostics.identity import AppId
from diagnostics.model import Model
from diagnostics.views.facts import Facts


class FixReport(Model):
    app: AppId
    taken_at: datetime
    link: str
    cause: str
    """The summary of its first cause or, where it has none, why that does not prove it healthy."""
    helpful: tuple[FixPlan, ...]
    others: tuple[FixPlan, ...]
    withheld: tuple[WithheldFix, ...]


def report_fixes(facts: Facts) -> FixReport:
    diagnosis = explain(facts)
    helpful = tuple(fix for fix in diagnosis.fixes if isinstance(fix, FixPlan))
    possible, withheld = possible_fixes(case_of(facts, diagnosis))
    doubt = diagnosis.verdict_reason if diagnosis.verdict is Verdict.UNKNOWN else ""
    return FixReport(
        app=diagnosis.app,
        taken_at=diagnosis.taken_at,
        link=diagnosis.link,
        cause=next((cause.summary for cause in diagnosis.causes if not cause.harmless), doubt),
        helpful=helpful,
        others=tuple(plan for plan in possible if not any(map(plan.does_the_same_as, helpful))),
        withheld=withheld,
    )
