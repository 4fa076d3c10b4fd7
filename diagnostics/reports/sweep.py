"""The look at an app that seems healthy, and that nobody has asked about."""

from diagnostics.engine import explain
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.rules import ONLY_WHEN_ASKED, RULES
from diagnostics.views.facts import Facts

_RULES = tuple(rule for rule in RULES if rule not in ONLY_WHEN_ASKED)


def explain_for_a_sweep(facts: Facts) -> Diagnosis:
    """It asks for no render and no log of a ready pod, which every app in the fleet would cost."""
    return explain(facts, _RULES, with_git=False)
