"""An app's events for Slack."""

from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import ask, footer
from bot.render.block_kit.blocks import Message, actions, context, fit, section
from bot.render.block_kit.menus import select
from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.report_wording.events import ALL_EVENTS, OF_A_CHILD, event_lines
from bot.render.reports.markup import MRKDWN
from diagnostics.reports.events import EventsReport
from handlers.commands.question import Question

_ROWS_IN_CHANNEL = 3
_NORMAL_ROWS_IN_THREAD = 8


def render_events(
    report: EventsReport, question: Question, now: datetime, *, in_thread: bool = False
) -> tuple[Message, Message | None]:
    name, summary = plain(report.app.label), escape(report.summary)
    warnings = sum(row.warning for row in report.rows)
    rows = [section(*event_lines(row, now, MRKDWN)) for row in report.rows[: warnings + _NORMAL_ROWS_IN_THREAD]]
    total = len(report.rows) + report.omitted
    children = [ask(app.label, question.verb, app, index) for index, app in enumerate(report.children)]
    closing = [
        *([context(" ".join(map(escape, report.unseen)))] if report.unseen else []),
        *([actions(*select(OF_A_CHILD, children))] if children else []),
    ]
    title, age = section(f"*{name}* · {summary}"), wording.age(report.taken_at, now)
    if in_thread or total <= _ROWS_IN_CHANNEL:
        tail = [*closing, *footer(question, report.link, age)]
        blocks = fit([[title], *([row] for row in rows)], "event", ALL_EVENTS, total=total + 1, tail=tail)
        return Message(f"{name}: {summary}", blocks), None
    shown = min(warnings or _ROWS_IN_CHANNEL, _ROWS_IN_CHANNEL)
    blocks = [title, *rows[:shown], *closing, *footer(question, report.link, age, "more events follow")]
    rest = fit([[row] for row in rows[shown:]], "event", ALL_EVENTS, total=total - shown)
    return Message(f"{name}: {summary}", blocks), Message(f"More events of {name}", rest)
