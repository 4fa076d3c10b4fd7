"""Fixes before the click: their buttons and previews."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from bot.render import wording
from bot.render.block_kit.blocks import LONGEST_SECTION, Block, Message, button, confirmation, context, section
from bot.render.block_kit.mrkdwn import escape, linked, plain, preformatted
from bot.render.fixes.sync_check import check_headline, check_lines
from diagnostics.fixes.plan import FixPlan
from diagnostics.model.diagnosis import Fix, WithheldFix
from diagnostics.model.git import PullRequest
from diagnostics.reports.sync_check import SyncCheck, checked_sync
from diagnostics.text.words import code_list, sentences
from handlers.fixes.approvals import Action
from handlers.proposals.offers import Offer
from handlers.proposals.proposal import Proposal

PREVIEW = "preview:"
"""Begins the id of each block that goes when its fix's button does."""
LASTING = ":lasting"
"""Ends the id of a pull request's preview, which another fix does not make stale."""
_LONGEST_DIALOG = 300


def fix_buttons(offers: Sequence[Offer]) -> list[Block]:
    """For a row with no preview beside it. Each shows its whole preview before it runs anything."""
    return [_button_without_preview(offer.proposal) for offer in offers if offer.proposal]


def _button_without_preview(proposal: Proposal) -> Block:
    plan = proposal.plan
    # A sync is checked at the press, and a dialog's text is fixed before it.
    if not checked_sync(plan) and (text := _whole_dialog(plan)):
        return fix_button(proposal) | {"confirm": _dialog(plan, text)}
    return button(plan.label, f"{Action.PRESS}:{proposal.preview_tag}", value=proposal.id, **_style(plan))


def fix_button(proposal: Proposal, action: Action = Action.PRESS) -> Block:
    """The button that runs a fix, for use beside its preview."""
    plan = proposal.plan
    more = _style(plan)
    if plan.risk != "safe":
        warned = plan.but(warnings=(check_headline(proposal.check), *plan.warnings)) if proposal.check else plan
        more["confirm"] = _dialog(plan, _whole_dialog(warned) or _short_dialog(plan, proposal.check))
    if action is Action.APPROVE:
        return button("Approve", action, value=proposal.id, **more)
    return button(plan.label, f"{action}:{proposal.tag}", value=proposal.id, **more)


def _style(plan: FixPlan) -> Block:
    return {"style": "danger"} if plan.risk == "destructive" else {}


def _risk(plan: FixPlan) -> str:
    return f"{wording.RISKS[plan.risk].capitalize()}."


def _dialog(plan: FixPlan, text: str) -> Block:
    return confirmation(f"{plan.app.label}: {plan.label}", text, "Go ahead", "Cancel")


def _whole_dialog(plan: FixPlan) -> str:
    """Empty unless all of the preview fits."""
    text = "\n".join([*_preview(plan), _risk(plan)]).replace("`", "")
    return text if len(text) <= _LONGEST_DIALOG else ""


def _short_dialog(plan: FixPlan, check: SyncCheck | None) -> str:
    """With all of the warnings or none."""
    pointer = sentences(check_headline(check) if check else "", "Read its preview first.", _risk(plan))
    text = sentences(pointer, *plan.warnings).replace("`", "")
    return text if len(text) <= _LONGEST_DIALOG else pointer


def _preview(fix: Fix) -> list[str]:
    named = " ".join([fix.summary, *fix.changes, *fix.warnings])
    objects = f"It touches {code_list(fix.objects, 10)}." if any(str(ref) not in named for ref in fix.objects) else ""
    changes = (f"• {change}" for change in fix.changes)
    return [line for line in (sentences(fix.summary, objects), *changes, sentences(*fix.warnings)) if line]


def preview_lines(fix: Fix) -> list[str]:
    """What will happen, and to which objects."""
    return [escape(line) for line in _preview(fix)]


def preview_sections(fix: Fix, *heading: str, check: SyncCheck | None = None) -> list[Block]:
    """One section, or as many as it takes to cut nothing."""
    parts: list[list[str]] = [[]]
    for line in (*heading, *preview_lines(fix), *(check_lines(check) if check else ())):
        if parts[-1] and len("\n".join([*parts[-1], line])) > LONGEST_SECTION:
            parts.append([])
        parts[-1].append(line)
    return [section(*lines) for lines in parts]


def title(fix: Fix) -> str:
    return f"*{plain(fix.label)}* · {wording.RISKS[fix.risk]}"


def command(fix: Fix) -> str:
    if not fix.command:
        return ""
    caution = escape(wording.log_in_first(fix.app)) if isinstance(fix, FixPlan) else ""
    return "\n".join(filter(None, (caution, preformatted(fix.command, 2500))))


def preview_blocks(offers: Sequence[Offer], withheld: Sequence[WithheldFix] = ()) -> list[Block]:
    """For the thread of a message with `fix_buttons`. They hold no button, so they need no edit when one is spent."""
    refusals = [section("*Why there is no button for*", *withheld_lines(withheld))] if withheld else []
    return [*(block for offer in offers for block in offer_blocks(replace(offer, proposal=None))), *refusals]


def offer_blocks(offer: Offer, check: SyncCheck | None = None) -> list[Block]:
    """A preview, with its button or the reason why it has none."""
    plan, proposal = offer.plan, offer.proposal
    sections = preview_sections(plan, title(plan), check=check)
    obstacle = f"No button: {escape(offer.obstacle)}" if offer.obstacle else ""
    notes = footnote(sentences(obstacle, f"By hand:\n{command(plan)}" if plan.command else ""))
    if proposal is None:
        return [*sections, *notes]
    blocks = [*sections[:-1], sections[-1] | {"accessory": fix_button(proposal.but(check=check))}, *notes]
    mark = LASTING if plan.edit else ""
    return [block | {"block_id": f"{PREVIEW}{proposal.id}:{index}{mark}"} for index, block in enumerate(blocks)]


def whole_preview(proposal: Proposal) -> Message:
    """What a button brings up when its preview does not fit a dialog."""
    plan = proposal.plan
    lead = context(f"*{plain(plan.app.label)}* · Nothing has run yet. Read this, then press its button.")
    return Message(
        f"{plain(plan.app.label)}: {plain(plan.label)}?", [lead, *offer_blocks(Offer(plan, proposal), proposal.check)]
    )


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
