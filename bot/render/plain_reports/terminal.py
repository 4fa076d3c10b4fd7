"""`status`, `diff`, `history`, `logs` and `events` for a terminal, which has room for Slack's thread too."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import singledispatch

from rich.text import Text

from bot.render import wording
from bot.render.report_wording import diff, events, history, logs, status
from bot.render.report_wording.markup import PLAIN
from bot.render.terminal import Screen
from diagnostics.fleet.status import StatusReport
from diagnostics.model.git import GitCommit
from diagnostics.redaction.text import without_terminal_codes
from diagnostics.reports.diff import DiffReport
from diagnostics.reports.events import EventsReport
from diagnostics.reports.history import HistoryReport
from diagnostics.reports.logs import LogQuery, LogReport
from diagnostics.text.words import code, count, short
from handlers.commands.logs import logs_question

CommandLine = Callable[..., str]
"""Gives the command to paste for a subcommand and its arguments."""
_DIFF_STYLES = {"- ": "red", "+ ": "green"}


@singledispatch
def print_report(report: object, command: CommandLine) -> None:
    raise TypeError(type(report).__name__)


@print_report.register
def _status(report: StatusReport, command: CommandLine) -> None:
    screen = Screen()
    screen.say(status.status_title(report, PLAIN), "bold")
    for apps in report.by_cause.values():
        screen.heading(status.cause_label(apps))
        for alike in status.like_apps(apps):
            screen.say(status.apps_line(alike, report.total, PLAIN), indent=2)
            screen.say(alike[0].cause_summary, indent=4)
    for first, *rest in status.needing_nobody(report, status.like_waits(report), report.total, PLAIN):
        screen.heading(first)
        _say_all(screen, rest)
    _unseen(screen, report.unseen)
    _commands(screen, "The cause, and what to do", [command("why", each.app.address) for each in report.troubled[:1]])


@print_report.register
def _diff(report: DiffReport, _: CommandLine) -> None:
    screen, name = _titled(report.app.label, report.summary), report.app.qualified
    screen.say(diff.legend(report.objects, name), "dim")
    for sentence in diff.whole_objects(report.objects):
        screen.show()
        screen.say(sentence)
    for fields in (diff.changed_fields(item, report.taken_at) for item in report.objects if item.changes):
        screen.heading(fields.title)
        for line in fields.lines:
            screen.show(Text(without_terminal_codes(line), _DIFF_STYLES.get(line[:2], "")), 2, wrap=False)
        screen.say(fields.omitted, indent=2)
    if report.objects:
        _omitted(screen, report.total - len(report.objects), "object", diff.whole_diff(name))
    _unseen(screen, report.unseen)


@print_report.register
def _history(report: HistoryReport, _: CommandLine) -> None:
    screen, now = _titled(report.app.label, history.history_title(report)), report.taken_at
    screen.say(history.SYNC_IS_QUEUED * report.sync_is_queued)
    if commits := report.undeployed.commits:
        screen.heading(history.UNDEPLOYED)
        _commits(screen, commits, report.undeployed.total - len(commits), now)
    for deploy in report.deploys:
        first, *rest = history.deploy_row(deploy, now, PLAIN).split("\n")
        screen.heading(first)
        _say_all(screen, rest)
        _commits(screen, deploy.commits, deploy.omitted, now)
    _omitted(screen, report.omitted, "deploy", history.whole_history(report.app.qualified))
    _unseen(screen, report.unseen)


@print_report.register
def _events(report: EventsReport, command: CommandLine) -> None:
    screen = _titled(report.app.label, report.summary)
    for row in report.rows:
        first, message = events.event_lines(row, report.taken_at, PLAIN)
        screen.heading(first)
        screen.say(message, indent=2)
    _omitted(screen, report.omitted, "event", events.ALL_EVENTS)
    _unseen(screen, report.unseen)
    _commands(screen, events.OF_A_CHILD, [command("events", app.address) for app in report.children])


@print_report.register
def _logs(report: LogReport, command: CommandLine) -> None:
    def asking(query: LogQuery) -> str:
        return command("logs", report.app.address, *logs_question(report.app, query).arguments)

    screen = _titled(report.app.label, report.summary)
    _say_all(screen, (*report.notes, report.error), 0)
    if report.rows:
        screen.show("\n".join(("", *report.rows, "")), wrap=False)
    screen.say(report.extent, "dim")
    for label, query in logs.other_pages(report):
        _commands(screen, label, [asking(query)])
    _commands(screen, logs.ANOTHER_LOG, [asking(LogQuery(names=each.names)) for each in report.others])
    _commands(screen, logs.OF_A_CHILD, [command("logs", app.address) for app in report.children])
    _omitted(screen, report.unlisted, "log", "Ask by name.")


def _titled(name: str, summary: str) -> Screen:
    screen = Screen()
    screen.show(Text.assemble(screen.sentence(name, "bold"), " · ", screen.sentence(summary)))
    return screen


def _say_all(screen: Screen, lines: Iterable[str], indent: int = 2) -> None:
    for line in lines:
        screen.say(line, indent=indent)


def _commits(screen: Screen, commits: Sequence[GitCommit], omitted: int, now: datetime) -> None:
    _say_all(screen, (f"• {code(short(each.revision))} {history.about_commit(each, now)}" for each in commits))
    screen.say(history.more_commits(omitted), indent=2)


def _omitted(screen: Screen, number: int, noun: str, where: str) -> None:
    if number > 0:
        screen.show()
        screen.say(f"And {count(number, f'more {noun}')}. {where}")


def _unseen(screen: Screen, lines: Sequence[str]) -> None:
    if lines:
        screen.heading(wording.NOT_SEEN)
        _say_all(screen, lines)


def _commands(screen: Screen, title: str, commands: Sequence[str]) -> None:
    if commands:
        screen.heading(title)
        screen.show("\n".join(commands), 2, wrap=False)
