"""Answers as Slack messages."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.standin.block_limits import check_message
from bot.demo.standin.slack import with_plain_dates
from bot.demo.standin.slack import words_of as words_of_post
from bot.render.answers import render
from bot.render.block_kit.blocks import Message
from bot.render.block_kit.mrkdwn import clip, escape
from bot.render.fixes import progress
from bot.render.fixes.previews import offer_blocks
from bot.render.notices import private_answer
from diagnostics.deadline import Deadline
from diagnostics.engine import diagnose
from diagnostics.errors import SourceError
from diagnostics.fleet.status import report_status, summarise
from diagnostics.model.diagnosis import Evidence
from diagnostics.reports.diff import report_diff
from diagnostics.reports.fixes import report_fixes
from diagnostics.rules.pods.crashes import CRASH_LOOP
from diagnostics.text.words import code
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from handlers.commands.question import Question
from handlers.commands.replies import Answer
from handlers.commands.status import with_causes
from handlers.proposals.offers import Offer, plans_in
from handlers.proposals.proposal import FixOutcome, ProposalStage, Write, now
from tests.support.recordings import Edit, proposal_for, recorded

QUESTION = Question(verb="why", subject="a/b")
MARKUP = st.lists(st.sampled_from(["<!channel>", "<a|b>", "`", "```", "&", "*", "x" * 700, " ", "é"])).map("".join)


def messages(diagnosis):
    headline, details = render(Answer(report=diagnosis, question=QUESTION), diagnosis.taken_at)
    return headline, details, private_answer(headline, details, "A reason.", QUESTION)


@given(MARKUP)
def test_foreign_text_stays_text(text):
    edit = Edit("crash_with_a_password_in_the_log").log(f"FATAL {text}")
    edit.readings("commit")[0]["data"].update(message=text, author=text)
    edit.body["application"]["spec"]["destination"]["namespace"] = text
    for message in messages(edit.diagnosis()):
        check_message(message.text, message.blocks)
        sent = with_plain_dates(json.dumps([message.text, message.blocks]))
        assert "<" not in sent.replace(f"<{CRASH_LOOP.reference}|", "")
        for block in message.blocks:
            words = block.get("text", {}).get("text", "")
            assert words.count("```") % 2 == 0
            assert all(line.count("`") % 2 == 0 for line in words.replace("```", "").splitlines())


def messages_about(plan):
    offered = proposal_for(plan)
    write = Write(step=0, action=plan.steps[0].action, at=now())
    ended = offered.with_write(write).ended(FixOutcome.REFUSED, plan.summary)
    yield Message("Its preview", offer_blocks(Offer(plan, offered)))
    yield from (progress.card(each, now()) for each in (offered.but(stage=ProposalStage.PENDING), ended))
    yield progress.result(ended.but(restore=tuple(step.restore for step in plan.steps)))


@settings(max_examples=30)
@given(MARKUP)
def test_foreign_text_stays_text_in_a_fix(text):
    edit = Edit("nobody_pressed_sync")
    edit.readings("diff")[0]["data"]["objects"][0]["changes"][0].update(path=text, desired=text)
    edit.body["application"]["metadata"]["annotations"] = {"note": text}
    plans = plans_in(report_fixes(Facts(edit.snapshot())))
    assert {"sync", "recreate-app"} <= {plan.id for plan in plans}
    for message in (message for plan in plans for message in messages_about(plan)):
        check_message(message.text, message.blocks)
        assert "<" not in words_of_post(message).replace("<@U1>", "")


@given(MARKUP, st.integers(20, 200))
def test_a_clipped_sentence_is_still_well_formed(text, limit):
    clipped = clip(escape(f"It says {code(text, 5000)}."), limit)
    assert len(clipped) <= limit
    assert clipped.count("`") % 2 == 0
    assert clipped.count("&") == clipped.count(";")


def test_too_many_findings_are_cut_and_counted():
    diagnosis = diagnose(recorded("image_tag_typo"))
    huge = diagnosis.causes[0].model_copy(update={"evidence": (Evidence(source="Log", text="&" * 9000),) * 9})
    unlike = tuple(huge.but(advice=f"Take step {number}.") for number in range(300))
    _, details, private = messages(diagnosis.but(causes=unlike, unseen=("A gap.",)))
    check_message(private.text, private.blocks)
    shown = json.dumps(details.blocks)
    assert f"Cut to fit Slack: {299 - shown.count('*Also*')} more findings" in shown
    assert "A gap." in shown


def words_of(report, verb):
    messages = render(Answer(report=report, question=Question(verb=verb, subject="a")), recorded("healthy").taken_at)
    return [json.dumps(message.blocks, ensure_ascii=False) for message in messages if message]


def test_a_diff_says_who_wrote_the_live_value_and_whether_git_moved():
    assert "(live value by `kubectl-patch`, " in words_of(report_diff(Facts(recorded("edited_by_hand"))), "diff")[1]
    assert "(changed in Git)" in words_of(report_diff(Facts(recorded("nobody_pressed_sync"))), "diff")[1]


def test_a_blamed_commit_is_linked_and_replaces_the_last_deploy():
    channel, thread = words_of(diagnose(recorded("image_tag_typo")), "why")
    assert "|See the changes>" in channel
    assert "Last deploy" not in channel
    assert "About `image-not-found`: The image" in thread
    assert "<https://kubernetes.io/docs/concepts/containers/images/|Read more>" in thread


def test_status_groups_by_cause_and_lists_what_it_could_not_diagnose():
    names = ["branch_was_renamed", "image_tag_typo", "hook_waits_for_its_image", "quota"]
    snapshots = {recorded(name).app: recorded(name) for name in names}
    report = report_status("", [summarise(app, Application(each.application)) for app, each in snapshots.items()])

    def diagnose_all_but_one(app):
        if app == recorded("quota").app:
            raise SourceError("Argo CD is down.")
        return diagnose(snapshots[app])

    report = with_causes(report, diagnose_all_but_one, Deadline(30))
    assert {cause: len(apps) for cause, apps in report.by_cause.items()} == {
        "image-not-found": 2,
        "revision-not-found": 1,
        "": 1,
    }
    channel, thread = words_of(report, "status")
    assert channel.index("`image-not-found` · 2 apps") < channel.index("`revision-not-found`")
    assert "Not diagnosed · 1 app" in thread


@pytest.mark.parametrize(
    ("name", "channel", "thread"),
    [
        ("crd_absent", "• `ServiceMonitor/web` is only in Git", "and `ServiceMonitor/web` are in Git, but not in the"),
        ("autoscaler_owns_replicas", "• `Deployment/web`: `spec.replicas`", "`-` is the cluster, `+` is Git."),
        ("image_tag_typo", "The last deploy changed `containers[web].image`", None),
        ("policy_refuses_the_pods", "all the same: ask `why`.", None),
        ("forbidden_kind_and_too_little_memory", "names no object that differs", None),
    ],
)
def test_a_diff_gives_its_gist_in_the_channel(name, channel, thread):
    first, *rest = words_of(report_diff(Facts(recorded(name))), "diff")
    assert channel in first
    assert [thread in each for each in rest] == ([True] if thread else [])
