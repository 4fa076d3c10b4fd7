"""`fix`, `rollback`, `sync` and `restart`, on recorded apps."""

from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.recorded import RecordedInstance
from bot.demo.standin.block_limits import check_message
from bot.demo.standin.slack import choices_of, words_of
from bot.render.answers import render
from bot.render.block_kit.menus import unfolded
from diagnostics.engine import diagnose
from diagnostics.errors import InputError
from diagnostics.model.snapshot import THROUGH_GIT, Topic
from diagnostics.reports.fixes import report_fixes, report_one_fix
from diagnostics.views.facts import Facts
from handlers.access import AccessPolicy, Asker
from handlers.answering.answerer import Answerer
from handlers.commands.arguments import AppMissingError
from handlers.commands.question import Request
from handlers.commands.registry import COMMANDS
from handlers.commands.replies import Notifier
from handlers.proposals.offers import Offer, plans_in
from handlers.storage.best_effort import BestEffortStore
from handlers.teams import Team
from tests.support.pull_request_offers import TYPO, with_git
from tests.support.recordings import proposal_for, recorded

TWO_WORKLOADS = "helm_lookup_rotates_the_password"
HOOK_COMMIT = Facts(recorded("only_the_hook_was_changed")).app.revisions[0][:7]


def ask(scenario, text):
    """The channel's message. APP stands for the recorded app."""
    snapshot, notifier = recorded(scenario), Mock(Notifier)
    policy = AccessPolicy(
        [Team(projects=("*",), channels=("C1",))], SimpleNamespace(workspace="T1", reason_for_privacy=lambda _: "")
    )
    offers = SimpleNamespace(make=lambda plans, *_: tuple(Offer(plan, proposal_for(plan)) for plan in plans))
    request = Request(asker=Asker(user="U1", workspace="T1", channel="C1"), text=text.replace("APP", snapshot.app.name))
    with closing(Answerer(RecordedInstance([snapshot]), policy, BestEffortStore.embedded(), offers=offers)) as answerer:
        answerer.handle(request, notifier)
    assert notifier.answer.called, notifier.method_calls
    headline, _ = render(notifier.answer.call_args.args[0], snapshot.taken_at)
    check_message(headline.text, headline.blocks)
    return headline


def fixes_in(message):
    return [each["text"]["text"] for each in choices_of(message) if each["action_id"].startswith("fix:")]


def questions_in(message):
    """By label."""
    choices = {each["text"]["text"]: each for each in choices_of(message)}
    buttons = {
        label: unfolded(each["selected_option"]["value"]) if "selected_option" in each else each
        for label, each in choices.items()
    }
    return {label: each["value"] for label, each in buttons.items() if each["action_id"].startswith("ask:")}


def test_fix_leads_with_what_helps_and_is_short():
    said = ask(TYPO, "fix APP")
    assert fixes_in(said) == ["Roll back to 1.4.0"]
    assert len(words_of(said)) < 450
    assert "Not possible" not in words_of(said)


@pytest.mark.parametrize("scenario", [TYPO, TWO_WORKLOADS, "claim_was_removed_from_git"])
def test_each_choice_of_the_menu_shows_that_fix(scenario):
    menu = questions_in(ask(scenario, "fix APP"))
    assert "`terminate`: " in words_of(ask(scenario, menu.pop("Why not the rest?")))
    assert list(menu) == [plan.label for plan in report_fixes(Facts(recorded(scenario))).others]
    for label, question in menu.items():
        assert fixes_in(ask(scenario, question))[-1] == label


@pytest.mark.parametrize(
    ("scenario", "text", "words", "buttons"),
    [
        (TYPO, "rollback APP", "This would help.", ["Roll back to 1.4.0"]),
        (TYPO, "rollback APP to 2.3.0", "cannot offer `2.3.0`", ["Roll back to 1.4.0"]),
        (TYPO, "sync APP", "will not fix the cause", ["Roll back to 1.4.0", "Sync again"]),
        (TYPO, "restart APP", "This would help instead", ["Roll back to 1.4.0", "Restart Deployment/web"]),
        (TYPO, "fix APP terminate", "No sync is running.", ["Roll back to 1.4.0"]),
        ("quota", "rollback APP", "no earlier deploy of it on record.", []),
        ("old_pod_holds_the_lock_on_the_data", "rollback APP", "I can't tell whether", ["Roll back to 1.4.0"]),
        ("quota", "rollback APP", "*Do this:*", []),
        ("healthy", "restart APP", "I find nothing wrong", ["Restart Deployment/web"]),
        ("pods_keep_the_old_environment", "restart APP", "This may help.", ["Restart Deployment/web"]),
        ("only_the_hook_was_changed", "sync APP", "This may help.", [f"Sync to {HOOK_COMMIT}"]),
        ("still_within_its_startup_allowance", "restart APP", "come right by itself", ["Restart Deployment/web"]),
        (TWO_WORKLOADS, "restart APP", "Which one", []),
        (TWO_WORKLOADS, "restart APP mailer", "no single match for `mailer`", []),
        (TWO_WORKLOADS, "restart APP sts/DB", "will not fix the cause", ["Restart StatefulSet/db"]),
        (TWO_WORKLOADS, "restart APP api", "Replace every pod", ["Restart Deployment/api"]),
    ],
)
def test_one_fix_is_shown_with_what_to_expect_of_it(scenario, text, words, buttons):
    said = ask(scenario, text)
    assert words in words_of(said)
    assert fixes_in(said) == buttons


