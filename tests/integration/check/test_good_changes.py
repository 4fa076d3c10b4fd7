"""Of changes that really sync and become healthy, none "will fail" and at most three "may fail"."""

import pytest

from diagnostics.model.check import Outlook
from tests.lab.good_changes import CHAINS
from tests.lab.good_changes.trial import Sight, meets_the_bar, outlooks, try_changes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def trials(module_name):
    return try_changes(CHAINS, module_name)


@pytest.mark.parametrize("name", CHAINS)
def test_it_deploys_and_was_not_said_to_fail(trials, name):
    trial = trials[name]
    assert not trial.failure, str(trial)
    assert {each.outlook for each in trial.reports.values()} <= {Outlook.NO_FAULT_FOUND, Outlook.MAY_FAIL}, str(trial)


def test_few_may_fail(trials):
    counts = outlooks(trials.values(), Sight.FULL)
    doubted = [f"{name}: {each}" for name, each in trials.items() if each.reports and each.reports[Sight.FULL].findings]
    assert counts.total() >= 60
    assert meets_the_bar(counts, Sight.FULL), "\n".join(doubted)
