"""Fixes after the click: the card that shows each one's state, and what is said beside it."""

import re
from collections.abc import Sequence
from datetime import datetime

from bot.render.block_kit.blocks import Block, Message, actions, button, context, section
from bot.render.block_kit.mrkdwn import escape, mention, plain, preformatted
from bot.render.fixes.amendments import STATUS, offered_in, without_fixes
from bot.render.fixes.previews import command, fix_button, footnote, preview_sections, title, with_link
from diagnostics.analysis.patches import as_yaml
from diagnostics.fixes.steps.application import DeleteApp
from diagnostics.model.diagnosis import Evidence
from diagnostics.text.words import clock, listing, sentences, span
from handlers.fixes.approvals import Action
from handlers.proposals.following import News, NewsKind
from handlers.proposals.proposal import FixOutcome, Proposal, ProposalStage, WriteState

OUTCOMES = {
    FixOutcome.HEALTHY: "🟢",
    FixOutcome.DONE: "✅",
    FixOutcome.NOT_FIXED: "🔴",
    FixOutcome.UNCERTAIN: "⚠️",
}
NEWS = {
    NewsKind.MERGED: "⏳",
    NewsKind.HEALTHY: "🟢",
    NewsKind.NOT_FIXED: "🔴",
    NewsKind.CLOSED: "⛔",
}
WRITES = {
    WriteState.SENDING: "sending",
    WriteState.ACCEPTED: "sent",
    WriteState.DONE: "done",
    WriteState.REFUSED: "refused",
    WriteState.UNKNOWN: "no sign of it",
}
_LONGEST_COPY = 2800
_FIRST_OF_SEVERAL_SENTENCES = re.compile(r"(?:`[^`]*`|[^`])*?\.(?= [A-Z`])")


def status(proposal: Proposal) -> str:
    if proposal.stage is ProposalStage.PENDING:
        return "⏸️ Waits for " + ("a second approver." if proposal.approvals else "approval.")
    if proposal.stage is not ProposalStage.ENDED:
        is_running = proposal.stage is ProposalStage.RUNNING or proposal.plan.edit
        return "⏳ Running." if is_running else "⏳ Sent. Watching what the app does."
    if proposal.following and proposal.following.news:
        return _news_line(proposal, proposal.following.news[-1])
    by = f"({mention(proposal.ended_by)})" if proposal.outcome is FixOutcome.REJECTED else ""
    report = with_link(proposal.report, proposal.pull_request)
    return sentences(OUTCOMES.get(proposal.outcome or FixOutcome.REFUSED, "⛔"), report, by)


def news_sign(kind: str) -> str:
    return next((sign for each, sign in NEWS.items() if each == kind), "⚠️")


def _news_line(proposal: Proposal, news: News) -> str:
    return f"{news_sign(news.kind)} {with_link(news.text, proposal.pull_request)}"


def card(proposal: Proposal, now: datetime) -> Message:
    plan = proposal.plan
    if proposal.stage is ProposalStage.PENDING:
        return _request(proposal, now)
    heading = f"*{plain(plan.app.label)}* · *{plain(plan.label)}*"
    done = [f"• {escape(write.action)}: {WRITES[write.state]}" for write in proposal.writes]
    blocks = [section(heading, *done, status(proposal)), context(f"Fix `{proposal.reference}`", *_people(proposal))]
    return Message(f"{plain(plan.app.label)}: {plain(plan.label)}. {status(proposal)}", blocks)


def _request(proposal: Proposal, now: datetime) -> Message:
    plan, given = proposal.plan, {each.id for each in proposal.approvals}
    approvers = " ".join(mention(each) for each in proposal.approvers if each not in given)
    call = f"{approvers} {'a second approver is needed' if given else 'please approve or reject this'}."
    blocks = [
        *preview_sections(plan, call, f"*{plain(plan.app.label)}* · {title(plan)}", check=proposal.check),
        *footnote(command(plan)),
        actions(fix_button(proposal, Action.APPROVE), button("Reject", Action.REJECT, value=proposal.id)),
        context(f"Expires at {clock(proposal.expires, now)}", *_people(proposal)),
    ]
    return Message(f"{call} {plain(plan.app.label)}: {plain(plan.label)}", blocks)


