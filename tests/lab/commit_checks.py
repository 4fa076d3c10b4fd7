"""Checks each commit of a scenario before it is synced, and keeps what was read."""

from functools import cache
from typing import NamedTuple

from bot.config.source_settings import live_instance
from diagnostics import snapshot_file
from diagnostics.model.check import CheckQuery, CheckReport
from diagnostics.model.snapshot import Snapshot
from diagnostics.reports.check import report_check
from diagnostics.sources.live import LiveInstance
from diagnostics.views.facts import Facts
from tests.lab import shipped
from tests.lab.layout import STATE
from tests.support.direct_check import collect_check


class CommitCheck(NamedTuple):
    snapshot: Snapshot
    query: CheckQuery

    @property
    def report(self) -> CheckReport:
        return report_check(Facts(self.snapshot), self.query)


@cache
def _instance() -> LiveInstance:
    return live_instance(shipped.environment())


def check_and_keep(scenario_app: str, app: str, query: CheckQuery) -> None:
    folder = STATE / "checks" / scenario_app
    folder.mkdir(parents=True, exist_ok=True)
    number = len(list(folder.glob("*.json")))
    snapshot_file.save(collect_check(_instance(), app, query), folder / f"{number:02}.json")
    (folder / f"{number:02}.query").write_text(query.model_dump_json())


def kept_checks(scenario_app: str) -> list[CommitCheck]:
    """In the order of the commits, those of the scenario's other apps included."""
    files = sorted((STATE / "checks" / scenario_app).glob("*.json"))
    queries = (CheckQuery.model_validate_json(each.with_suffix(".query").read_text()) for each in files)
    return list(map(CommitCheck, map(snapshot_file.load, files), queries))
