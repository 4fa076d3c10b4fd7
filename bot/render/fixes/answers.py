"""The answers to `fix`, `rollback`, `sync` and `restart`."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit import menus
from bot.render.block_kit.actions import age_line, asking, check_again, open_argo_cd
from bot.render.block_kit.blocks import Block, Message, actions, pages, section
from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.fixes.previews import fix_buttons, offer_blocks, preview_blocks, withheld_lines
from diagnostics.fixes.catalogue import FIX_KINDS
from diagnostics.fixes.plan import FixPlan, Prospect
from diagnostics.model.check import Outlook
from diagnostics.model.diagnosis import WithheldFix
from diagnostics.reports.fixes import FixReport, OneFixReport, object_name
from diagnostics.text.words import code, sentences
from handlers.commands.fix import WHY_NOT
from handlers.commands.question import Question, Verb
from handlers.commands.rollback import wanted_version
from handlers.proposals.offers import Offer, plans_in

_PROSPECTS = {
    Prospect.HELPS: "This would help.",
    Prospect.MAY_HELP: "This may help.",
    Prospect.NO_HELP: "This alone will not fix the cause.",
    Prospect.UNKNOWN: "I can't tell whether this will help.",
    Prospect.TOO_EARLY: "It may not need this: it can still come right by itself.",
    Prospect.NO_FAULT: "I find nothing wrong with it.",
}
_MOST_OBJECT_BUTTONS = 4


def render_fixes(
    report: FixReport, question: Question, now: datetime, offers: Sequence[Offer] = ()
) -> tuple[Message, Message | None]:
    offers = offers or [Offer(plan) for plan in plans_in(report)]
    if isinstance(report, OneFixReport):
        return _one_fix(report, question, now, offers)
    if WHY_NOT in question.arguments:
        return _not_possible(report, offers)
    helpful = [offer for offer in offers if offer.plan in report.helpful]
    others = [offer.plan for offer in offers if offer not in helpful and not offer.obstacle]
    name = plain(report.app.label)
    lead = f"*{name}* · {escape(report.cause or _PROSPECTS[Prospect.NO_FAULT])}"
    buttons = [*fix_buttons(helpful), *_menu(report, others)]
    blocks = [section(lead, *_what_helps(report, helpful)), *_footer(report, question, now, buttons)]
    return Message(f"Fixes for {name}", blocks), _previews(report, helpful)


def _what_helps(report: FixReport, helpful: Sequence[Offer], heading: str = "This would help") -> list[str]:
    if not helpful:
        return [f"*Do this:* {escape(report.advice)}"] if report.advice else []
    obstacles = dict.fromkeys(offer.obstacle for offer in helpful if offer.obstacle)
    return [
        f"*{heading}:*",
        *(f"• {_in_other_app(report, offer.plan)}{escape(offer.plan.summary)}" for offer in helpful),
        *(f"No button: {escape(obstacle)}" for obstacle in obstacles),
        "The command follows." if any(offer.obstacle and offer.plan.command for offer in helpful) else "",
    ]


def _in_other_app(report: FixReport, plan: FixPlan) -> str:
    return "" if plan.app == report.app else f"In *{plain(plan.app.label)}*: "


def _previews(report: FixReport, offers: Sequence[Offer]) -> Message | None:
    return pages(f"Previews for {plain(report.app.label)}", [preview_blocks([offer]) for offer in offers])


def _menu(report: FixReport, plans: Sequence[FixPlan]) -> list[Block]:
    targets = list(dict.fromkeys(plan.target for plan in plans if plan.target))
    choices = [
        _choice(report, plan.label, index, plan.id, *([object_name(plan.target, targets)] if plan.target else []))
        for index, plan in enumerate(plans)
    ]
    why_not = _choice(report, "Why not the rest?", len(choices), WHY_NOT)
    return menus.select("Other fixes", [*choices, why_not]) if choices else [why_not]


def _choice(report: FixReport, label: str, index: int, *arguments: str) -> Block:
    return asking(label, Question(verb=Verb.FIX, subject=report.app.address, arguments=arguments), index)


def _footer(report: FixReport, question: Question, now: datetime, buttons: Sequence[Block] = ()) -> list[Block]:
    age = wording.age(report.taken_at, now)
    more = menus.overflow([check_again(question), *open_argo_cd(report.link)])
    return [actions(*buttons, *more), age_line(age)]


def _not_possible(report: FixReport, offers: Sequence[Offer]) -> tuple[Message, Message | None]:
    name = plain(report.app.label)
    barred = [WithheldFix(id=offer.plan.id, reason=offer.obstacle) for offer in offers if offer.obstacle]
    lines = withheld_lines(list(dict.fromkeys([*barred, *report.withheld])))
    text, heading = f"Fixes that are not possible for {name}", [section(f"*{name}* · *Not possible now*")]
    first = pages(text, [heading, *([section(line)] for line in lines)]) or Message(text, heading)
    return Message(text, first.blocks), first.sequel


def _one_fix(
    report: OneFixReport, question: Question, now: datetime, offers: Sequence[Offer]
) -> tuple[Message, Message | None]:
    name, action = plain(report.app.label), FIX_KINDS[report.fix].action
    own = next((offer for offer in offers if offer.plan == report.plan), None)
    instead = [offer for offer in offers if offer.plan in report.helpful and offer is not own]
    if report.choices:
        return _which_object(report, question, now), None
    if own is None:
        reasons = (escape(each.reason) for each in report.withheld)
        lead = [sentences(f"*I cannot {action} now.*", *reasons), escape(report.cause or _PROSPECTS[Prospect.NO_FAULT])]
    else:
        lead = [sentences(f"*{_prospect(report)}*", escape(report.cause))]
        lead = [*_other_version(own.plan, wanted_version(question)), *lead]
    advice = [] if report.prospect is Prospect.HELPS else _what_helps(report, instead, "This would help instead")
    blocks = [
        section(f"*{name}* · {lead[0]}", *lead[1:], *advice),
        *([actions(*buttons)] if (buttons := fix_buttons(instead)) else []),
        *(offer_blocks(own, report.check) if own else ()),
        *_footer(report, question, now),
    ]
    text = f"{name}: {plain(own.plan.label)}?" if own else f"{name}: I cannot {action} now."
    return Message(text, blocks), _previews(report, instead)


def _prospect(report: OneFixReport) -> str:
    """A sync that is likely to fail is not said to help."""
    outlook = report.check and report.check.outlook
    if outlook not in (Outlook.WILL_FAIL, Outlook.MAY_FAIL):
        return _PROSPECTS[report.prospect]
    still_holds = report.prospect in (Prospect.NO_HELP, Prospect.TOO_EARLY)
    return sentences(f"This sync {wording.OUTLOOKS[outlook][1]}.", _PROSPECTS[report.prospect] * still_holds)


def _other_version(plan: FixPlan, wanted: str) -> list[str]:
    if not wanted or plan.goes_to(wanted):
        return []
    only = f"I go back only to the last deploy seen healthy, which is {plan.destination}."
    return [escape(f"*I cannot offer {code(wanted, 80)}.* {only}")]


def _which_object(report: OneFixReport, question: Question, now: datetime) -> Message:
    names = [object_name(ref, report.choices) for ref in report.choices]
    buttons = [_choice(report, each, index, report.fix, each) for index, each in enumerate(names)]
    buttons = buttons if len(buttons) <= _MOST_OBJECT_BUTTONS else menus.select("Choose one", buttons)
    unknown = f"I find no single match for {escape(code(report.wanted, 80))}." if report.wanted else ""
    text = sentences(f"*{plain(report.app.label)}* ·", unknown, "Which one do you mean? You get a preview first.")
    return Message(text, [section(text), *_footer(report, question, now, buttons)])