def _people(proposal: Proposal) -> list[str]:
    return roles(proposal.requester, [each.id for each in proposal.approvals], proposal.plan.risk)


def roles(requester: str, approvers: Sequence[str], risk: str) -> list[str]:
    """Who did what for a fix. Nobody approves a safe one: it runs at the press."""
    named = listing(map(mention, approvers))
    if approvers and risk == "safe":
        return [f"pressed by {named}"]
    if list(approvers) == [requester]:
        return [f"asked for and approved by {named}"]
    return [f"asked by {mention(requester)}" if requester else "", f"approved by {named}" if approvers else ""]


def result(proposal: Proposal) -> Message:
    """A message of its own, since an edit notifies nobody."""
    text = f"{_involved(proposal)} {status(proposal)}"
    blocks = [section(text, *(f"*To restore:* {escape(line)}" for line in proposal.restore))]
    for step in proposal.plan.steps:
        if isinstance(step, DeleteApp) and step.restore in proposal.restore:
            blocks += _saved_copy(as_yaml(step.saved))
    return Message(text, blocks)


def pull_request_news(proposal: Proposal, news: News) -> Message:
    """A merge needs nothing of anyone, so it mentions nobody."""
    text = sentences("" if news.kind is NewsKind.MERGED else _involved(proposal), _news_line(proposal, news))
    return Message(text, [section(text)])


def _involved(proposal: Proposal) -> str:
    people = dict.fromkeys(filter(None, [proposal.requester, *(each.id for each in proposal.approvals)]))
    return " ".join(map(mention, people))


def _saved_copy(text: str) -> list[Block]:
    """Whole or not at all: half a manifest would make another app."""
    shown = preformatted(text.rstrip(), len(text) * 5)
    if len(shown) <= _LONGEST_COPY and "`" not in text:
        return [section("The saved copy:", shown)]
    return [section("The saved copy cannot be shown here. It is in the fix's evidence: see `docs/fixes.md`.")]


def erased_evidence(evidence: Sequence[Evidence]) -> Message:
    lead = "The new sync erases Argo CD's record of the last one, so here it is."
    items = [section(plain(item.source), preformatted(item.text, 2400)) for item in evidence if item.text]
    return Message(lead, [context(lead), *items])


def reminder(proposal: Proposal, now: datetime) -> Message:
    people = " ".join(mention(each.id) for each in proposal.approvals)
    text = (
        f"{people} Auto-sync of *{plain(proposal.plan.app.label)}* is still off, {span(now - proposal.writes[0].at)} "
        "after its rollback, so no commit gets deployed."
    )
    return Message(text, [section(text)])


def moved(proposal: Proposal) -> Message:
    """Takes the place of the private message whose button was pressed."""
    place = proposal.place
    if place is None or place.only_for:
        where = ""
    else:
        where = "I go on in the answer's thread." if proposal.source_ts else f"I go on in <#{place.channel}>."
    text = sentences(f"*{plain(proposal.plan.app.label)}* · {plain(proposal.plan.label)}.", where)
    return Message(text, [section(text)])


def with_status(message: Message, proposal: Proposal) -> Message:
    """The message that held its button: without the buttons that are spent, and with a line on how it stands."""
    offered, own = offered_in(message), STATUS + proposal.id
    others = [block for block in message.blocks if block.get("block_id") != own]
    if proposal.id not in offered and len(others) == len(message.blocks):
        return message
    # Once it runs, or the app has changed, no other preview beside it holds either. A pull request changes no app, and
    # rests on no state of one.
    outdates = (proposal.approved_at or proposal.outcome is FixOutcome.STALE) and not proposal.plan.edit
    spent = [proposal.id, *(each for each, is_pull_request in offered.items() if outdates and not is_pull_request)]
    line = context(f"*{plain(proposal.plan.label)}*", _source_status(proposal)) | {"block_id": own}
    return without_fixes(Message(message.text, [*others, line]), spent)


def _source_status(proposal: Proposal) -> str:
    """A reply has the whole result below it. Under a message in the channel, this line is all that most people see."""
    whole = status(proposal)
    is_above_its_result = proposal.source_thread_ts and proposal.stage is ProposalStage.ENDED
    first = _FIRST_OF_SEVERAL_SENTENCES.match(whole) if is_above_its_result else None
    return f"{first[0]} Read the rest below." if first else whole
