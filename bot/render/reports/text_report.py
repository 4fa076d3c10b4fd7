"""A `TextReport` for Slack."""

from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import footer
from bot.render.block_kit.blocks import Message, fit, section
from bot.render.block_kit.mrkdwn import escape, plain, preformatted
from handlers.commands.question import Question
from handlers.commands.reports import TextReport

_LONGEST_EVIDENCE = 2400


def render_text(report: TextReport, question: Question, now: datetime) -> tuple[Message, Message | None]:
    title = plain(report.title)
    blocks = [
        section(f"*{title}* · " + "\n".join(map(escape, report.sentences))),
        # In a block of its own, so that long sentences cannot push it out.
        *([section(*map(escape, report.unseen))] if report.unseen else []),
        *footer(question, report.link, wording.age(report.taken_at, now)),
    ]
    headline = Message(": ".join([title, *map(escape, report.sentences[:1])]), blocks)
    excerpts = [
        [section(plain(item.source), preformatted(item.text, _LONGEST_EVIDENCE))]
        for item in report.evidence
        if item.text
    ]
    if not excerpts:
        return headline, None
    return headline, Message(f"Evidence for {title}", fit(excerpts, "excerpt", ""))