def test_terminate_is_not_said_to_be_withheld_where_no_sync_runs():
    assert diagnose(recorded("log_shipper_keeps_a_job_alive")).withheld == ()


def test_of_several_workloads_each_has_a_button():
    choices = questions_in(ask(TWO_WORKLOADS, "restart APP"))
    shown = [fixes_in(ask(TWO_WORKLOADS, question)) for question in choices.values()]
    assert shown == [["Restart Deployment/api"], ["Restart StatefulSet/db"]]


def test_a_version_is_known_with_its_v_and_by_its_revision():
    plan = report_one_fix(Facts(recorded(TYPO)), "rollback").plan
    revision = plan.steps[0].revisions[0]
    assert all(map(plan.goes_to, ("1.4.0", "V1.4.0", revision, revision[:7])))
    assert not any(map(plan.goes_to, ("1.4", "1.4.0-rc1", "1.4.l", revision[:1], "v")))
    assert "cannot offer" not in words_of(ask(TYPO, "rollback APP to v1.4.0"))


def test_one_fix_reads_no_git_and_nothing_for_other_fixes():
    snapshot = with_git(TYPO).snapshot()
    one, every = Facts(snapshot), Facts(snapshot)
    report_one_fix(one, "rollback")
    assert "revert-pr" in [plan.id for plan in plans_in(report_fixes(every))]
    assert one.asked.keys() < every.asked.keys()
    assert not {each.read.topic for each in one.asked.values()} & {*THROUGH_GIT, Topic.CLUSTER}
    assert report_one_fix(Facts(snapshot), "revert-pr").plan.edit


def parsed(text):
    word, *rest = text.split()
    return COMMANDS[word].parse(COMMANDS[word].verb, rest)


@pytest.mark.parametrize(
    ("text", "subject", "arguments"),
    [
        ("fix sync", "sync", ()),
        ("fix my web Delete-Pod Pod/web-1", "web", ("delete-pod", "Pod/web-1")),
        ("fix why-not", "", ("why-not",)),
        ("rollback", "", ()),
        ("rollback to 2.3.0", "", ("to", "2.3.0")),
        ("rollback v2.3.0", "", ("to", "v2.3.0")),
        ("rollback `web` to version 2.3.0.", "web", ("to", "2.3.0")),
        ("rollback web to the last good version", "web", ()),
        ("sync", "", ()),
        ("restart", "", ()),
        ("restart the web please", "web", ()),
        ("restart web deploy/worker", "web", ("deploy/worker",)),
    ],
)
def test_parsing(text, subject, arguments):
    if subject:
        question = parsed(text)
    else:
        with pytest.raises(AppMissingError) as missing:
            parsed(text)
        question = missing.value.question
    assert (question.subject, question.arguments) == (subject, arguments)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rollback web to 1.0 or 2.0", "one version"),
        ("restart web a b", "one name at a time"),
        ("fix web prune a b", "do not understand `a b`"),
        (f"restart web {'x' * 401}", "too long"),
    ],
)
def test_bad_words_are_named(text, words):
    with pytest.raises(InputError, match=words):
        parsed(text)


WORDS = st.sampled_from(["web", "a/b", "to", "the", "1.2", "sync", "why-not", "Pod/x", "`", "<!here>", "please", "é"])


@settings(max_examples=200, derandomize=True)
@given(st.sampled_from(["fix", "rollback", "sync", "restart"]), st.lists(WORDS, max_size=5))
def test_a_question_that_a_button_carries_parses_again(verb, words):
    try:
        question = parsed(" ".join([verb, *words])).but(subject="argocd/web")
    except InputError:
        return
    assert parsed(str(question)) == question
