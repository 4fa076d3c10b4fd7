"""Gives each refusal to the first reader that knows its kind."""

from collections.abc import Callable, Iterator
from functools import partial

from diagnostics.analysis.detection import Detection, Detector, Symptom
from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.rules.apply import absent, admission, fields, leftovers, merges, permissions
from diagnostics.rules.argo_cd import projects
from diagnostics.rules.common.refusals import Refusal, refusals
from diagnostics.views.facts import Facts

# A policy may refuse with any words, "immutable" and "not found" too, so who refused decides before the words do.
_READERS: tuple[Callable[[Refusal], Cause | None], ...] = (
    admission.denied,
    admission.unavailable,
    projects.refused_object,
    absent.missing_kind,
    absent.missing_namespace,
    permissions.forbidden,
    permissions.over_quota,
    fields.too_long,
    fields.immutable,
    merges.unmergeable,
    leftovers.clashing_leftover,
    fields.invalid,
)


@Detector
def refused_objects(facts: Facts) -> Iterator[Detection]:
    for refusal in facts.derived(refusals):
        if refusal.path:
            yield Symptom(refusal.path[-1], Stage.APPLY, partial(cause_of_refusal, refusal))
        elif cause := cause_of_refusal(refusal):
            yield cause.but(stage=Stage.APPLY)


def cause_of_refusal(refusal: Refusal) -> Cause | None:
    return next(filter(None, (read(refusal) for read in _READERS)), None)
