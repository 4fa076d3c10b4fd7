"""What `check` said of each scenario's commits before they were synced."""

import json

import pytest

from tests.lab.commit_checks import kept_checks
from tests.lab.foresight import EXCEPTIONS, foresight, is_foretellable
from tests.lab.scenarios import SCENARIOS

POSSIBLE = {name: case for name, case in SCENARIOS.items() if case.possible}
WITHOUT_A_COMMIT = {"project-missing", "applicationset-failed", "applicationset-waiting", "finalizer-stuck"}


@pytest.fixture(scope="module")
def score(lab):
    return foresight(POSSIBLE)


def test_four_of_five_faults_are_foretold(score):
    assert score.share >= 0.8, score.missed


def test_every_fault_that_comes_with_a_commit_is_checked(score):
    assert [name for name in score.unchecked if is_foretellable(name, POSSIBLE[name])] == []
    assert [
        name for name in score.unchecked if POSSIBLE[name].cause not in WITHOUT_A_COMMIT and name not in EXCEPTIONS
    ] == []


def test_no_scenario_without_a_fault_is_said_to_fail(score):
    assert score.false_alarms == []


@pytest.mark.parametrize("name", [name for name, case in POSSIBLE.items() if case.hides])
def test_no_secret_is_read_or_shown(lab, name):
    case = POSSIBLE[name]
    shown = json.dumps([each.report.model_dump(mode="json") for each in kept_checks(case.app)])
    assert [text for text in case.hides if text in shown] == []
