"""The reply below a diagnosis: all that its five lines leave out."""

from collections.abc import Sequence

from bot.render import wording
from bot.render.block_kit.blocks import Block, Message, context, fit, section
from bot.render.block_kit.mrkdwn import escape, link, plain, preformatted
from bot.render.diagnosis.like_findings import LikeFindings, like_findings
from bot.render.diagnosis.short_form import short_form
from bot.render.fixes.previews import preview_blocks
from diagnostics.analysis.catalogue import CauseKind
from diagnostics.model.diagnosis import Cause, Diagnosis, Evidence, Verdict
from diagnostics.rules import CAUSES
from diagnostics.text.words import code, count, sentences
from handlers.proposals.offers import Offer

MOST_EVIDENCE = 4
ACCOUNT = "account"
"""The id of the block that tells the state in full. Its ages differ at every look."""
_MOST_ALIKE = 15


def thread_of(diagnosis: Diagnosis, offers: Sequence[Offer] = ()) -> Message | None:
    healthy = diagnosis.verdict is Verdict.HEALTHY
    previews = preview_blocks(offers, () if healthy else diagnosis.withheld)
    if healthy and not (diagnosis.causes or diagnosis.unseen or previews):
        return None
    findings = like_findings(diagnosis.causes)
    led = findings.pop(0) if findings and diagnosis.verdict is not Verdict.UNKNOWN else None
    first = [_account(diagnosis, led), *previews, *(_evidence(diagnosis, led) if led else ())]
    whole = f"`argo-why why {plain(diagnosis.app.address)}` shows them all."
    blocks = fit([first, *map(_other_finding, findings)], "finding", whole, tail=_tail(diagnosis))
    return Message(f"Evidence for {plain(diagnosis.app.label)}", blocks)


def _links(cause: Cause) -> str:
    return " · ".join(link(address, label) for label, address in cause.links)


def _account(diagnosis: Diagnosis, led: LikeFindings | None) -> Block:
    where = f", in the namespace {escape(code(diagnosis.namespace))}" if diagnosis.namespace else ""
    state = f"*In Argo CD:* {plain(diagnosis.state)}{where}."
    return section(state, *(_left_out(diagnosis, led.first) if led else ())) | {"block_id": ACCOUNT}


def _left_out(diagnosis: Diagnosis, cause: Cause) -> list[str]:
    """Each part that the channel has shortened is whole here, so that it reads alone."""
    short, explanation, advice = short_form(cause), wording.explanation(cause), wording.advice(cause)
    is_shown = explanation == short.explanation and diagnosis.verdict is not Verdict.HEALTHY
    return [
        "" if is_shown else escape(explanation),
        sentences(escape(wording.origin(diagnosis, cause)), _links(cause)),
        *map(escape, diagnosis.notes),
        f"*The whole advice:* {escape(advice)}" if any(each in advice for each in cause.asides) else "",
    ]


def _tail(diagnosis: Diagnosis) -> list[Block]:
    tail = []
    if diagnosis.unseen:
        tail.append(section("*What I could not see*", *(f"• {escape(line)}" for line in diagnosis.unseen)))
    if commands := list(dict.fromkeys(command for cause in diagnosis.causes[:2] for command in cause.commands)):
        caution = escape(wording.log_in_first(diagnosis.app))
        tail.append(section("*Check it by hand*", caution, preformatted("\n".join(commands), 1500)))
    return tail


def _evidence(diagnosis: Diagnosis, findings: LikeFindings) -> list[Block]:
    cause = findings.first
    chain = " → ".join(map(plain, diagnosis.chain)) if diagnosis.chain != (str(cause.resource),) else ""
    return [
        *alike_blocks(findings),
        *patch_blocks(findings),
        section(f"*Evidence* for `{cause.id}`", chain, escape(wording.also_affected(cause))),
        *quotation_blocks(cause.evidence, 2400),
        *([_about(CAUSES[cause.id])] if cause.id in CAUSES else []),
    ]


def quotation_blocks(evidence: Sequence[Evidence], room_for_the_first: int) -> list[Block]:
    return [
        section(plain(item.source), preformatted(item.text, 900 if index else room_for_the_first))
        for index, item in enumerate(evidence[:MOST_EVIDENCE])
        if item.text
    ]


def _about(kind: CauseKind) -> Block:
    """From the manual, which someone on a phone cannot open."""
    return context(f"About `{kind.id}`: {escape(kind.gist)} {link(kind.reference, 'Read more')}")


def alike_blocks(findings: LikeFindings) -> list[Block]:
    lines = findings.lines()
    more = f"• And {count(len(lines) - _MOST_ALIKE, 'other')}." if len(lines) > _MOST_ALIKE else ""
    return [section(f"*{wording.THE_SAME_FAULT}*", *map(escape, lines[:_MOST_ALIKE]), more)] if lines else []


def patch_blocks(findings: LikeFindings) -> list[Block]:
    return [
        section(
            sentences(
                f"*{escape(patch.purpose) or 'The change to make.'}*",
                escape(patch.where),
                patch.link and link(patch.link, "Open the file"),
            ),
            preformatted(patch.to_paste.rstrip(), 2500),
        )
        for patch in findings.patches
    ]


def _other_finding(findings: LikeFindings) -> list[Block]:
    cause = findings.first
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
    return [section(*map(escape, lines), _links(cause), *proof), *alike_blocks(findings), *patch_blocks(findings)]
