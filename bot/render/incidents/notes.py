"""The replies in an incident's thread."""

from bot.render import wording
from bot.render.block_kit.blocks import Message, context, section
from bot.render.block_kit.mrkdwn import escape, plain
from bot.render.diagnosis.short_form import short_form
from bot.render.diagnosis.thread import thread_of
from bot.render.incidents.message import alert_line, controls, headline, member_names
from diagnostics.text.words import count, sentences, span
from handlers.incidents.incident import IncidentKind, Note, NoteKind
from handlers.incidents.ports import IncidentView

_LEADS = {NoteKind.CHANGED: "*The cause has changed.*", NoteKind.EXAMPLE: "One of them in full:"}


def reply(view: IncidentView, note: Note) -> Message | None:
    """None for what has stopped being true while it waited."""
    incident = view.incident
    if note.topic is NoteKind.ALERTS:
        alerts = [incident.alert(alert.id) or alert for alert in note.alerts]
        title = f"{count(len(alerts), 'more alert')}: {plain(alerts[0].name)}"
        return Message(title, [section(alert_line(alert)) for alert in alerts])
    if incident.ended_at:
        return None
    if note.topic in (NoteKind.REMINDER, NoteKind.BACK):
        return _still_or_again(view, "still" if note.topic is NoteKind.REMINDER else "again")
    member = incident.member(note.app) if note.app else None
    if member is None or member.ending or view.finding is None:
        return None
    if note.topic is NoteKind.EVIDENCE:
        return thread_of(view.finding.diagnosis, view.previews())
    whole = headline(view, member)
    is_one_of_several = note.topic is NoteKind.EXAMPLE and len(incident.sick) > 1
    everyone = f"In trouble so far: {member_names(incident.sick)}." if is_one_of_several else ""
    return Message(whole.text, [context(sentences(everyone, _LEADS[note.topic])), *whole.blocks])


def _still_or_again(view: IncidentView, adverb: str) -> Message | None:
    incident, sick = view.incident, view.incident.sick
    if incident.kind is IncidentKind.BLIND:
        text = f"⚪ I have lost {escape(wording.argo_cd(incident.instance))} again."
    elif sick:
        lasted = f", after {span(view.now - min(member.since for member in sick))}" * (adverb == "still")
        verb = "is" if len(sick) == 1 else "are"
        state = f"{verb} still in trouble{lasted}" if adverb == "still" else f"{verb} in trouble again"
        text = f"🔴 *{member_names(sick, 5)}* {state}. {escape(sick[0].summary) if len(sick) == 1 else ''}".strip()
    elif adverb == "again" and (firing := [alert for alert in incident.alerts if alert.firing]):
        text = f"It fires again: {alert_line(firing[-1])}"
    else:
        return None
    return Message(text, [section(text, *_what_to_do(view)), *controls(incident)])


def _what_to_do(view: IncidentView) -> list[str]:
    """The channel shows this reply without the message above it."""
    sick, lead = view.incident.sick, view.finding.lead if view.finding else None
    if not (lead and len(sick) == 1 and lead.id == sick[0].cause):
        return []
    short = short_form(lead)
    return [escape(short.explanation), f"*Do this:* {escape(short.advice)}"]
