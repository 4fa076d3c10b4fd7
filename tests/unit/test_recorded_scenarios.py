import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.standin.block_limits import check_message
from bot.render import as_json
from bot.render.answers import render
from diagnostics.engine import diagnose, explain
from diagnostics.rules import RULES
from diagnostics.views.facts import Facts
from handlers.answering import PLANS
from handlers.questions import Question
from handlers.replies import Answer
from tests.lab.layout import PROJECT
from tests.lab.scenarios import SCENARIOS
from tests.recordings import RECORDED, Edit, recorded

NAMES = [name for name, case in SCENARIOS.items() if case.recorded]


def render_every_answer(snapshot):
    for verb, plan in PLANS.items():
        answer = Answer(report=plan(Facts(snapshot)), question=Question(verb=verb, subject="a/b"))
        for message in filter(None, render(answer, snapshot.taken_at)):
            check_message(message.text, message.blocks)


def test_there_is_one_recording_for_each_scenario():
    assert sorted(path.stem for path in RECORDED.glob("*.json")) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_scenario(name):
    snapshot, case = recorded(name), SCENARIOS[name]
    diagnosis = diagnose(snapshot)
    assert case.faults(json.loads(as_json.diagnosis(diagnosis))) == []
    assert [secret for secret in case.hides if secret in snapshot.model_dump_json()] == []
    assert all(cause.evidence and cause.advice for cause in diagnosis.causes if cause.id != "unexplained")
    render_every_answer(snapshot)


def test_two_independent_faults_are_both_reported_and_each_once():
    assert [cause.id for cause in diagnose(recorded("two_faults_at_once")).causes] == ["oom-killed", "crash-loop"]


@pytest.mark.parametrize("name", ["config_in_a_later_wave", "policy_blocks_dns", "storage_class_absent"])
def test_a_symptom_is_not_listed_beside_its_cause(name):
    assert len(diagnose(recorded(name)).causes) == 1


def test_a_rule_that_throws_is_unseen_and_hides_no_other():
    def broken(facts, found):
        raise KeyError("x")

    diagnosis = explain(Facts(recorded("image_tag_typo")), [broken, *RULES])
    assert diagnosis.causes[0].id == "image-not-found"
    assert diagnosis.unseen == ("The check `broken` failed with `KeyError`.",)
    assert explain(Facts(recorded("healthy")), [broken, *RULES]).verdict == "unknown"


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


@settings(max_examples=600)
@given(st.sampled_from(NAMES), st.randoms(use_true_random=True))
def test_absent_null_and_mistyped_fields_break_nothing(name, random):
    edit = Edit(name)
    spots = list(places([edit.body["application"], *(reading["data"] for reading in edit.body["readings"])]))
    for holder, key in random.sample(spots, 6):
        holder[key] = random.choice([None, None, "", [], {}, -7, 10**30, "odd", True])
    assert [line for line in edit.diagnosis().unseen if line.startswith("The check")] == []
    render_every_answer(edit.snapshot())


def test_the_manual_lists_exactly_the_causes_that_the_rules_give():
    listed = set(re.findall(r"^\| `([a-z-]+)` \|", (PROJECT / "docs/causes.md").read_text(), re.MULTILINE))
    given_by_rules = {cause.id for name in NAMES for cause in diagnose(recorded(name)).causes}
    # A stale revision lasts only until the next poll, so it is tested live and not recorded.
    assert listed | {"unexplained"} == given_by_rules | {"stale-revision"}
