"""The words of `events`."""

from datetime import datetime

from bot.render.report_wording.markup import Markup
from diagnostics.reports.events import EventRow
from diagnostics.text.words import clock, code, code_list, cut

ALL_EVENTS = "Argo CD shows them all, in each object's Events tab."
OF_A_CHILD = "A child app's events"


def event_lines(row: EventRow, now: datetime, markup: Markup) -> list[str]:
    reason = markup.bold(markup.name(cut(row.reason, 60))) if row.reason else ""
    what = " ".join(filter(None, ("⚠️" * row.warning, reason, f"×{row.count:,}" if row.count > 1 else "")))
    where = "Argo CD" if row.objects[0].is_app else markup.sentence(code_list(row.objects, 1))
    when = clock(row.last_seen, now) if row.last_seen.timestamp() else ""
    return [
        " · ".join(filter(None, (what, where, when))),
        markup.sentence(code(row.message, 400)) if row.message else "",
    ]
