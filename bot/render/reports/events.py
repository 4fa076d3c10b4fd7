"""An app's events for Slack."""

from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import ask, footer
from bot.render.block_kit.blocks import Message, actions, context, fit, section
from bot.render.block_kit.menus import select
from bot.render.block_kit.mrkdwn import escape, plain
from diagnostics.reports.events import EventRow, EventsReport
from diagnostics.text.words import clock, code, code_list, cut
from handlers.commands.question import Question

_ROWS_IN_CHANNEL = 3
_NORMAL_ROWS_IN_THREAD = 8
_WHOLE = "Argo CD shows them all, in each object's Events tab."


def render_events(
    report: EventsReport, question: Question, now: datetime, *, in_thread: bool = False
) -> tuple[Message, Message | None]:
    name, summary = plain(report.app.label), escape(report.summary)
    warnings = sum(row.warning for row in report.rows)
    rows = [section(*_lines(row, now)) for row in report.rows[: warnings + _NORMAL_ROWS_IN_THREAD]]
    total = len(report.rows) + report.omitted
    children = [ask(app.label, question.verb, app, index) for index, app in enumerate(report.children)]
    closing = [
        *([context(" ".join(map(escape, report.unseen)))] if report.unseen else []),
        *([actions(*select("A child app's events", children))] if children else []),
    ]
    title, age = section(f"*{name}* · {summary}"), wording.age(report.taken_at, now)
    if in_thread or total <= _ROWS_IN_CHANNEL:
        tail = [*closing, *footer(question, report.link, age)]
        blocks = fit([[title], *([row] for row in rows)], "event", _WHOLE, total=total + 1, tail=tail)
        return Message(f"{name}: {summary}", blocks), None
    shown = min(warnings or _ROWS_IN_CHANNEL, _ROWS_IN_CHANNEL)
    blocks = [title, *rows[:shown], *closing, *footer(question, report.link, age, "more events follow")]
    rest = fit([[row] for row in rows[shown:]], "event", _WHOLE, total=total - shown)
    return Message(f"{name}: {summary}", blocks), Message(f"More events of {name}", rest)


def _lines(row: EventRow, now: datetime) -> list[str]:
    reason = f"*{plain(cut(row.reason, 60))}*" if row.reason else ""
    what = " ".join(filter(None, ("⚠️" * row.warning, reason, f"×{row.count:,}" if row.count > 1 else "")))
    where = "Argo CD" if row.objects[0].is_app else escape(code_list(row.objects, 1))
    when = clock(row.last_seen, now) if row.last_seen.timestamp() else ""
    return [" · ".join(filter(None, (what, where, when))), escape(code(row.message, 400)) if row.message else ""]
