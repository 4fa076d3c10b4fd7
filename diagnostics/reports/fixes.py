"""What could be done to an app now: all of it, or the one fix that was asked for."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from diagnostics.analysis.linking import UNEXPLAINED
from diagnostics.engine import explain
from diagnostics.fixes.catalogue import FIX_KINDS
from diagnostics.fixes.kinds.pull_requests import PullRequestKind
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Prospect, Target
from diagnostics.fixes.selection import attempt, fix_context, possible_fixes, targets_of
from diagnostics.model.base import Model
from diagnostics.model.diagnosis import Cause, Confidence, Diagnosis, Verdict, WithheldFix
from diagnostics.model.identity import AppId, ObjectRef
from diagnostics.reports.sync_check import SyncCheck, check_sync, checked_sync
from diagnostics.views.facts import Facts

_SHORT_KINDS = {"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "po": "pod"}


class FixReport(Model):
    """The answer to `fix`."""

    app: AppId
    taken_at: datetime
    link: str
    cause: str
    """The summary of its first cause or, where it has none, why that does not prove it healthy."""
    helpful: tuple[FixPlan, ...]
    others: tuple[FixPlan, ...]
    withheld: tuple[WithheldFix, ...]
    advice: str = ""
    """Of that cause."""


class OneFixReport(FixReport):
    """The answer about one fix. `helpful` holds that fix if it helps, and otherwise those that would instead."""

    fix: str
    target: Target = None
    prospect: Prospect
    choices: tuple[ObjectRef, ...] = ()
    """What it could be for, where the question did not single one out."""
    wanted: str = ""
    """The object that the question named."""
    check: SyncCheck | None = None
    """Of a plan that syncs."""

    @property
    def plan(self) -> FixPlan | None:
        plans = () if self.choices else (*self.helpful, *self.others)
        return next((p for p in plans if (p.id, p.app, p.target) == (self.fix, self.app, self.target)), None)


def report_fixes(facts: Facts) -> FixReport:
    diagnosis = explain(facts)
    helpful = _helpful(diagnosis)
    possible, withheld = possible_fixes(fix_context(facts, diagnosis))
    others = tuple(plan for plan in possible if not any(map(plan.does_the_same_as, helpful)))
    return FixReport(**_about(diagnosis), helpful=helpful, others=others, withheld=withheld)


def report_one_fix(facts: Facts, fix: str, wanted: str = "") -> OneFixReport:
    """It reads what the diagnosis and this fix's guard need, and Git only for a pull request."""
    kind = FIX_KINDS[fix]
    diagnosis = explain(facts, with_git=isinstance(kind, PullRequestKind))
    case, helpful = fix_context(facts, diagnosis), _helpful(diagnosis)
    prospect = _prospect(kind, case, diagnosis)
    report = OneFixReport(
        **_about(diagnosis), helpful=helpful, others=(), withheld=(), fix=fix, prospect=prospect, wanted=wanted
    )
    targets = targets_of(kind, case)
    if isinstance(targets, WithheldFix):
        return report.but(withheld=(targets,))
    objects = tuple(filter(None, targets))
    if wanted and objects:
        targets = _named(objects, wanted)
        if len(targets) != 1:
            return report.but(choices=tuple(targets) or objects)
    elif len(targets) > 1 and None not in targets:
        return report.but(choices=objects)
    if not targets:
        return report
    plan = attempt(kind, case, None if None in targets else targets[0])
    if isinstance(plan, WithheldFix):
        return report.but(withheld=(plan,))
    if any(map(plan.does_the_same_as, helpful)):
        return report.but(target=plan.target, helpful=(plan,), prospect=Prospect.HELPS)
    return report.but(target=plan.target, others=(plan,))


def preview_one_fix(facts: Facts, fix: str, wanted: str = "") -> OneFixReport:
    """The same with the check of a sync, for someone who may press its button."""
    report = report_one_fix(facts, fix, wanted)
    sync = report.plan and checked_sync(report.plan)
    return report.but(check=check_sync(facts, sync)) if sync else report


def object_name(ref: ObjectRef, among: Sequence[ObjectRef]) -> str:
    """One word that singles it out in a question."""
    return f"{ref.namespace}/{ref}" if sum(str(each) == str(ref) for each in among) > 1 else str(ref)


def _named(objects: Sequence[ObjectRef], wanted: str) -> list[ObjectRef]:
    """By `NAMESPACE/KIND/NAME` or an end of it. The kind may be abbreviated, as for kubectl."""
    word = f"/{wanted.lower()}"
    exact = [ref for ref in objects if f"/{ref.namespace}/{ref}".lower().endswith(word)]
    kind, _, name = wanted.lower().rpartition("/")
    kind = _SHORT_KINDS.get(kind, kind)
    return exact or [ref for ref in objects if (ref.kind.lower(), ref.name.lower()) == (kind, name)]


def _helpful(diagnosis: Diagnosis) -> tuple[FixPlan, ...]:
    return tuple(fix for fix in diagnosis.fixes if isinstance(fix, FixPlan))


def _lead(diagnosis: Diagnosis) -> Cause | None:
    return next((cause for cause in diagnosis.causes if not cause.harmless), None)


def _about(diagnosis: Diagnosis) -> dict[str, Any]:
    lead = _lead(diagnosis)
    doubt = diagnosis.verdict_reason if diagnosis.verdict is Verdict.UNKNOWN else ""
    return {
        "app": diagnosis.app,
        "taken_at": diagnosis.taken_at,
        "link": diagnosis.link,
        "cause": lead.summary if lead else doubt,
        "advice": lead.advice_with_file or lead.advice if lead else "",
    }


def _prospect(kind: FixKind, case: FixContext, diagnosis: Diagnosis) -> Prospect:
    """For a fix that `why` does not offer."""
    lead = _lead(diagnosis)
    if diagnosis.verdict is Verdict.UNKNOWN:
        return Prospect.UNKNOWN
    if lead is None:
        return Prospect.NO_FAULT
    if diagnosis.verdict is Verdict.WAIT:
        return Prospect.TOO_EARLY
    if lead.id == UNEXPLAINED or lead.confidence is Confidence.POSSIBLE:
        return Prospect.UNKNOWN
    # What a parent app deploys may be the settings of the child that fails.
    return Prospect.UNKNOWN if lead.app else kind.prospect(case, lead)
