"""An incident's first message, in each of its states."""

from collections.abc import Sequence
from datetime import datetime

from bot.render import wording
from bot.render.block_kit.actions import ask
from bot.render.block_kit.blocks import Block, Message, actions, button, context, section
from bot.render.block_kit.mrkdwn import escape, link, mention, plain
from bot.render.diagnosis.message import render_diagnosis
from bot.render.diagnosis.short_form import short_form
from bot.render.incidents.frame import framed, unframed
from diagnostics.model.diagnosis import Verdict
from diagnostics.reports.finding import Finding
from diagnostics.text.words import clock, code, count, listing, sentences, span
from handlers.commands.question import Question, Verb
from handlers.incidents.acknowledge import SNOOZE_FOR, AcknowledgeAction
from handlers.incidents.alert import Alert
from handlers.incidents.incident import ALERTS_IN_FIRST_MESSAGE, Ending, Incident, IncidentKind, Member
from handlers.incidents.ports import IncidentView

_MOST_NAMES, _MOST_CAUSES, _MOST_BUTTONS = 50, 5, 5
_NAMES_IN_A_LINE, _NAMES_IN_A_DIGEST = 12, 4
_MOST_ROLLBACKS = 3
_ENDINGS = {
    Ending.RECOVERED: "Recovered",
    Ending.QUIET: "No longer failing, and not Healthy",
    Ending.GONE: "Gone from Argo CD, or hidden from me",
    Ending.MOVED: "Now with a fault of their own",
}
_REROUTED = "No longer followed in this channel"


def first_message(view: IncidentView, earlier: Message | None = None) -> Message:
    """`earlier` is what it shows now, if its diagnosis and buttons still hold."""
    incident = view.incident
    if incident.kind is IncidentKind.BLIND:
        inner = _outage(incident, view.now)
    elif not incident.members:
        inner = Message("", [context(escape(incident.words))])
    elif not incident.only:
        inner = _several_apps(view)
    elif incident.face:
        inner = Message(earlier.text, unframed(earlier)) if earlier else headline(view, incident.only)
    else:
        inner = _ended(incident.only)
    alerts = _alerts(incident)
    text = inner.text if incident.sick or not alerts else sentences(_alert_title(incident), inner.text)
    below = [*_about_an_alerted_app(view), *controls(incident), *_remarks(incident, view.now)]
    return (
        framed(text, alerts, inner.blocks, below)
        if not incident.sick
        else framed(text, [], inner.blocks, [*alerts, *below])
    )


def headline(view: IncidentView, member: Member) -> Message:
    if view.finding is None:
        text = f"*{plain(member.app.label)}* · {escape(member.summary)}"
        return Message(text, [section(text), actions(ask("Why?", Verb.WHY, member.app, 0))])
    return render_diagnosis(view.finding.diagnosis, question_of(view.finding), view.now, view.offers())[0]


def question_of(finding: Finding) -> Question:
    return Question(verb=Verb.WHY, subject=finding.diagnosis.app.address)


def controls(incident: Incident) -> list[Block]:
    if not incident.sick or incident.is_digest_of_several:
        return []
    if incident.taken_by:
        take_over = button("Take over", AcknowledgeAction.TAKE, value=incident.id)
        return [actions(take_over, button("Release", AcknowledgeAction.RELEASE, value=incident.id))]
    snooze = button(f"Snooze {span(SNOOZE_FOR)}", AcknowledgeAction.SNOOZE, value=incident.id)
    return [
        actions(
            button("I'm on it", AcknowledgeAction.TAKE, value=incident.id), *[snooze] * (not incident.snoozed_until)
        )
    ]


def alert_line(alert: Alert) -> str:
    state = "" if alert.firing else "No longer repeated:" if alert.lapsed else "Resolved:"
    words = (code(each, 300) for each in (alert.text, alert.about) if each)
    name = f"*{plain(alert.name)}*"
    return sentences("🔔" if alert.firing else "✅", state, name, *map(escape, words), link(alert.link, "Runbook"))


