"""Each recording gives its scenario's cause and verdict, and no wrong advice."""

import json
import re

import pytest
import yaml

from bot.render import as_json
from diagnostics.engine import diagnose, explain
from diagnostics.rules import CAUSES, RULES
from diagnostics.views.facts import Facts
from tests.lab.pasting import HEALED
from tests.lab.scenarios import SCENARIOS
from tests.support.recordings import NAMES, RECORDED, diagnosed, recorded, render_every_answer


def test_there_is_one_recording_for_each_scenario():
    assert sorted(path.stem for path in RECORDED.glob("*.json")) == sorted(NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_scenario(name):
    snapshot, case = recorded(name), SCENARIOS[name]
    diagnosis = diagnosed(name)
    assert case.faults(json.loads(as_json.diagnosis(diagnosis))) == []
    assert [secret for secret in case.hides if secret in snapshot.model_dump_json()] == []
    assert all(cause.evidence and cause.advice for cause in diagnosis.causes if cause.id != "unexplained")
    render_every_answer(snapshot)


def test_two_independent_faults_are_both_reported_and_each_once():
    assert [cause.id for cause in diagnose(recorded("two_faults_at_once")).causes] == ["oom-killed", "crash-loop"]


@pytest.mark.parametrize("name", ["config_in_a_later_wave", "policy_blocks_dns", "storage_class_absent"])
def test_a_symptom_is_not_listed_beside_its_cause(name):
    assert len(diagnosed(name).causes) == 1


def test_a_rule_that_throws_is_unseen_and_hides_no_other():
    def broken(facts, found):
        raise KeyError("x")

    diagnosis = explain(Facts(recorded("image_tag_typo")), [broken, *RULES])
    assert diagnosis.causes[0].id == "image-not-found"
    assert diagnosis.unseen == ("The check `broken` failed with `KeyError`.",)
    assert explain(Facts(recorded("healthy")), [broken, *RULES]).verdict == "unknown"


def test_the_catalogue_holds_exactly_the_causes_that_the_rules_give():
    assert {cause.id for name in NAMES for cause in diagnosed(name).causes} == CAUSES.keys()


def kinds_of_patch(names):
    """A kind is the fields that a patch sets, and the sync option that it names."""

    def fields(value):
        for key, item in value.items() if isinstance(value, dict) else ():
            yield re.sub(r"(customizations\.\w+)\..*", r"\1", key)
            for part in item if isinstance(item, list) else [item]:
                yield from fields(part)

    patches = [patch for name in names for cause in diagnosed(name).causes for patch in cause.patches]
    return {each for p in patches for each in (*fields(yaml.safe_load(p.text)), *re.findall(r"\w+=true", p.text))}


def test_every_kind_of_patch_is_among_those_pasted_in_the_lab():
    assert kinds_of_patch(NAMES) == kinds_of_patch(HEALED)


# From the list of popular advice that is wrong.
WRONG_ADVICE = (
    r"Timeout=\d|spec\.healthCheck|--resource-exclude|--resource v1:|--output wide|Too many resources|managedFields:"
    r"|--force|--replace|--dry-run|finalizers\W+null|claimSelector|-l argocd\.argoproj\.io/hook"
    r"|describe managedresource"
    r"|[Rr]estart (the )?repo-server|[Dd]elete the Application|HookFailed"
)
# That list warns against replacing a whole app, or by force. This updates one named object in place.
OVERWRITE_OF_ONE_OBJECT = r"--resource [\w.]*:\w+:[\w.-]+ --replace`"


@pytest.mark.parametrize("name", NAMES)
def test_no_answer_gives_wrong_advice(name):
    for cause in diagnosed(name).causes:
        advice = re.sub(OVERWRITE_OF_ONE_OBJECT, "", cause.advice)
        assert not re.search(WRONG_ADVICE, " ".join([advice, *cause.commands, *(p.text for p in cause.patches)]))
