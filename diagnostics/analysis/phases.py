"""Runs the rules on one app, in three phases: detect, link and fall back."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from diagnostics.analysis.blame import with_change
from diagnostics.analysis.catalogue import CAUSE_KINDS, stage_of
from diagnostics.analysis.detection import Detection, Detector, detected_at, linked
from diagnostics.analysis.linking import rank, standing
from diagnostics.model.diagnosis import Cause
from diagnostics.model.stage import Stage
from diagnostics.text.words import code
from diagnostics.views.facts import Facts

MOST_BLAMED = 2

Rule = Callable[[Facts, Sequence[Cause]], Iterable[Cause]]
"""Unless it is a `Detector`, it is given all that was found before it."""
Inquire = Callable[[Facts], tuple[Cause, ...]]
"""Gives the causes of another app."""

log = logging.getLogger(__name__)


def find_causes(facts: Facts, rules: Sequence[Rule]) -> tuple[Cause, ...]:
    causes = list(unblamed_causes(facts, rules))
    with reported(facts, with_change.__name__), facts.for_details():
        causes[:MOST_BLAMED] = [with_change(facts, cause) for cause in causes[:MOST_BLAMED]]
    return tuple(causes)


def unblamed_causes(facts: Facts, rules: Sequence[Rule]) -> tuple[Cause, ...]:
    """Without the deploy that brought each, which takes renders to find."""
    findings: list[Cause] = []
    for detecting, phase in groupby(rules, key=lambda rule: isinstance(rule, Detector)):
        if detecting:
            findings = _detect(facts, [rule for rule in phase if isinstance(rule, Detector)], findings)
            continue
        for rule in phase:
            with reported(facts, rule.__name__):
                findings += [_staged(cause, findings) for cause in rule(facts, standing(findings))]
    return rank(findings)


def _detect(facts: Facts, detectors: Sequence[Detector], found: Sequence[Cause]) -> list[Cause]:
    """Their detections are linked stage by stage, so the order of the detectors cannot matter."""
    stages: dict[int, dict[str, list[Detection]]] = defaultdict(lambda: defaultdict(list))
    for detector in detectors:
        with reported(facts, detector.__name__):
            for detection in list(detector.detect(facts)):
                stages[detected_at(detection).rank][detector.__name__].append(detection)
    findings = list(found)
    for _, by_rule in sorted(stages.items()):
        earlier = standing(findings)
        for name in sorted(by_rule):
            with reported(facts, name):
                findings += list(linked(by_rule[name], earlier))
    return findings


def _staged(cause: Cause, found: Sequence[Cause]) -> Cause:
    """A caller's own rule may give a cause of no known kind. That ranks by the rule's place in the list."""
    if cause.id in CAUSE_KINDS or cause.stage:
        return cause
    return cause.but(stage=max(map(stage_of, found), key=lambda stage: stage.rank, default=Stage.PROJECT))


@contextmanager
def reported(facts: Facts, name: str) -> Iterator[None]:
    """A rule that throws is reported as unseen, and hides no other."""
    try:
        yield
    except Exception as error:
        log.exception("The rule %s failed", name)
        facts.broken_rules.append(f"The check {code(name)} failed with {code(type(error).__name__)}.")
