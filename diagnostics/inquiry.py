"""Runs the rules on one app."""

import logging
from collections.abc import Callable, Iterable, Sequence

from diagnostics.blame import with_change
from diagnostics.diagnosis import Cause
from diagnostics.linking import link
from diagnostics.views.facts import Facts
from diagnostics.words import code

MOST_BLAMED = 2

Rule = Callable[[Facts, Sequence[Cause]], Iterable[Cause]]
Inquire = Callable[[Facts], tuple[Cause, ...]]
"""Gives the causes of another app."""

log = logging.getLogger(__name__)


def find_causes(facts: Facts, rules: Sequence[Rule]) -> tuple[Cause, ...]:
    findings: list[Cause] = []
    for rule in rules:
        try:
            findings += list(rule(facts, tuple(findings)))
        except Exception as error:
            log.exception("The rule %s failed", rule.__name__)
            facts.broken_rules.append(f"The check {code(rule.__name__)} failed with {code(type(error).__name__)}.")
    causes = link(findings)
    return (*(with_change(facts, cause) for cause in causes[:MOST_BLAMED]), *causes[MOST_BLAMED:])
