"""From a snapshot to a diagnosis. The same snapshot always gives the same one."""

import logging
from collections.abc import Sequence

from diagnostics import context
from diagnostics.diagnosis import Cause, Diagnosis
from diagnostics.linking import link
from diagnostics.rules import RULES, Rule
from diagnostics.snapshot import Snapshot
from diagnostics.unseen import unseen_reads
from diagnostics.verdict import decide
from diagnostics.views.facts import Facts
from diagnostics.words import code

log = logging.getLogger(__name__)


def diagnose(snapshot: Snapshot) -> Diagnosis:
    return explain(Facts(snapshot))


def explain(facts: Facts, rules: Sequence[Rule] = RULES) -> Diagnosis:
    """Also the collector's plan for `why`."""
    findings: list[Cause] = []
    broken_rules = []
    for rule in rules:
        try:
            findings += list(rule(facts, tuple(findings)))
        except Exception as error:
            log.exception("The rule %s failed", rule.__name__)
            broken_rules.append(f"The check {code(rule.__name__)} failed with {code(type(error).__name__)}.")
    causes = link(findings)
    verdict, reason = decide(facts, causes, all_rules_ran=not broken_rules)
    last_deploy = context.last_deploy(facts) if causes else ""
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
        impact=context.impact(facts, causes[0]) if causes else "",
        last_deploy=last_deploy,
        notes=context.notes(facts) if causes else (),
        chain=context.chain(facts, causes[0]) if causes else (),
        unseen=(*unseen_reads(facts), *facts.left_out, *broken_rules),
    )
