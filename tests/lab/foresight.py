"""Scores `check` on the commits of the staged scenarios. What can be foretold is model-labelled."""

from collections import Counter
from dataclasses import dataclass, field

from diagnostics.model.check import Outlook
from tests.lab.commit_checks import kept_checks
from tests.lab.scenario import Scenario

FORETELLABLE = frozenset(
    {
        *("render-failed", "path-not-found", "app-too-large", "source-misconfigured", "hydration-failed"),
        *("source-empty", "duplicate-resource", "project-denied", "shared-resource", "target-claimed-twice"),
        *("immutable-field", "invalid-manifest", "annotation-too-long", "apply-failed", "apply-forbidden"),
        *("admission-denied", "webhook-unavailable", "kind-not-installed", "namespace-missing", "wave-order"),
        *("config-missing", "service-account-missing", "volume-unbound", "unschedulable", "pods-refused"),
        *("quota-exceeded", "pod-security", "service-selector", "service-target-port", "broken-route"),
        *("hpa-no-metrics", "prune-needed", "prune-confirmation"),
    }
)
"""The causes that manifests and the cluster's state can decide, whether or not `check` manages to."""

_NO_COMMIT = "the fault comes with no commit"
_AT_RUN_TIME = "only the running program shows what it waits for"
_NEW_APP = "the fault lies in an app that does not exist before the sync"
EXCEPTIONS = {
    "project_forbids_the_namespace": _NO_COMMIT,
    "project_forbids_the_repository": _NO_COMMIT,
    "deletion_waits_for_a_yes": _NO_COMMIT,
    "config_deleted_and_the_last_commit_is_innocent": _NO_COMMIT,
    "chart_is_switched_off": _NO_COMMIT,
    "hydrator_may_not_push": _NO_COMMIT,
    "generated_app_lacks_its_namespace": _NO_COMMIT,
    "child_lacks_its_namespace": _NEW_APP,
    "grandchild_fails_and_the_root_manages_itself": _NEW_APP,
    "sync_waits_for_pods_that_need_a_later_waves_setting": _AT_RUN_TIME,
    "hook_needs_a_right_that_the_sync_grants_later": _AT_RUN_TIME,
    "pods_wait_for_a_post_install_hook": _AT_RUN_TIME,
    "migration_runs_before_its_database_exists": _AT_RUN_TIME,
    "database_comes_a_wave_after_its_caller": _AT_RUN_TIME,
}
"""Scenarios with such a cause that no check of a commit could foretell."""
_MENDED_BY_HAND = {"healthy_after_a_fixed_fault": "config-missing"}
"""Scenarios that end healthy though their last commit fails, each with that commit's fault."""
_BEFORE_A_SYNC = {"hydration-failed": "render-failed"}


@dataclass
class Foresight:
    foretold: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    unchecked: list[str] = field(default_factory=list)
    """Scenarios of which no commit was checked."""
    false_alarms: list[str] = field(default_factory=list)
    """Scenarios without a fault in which a commit was said to fail."""
    outlooks: Counter = field(default_factory=Counter)
    """Of the findings that foretold."""
    commits: int = 0

    @property
    def share(self) -> float:
        return len(self.foretold) / (len(self.foretold) + len(self.missed))


def is_foretellable(name: str, case: Scenario) -> bool:
    has_fault = case.cause in FORETELLABLE and case.verdict != "healthy"
    return name in _MENDED_BY_HAND or (has_fault and name not in EXCEPTIONS)


def foresight(cases: dict[str, Scenario]) -> Foresight:
    score = Foresight()
    for name, case in cases.items():
        reports = [each.report for each in kept_checks(case.app)]
        score.commits += len(reports)
        score.unchecked += [] if reports else [name]
        wanted = _MENDED_BY_HAND.get(name) or _BEFORE_A_SYNC.get(case.cause, case.cause)
        right = [each.outlook for report in reports for each in report.findings if each.cause.id == wanted]
        if is_foretellable(name, case):
            (score.foretold if right else score.missed).append(name)
            score.outlooks.update(right[-1:])
        elif case.verdict == "healthy" and reports and reports[-1].outlook is Outlook.WILL_FAIL:
            score.false_alarms.append(name)
    return score


def print_foresight(cases: dict[str, Scenario]) -> bool:
    score = foresight(cases)
    for title, names in (("Missed", score.missed), ("No commit", score.unchecked), ("False alarm", score.false_alarms)):
        print(*(f"{title}: {name} ({cases[name].cause})\n" for name in names), sep="", end="")
    total = len(score.foretold) + len(score.missed)
    outlooks = ", ".join(f"{number} {outlook}" for outlook, number in score.outlooks.items())
    print(f"{score.commits} commits checked. {len(score.foretold)} of {total} faults foretold: {outlooks}")
    return not score.false_alarms
