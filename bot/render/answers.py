"""Picks the renderer for an answer."""

from collections.abc import Callable
from datetime import datetime
from typing import Any
from uuid import uuid4

from bot.render.block_kit.blocks import Message, context
from bot.render.block_kit.mrkdwn import escape
from bot.render.diagnosis.message import render_diagnosis
from bot.render.first_step import first_diagnosis, first_fixes, saying_what_git_adds, saying_what_is_read
from bot.render.fixes.answers import render_fixes
from bot.render.reports.audit import render_audit
from bot.render.reports.check import first_check, render_check
from bot.render.reports.diff import render_diff
from bot.render.reports.events import render_events
from bot.render.reports.history import render_history
from bot.render.reports.logs import render_logs
from bot.render.reports.mutes import render_mutes
from bot.render.reports.status import render_status
from bot.render.reports.text_report import render_text
from diagnostics.fleet.status import StatusReport
from diagnostics.model.check import CheckReport
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.reports.diff import DiffReport
from diagnostics.reports.events import EventsReport
from diagnostics.reports.fixes import FixReport
from diagnostics.reports.history import HistoryReport
from diagnostics.reports.logs import LogReport
from handlers.commands.mute_service import MuteReport
from handlers.commands.question import Question
from handlers.commands.replies import Answer
from handlers.commands.reports import AuditReport, Report, TextReport

_RENDERERS: dict[type, Callable[[Any, Question, datetime], tuple[Message, Message | None]]] = {
    AuditReport: render_audit,
    CheckReport: render_check,
    DiffReport: render_diff,
    EventsReport: render_events,
    HistoryReport: render_history,
    LogReport: render_logs,
    MuteReport: render_mutes,
    StatusReport: render_status,
    TextReport: render_text,
}
_AS_ONE_MESSAGE: dict[type, Callable[..., tuple[Message, Message | None]]] = {
    EventsReport: render_events,
    LogReport: render_logs,
}


def render(answer: Answer, now: datetime) -> tuple[Message, Message | None]:
    """The message for the channel, and the one for its thread if there is more to say."""
    report, question = answer.report, answer.question
    if answer.still_reading:
        headline, details = _first_step(report, question, now)
        headline = saying_what_is_read(headline, answer.still_reading, uuid4().hex)
    elif isinstance(report, Diagnosis):
        headline, details = render_diagnosis(report, question, now, answer.offers)
    elif isinstance(report, FixReport):
        headline, details = render_fixes(report, question, now, answer.offers)
    elif answer.in_thread and type(report) in _AS_ONE_MESSAGE:
        headline, details = _AS_ONE_MESSAGE[type(report)](report, question, now, in_thread=True)
    else:
        headline, details = _RENDERERS[type(report)](report, question, now)
    if answer.still_in_git:
        headline = saying_what_git_adds(headline, answer.still_in_git, uuid4().hex)
    if answer.remarks:
        headline = Message(headline.text, [*headline.blocks, context(*map(escape, answer.remarks))])
    return headline, details


def _first_step(report: Report, question: Question, now: datetime) -> tuple[Message, Message | None]:
    """Only a diagnosis has its thread at once. Every other waits, since it would have to be written again."""
    if isinstance(report, Diagnosis):
        return first_diagnosis(report, question, now)
    if isinstance(report, FixReport):
        return first_fixes(report, question, now), None
    if isinstance(report, CheckReport):
        return first_check(report, question, now), None
    return _RENDERERS[type(report)](report, question, now)[0], None
