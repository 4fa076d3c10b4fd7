"""Which fixes help, which are possible, and why the rest are not."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from diagnostics.fixes.catalogue import FIX_KINDS
from diagnostics.fixes.kinds.resume_auto_sync import Resume
from diagnostics.fixes.plan import FixContext, FixKind, FixPlan, Target
from diagnostics.fixes.steps.step import GuardError
from diagnostics.model.diagnosis import Confidence, Diagnosis, Verdict, WithheldFix
from diagnostics.text.words import code, count
from diagnostics.views.facts import Facts
from diagnostics.views.pause import pause_of

MOST_HELPFUL = 2
MOST_TARGETS = 6
Choice = tuple[tuple[FixPlan, ...], tuple[WithheldFix, ...]]
T = TypeVar("T")
log = logging.getLogger(__name__)


def fix_context(facts: Facts, diagnosis: Diagnosis) -> FixContext:
    """The app that was asked about, without the causes of its children."""
    return FixContext(facts, [cause for cause in diagnosis.causes if cause.app is None])


def helpful_fixes(facts: Facts, diagnosis: Diagnosis) -> Choice:
    """Those for the first cause, in whichever app it lies."""
    results: list[FixPlan | WithheldFix] = []
    lead = next(iter(diagnosis.causes), None)
    if (
        lead
        and not lead.harmless
        and lead.confidence is not Confidence.POSSIBLE
        and diagnosis.verdict is not Verdict.UNKNOWN
    ):
        case = FixContext(facts.of(lead.app), [cause for cause in diagnosis.causes if cause.app == lead.app])
        for remedy in _enabled(case):
            results += _attempts(remedy, case, partial(remedy.helps, case, lead))
    if pause_of(facts.app):
        results += _attempts(FIX_KINDS[Resume.id], fix_context(facts, diagnosis), lambda: [None])
    plans, withheld = _sorted_out(results)
    # Pull requests come last and are counted apart, so that no button goes or moves when Git answers.
    in_argo_cd = [plan for plan in plans if not plan.edit]
    by_edit = {plan.first_branch: plan for plan in reversed(plans) if plan.edit}
    return (*in_argo_cd[:MOST_HELPFUL], *(plan for plan in plans if by_edit.get(plan.first_branch) is plan)), withheld


def possible_fixes(case: FixContext) -> Choice:
    return _sorted_out(
        result for remedy in _enabled(case) for result in _attempts(remedy, case, partial(remedy.targets, case))
    )


def _enabled(case: FixContext) -> list[FixKind]:
    return [kind for kind in FIX_KINDS.values() if kind.is_enabled(case)]


def targets_of(kind: FixKind, case: FixContext) -> Sequence[Target] | WithheldFix:
    return _guarded(kind, partial(kind.targets, case))


def attempt(kind: FixKind, case: FixContext, target: Target) -> FixPlan | WithheldFix:
    return _guarded(kind, partial(kind.plan, case, target))


def _attempts(
    remedy: FixKind, case: FixContext, targets: Callable[[], Sequence[Target]]
) -> Iterator[FixPlan | WithheldFix]:
    found = _guarded(remedy, targets)
    if isinstance(found, WithheldFix):
        yield found
        return
    for target in found[:MOST_TARGETS]:
        yield attempt(remedy, case, target)
    if len(found) > MOST_TARGETS:
        more = count(len(found) - MOST_TARGETS, "more object")
        yield WithheldFix(id=remedy.id, reason=f"The menu leaves out {more}. `fix APP {remedy.id}` asks which one.")


def _guarded(kind: FixKind, work: Callable[[], T]) -> T | WithheldFix:
    try:
        return work()
    except GuardError as error:
        return WithheldFix(id=kind.id, reason=str(error))
    except Exception as error:
        log.exception("The guard of %s failed", kind.id)
        return WithheldFix(id=kind.id, reason=f"Its guard failed with {code(type(error).__name__)}.")


def _sorted_out(results: Iterable[FixPlan | WithheldFix]) -> Choice:
    found = list(results)
    withheld = dict.fromkeys(each for each in found if isinstance(each, WithheldFix))
    return tuple(each for each in found if isinstance(each, FixPlan)), tuple(withheld)
