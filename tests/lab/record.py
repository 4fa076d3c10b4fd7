"""Records snapshots from the lab, for the rule tests and for `argo-why demo`."""

from collections.abc import Iterable
from pathlib import Path

from bot.config.source_settings import live_instance
from diagnostics import snapshot_file
from diagnostics.deadline import Deadline
from diagnostics.model.snapshot import Outcome, Snapshot
from diagnostics.reports.logs import LogQuery, report_logs
from diagnostics.sources.collector import Plan
from diagnostics.views.facts import TREE, Facts
from handlers.apps.finder import Finder
from handlers.commands.registry import PLANS
from tests.lab.clients import environment
from tests.lab.layout import STATE, LabError
from tests.lab.scenario import Scenario


def every_answer(facts: Facts) -> None:
    for plan in PLANS.values():
        plan(facts)


def every_answer_and_log(facts: Facts) -> None:
    """In the demo, each choice in the menu of logs must lead somewhere."""
    every_answer(facts)
    for other in report_logs(facts).others:
        report_logs(facts, LogQuery(names=other.names))


def record(cases: Iterable[tuple[str, Scenario]], folder: Path, plan: Plan = every_answer) -> None:
    instance = live_instance(environment())
    instance.warm_up()
    for name, case in cases:
        case.bring_up_to_date()
        deadline = Deadline(30)
        text = Finder(instance).find(case.app, deadline).collect(plan, deadline).model_dump_json()
        snapshot = Snapshot.model_validate_json(text.replace(str(STATE), "/lab"))
        # Argo CD keeps no tree of an app whose project or cluster it lacks.
        if any(each.outcome in (Outcome.TIMED_OUT, Outcome.FAILED) and each.read != TREE for each in snapshot.readings):
            raise LabError(f"{name} could not be read whole")
        snapshot_file.save(snapshot, folder / f"{name}.json")
