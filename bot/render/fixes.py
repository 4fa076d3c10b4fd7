"""Fixes before the click: their buttons and previews, and the answer to `fix`."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.actions import footer
from bot.render.blocks import Block, Message, button, confirmation, context, pages, section
from bot.render.mrkdwn import escape, linked, plain, preformatted
from diagnostics.fixes.plan import FixPlan
from diagnostics.model.diagnosis import Fix, WithheldFix
from diagnostics.model.git import PullRequest
from diagnostics.reports.fixes import FixReport
from diagnostics.text.words import code_list, count, sentences
from handlers.commands.question import Question
from handlers.fixes.approvals import Action
from handlers.proposals.offers import Offer
from handlers.proposals.proposal import Proposal

PREVIEW = "preview:"
"""Begins the id of each block that goes when its fix's button does."""
LASTING = ":lasting"
"""Ends the id of a pull request's preview, which another fix does not make stale."""
_LONGEST_DIALOG = 300


def fix_button(proposal: Proposal, action: Action = Action.PRESS) -> Block:
    plan = proposal.plan
    risk = f"Risk: {wording.RISKS[plan.risk]}."
    text = sentences(f"{plan.app.label}: {plan.summary}", risk, *plan.warnings).replace("`", "")
    if len(text) > _LONGEST_DIALOG:
        text = sentences(risk, "Read its preview first.", f"{plan.app.label}: {plan.summary}").replace("`", "")
    more: Block = {} if plan.risk == "safe" else {"confirm": confirmation(plan.label, text, "Go ahead", "Cancel")}
    more |= {"style": "danger"} if plan.risk == "destructive" else {}
    if action is Action.APPROVE:
        return button("Approve", action, value=proposal.id, **more)
    return button(plan.label, f"{action}:{proposal.tag}", value=proposal.id, **more)


def preview_lines(fix: Fix) -> list[str]:
    """What will happen, and to which objects."""
    named = " ".join([fix.summary, *fix.changes, *fix.warnings])
    objects = f"It touches {code_list(fix.objects, 10)}." if any(str(ref) not in named for ref in fix.objects) else ""
    changes = (f"• {change}" for change in fix.changes)
    return [escape(line) for line in (sentences(fix.summary, objects), *changes, sentences(*fix.warnings))]


def title(fix: Fix) -> str:
    return f"*{plain(fix.label)}* · {wording.RISKS[fix.risk]}"


def command(fix: Fix) -> str:
    if not fix.command:
        return ""
    caution = escape(wording.log_in_first(fix.app)) if isinstance(fix, FixPlan) else ""
    return "\n".join(filter(None, (caution, preformatted(fix.command, 2500))))


def offer_blocks(offer: Offer) -> list[Block]:
    plan, proposal = offer.plan, offer.proposal
    if proposal is None:
        obstacle = f"No button: {escape(offer.obstacle)} " if offer.obstacle else ""
        by_hand = f"By hand:\n{command(plan)}" if plan.command else ""
        return [section(title(plan), *preview_lines(plan)), *footnote(obstacle + by_hand)]
    blocks = [section(title(plan), *preview_lines(plan), accessory=fix_button(proposal)), *footnote(command(plan))]
    mark = LASTING if plan.edit else ""
    return [block | {"block_id": f"{PREVIEW}{proposal.id}:{index}{mark}"} for index, block in enumerate(blocks)]


def footnote(text: str) -> list[Block]:
    return [context(text)] if text else []


def with_link(text: str, pull_request: PullRequest | None) -> str:
    """Escapes a sentence, and turns the address of its pull request into a link."""
    return linked(text, pull_request.link, f"pull request #{pull_request.number}") if pull_request else escape(text)


def withheld_lines(withheld: Sequence[WithheldFix]) -> list[str]:
    ids: dict[str, list[str]] = defaultdict(list)
    for each in withheld:
        ids[each.reason].append(f"`{each.id}`")
    return [f"• {', '.join(names)}: {escape(reason)}" for reason, names in ids.items()]


def render_fixes(
    report: FixReport, question: Question, now: datetime, offers: Sequence[Offer] = ()
) -> tuple[Message, Message | None]:
    name = plain(report.app.label)
    offers = offers or [Offer(plan) for plan in (*report.helpful, *report.others)]
    helpful = [offer for offer in offers if offer.plan in report.helpful]
    others = [offer for offer in offers if offer not in helpful and not offer.obstacle]
    barred = [WithheldFix(id=o.plan.id, reason=o.obstacle) for o in offers if o not in helpful and o.obstacle]
    if helpful:
        lead = "This would help:"
    else:
        lead = "No button fixes that: `why` says what to do." if report.cause else "I find nothing wrong with it."
    rest = f"Next: {count(len(others), 'other possible fix', 'other possible fixes')}, and why the rest are not"
    blocks = [
        section(f"*{name}* · {escape(sentences(report.cause, lead))}"),
        *(block for offer in helpful for block in offer_blocks(offer)),
        *footer(question, report.link, wording.age(report.taken_at, now), rest),
    ]
    groups = [offer_blocks(offer) for offer in others]
    if groups:
        groups[0].insert(0, context("Possible now. I do not expect these to help."))
    refusals = [[section(line)] for line in withheld_lines(list(dict.fromkeys([*barred, *report.withheld])))]
    if refusals:
        refusals[0].insert(0, section("*Not possible now*"))
    return Message(f"Fixes for {name}", blocks), pages(f"More fixes for {name}", [*groups, *refusals])
