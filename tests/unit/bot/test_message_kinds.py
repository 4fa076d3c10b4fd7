"""Every kind of message passes slack_sdk's block models and Slack's limits, in the stand-in's check.

Answers about one app are checked on every recording, by `render_every_answer`.
"""

import json
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.standin.block_limits import check_edit, check_message
from bot.render import notices
from bot.render.answers import render
from bot.render.block_kit.blocks import Message, actions, button, context, section
from bot.render.block_kit.mrkdwn import preformatted
from bot.render.fixes import progress
from bot.render.fixes.previews import offer_blocks
from bot.render.incidents import message as incident_message
from bot.render.incidents import notes as incident_notes
from bot.render.incidents import thread_links
from bot.render.incidents.frame import marked
from diagnostics.fleet.status import report_status, summarise
from diagnostics.model.diagnosis import Evidence
from diagnostics.reports.finding import explain_with_last_deploy, finding_of
from diagnostics.reports.fixes import report_fixes
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from handlers.alerting.mutes import Mute, MuteScope
from handlers.commands.mute_service import MuteReport
from handlers.commands.question import Question
from handlers.commands.registry import PLANS
from handlers.commands.replies import Answer, Problem
from handlers.commands.reports import AuditReport
from handlers.incidents.alert import Alert
from handlers.incidents.incident import Ending, Incident, IncidentKind, Member, Note, NoteKind
from handlers.incidents.ports import IncidentView
from handlers.proposals.audit_log import AuditEntry, AuditEvent
from handlers.proposals.offers import Offer, plans_in
from handlers.proposals.proposal import FixOutcome, ProposalStage, Write, now
from tests.support.recordings import NAMES, proposal_for, recorded

QUESTION = Question(verb="why", subject="a/b")
LONG = "connection refused <&> " * 300


def broken():
    return recorded("image_tag_typo")


def plans():
    return [
        plan
        for facts in map(Facts, (broken(), recorded("nobody_pressed_sync")))
        for plan in plans_in(report_fixes(facts))
    ]


def answered(report):
    headline, details = render(Answer(report=report, question=QUESTION, remarks=("A remark.",)), now())
    first_step = render(Answer(report=report, question=QUESTION, still_reading=("Git",)), now())
    return [headline, details, notices.private_answer(headline, details, "A reason.", QUESTION), *first_step]


def answers():
    for snapshot in (broken(), recorded("healthy"), recorded("nobody_pressed_sync")):
        for plan in PLANS.values():
            yield from answered(plan(Facts(snapshot)))


def statuses():
    for names in (["healthy"], ["quota"], NAMES):
        yield from answered(
            report_status("", [summarise(each.app, Application(each.application)) for each in map(recorded, names)])
        )


def audits():
    story = tuple(
        AuditEntry(event=event, user="U1", detail=LONG).about(proposal_for(plans()[0])) for event in AuditEvent
    )
    for stories in ((), (story,) * 20):
        yield from answered(AuditReport("", stories, more=bool(stories)))


def mutes():
    each = [
        Mute(reach=reach, name="a", projects=("*",), by="U1", until=now() + timedelta(hours=1)) for reach in MuteScope
    ]
    for fields in ({}, {"standing": tuple(each * 30)}, {"removed": tuple(each)}, *({"added": mute} for mute in each)):
        yield from answered(MuteReport(**fields))


def private_notices():
    yield notices.help_message()
    yield notices.problem_message(Problem(cause=LONG, choices=(broken().app, recorded("healthy").app)))
    yield thread_links.pointer_to_thread(next(answers()), "C1", "1700000000.000001")


def fix_news():
    for plan in plans():
        offered = proposal_for(plan)
        written = offered.with_write(Write(step=0, action=plan.steps[0].action, at=now()))
        ended = written.but(restore=tuple(filter(None, (step.restore for step in plan.steps))))
        yield from (progress.card(written.but(stage=stage), now()) for stage in ProposalStage)
        yield from (progress.result(ended.ended(outcome, LONG)) for outcome in FixOutcome)
        yield from (progress.reminder(written, now()), progress.moved(written))
        yield progress.with_status(Message("A preview", offer_blocks(Offer(plan, offered))), written)
    yield progress.erased_evidence([Evidence(source="Log", text=LONG)] * 8)


