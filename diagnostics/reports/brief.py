"""A diagnosis for a list of apps, which shows only the cause of each."""

from diagnostics import context
from diagnostics.diagnosis import Diagnosis
from diagnostics.inquiry import unblamed_causes
from diagnostics.rules import RULES
from diagnostics.verdict import decide
from diagnostics.views.facts import Facts


def explain_briefly(facts: Facts) -> Diagnosis:
    """The causes and the verdict of `explain`. It spares Argo CD the renders that the blame and the fixes need."""
    causes = unblamed_causes(facts, RULES)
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
