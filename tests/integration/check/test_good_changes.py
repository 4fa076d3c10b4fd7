"""Of changes that really sync and become healthy, none "will fail" and at most three "may fail"."""

import pytest

from diagnostics.model.check import Outlook
from tests.lab.good_changes import CHAINS
from tests.lab.good_changes.trial import Sight, meets_the_bar, outlooks, try_changes

pytestmark = pytest.mark.slow

LAST_OF_THEIR_CHAINS = (
    *("repeated_env_name", "role_of_a_binding", "pod_security_label_removed_server_side", "ignored_immutable_field"),
    *("ignored_immutable_field_of_an_object_that_is_not_applied", "quota_lowered_after_the_rollout"),
    *("more_pods_with_a_smaller_default", "unknown_field_of_a_volume_at_the_restricted_level"),
    *("selector_of_a_workload_that_a_hook_deletes", "protected_service_of_an_ingress_leaves_git"),
    *("helm_hook_for_after_an_upgrade_and_before_a_rollback", "secret_in_use_is_adopted_in_a_later_wave"),
    *("absent_secret_at_zero_replicas", "config_map_that_is_copied_to_another_namespace", "policy_that_only_warns"),
    "claim_that_a_new_stateful_set_makes",
)
"""A sync costs over a second of CPU time, so each chain runs only up to its last change that misleads a check."""
ORDER = list(CHAINS)
NAMES = [
    name for last in LAST_OF_THEIR_CHAINS for name in ORDER[: ORDER.index(last) + 1] if CHAINS[name] is CHAINS[last]
]


@pytest.fixture(scope="module")
def trials(module_name):
    return try_changes(NAMES, module_name)


@pytest.mark.parametrize("name", NAMES)
def test_it_deploys_and_was_not_said_to_fail(trials, name):
    trial = trials[name]
    assert not trial.failure, str(trial)
    assert {each.outlook for each in trial.reports.values()} <= {Outlook.NO_FAULT_FOUND, Outlook.MAY_FAIL}, str(trial)


def test_few_may_fail(trials):
    counts = outlooks(trials.values(), Sight.FULL)
    doubted = [f"{name}: {each}" for name, each in trials.items() if each.reports and each.reports[Sight.FULL].findings]
    assert counts.total() >= 60
    assert meets_the_bar(counts, Sight.FULL), "\n".join(doubted)