def member_names(members: Sequence[Member], most: int = _MOST_NAMES) -> str:
    return listing((plain(member.app.label) for member in members), most)


def _alert_title(incident: Incident) -> str:
    first = next((alert for alert in incident.alerts if alert.firing), incident.alerts[0])
    return f"{'Alert' if first.firing else 'Resolved'}: {plain(first.name)}."


def _alerts(incident: Incident) -> list[Block]:
    shown, rest = incident.alerts[:ALERTS_IN_FIRST_MESSAGE], incident.alerts[ALERTS_IN_FIRST_MESSAGE:]
    more = (
        f"More alerts are in the thread, {sum(alert.count for alert in rest if alert.firing):,} of them firing."
        if rest
        else ""
    )
    return [section(*map(alert_line, shown), more)] if shown else []


def _about_an_alerted_app(view: IncidentView) -> list[Block]:
    only, finding = view.incident.only, view.finding
    if not (only and view.incident.face and finding and finding.diagnosis.verdict is Verdict.HEALTHY):
        return []
    deploy = finding.diagnosis.last_deploy or "It has no deploy on record."
    return [section(f"*Argo CD sees no fault in it.* {escape(deploy)}")]


def _remarks(incident: Incident, now: datetime) -> list[Block]:
    snoozed, diverted = incident.snoozed_until, incident.delivery.diverted
    remarks = [
        f"{mention(incident.taken_by)} {'is' if incident.sick else 'was'} on it" if incident.taken_by else "",
        f"Released by {mention(incident.released_by)}" if incident.released_by and incident.sick else "",
        f"Snoozed by {mention(incident.snoozed_by)} until {clock(snoozed, now)}" if snoozed and incident.sick else "",
        f"It has come back {count(incident.reopened, 'time')}" if incident.reopened else "",
        escape(f"This belongs elsewhere. {diverted}") if diverted else "",
        *map(escape, incident.remarks),
    ]
    return [context(*remarks)] if any(remarks) else []


def _outage(incident: Incident, now: datetime) -> Message:
    argo_cd = escape(wording.argo_cd(incident.instance))
    if incident.ended_at:
        text = f"🟢 I can reach {argo_cd} again, after {span(incident.ended_at - incident.opened_at)}."
        return Message(text, [section(text), context(escape(incident.words))])
    text = f"⚪ *I cannot reach {argo_cd}*, since {clock(incident.opened_at, now)}."
    return Message(text, [section(text, escape(incident.words), "Until I can, I see no new fault and no recovery.")])


def _ended(member: Member) -> Message:
    title = f"*{plain(member.app.label)}* on {plain(member.cluster)}"
    if not member.ended_at:
        return Message(plain(member.app.label), [context(title)])
    took = span(member.ended_at - member.since)
    cause = f"The cause was: {member.summary}" if member.cause else ""
    if member.rollback:
        text = f"⏪ {title} *was rolled back* after {took}."
        lines = (member.rollback, "" if member.summary in member.rollback else cause)
        next_step = ask("What now?", Verb.WHY, member.app, 0)
        return Message(f"{text} {escape(member.rollback)}", [section(text, *map(escape, lines), accessory=next_step)])
    text = {
        Ending.RECOVERED: f"🟢 {title} *recovered* after {took}.",
        Ending.QUIET: f"⚪ {title} stopped failing after {took}, and is {plain(member.health) or 'not Healthy'} now.",
    }.get(member.ending or Ending.GONE, f"⚪ {title} is gone from Argo CD after {took}, or I may no longer read it.")
    if member.rerouted:
        text = f"⚪ {title} no longer belongs to this channel. It may still be in trouble."
    how = "That took a rollback, which is over now." if member.was_rolled_back else ""
    return Message(text, [section(text, escape(cause), how)])


