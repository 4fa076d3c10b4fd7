"""Checks each commit of a scenario before it is synced, and keeps what was read."""

from functools import cache
from typing import NamedTuple

from bot.config.source_settings import live_instance
from diagnostics import snapshot_file
from diagnostics.model.check import CheckReport
from diagnostics.model.snapshot import Snapshot
from diagnostics.sources.live import LiveInstance
from tests.lab import shipped
from tests.lab.layout import STATE
from tests.support.direct_check import collect_check, report_of


class CommitCheck(NamedTuple):
    snapshot: Snapshot
    revision: str

    @property
    def report(self) -> CheckReport:
        return report_of(self.snapshot, self.revision)


@cache
def _instance() -> LiveInstance:
    return live_instance(shipped.environment())


def check_and_keep(scenario_app: str, app: str, revision: str) -> None:
    folder = STATE / "checks" / scenario_app
    folder.mkdir(parents=True, exist_ok=True)
    number = len(list(folder.glob("*.json")))
    snapshot_file.save(collect_check(_instance(), app, revision), folder / f"{number:02}.json")
    (folder / f"{number:02}.revision").write_text(revision)


def kept_checks(scenario_app: str) -> list[CommitCheck]:
    """In the order of the commits, those of the scenario's other apps included."""
    files = sorted((STATE / "checks" / scenario_app).glob("*.json"))
    return [CommitCheck(snapshot_file.load(each), each.with_suffix(".revision").read_text()) for each in files]
