"""From a snapshot to a diagnosis. The same snapshot always gives the same one."""

from collections.abc import Sequence

from diagnostics import context
from diagnostics.analysis.git_blame import traced_causes
from diagnostics.analysis.git_patch_files import placed_causes
from diagnostics.analysis.phases import Rule, find_causes
from diagnostics.analysis.unseen import unseen_reads
from diagnostics.analysis.verdict import decide
from diagnostics.fixes.selection import helpful_fixes
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.model.snapshot import Snapshot
from diagnostics.rules import RULES, assurance
from diagnostics.views.facts import Facts
from diagnostics.views.rollback import rollback_in_words


def diagnose(snapshot: Snapshot) -> Diagnosis:
    return explain(Facts(snapshot))


def explain(facts: Facts, rules: Sequence[Rule] = RULES, *, with_git: bool = True) -> Diagnosis:
    """Also the collector's plan for `why`. Without Git it names no commit and no line, and is otherwise the same."""
    causes = find_causes(facts, rules)
    with facts.for_details():
        causes = placed_causes(facts, traced_causes(facts, causes)) if with_git else causes
    judged = bare_diagnosis(facts, causes)
    with facts.for_details():
        return _with_context_and_fixes(facts, judged)


def _with_context_and_fixes(facts: Facts, judged: Diagnosis) -> Diagnosis:
    causes = judged.causes
    lead = causes[0] if causes and not causes[0].harmless else None
    # Pods, deploys and retries are those of the app in which the cause lies.
    scene = facts.of(lead.app if lead else None)
    healthy = judged.verdict is Verdict.HEALTHY
    diagnosis = judged.but(
        revisions=tuple(assurance.live_revisions(facts)),
        images=tuple(assurance.live_images(facts)),
        live=assurance.what_is_live(facts) if healthy else "",
        checked=assurance.what_was_checked(facts) if healthy else "",
        impact=context.impact(scene, lead) if lead else "",
        last_deploy=context.last_deploy(scene) if lead else "",
        notes=context.notes(scene, lead) if lead else (),
        rollback=rollback_in_words(facts.app),
        chain=context.chain(facts, lead) if lead else (),
        failing_container=context.failing_container(scene, lead) if lead else None,
        unseen=(*unseen_reads(facts), *dict.fromkeys([*facts.left_out, *facts.broken_rules])),
    )
    # Last, since what a guard cannot read is a reason to withhold its fix, and no gap in the diagnosis.
    fixes, withheld = helpful_fixes(facts, diagnosis)
    return diagnosis.but(fixes=fixes, withheld=withheld)


def bare_diagnosis(facts: Facts, causes: tuple[Cause, ...]) -> Diagnosis:
    """These causes and their verdict, with no context and no fixes."""
    verdict, reason = decide(facts, causes, all_rules_ran=not facts.broken_rules)
    return Diagnosis(
        app=facts.snapshot.app,
        cluster=facts.app.cluster,
        namespace=facts.app.destination_namespace,
        taken_at=facts.now,
        link=facts.snapshot.link,
        state=context.state(facts),
        verdict=verdict,
        verdict_reason=reason,
        causes=causes,
    )
