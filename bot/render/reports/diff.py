"""The answer to `diff`."""

from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import footer
from bot.render.block_kit.blocks import Message, context, fit, section
from bot.render.block_kit.mrkdwn import escape, plain, preformatted
from bot.render.report_wording.diff import changed_fields, gist, legend, whole_diff, whole_objects
from diagnostics.reports.diff import DiffReport
from handlers.commands.question import Question

_SHOWN_IN_CHANNEL = 3


def render_diff(report: DiffReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    name, shown = plain(report.app.label), report.objects[:_SHOWN_IN_CHANNEL]
    more = f"and {report.total - len(shown):,} more" if shown and report.total > len(shown) else ""
    lines = map(escape, (*map(gist, shown), more, *report.unseen))
    blocks = [
        section(f"*{name}* · {escape(report.summary)}", *lines),
        *footer(question, report.link, wording.age(report.taken_at, now)),
    ]
    return Message(f"{name}: {escape(report.summary)}", blocks), _details(report) if shown else None


def _details(report: DiffReport) -> Message:
    name = plain(report.app.qualified)
    rows = [section(escape(sentence)) for sentence in whole_objects(report.objects)]
    for fields in (changed_fields(item, report.taken_at) for item in report.objects if item.changes):
        rows.append(section(escape(fields.title), preformatted("\n".join(fields.lines), 2000), fields.omitted))
    total = len(rows) + report.total - len(report.objects)
    blocks = fit([[row] for row in rows], "object", whole_diff(name), total=total)
    key = legend(report.objects, name)
    return Message(f"Diff of {plain(report.app.label)}", [*([context(key)] if key else []), *blocks])
