"""The three phases of the rules, the ranking, and what confidence decides."""

import json
import random

import pytest

from bot.render import as_json
from bot.render.diagnosis.message import render_diagnosis
from diagnostics.analysis.detection import Detector, Symptom
from diagnostics.engine import diagnose, explain
from diagnostics.model.diagnosis import Cause, Confidence
from diagnostics.model.stage import Stage
from diagnostics.rules import DETECT, FALL_BACK, LINK, RULES
from diagnostics.rules.pods.images import unpullable_images
from diagnostics.views.facts import Facts
from handlers.commands.question import Question, Verb
from tests.lab.scenarios import SCENARIOS
from tests.support.recordings import NAMES, recorded


def answer(name, rules):
    return explain(Facts(recorded(name)), rules)


def ids(diagnosis):
    return [cause.id for cause in diagnosis.causes]


def with_confidence(confidence):
    @Detector
    def images(facts):
        return [cause.but(confidence=confidence) for cause in unpullable_images(facts)]

    return [images if rule is unpullable_images else rule for rule in RULES]


def test_only_the_first_phase_has_detectors():
    assert [isinstance(rule, Detector) for rule in RULES] == [rule in DETECT for rule in RULES]
    assert len({rule.__name__ for rule in RULES}) == len(RULES)


@pytest.mark.parametrize("name", NAMES)
def test_the_order_of_the_detecting_rules_does_not_matter(name):
    expected, shuffled = diagnose(recorded(name)), random.Random(name).sample(DETECT, len(DETECT))
    # Between them, these two put each pair of rules in both orders.
    for order in (shuffled, shuffled[::-1]):
        assert answer(name, [*order, *LINK, *FALL_BACK]) == expected


def test_scenarios_with_several_faults_pin_the_ranking():
    assert sum(bool(case.followed_by) and case.recorded for case in SCENARIOS.values()) >= 15


def test_a_symptom_is_examined_only_where_no_earlier_stage_accounts_for_it():
    broken = diagnose(recorded("image_tag_typo")).causes[0].workloads[0]
    other, examined = broken.but(name="other"), []

    @Detector
    def watched(_):
        for ref, stage in ((broken, Stage.JOB), (other, Stage.JOB), (other.but(name="third"), Stage.JOB)):
            yield Symptom(ref, stage, lambda ref=ref: examined.append(ref), most=1)

    assert ids(answer("image_tag_typo", [watched, *RULES])) == ["image-not-found"]
    assert examined == [other]


@pytest.mark.parametrize("while_examining", [False, True])
def test_a_detector_that_throws_is_unseen_and_hides_no_other(while_examining):
    @Detector
    def broken(facts):
        yield Symptom(facts.tree.roots[0].ref, Stage.PROJECT, lambda: 1 / 0) if while_examining else 1 / 0

    diagnosis = answer("image_tag_typo", [broken, *RULES])
    assert ids(diagnosis) == ["image-not-found"]
    assert diagnosis.unseen == ("The check `broken` failed with `ZeroDivisionError`.",)


def test_a_caller_s_own_rule_ranks_by_its_place():
    def own(facts, found):
        yield Cause(id="own", summary=f"After {len(found)}.", advice="")

    assert ids(answer("image_tag_typo", [own, *RULES])) == ["own", "image-not-found"]
    assert ids(answer("image_tag_typo", [*RULES, own])) == ["image-not-found", "own"]


def test_a_possible_cause_gets_no_fix():
    offered = {each: [fix.id for fix in answer("image_tag_typo", with_confidence(each)).fixes] for each in Confidence}
    assert offered == {"confirmed": ["rollback"], "likely": ["rollback"], "possible": []}


def test_a_possible_cause_comes_after_the_others():
    name = next(name for name, case in SCENARIOS.items() if case.followed_by == ("custom-resource-not-ready",))
    assert ids(answer(name, with_confidence(Confidence.LIKELY))) == ["image-not-found", "custom-resource-not-ready"]
    assert ids(answer(name, with_confidence(Confidence.POSSIBLE))) == ["custom-resource-not-ready", "image-not-found"]


def test_a_possible_cause_replaces_no_other():
    def suspicion(facts, found):
        yield Cause(id="network-policy", summary="", advice="", symptom=found[0], confidence=Confidence.POSSIBLE)

    assert ids(answer("image_tag_typo", [*DETECT, suspicion])) == ["image-not-found", "network-policy"]


@pytest.mark.parametrize(
    ("name", "confidence", "hedged"),
    [("image_tag_typo", "confirmed", False), ("policy_blocks_dns", "likely", True)],
)
def test_an_answer_states_its_confidence(name, confidence, hedged):
    diagnosis = diagnose(recorded(name))
    assert json.loads(as_json.diagnosis(diagnosis))["causes"][0]["confidence"] == confidence
    message, thread = render_diagnosis(diagnosis, Question(verb=Verb.WHY, subject="a"), diagnosis.taken_at)
    assert ("probably" in json.dumps(message.blocks)) == hedged
    assert ("could not confirm" in json.dumps(thread.blocks)) == hedged
