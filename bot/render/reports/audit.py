"""The audit log for Slack."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from bot.render.block_kit.actions import check_again
from bot.render.block_kit.blocks import Message, context, fit, section
from bot.render.block_kit.mrkdwn import escape, linked, mention, plain
from bot.render.fixes.progress import OUTCOMES, WRITES, news_sign, roles
from diagnostics.text.words import clock, code, count, listing, sentences
from handlers.commands.question import Question
from handlers.commands.reports import AuditReport
from handlers.proposals.audit_log import AuditEntry, AuditEvent
from handlers.proposals.proposal import FixOutcome


def render_audit(report: AuditReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    scope = f" of {escape(code(report.subject))}" if report.subject else ""
    title = f"*The audit log{scope}*, newest first" if report.stories else f"The audit log{scope} is empty."
    groups = [[section(*_fix_lines(entries, now))] for entries in report.stories]
    whole = sentences("" if report.subject else "Name an app to narrow it down.", "My own log has every entry.")
    blocks = fit(groups, "fix", whole)
    if report.more:
        # How many there are is not known, so this takes the place of a count of those that were cut.
        blocks = [*(block for block in blocks if block["type"] == "section"), context(f"There are older ones. {whole}")]
    return Message("The audit log", [section(title, accessory=check_again(question)), *blocks]), None


def _fix_lines(entries: Sequence[AuditEntry], now: datetime) -> list[str]:
    first = entries[0]
    what = (
        f"*{plain(first.app.label)}* · `{first.fix}` · fix `{first.proposal}`"
        if first.app
        else "*An expired or unknown button*"
    )
    writes = {entry.detail: entry.result for entry in entries if entry.event in (AuditEvent.SENDING, AuditEvent.SENT)}
    refused: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        if entry.event is AuditEvent.REFUSED:
            refused[entry.detail].append(entry.user)
    return [
        what,
        " · ".join(filter(None, (clock(first.at, now), *_people(entries)))),
        *(
            f"• The approval of {mention(entry.user)} lapsed: no longer an approver."
            for entry in entries
            if entry.event is AuditEvent.LAPSED
        ),
        *(f"• {escape(action)}: {_WRITES.get(state, state)}" for action, state in writes.items()),
        *(_ending(entry) for entry in entries if entry.event is AuditEvent.ENDED),
        *(
            f"• Refused {count(len(users), 'click')} by {listing(map(mention, dict.fromkeys(users)))}: {escape(why)}"
            for why, users in refused.items()
        ),
    ]


def _people(entries: Sequence[AuditEntry]) -> list[str]:
    """By their clicks, since an old entry's `asked_by` may be whoever typed the question."""
    requester = next((entry.user for entry in entries if entry.event in (AuditEvent.ASKED, AuditEvent.APPROVED)), "")
    last_word = {
        entry.user: entry.event for entry in entries if entry.event in (AuditEvent.APPROVED, AuditEvent.LAPSED)
    }
    return roles(
        requester, [user for user, event in last_word.items() if event is AuditEvent.APPROVED], entries[-1].risk
    )


_WRITES: dict[str, str] = {state.value: words for state, words in WRITES.items()}


def _ending(entry: AuditEntry) -> str:
    emoji = next((sign for outcome, sign in OUTCOMES.items() if outcome == entry.result), "⛔")
    verb = "rejected" if entry.result == FixOutcome.REJECTED else "pressed"
    emoji = news_sign(entry.news) if entry.news else emoji
    detail = linked(entry.detail, entry.pull_request, "its pull request")
    return f"{emoji} {detail}" + (f" ({verb} by {mention(entry.user)})" if entry.user else "")
