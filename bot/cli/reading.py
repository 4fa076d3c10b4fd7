"""Reads an answer straight from Argo CD, with no cache and no teams: the login alone decides what may be seen."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import TypeVar

from bot.cli.connection import Connection
from diagnostics.analysis.unseen import subjects_of
from diagnostics.deadline import Deadline
from diagnostics.fleet.status import StatusReport
from diagnostics.model.check import CheckRequest, CheckRun
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Snapshot
from diagnostics.sources.collector import SLOW_SECONDS
from diagnostics.text.words import listing
from diagnostics.views.facts import Facts
from handlers.apps.finder import Finder
from handlers.teams import EVERYTHING

R = TypeVar("R")
Progress = Callable[[str], None]


def collect(connection: Connection, app: str, plan: Callable[[Facts], object], show: Progress) -> Snapshot:
    def plan_with_progress(facts: Facts) -> None:
        facts.reads_ahead = isinstance(plan(facts), Diagnosis)
        if facts.wanted:
            show(f"Reading {listing(subjects_of(facts.wanted), 2)}")

    deadline = connection.deadline()
    return Finder(connection.instance).find(app, deadline).collect(plan_with_progress, deadline)


def read_report(connection: Connection, app: str, plan: Callable[[Facts], R], show: Progress = lambda _: None) -> R:
    return plan(Facts(collect(connection, app, plan, show)))


def read_check(connection: Connection, request: CheckRequest, show: Progress = lambda _: None) -> CheckRun:
    from handlers.checking.requests import run_check

    return run_check(connection.instance, connection.clones, request, connection.answers.deadline, show)


def logs_plan(app: str, words: Sequence[str]) -> Callable[[Facts], object]:
    """`words` are those that follow the app's name in Slack."""
    from diagnostics.reports.logs import report_logs
    from handlers.commands.logs import log_query

    query = log_query(app, words)
    return lambda facts: report_logs(facts, query)


def read_status(connection: Connection, scope: str, show: Progress = lambda _: None) -> StatusReport:
    from diagnostics.reports.brief import explain_briefly
    from handlers.access import Grant
    from handlers.commands.status import fleet_status, with_causes

    def diagnose(app_id: AppId) -> Diagnosis | None:
        show(f"Diagnosing {app_id.label}")
        deadline = connection.deadline()
        app = connection.instance.open(app_id, deadline)
        return explain_briefly(Facts(app.collect(explain_briefly, deadline))) if app else None

    grant, now = Grant(EVERYTHING, EVERYTHING), datetime.now(UTC)
    listed, _ = fleet_status(connection.instance, scope, grant, connection.deadline(), now, connection.stuck_after)
    return with_causes(listed, diagnose, Deadline(SLOW_SECONDS))
