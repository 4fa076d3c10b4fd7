"""A diagnosis for Slack: one short message, and the evidence for its thread."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.actions import check_again, footer
from bot.render.blocks import Block, Message, context, fit, section
from bot.render.fixes import offer_blocks, withheld_lines
from bot.render.mrkdwn import escape, link, plain, preformatted
from diagnostics.analysis.catalogue import CauseKind
from diagnostics.analysis.verdict import is_well_but_for_hidden_children
from diagnostics.model.diagnosis import Cause, Diagnosis, Verdict
from diagnostics.rules import CAUSES
from diagnostics.text.words import sentences
from handlers.commands.question import Question
from handlers.proposals.offers import Offer

MOST_EVIDENCE = 4
_WHEN_HIDDEN = "*Do this:* Have someone ask me who may see them all, such as your platform team."
_WHEN_UNKNOWN = "*Do this:* Check again in a moment, or look at the app in Argo CD."


def render_diagnosis(
    diagnosis: Diagnosis, question: Question, now: datetime, offers: Sequence[Offer] = ()
) -> tuple[Message, Message | None]:
    fixes = [block for offer in offers for block in offer_blocks(offer)]
    emoji, verdict = wording.VERDICTS[diagnosis.verdict]
    name = plain(diagnosis.app.label)
    title = f"{emoji} *{name}* on {plain(wording.place(diagnosis))} · "
    age = wording.age(diagnosis.taken_at, now)
    details = _details(diagnosis) if diagnosis.causes or diagnosis.unseen else None
    if diagnosis.verdict is Verdict.HEALTHY:
        line = title + " · ".join([plain(diagnosis.state), *wording.more_to_read(diagnosis), age])
        notes = [sentences(cause.summary, cause.advice) for cause in diagnosis.causes[:1]]
        asides = map(escape, [sentences(diagnosis.live, diagnosis.checked), *notes])
        return Message(f"{name} is healthy", [section(line, *asides, accessory=check_again(question)), *fixes]), details

    lead, body = _lead(diagnosis)
    blocks = [
        section(f"{title}*{verdict}* · {plain(wording.state_line(diagnosis))}", f"*{lead}*", *body),
        *fixes,
        *(
            [context("Why there is no button for:\n" + "\n".join(withheld_lines(diagnosis.withheld)))]
            if diagnosis.withheld
            else []
        ),
        *footer(question, diagnosis.link, age, *wording.more_to_read(diagnosis)),
    ]
    return Message(f"{name}: {verdict}. {lead}", blocks), details


def _lead(diagnosis: Diagnosis) -> tuple[str, list[str]]:
    if diagnosis.verdict is Verdict.UNKNOWN:
        advice = _WHEN_HIDDEN if is_well_but_for_hidden_children(diagnosis) else _WHEN_UNKNOWN
        return escape(diagnosis.verdict_reason), [*map(escape, diagnosis.unseen[:2]), advice]
    cause = diagnosis.causes[0]
    advice = sentences(diagnosis.verdict_reason, wording.advice(cause))
    return escape(cause.summary), [
        escape(sentences(wording.explanation(cause), wording.others_hit(diagnosis), diagnosis.impact)),
        sentences(escape(wording.origin(diagnosis, cause)), _change_links(cause)),
        *map(escape, diagnosis.notes),
        f"*Do this:* {escape(advice)}",
    ]


def _change_links(cause: Cause) -> str:
    return " · ".join(link(address, label) for label, address in cause.links)


def _details(diagnosis: Diagnosis) -> Message:
    led = diagnosis.verdict is not Verdict.UNKNOWN
    groups = [
        _evidence(diagnosis, cause) if led and index == 0 else _other_finding(cause)
        for index, cause in enumerate(diagnosis.causes)
    ]
    tail = []
    if diagnosis.unseen:
        tail.append(section("*What I could not see*", *(f"• {escape(line)}" for line in diagnosis.unseen)))
    if commands := list(dict.fromkeys(command for cause in diagnosis.causes[:2] for command in cause.commands)):
        tail.append(
            section(
                "*Check it by hand*",
                escape(wording.log_in_first(diagnosis.app)),
                preformatted("\n".join(commands), 1500),
            )
        )
    whole = f"`argo-why why {plain(diagnosis.app.address)}` shows them all."
    return Message(f"Evidence for {plain(diagnosis.app.label)}", fit(groups, "finding", whole, tail=tail))


def _evidence(diagnosis: Diagnosis, cause: Cause) -> list[Block]:
    chain = " → ".join(map(plain, diagnosis.chain))
    return [
        *_patches(cause),
        section(f"*Evidence* for `{cause.id}`", chain, escape(wording.also_affected(cause))),
        *(
            section(plain(item.source), preformatted(item.text, 2400 if index == 0 else 900))
            for index, item in enumerate(cause.evidence[:MOST_EVIDENCE])
            if item.text
        ),
        *([_about(CAUSES[cause.id])] if cause.id in CAUSES else []),
    ]


def _about(kind: CauseKind) -> Block:
    """From the manual, which someone on a phone cannot open."""
    return context(f"About `{kind.id}`: {escape(kind.gist)} {link(kind.reference, 'Read more')}")


def _patches(cause: Cause) -> list[Block]:
    return [
        section(
            sentences("*The change to make.*", escape(patch.where), patch.link and link(patch.link, "Open the file")),
            preformatted(patch.to_paste.rstrip(), 2500),
        )
        for patch in cause.patches
    ]


def _other_finding(cause: Cause) -> list[Block]:
    lines = [
        f"*Also* (`{cause.id}`): {cause.summary}",
        sentences(
            wording.explanation(cause),
            wording.blame(cause),
            wording.also_affected(cause),
            wording.advice(cause),
        ),
    ]
    proof = [preformatted(item.text, 500) for item in cause.evidence[:1] if item.text]
    return [section(*map(escape, lines), _change_links(cause), *proof), *_patches(cause)]