def incident_views():
    facts, began = Facts(broken()), now() - timedelta(hours=1)
    finding = finding_of(facts, explain_with_last_deploy(facts))
    offers = tuple(Offer(plan, proposal_for(plan)) for plan in finding.plans)
    sick = Member(app=broken().app, project="shop", cluster="prod", since=began, cause="quota", summary=LONG)
    over = [sick.but(ending=ending, ended_at=now()) for ending in Ending]
    crowd = [sick.but(app=recorded(name).app, cause=name) for name in NAMES]
    alerts = tuple(
        Alert(id=f"{n}", name="Slow", text=LONG, about=LONG, firing=bool(n), heard_at=began) for n in range(15)
    )
    base = Incident(channel="C1", opened_at=began, joined_at=began, words="are Degraded")
    states = [
        *(base.but(members=(member,), ended_at=member.ended_at) for member in (sick, *over)),
        *(
            base.but(kind=kind, members=tuple(members))
            for kind in (IncidentKind.APPS, IncidentKind.DIGEST)
            for members in (crowd, over)
        ),
        *(base.but(kind=IncidentKind.BLIND, ended_at=end) for end in (None, now())),
        base.but(members=(sick.but(was_sick=False),), alerts=alerts),
        base.but(members=(sick,), alerts=alerts, taken_by="U1"),
        base.but(kind=IncidentKind.UNMATCHED, alerts=alerts),
    ]
    for incident in states:
        for found in (finding, None):
            yield IncidentView(incident=incident, channel="C1", now=now(), finding=found, offers=lambda: offers)


def incident_posts():
    return (marked(incident_message.first_message(view), view.incident.id) for view in incident_views())


def incident_replies():
    for view in incident_views():
        for topic in NoteKind:
            if topic is not NoteKind.ALERTS or view.incident.alerts:
                yield incident_notes.reply(view, Note(topic=topic, app=broken().app, alerts=view.incident.alerts))


@pytest.mark.parametrize(
    "kind", [answers, statuses, audits, mutes, private_notices, fix_news, incident_posts, incident_replies]
)
def test_slack_takes_every_kind_of_message(kind):
    messages = list(filter(None, kind()))
    assert messages
    for message in messages:
        while message:
            check_message(message.text, message.blocks)
            check_edit(message.text)
            assert all(block["expand"] for block in message.blocks if block["type"] == "section")
            message = message.sequel


@settings(max_examples=40)
@given(st.lists(st.tuples(st.sampled_from(['"', "&", "é", "a\n"]), st.integers(1, 3000)), min_size=1, max_size=70))
def test_a_message_of_any_size_fits_and_keeps_its_first_block_and_its_buttons(parts):
    body = [(section, context)[size % 2](preformatted(text * size, 2900)) for text, size in parts]
    buttons = actions(button("Check again", "check-again"))
    message = Message(LONG, [section("The cause."), *body, buttons])
    check_message(message.text, message.blocks)
    check_edit(message.text)
    assert message.blocks[0] == section("The cause.") and buttons in message.blocks
    assert json.dumps(message.blocks).count("```") % 2 == 0


def test_a_preview_is_kept_whole_while_other_text_can_give_way():
    preview = section("p" * 2990, accessory=button("Sync", "fix:sync"))
    message = Message("Fixes", [*[section("x" * 2000)] * 6, preview])
    assert message.blocks[-1] == preview
    assert all(block["text"]["text"].endswith("(cut)") for block in message.blocks[:-1])


def test_a_long_private_answer_is_split_and_not_cut():
    headline, details = (Message("Half", [section(letter * 2900)] * 2) for letter in "hd")
    private = notices.private_answer(headline, details, "A reason.", None)
    assert (private.blocks[:2], private.sequel) == (headline.blocks, details)
