"""A diagnosis for Slack: five lines for the channel, and all the rest for their thread."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import age_line, check_again
from bot.render.block_kit.blocks import Message, actions, section
from bot.render.block_kit.mrkdwn import escape, link, plain
from bot.render.diagnosis.action_row import MOST_FIX_BUTTONS, action_row
from bot.render.diagnosis.like_findings import like_findings
from bot.render.diagnosis.short_form import short_form
from bot.render.diagnosis.thread import thread_of
from bot.render.fixes.previews import fix_buttons
from diagnostics.analysis.unseen import NO_BLAME
from diagnostics.analysis.verdict import is_well_but_for_hidden_children
from diagnostics.model.diagnosis import Diagnosis, Verdict
from diagnostics.text.words import count, sentences
from handlers.commands.question import Question
from handlers.proposals.offers import Offer

_ROOM_FOR_GAPS = 450
_NOT_BLAMED = f"I could not read what the deploy changed. {NO_BLAME}"
_WHEN_HIDDEN = "Have someone ask me who may see them all, such as your platform team."
_WHEN_UNKNOWN = "Check again in a moment, or look at the app in Argo CD."


def render_diagnosis(
    diagnosis: Diagnosis, question: Question, now: datetime, offers: Sequence[Offer] = ()
) -> tuple[Message, Message | None]:
    emoji, verdict = wording.verdict(diagnosis)
    name = plain(diagnosis.app.label)
    title = f"{emoji} *{name}* on {plain(diagnosis.cluster)}"
    age, remarks = wording.age(diagnosis.taken_at, now), _remarks(diagnosis, offers)
    thread = thread_of(diagnosis, offers)
    if diagnosis.verdict is Verdict.HEALTHY:
        line = " · ".join([title, plain(diagnosis.state), *remarks, age])
        notes = [sentences(short.summary, short.advice) for short in map(short_form, diagnosis.causes[:1])]
        lines = map(escape, [sentences(diagnosis.live, diagnosis.checked), *notes])
        row = [actions(*buttons)] if (buttons := fix_buttons(offers)[:MOST_FIX_BUTTONS]) else []
        return Message(f"{name} is healthy", [section(line, *lines, accessory=check_again(question)), *row]), thread

    lead, body = _what_is_unknown(diagnosis) if diagnosis.verdict is Verdict.UNKNOWN else _cause(diagnosis)
    blocks = [
        section(f"{title} · *{verdict}* · {_impact(diagnosis)}", *body),
        action_row(diagnosis, question, offers),
        age_line(age, *remarks),
    ]
    return Message(f"{name}: {verdict}. {lead}", blocks), thread


def _impact(diagnosis: Diagnosis) -> str:
    """What its users feel. Where no pod tells that, Argo CD's state."""
    if impact := diagnosis.impact.removesuffix("."):
        return escape(impact[0].lower() + impact[1:])
    return plain(wording.state_line(diagnosis))


def _what_is_unknown(diagnosis: Diagnosis) -> tuple[str, list[str]]:
    reason = escape(diagnosis.verdict_reason)
    advice = _WHEN_HIDDEN if is_well_but_for_hidden_children(diagnosis) else _WHEN_UNKNOWN
    gaps = diagnosis.unseen[:2] if len("".join(diagnosis.unseen[:2])) <= _ROOM_FOR_GAPS else diagnosis.unseen[:1]
    return reason, [f"*{reason}*", *map(escape, gaps), f"*Do this:* {advice}"]


def _cause(diagnosis: Diagnosis) -> tuple[str, list[str]]:
    cause = diagnosis.causes[0]
    short = short_form(cause)
    is_unblamed = not cause.change and any(line.endswith(NO_BLAME) for line in diagnosis.unseen)
    links = (cause.change.links if cause.change else []) or cause.links
    return escape(short.summary), [
        escape(sentences(f"*{short.summary}*", short.explanation, wording.others_hit(diagnosis))),
        sentences(
            escape(sentences(short.blame, _NOT_BLAMED if is_unblamed else "")),
            *(link(address, label) for label, address in links[:1]),
        ),
        f"*Do this:* {escape(sentences(diagnosis.verdict_reason, short.advice))}",
    ]


def _remarks(diagnosis: Diagnosis, offers: Sequence[Offer]) -> list[str]:
    """What a reader must know to be missing from these lines."""
    # Whatever is committed may wait for someone to end the rollback.
    rolled_back = diagnosis.rollback and diagnosis.rollback in diagnosis.notes
    pressable = len(fix_buttons(offers))
    unshown = max(0, pressable - MOST_FIX_BUTTONS)
    groups = like_findings(diagnosis.causes)
    return [
        *(["it runs a rollback"] if rolled_back else []),
        *([f"{count(unshown, 'more fix', 'more fixes')} under All fixes"] if unshown else []),
        *(["a fix to run by hand follows"] if pressable < len(offers) else []),
        *wording.more_to_read(diagnosis.but(causes=tuple(group.first for group in groups))),
    ]
