"""The first step of an answer: what is known already, and what is still being read."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import footer
from bot.render.block_kit.blocks import Message, context, section
from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.diagnosis.message import render_diagnosis
from diagnostics.analysis.linking import NAME_NO_FAULT
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.reports.fixes import FixReport
from diagnostics.text.words import listing
from handlers.commands.question import Question

STILL_READING = "still-reading:"
"""Begins the id of the block that the whole answer no longer has."""


def first_diagnosis(diagnosis: Diagnosis, question: Question, now: datetime) -> tuple[Message, Message | None]:
    """It names only a cause that a rule has found. Anything less may yet turn into one."""
    lead = next((cause for cause in diagnosis.causes if not cause.harmless), None)
    if lead and lead.id not in NAME_NO_FAULT and diagnosis.verdict is not Verdict.UNKNOWN:
        # Until the blame is known, the last deploy would read as the culprit.
        return render_diagnosis(diagnosis.but(withheld=(), last_deploy=""), question, now)
    name = plain(diagnosis.app.label)
    line = f"⏳ *{name}* on {plain(diagnosis.cluster)} · *checking* · Argo CD says {plain(diagnosis.state)}"
    blocks = [section(line), *footer(question, diagnosis.link, wording.age(diagnosis.taken_at, now))]
    return Message(f"Checking {name}", blocks), None


def first_fixes(report: FixReport, question: Question, now: datetime) -> Message:
    name = plain(report.app.label)
    line = f"⏳ *{name}* · I am checking which fixes are safe."
    blocks = [section(line), *footer(question, report.link, wording.age(report.taken_at, now))]
    return Message(f"Checking the fixes for {name}", blocks)


def saying_what_is_read(headline: Message, subjects: Sequence[str], mark: str) -> Message:
    return _noting(headline, f"⏳ Still reading {escape(listing(subjects, 3))}. The whole answer follows.", mark)


def saying_what_git_adds(headline: Message, subjects: Sequence[str], mark: str) -> Message:
    return _noting(headline, f"⏳ Still reading {escape(listing(subjects, 2))}. The rest of this answer stands.", mark)


def _noting(headline: Message, note: str, mark: str) -> Message:
    return replace(headline, blocks=[*headline.blocks, context(note) | {"block_id": f"{STILL_READING}{mark}"}])


def first_step_mark(message: Message) -> str:
    """Tells one first step from another. Empty for any other message."""
    ids = (str(block.get("block_id", "")) for block in message.blocks)
    return next((each for each in ids if each.startswith(STILL_READING)), "")
