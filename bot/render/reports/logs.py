"""A log for Slack."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import ask, asking, check_again, footer, open_argo_cd
from bot.render.block_kit.blocks import LONGEST_SECTION, Block, Message, actions, context, section
from bot.render.block_kit.menus import select
from bot.render.block_kit.mrkdwn import escape, plain, preformatted
from bot.render.report_wording.logs import ANOTHER_LOG, OF_A_CHILD, other_pages
from diagnostics.reports.logs import LogQuery, LogReport
from handlers.commands import events
from handlers.commands.logs import logs_question
from handlers.commands.question import Question

_ROWS_IN_CHANNEL = 8
_CHARACTERS_IN_CHANNEL = 500
_ROWS_AT_A_GLANCE = 4
_LONGEST_BLOCK = LONGEST_SECTION - 100


def render_logs(
    report: LogReport, _: Question, now: datetime, *, in_thread: bool = False
) -> tuple[Message, Message | None]:
    name, age = plain(report.app.label), wording.age(report.taken_at, now)
    # The report's own query, which holds a workload that stood for the app's name.
    question = logs_question(report.app, report.query)
    text = f"{name}: {escape(report.summary)}"
    is_short = len(report.rows) <= _ROWS_IN_CHANNEL and sum(map(len, report.rows)) <= _CHARACTERS_IN_CHANNEL
    error = "" if is_short and len(report.rows) <= _ROWS_AT_A_GLANCE else report.error
    title = section(f"*{name}* · {escape(report.summary)}", *map(escape, report.notes), escape(error))
    lines = [section(preformatted(part, _LONGEST_BLOCK)) for part in _parts(report.rows)]
    unlisted = f"{report.unlisted:,} more than the menu holds: ask by name" if report.unlisted else ""
    remarks = escape(report.extent), unlisted
    if is_short or in_thread:
        buttons = actions(*_controls(report), check_again(question), *open_argo_cd(report.link))
        return Message(text, [title, *lines, buttons, context(*remarks, age[0].upper() + age[1:])]), None
    controls = [actions(*found)] if (found := _controls(report)) else []
    headline = Message(text, [title, *footer(question, report.link, age, "the lines follow")])
    return headline, Message(f"Log of {name}", [*lines, *controls, context(*remarks)])


def _parts(rows: Sequence[str]) -> Iterator[str]:
    """Each fits a section, whose own cut would take the end of the log."""
    part = ""
    for row in rows:
        if part and len(escape(part + row)) >= _LONGEST_BLOCK:
            yield part.rstrip()
            part = ""
        part += f"{row}\n"
    if part:
        yield part.rstrip()


def _controls(report: LogReport) -> list[Block]:
    def button(label: str, query: LogQuery, index: int) -> Block:
        return asking(label, logs_question(report.app, query), index)

    buttons = [button(label, query, index) for index, (label, query) in enumerate(other_pages(report))]
    if not report.rows:
        buttons.append(ask("Events", events.COMMAND.verb, report.app, 2))
    others = [button(each.label, LogQuery(names=each.names), index) for index, each in enumerate(report.others, 3)]
    children = [
        asking(app.label, logs_question(app, LogQuery()), index)
        for index, app in enumerate(report.children, 3 + len(others))
    ]
    return [*buttons, *select(ANOTHER_LOG, others), *select(OF_A_CHILD, children, 1)]