def _several_apps(view: IncidentView) -> Message:
    incident, failing = view.incident, view.incident.sick
    apps = count(len(incident.members), "app")
    what = (
        "were in trouble before I could watch them" if incident.kind is IncidentKind.DIGEST else escape(incident.words)
    )
    if failing:
        text = f"🔴 *{apps}* {what}." + (
            f" *{len(failing):,} still {'is' if len(failing) == 1 else 'are'} in trouble.*"
            * (len(failing) < len(incident.members))
        )
    else:
        began = min(member.since for member in incident.members)
        took = span(max(member.ended_at or began for member in incident.members) - began)
        all_well = all(member.ending is Ending.RECOVERED and not member.rollback for member in incident.members)
        outcome = f"🟢 *All {apps} recovered*" if all_well else f"⚪ *This is over for all {apps}*"
        text = outcome + (
            "." if incident.kind is IncidentKind.DIGEST else f" after {took}. It was about apps that {what}."
        )
    ended = [
        f"*{words} ({len(members):,}):* {member_names(members, _NAMES_IN_A_DIGEST if failing else _NAMES_IN_A_LINE)}"
        for words in (*_ENDINGS.values(), _REROUTED)
        if (members := [member for member in incident.members if _ending(member) == words and not member.rollback])
    ]
    buttons = [
        ask(f"Why {each.app.label}?", Verb.WHY, each.app, index) for index, each in enumerate(failing[:_MOST_BUTTONS])
    ]
    blocks = [section(text, *_advice(view)), *_by_cause(incident), *([section(*ended)] if ended else [])]
    blocks += _rolled_back([member for member in incident.members if member.rollback])
    return Message(text, [*blocks, *([actions(*buttons)] if buttons else [])])


def _ending(member: Member) -> str:
    if member.ending is None:
        return ""
    return _REROUTED if member.rerouted else _ENDINGS[member.ending]


def _rolled_back(members: Sequence[Member]) -> list[Block]:
    shown, rest = members[:_MOST_ROLLBACKS], members[_MOST_ROLLBACKS:]
    lines = [f"• *{plain(member.app.label)}*: {escape(member.rollback)}" for member in shown]
    more = f"• Also {member_names(rest, _NAMES_IN_A_DIGEST)}: `why` says more of each." if rest else ""
    return [section(f"⏪ *Rolled back ({len(members):,}):*", *lines, more)] if members else []


def _advice(view: IncidentView) -> list[str]:
    lead = (
        view.finding.lead if view.finding and view.incident.sick and view.incident.kind is IncidentKind.APPS else None
    )
    if lead is None:
        return []
    # Its file is that of one app, and the advice is for all.
    short = short_form(lead.but(advice_with_file=""))
    example = sentences(f"In {code(view.incident.sick[0].app.label)}:", short.summary, short.explanation)
    return [escape(example), escape(short.blame), f"*Do this:* {escape(short.advice)}"]


def _by_cause(incident: Incident) -> list[Block]:
    groups: dict[str, list[Member]] = {}
    for member in incident.sick:
        groups.setdefault(member.cause, []).append(member)
    ranked = sorted(groups.items(), key=lambda group: -len(group[1]))
    most = _NAMES_IN_A_LINE if len(groups) == 1 else _NAMES_IN_A_DIGEST
    rest = sum(len(members) for _, members in ranked[_MOST_CAUSES:])
    is_cut = rest or any(len(members) > most for members in groups.values())
    more = sentences(
        f"{count(rest, 'more app has', 'more apps have')} other causes." * bool(rest), "`/argo status` lists more."
    )
    return [
        *(
            section(
                f"{f'`{cause}`' if cause else 'Cause unknown'} · {count(len(members), 'app')}: "
                + member_names(members, most)
            )
            for cause, members in ranked[:_MOST_CAUSES]
        ),
        *([context(more)] if is_cut else []),
    ]
