"""The answer to `check` in Slack, and the check in a sync's preview. The causes come from recorded diagnoses."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest

from bot.demo.recorded import RecordedApp, RecordedInstance
from bot.demo.standin.block_limits import check_message
from bot.demo.standin.slack import buttons_of, words_of
from bot.render.answers import render
from bot.render.fixes.previews import fix_buttons, whole_preview
from diagnostics.engine import diagnose
from diagnostics.errors import SourceError
from diagnostics.fixes.steps.syncs import StartSync
from diagnostics.model.check import CheckFinding, CheckReport, Outlook
from diagnostics.model.git import FieldOrigin
from diagnostics.model.snapshot import Topic
from diagnostics.reports import sync_check
from diagnostics.reports.fixes import report_one_fix
from diagnostics.views.facts import Facts
from handlers.apps.reader import AppReader
from handlers.commands.question import Question
from handlers.commands.registry import PLANS
from handlers.commands.replies import Answer
from handlers.fixes import sync_checks
from handlers.proposals.offers import Offer
from handlers.proposals.proposal import now
from handlers.storage.best_effort import BestEffortStore
from handlers.teams import EVERYTHING
from tests.phrasings.listener import Listener
from tests.support.recordings import proposal_for, recorded

UNSYNCED = "nobody_pressed_sync"
QUESTION = Question(verb="check", subject="a/b", arguments=("main",))


def finding(name, doubt=""):
    outlook = Outlook.MAY_FAIL if doubt else Outlook.WILL_FAIL
    return CheckFinding(outlook=outlook, cause=diagnose(recorded(name)).causes[0].but(change=None), doubt=doubt)


def report(outlook, **fields):
    about = {"app": recorded(UNSYNCED).app, "cluster": "prod", "namespace": "shop", "link": "", "taken_at": now()}
    return CheckReport(**about, revision="main", outlook=outlook, **fields)


def said(report, **more):
    messages = [each for each in render(Answer(report=report, question=QUESTION, **more), now()) if each]
    for message in messages:
        check_message(message.text, message.blocks)
    return [words_of(message) for message in messages]


def test_the_channel_gets_the_first_finding_and_the_thread_the_rest():
    first, second, old = (
        finding("stateful_set_storage_grown"),
        finding("quota", "It may fit."),
        finding("image_tag_typo"),
    )
    channel, thread = said(
        report(Outlook.WILL_FAIL, findings=(first, second), existing=(old,), not_checked=("Its <images>.",))
    )
    assert "*Do this:*" in channel
    assert "1 other finding · 1 fault that it already has · 1 thing not checked" in channel
    assert len(channel) < 700
    for text in (f"*May fail:* {second.cause.summary}", "It may fit.", old.cause.summary, "Its &lt;images&gt;."):
        assert text in thread
        assert text not in channel


def test_each_finding_has_its_file_its_line_and_a_link():
    def placed(name, line):
        link = f"https://git.example.com/shop/web/blob/3cbfa00/values.yaml#L{line}"
        origin = FieldOrigin(file="values.yaml", line=line, key="size", link=link, confirmed=True)
        return (found := finding(name)).but(cause=found.cause.but(origin=origin))

    findings = placed("stateful_set_storage_grown", 7), placed("quota", 12)
    for words, line in zip(said(report(Outlook.WILL_FAIL, findings=findings)), (7, 12), strict=True):
        assert f"`size` is set in `values.yaml:{line}`." in words
        assert f"values.yaml#L{line}|Line>" in words


def test_a_crowd_of_findings_is_cut_and_what_was_not_checked_stays():
    one = finding("quota")
    many = tuple(one.but(cause=one.cause.but(summary=f"Fault {number}.")) for number in range(200))
    _, thread = said(report(Outlook.WILL_FAIL, findings=many, existing=many, not_checked=("Its images.",)))
    assert "Cut to fit Slack" in thread
    assert "Its images." in thread


def test_a_fault_that_the_app_already_has_is_not_shown_as_green():
    channel, _ = said(report(Outlook.NO_FAULT_FOUND, existing=(old := finding("image_tag_typo"),)))
    assert channel.startswith("🟡")
    assert "*no new fault found*" in channel
    assert f"would remain:* {old.cause.summary}" in channel


@pytest.mark.parametrize("outlook", Outlook)
def test_a_first_step_claims_no_outlook(outlook):
    so_far = report(outlook, reason="Could not read the revision's manifests.", findings=(finding("quota"),))
    (channel,) = said(so_far, still_reading=("the revision's manifests",))
    assert channel.startswith(f"⏳ *{so_far.app.label}* on prod at `main` · *checking*\nChecked ")
    assert channel.endswith("Still reading the revision's manifests. The whole answer follows.")


def test_no_diagnosis_and_no_plan_of_a_sync_renders_a_revision_for_the_check():
    facts = Facts(recorded(UNSYNCED))
    assert report_one_fix(facts, "sync").plan
    for plan in PLANS.values():
        plan(facts)
    assert Topic.CANDIDATE not in {read.topic for read in facts.asked}


def test_a_sync_that_cannot_be_checked_says_so_and_is_offered():
    with closing(Listener([snapshot := recorded(UNSYNCED)])) as bot:
        answer = bot.hear(f"sync {snapshot.app.name}").answer_given
    plan = report_one_fix(Facts(snapshot), "sync").plan
    assert answer.report.plan == plan
    message, _ = render(replace(answer, offers=(Offer(plan, proposal_for(plan)),)), now())
    assert "⚪ *This sync could not be checked.* Could not read the revision's manifests." in words_of(message)
    assert "This sync could not be checked." in buttons_of(message)[0]["confirm"]["text"]["text"]


def test_a_sync_s_button_in_a_row_only_brings_up_its_preview():
    plan = report_one_fix(Facts(recorded(UNSYNCED)), "sync").plan.but(changes=(), warnings=(), objects=())
    (button,) = fix_buttons([Offer(plan, proposal := proposal_for(plan))])
    assert (button["action_id"], "confirm" in button) == (f"fix:{proposal.preview_tag}", False)


def test_a_sync_meets_old_faults_too_but_no_prune_and_no_object_that_it_leaves_out(monkeypatch):
    old, doubtful = finding("stateful_set_storage_grown"), finding("quota", "It may fit.")
    prune = doubtful.but(cause=doubtful.cause.but(id="prune-needed"))
    checked = report(Outlook.MAY_FAIL, findings=(doubtful, prune), existing=(old,))
    monkeypatch.setattr(sync_check, "report_check", lambda *_: checked)
    facts, sync = Facts(recorded(UNSYNCED)), StartSync(revisions=("3cbfa00",))

    whole = sync_check.check_sync(facts, sync)
    assert [each.outlook for each in whole.faults] == [Outlook.WILL_FAIL, Outlook.MAY_FAIL]
    partial = sync_check.check_sync(facts, sync.but(only=doubtful.cause.workloads))
    assert (partial.outlook, partial.faults) == (Outlook.MAY_FAIL, whole.faults[1:])

    plan = report_one_fix(facts, "sync").plan.but(warnings=("x" * 300,))
    preview = whole_preview(proposal_for(plan).but(check=whole))
    assert f"this sync will fail.*\n• {old.cause.summary}" in words_of(preview)
    assert f"• May fail: {doubtful.cause.summary}" in words_of(preview)
    assert buttons_of(preview)[0]["confirm"]["text"]["text"].startswith("The check says that this sync will fail.")


def test_a_press_outlasts_a_check_that_hangs_or_fails(monkeypatch, stack):
    instance, released = RecordedInstance([snapshot := recorded(UNSYNCED)]), threading.Event()
    stack.callback(released.set)
    check = sync_checks.SyncChecks(instance, AppReader(instance, BestEffortStore.embedded(), 0))
    plan = report_one_fix(Facts(snapshot), "sync").plan

    def fail(*_):
        raise SourceError("Argo CD is down.")

    monkeypatch.setattr(RecordedApp, "collect", fail)
    assert check(plan, EVERYTHING) == sync_check.unchecked("Argo CD is down.")
    monkeypatch.setattr(RecordedApp, "collect", lambda *_: released.wait() and snapshot)
    monkeypatch.setattr(sync_checks, "_SECONDS", 0.05)
    assert check(plan, EVERYTHING).reason.startswith("It took over")
