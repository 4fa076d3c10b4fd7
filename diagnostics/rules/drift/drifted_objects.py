"""The rule for drift: groups it, and puts a hand edit above the failure that it caused."""

from collections.abc import Iterator, Sequence

from diagnostics.analysis.blame import undoing
from diagnostics.analysis.catalogue import Trait, has_trait
from diagnostics.analysis.linking import outranked
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.rules.common.commands import argocd_app
from diagnostics.rules.common.drift_origins import (
    DEFAULTS,
    Drift,
    drifts,
)
from diagnostics.rules.common.field_sides import side_by_side
from diagnostics.rules.drift.deployers import deployers_behind, second_deployer
from diagnostics.rules.drift.frozen_lists import frozen_cause, frozen_list
from diagnostics.rules.drift.kinds import drift_cause
from diagnostics.text.words import count
from diagnostics.views.facts import Facts

MOST_GROUPS = 5


def drifted_objects(facts: Facts, found: Sequence[Cause]) -> Iterator[Cause]:
    explained = {ref.key for cause in found if has_trait(cause, Trait.EXPLAINS_OUT_OF_SYNC) for ref in cause.workloads}
    groups: dict[tuple[object, ...], list[Drift]] = {}
    unexplained = [drift for drift in facts.derived(drifts) if drift.object.ref.key not in explained]
    rivals = deployers_behind(facts, unexplained)
    for drift in unexplained:
        ref, field = drift.object.ref, drift.field
        if rival := rivals.get(ref):
            groups.setdefault((rival.name,), []).append(drift)
        elif frozen := frozen_list(facts, drift):
            groups.setdefault(frozen, []).append(drift)
        else:
            writer = field.writer.manager if field and field.writer and drift.id != DEFAULTS else ""
            manner = (field.live is None, field.same_meaning) if field and drift.id == DEFAULTS else field is None
            groups.setdefault((drift.id, ref.group, ref.kind, writer, manner), []).append(drift)
    if len(groups) > MOST_GROUPS:
        facts.left_out.append(f"{count(len(groups) - MOST_GROUPS, 'more kind')} of drift went unexamined.")
    for group in list(groups.values())[:MOST_GROUPS]:
        first, rival = group[0], rivals.get(group[0].object.ref)
        if rival:
            cause = second_deployer(facts, rival, group)
        elif frozen := frozen_list(facts, first):
            cause = frozen_cause(frozen, group)
        else:
            cause = drift_cause(facts, group)
        edits = [drift.object.but(changes=(drift.field,) if drift.field else ()) for drift in group]
        refs = tuple(dict.fromkeys(drift.object.ref for drift in group))
        broken = [other for other in found if undoing(other, edits)]
        cause = cause.but(
            resource=first.object.ref,
            evidence=(*(_both_values(facts, drift) for drift in group[:4]), *cause.evidence),
            commands=(argocd_app(facts, "diff"),),
            subject=f"{refs} {cause.summary}",
            leads=bool(broken),
        )
        yield from (cause, *(outranked(other, cause) for other in broken))


def _both_values(facts: Facts, drift: Drift) -> Evidence:
    field = drift.field
    if field is None:
        return Evidence(source=str(drift.object.ref), text="in Git and in the last sync, but not in the cluster")
    writer = f"\nwritten by {field.writer.described(facts.now).replace('`', '')}" if field.writer else ""
    return Evidence(source=f"{field.path} in {drift.object.ref}", text=side_by_side(field) + writer)
