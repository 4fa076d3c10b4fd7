"""Which messages ask for `check`, and which only begin with that word."""

from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handlers.commands.parser import parse
from tests.phrasings.listener import Listener, made_up
from tests.phrasings.scoring import FLEET

COMMIT = "3cbfa00d" * 5


@pytest.fixture(scope="module")
def bot():
    with closing(Listener([made_up(name) for name in (*FLEET, "jenkins-master")])) as listener:
        yield listener


@pytest.mark.parametrize(
    ("text", "thread", "app", "revision"),
    [
        ("check checkout 3cbfa00", "", "checkout", "3cbfa00"),
        ("Check `checkout` `feature/New-Cart`", "", "checkout", "feature/New-Cart"),
        ("check checkout main", "", "checkout", "main"),
        ("check checkout fix-image", "", "checkout", "fix-image"),
        ("check checkout payments-timeout", "", "checkout", "payments-timeout"),
        ("check checkout at v1.4.0-rc.1", "", "checkout", "v1.4.0-rc.1"),
        ("check checkout branch hotfix", "", "checkout", "hotfix"),
        ("check checkout hotfix branch", "", "checkout", "hotfix"),
        ("check checkout test-new-cart", "", "checkout", "test-new-cart"),
        ("check checkout branch next", "", "checkout", "next"),
        ("check checkout branch staging", "", "checkout", "staging"),
        ("check checkout —revision logs", "", "checkout", "logs"),
        ("check argocd/checkout release-1.4", "", "checkout", "release-1.4"),
        ("check https://argo.example.com/applications/argocd/auth main", "", "auth", "main"),
        ("can you check payments in production at 3cbfa00 please?", "", "payments-prod", "3cbfa00"),
        ("check chekout 3cbfa00", "", "checkout", "3cbfa00"),
        (f"check auth https://github.com/shop/web/pull/7/commits/{COMMIT}", "", "auth", COMMIT),
        (f"check https://git.example.com/shop/web/-/commit/{COMMIT}?view=parallel", "auth", "auth", COMMIT),
        ("check 3cbfa00", "auth", "auth", "3cbfa00"),
        ("check main", "auth", "auth", "main"),
        ("check it at fix/probe", "auth", "auth", "fix/probe"),
        ("check grafana 8.5.1", "auth", "grafana", "8.5.1"),
    ],
)
def test_a_message_that_ends_in_a_revision_is_checked(bot, text, thread, app, revision):
    heard = bot.hear(text, thread)
    assert (heard.command, heard.app, heard.told) == ("check", app, None)
    assert heard.answer_given.report.revision == revision
    assert bot.hear(str(heard.answer_given.question), exact=True).answer_given.question == heard.answer_given.question


@pytest.mark.parametrize(
    ("text", "thread", "command", "app"),
    [
        ("check checkout", "", "why", "checkout"),
        ("check payments-prod", "auth", "why", "payments-prod"),
        ("check argocd/checkout", "auth", "why", "checkout"),
        ("check payments staging", "", "why", "payments-staging"),
        ("check search indexer", "", "why", "search-indexer"),
        ("check jenkins master", "", "why", "jenkins-master"),
        ("check checkout memory", "", "why", "checkout"),
        ("check checkout 5xx", "", "why", "checkout"),
        ("check checkout prod-eu", "", "why", "checkout"),
        ("check checkout us-east-1", "", "why", "checkout"),
        ("check checkout 10.0.0.1", "", "why", "checkout"),
        ("check checkout web-7d9f8b6c5-x2x4q", "", "why", "checkout"),
        ("check no-such-app", "auth", "why", "auth"),
        ("check checkout p99", "", "why", "checkout"),
        ("check out-of-sync", "auth", "diff", "auth"),
        ("check checkout logs", "", "logs", "checkout"),
        ("check on billing-eu", "", "why", "billing-eu"),
        ("check if checkout runs 1.4.0", "", "why", "checkout"),
        ("check logs of billing-eu", "", "logs", "billing-eu"),
        ("check", "auth", "why", "auth"),
        ("check again", "auth", "why", "auth"),
        ("check checkout branch again", "", "why", "checkout"),
        ("check commit history", "auth", "history", "auth"),
        ("check deployment/web", "auth", "why", "auth"),
    ],
)
def test_any_other_keeps_its_meaning(bot, text, thread, command, app):
    heard = bot.hear(text, thread)
    assert (heard.command, heard.app) == (command, app)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("check", "Which app, and which revision?"),
        ("check 3cbfa00", "Which app?"),
        ("check ledger main", "I find no app named `ledger`."),
        ("check checkout main..fix", "`main..fix` is not a revision."),
        ("check checkout HEAD~1", "`HEAD~1` is not a revision."),
        ("check checkout https://github.com/shop/web/pull/7", "is not a link to a commit."),
    ],
)
def test_what_cannot_be_checked_gets_its_error(bot, text, error):
    assert error in bot.hear(text).told.cause


@pytest.mark.parametrize(
    ("text", "is_hinted"),
    [
        ("check checkout hotfix", True),
        ("check checkout staging", True),
        ("check checkout PR 12", True),
        ("check payments staging", False),
        ("check checkout", False),
        ("check checkout again please", False),
        ("check checkout health", False),
    ],
)
def test_a_diagnosis_does_not_pass_for_the_check_of_a_branch(bot, text, is_hinted):
    heard = bot.hear(text)
    assert heard.command == "why"
    assert ("This is the app as it is now." in " ".join(heard.answer_given.remarks)) == is_hinted


def test_the_choice_of_an_app_keeps_the_revision(bot):
    told = bot.hear("check billing 3cbfa00").told
    assert [app.name for app in told.choices] == ["billing-eu", "billing-us"]
    assert (told.question.verb, told.question.arguments) == ("check", ("3cbfa00",))


def test_an_exact_name_and_a_commit_need_no_list_of_apps(bot):
    assert bot.hear("check checkout 3cbfa00").command == "check"
    assert bot.instance.lists == []


@given(st.lists(st.sampled_from(["checkout", "branch", "--revision", "main", "a/b"]) | st.text(max_size=8), max_size=4))
def test_no_words_after_check_cause_an_internal_error(bot, words):
    heard = bot.hear(" ".join(["check", *words]), "auth")
    assert heard.command or "internal error" not in heard.told.cause
    if heard.command == "check":
        assert parse(str(heard.answer_given.question)) == heard.answer_given.question
