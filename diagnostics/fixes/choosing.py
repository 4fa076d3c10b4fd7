"""Which fixes help, which are possible, and why the rest are not."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from diagnostics.diagnosis import Diagnosis, Verdict, WithheldFix
from diagnostics.fixes.catalogue import REMEDIES
from diagnostics.fixes.plan import Case, FixPlan, Remedy, Target
from diagnostics.fixes.resume_auto_sync import Resume
from diagnostics.fixes.steps.step import GuardError
from diagnostics.views.facts import Facts
from diagnostics.views.pause import pause_of
from diagnostics.words import code, count

MOST_HELPFUL = 2
MOST_TARGETS = 6
Choice = tuple[tuple[FixPlan, ...], tuple[WithheldFix, ...]]
log = logging.getLogger(__name__)


def case_of(facts: Facts, diagnosis: Diagnosis) -> Case:
    """The app that was asked about, without the causes of its children."""
    return Case(facts, [cause for cause in diagnosis.causes if cause.app is None])


def helpful_fixes(facts: Facts, diagnosis: Diagnosis) -> Choice:
    """Those for the first cause, in whichever app it lies."""
    results: list[FixPlan | WithheldFix] = []
    lead = next(iter(diagnosis.causes), None)
    if lead and not lead.harmless and diagnosis.verdict is not Verdict.UNKNOWN:
        case = Case(facts.of(lead.app), [cause for cause in diagnosis.causes if cause.app == lead.app])
        for remedy in REMEDIES.values():
            results += _attempts(remedy, case, partial(remedy.helps, case, lead))
    if pause_of(facts.app):
        results += _attempts(REMEDIES[Resume.id], case_of(facts, diagnosis), lambda: [None])
    plans, withheld = _sorted_out(results)
    return plans[:MOST_HELPFUL], withheld


def possible_fixes(case: Case) -> Choice:
    return _sorted_out(
        result for remedy in REMEDIES.values() for result in _attempts(remedy, case, partial(remedy.targets, case))
    )


def _attempts(remedy: Remedy, case: Case, targets: Callable[[], Sequence[Target]]) -> Iterator[FixPlan | WithheldFix]:
    try:
        found = targets()
    except Exception as error:
        yield _withheld(remedy, error)
        return
    for target in found[:MOST_TARGETS]:
        try:
            yield remedy.plan(case, target)
        except Exception as error:
            yield _withheld(remedy, error)
    if len(found) > MOST_TARGETS:
        yield WithheldFix(
            id=remedy.id, reason=f"It is not listed for {count(len(found) - MOST_TARGETS, 'more object')}."
        )


def _withheld(remedy: Remedy, error: Exception) -> WithheldFix:
    if isinstance(error, GuardError):
        return WithheldFix(id=remedy.id, reason=str(error))
    log.error("The guard of %s failed", remedy.id, exc_info=error)
    return WithheldFix(id=remedy.id, reason=f"Its guard failed with {code(type(error).__name__)}.")


def _sorted_out(results: Iterable[FixPlan | WithheldFix]) -> Choice:
    found = list(results)
    withheld = dict.fromkeys(each for each in found if isinstance(each, WithheldFix))
    return tuple(each for each in found if isinstance(each, FixPlan)), tuple(withheld)
