"""Git adds to an answer when it arrives. No cause, button or automatic post waits for it."""

import threading

import pytest

from bot.demo.standin.slack import buttons_of, words_of
from bot.demo.standin.workspace import BOT_USER, SlackUser
from diagnostics.sources.git.repositories import Repositories
from handlers.concurrency.background import Background
from tests.lab.histories.files import IMAGES, OVERLAY, TAG_TYPO, kustomize_app
from tests.lab.histories.history import guilty
from tests.lab.monorepo import BYSTANDERS, OWNER, Monorepo
from tests.support.conversation import is_first_step, new_channel
from tests.support.fix_channel import APPROVER, CHANNEL, DEVELOPER, through

CAUSE = "1.4.l"
AUTHOR = "U0CHECKOUT"


@pytest.fixture(scope="module")
def broken(module_name):
    app = kustomize_app(Monorepo(module_name), IMAGES)
    app.own_project()
    app.start(project=module_name)
    guilty(app.monorepo, (OVERLAY, *TAG_TYPO))
    app.until_a_pod_fails()
    return app


@pytest.fixture
def git_answers(monkeypatch, stack):
    """Every read of Git waits for this event. Argo CD's own do not."""
    answers, open_clone = threading.Event(), Repositories.open
    stack.callback(answers.set)
    monkeypatch.setattr(Repositories, "open", lambda *args: answers.wait(120) and open_clone(*args))
    return answers


@pytest.fixture
def start(broken, start_bare_bot, slack, proxy, git_answers, tmp_path):
    def start_one(mention_authors=False, **watch):
        team = {"projects": [broken.name], "channels": [new_channel(slack, CHANNEL)], "approvers": [APPROVER]}
        config = {"teams": [team | {"members": [APPROVER]}], "watch": watch or {"enabled": False}}
        config["answers"] = {"mention_authors": mention_authors}
        slack.api.scopes |= {"users:read", "users:read.email"}
        slack.workspace.users["checkout@example.com"] = SlackUser(id=AUTHOR)
        repositories = broken.monorepo.repositories(tmp_path)
        return start_bare_bot(config, repositories=repositories, **through(proxy, "fixer"))

    return start_one


def roll_back_button(post):
    return next((each for each in buttons_of(post) if each["action_id"].startswith("fix:rollback")), None)


def with_a_button(slack, channel=CHANNEL):
    post = slack.workspace.wait_for(lambda: list(filter(roll_back_button, slack.workspace.posts(channel))), 60)[0]
    assert CAUSE in words_of(post)
    assert OWNER not in words_of(post)
    return post


def until_blamed(slack, post):
    slack.workspace.wait_for(lambda: OWNER in words_of(post) and not is_first_step(post), 60)


def test_the_button_comes_before_git_and_stays_the_same(start, slack, broken, git_answers):
    start()
    slack.command(f"why {broken.name}", channel=CHANNEL, user=DEVELOPER)
    post = with_a_button(slack)
    button = roll_back_button(post)
    assert "The rest of this answer stands" in words_of(post)

    git_answers.set()
    until_blamed(slack, post)
    assert roll_back_button(post) == button
    assert "Still reading" not in words_of(post)
    assert len([each for each in slack.workspace.posts(CHANNEL) if each.user == BOT_USER]) == 2


def test_a_button_that_was_spent_meanwhile_does_not_come_back(start, slack, broken, git_answers):
    start()
    slack.command(f"why {broken.name}", channel=CHANNEL, user=DEVELOPER)
    post = with_a_button(slack)
    # Who may not approve only asks for it, so the app stays as it is.
    slack.click(post, roll_back_button(post), user=DEVELOPER)
    slack.workspace.wait_for(lambda: not roll_back_button(post))
    news = post.blocks[-1]

    git_answers.set()
    until_blamed(slack, post)
    assert not roll_back_button(post)
    assert post.blocks[-1] == news


def test_a_private_answer_is_repeated_with_what_git_adds(start, slack, broken, git_answers):
    service = start(mention_authors=True)
    elsewhere = new_channel(slack)
    slack.command(f"why {broken.name}", channel=elsewhere, user=APPROVER)
    assert with_a_button(slack, elsewhere).only_for == APPROVER

    git_answers.set()
    slack.workspace.wait_for(lambda: OWNER in words_of(slack.workspace.posts(elsewhere)[-1]), 60)
    service.__exit__(None, None, None)
    assert all(post.only_for == APPROVER for post in slack.workspace.posts(elsewhere))


def test_at_shutdown_the_answer_says_what_it_lacks(start, slack, broken):
    service = start()
    slack.command(f"why {broken.name}", channel=CHANNEL, user=DEVELOPER)
    post = with_a_button(slack)
    service.__exit__(None, None, None)
    assert roll_back_button(post)
    assert not is_first_step(post)
    assert "I was restarting" in "\n".join(map(words_of, slack.workspace.posts(CHANNEL)))


def test_an_automatic_post_comes_before_git_and_is_edited(start, slack, git_answers):
    start(stuck_after="1s", broken_after="1s", interval="1s")
    post = with_a_button(slack)

    git_answers.set()
    until_blamed(slack, post)
    assert [each for each in slack.workspace.posts(CHANNEL) if not each.thread_ts] == [post]


@pytest.mark.parametrize("asked", [True, False], ids=["a question", "an automatic post"])
@pytest.mark.parametrize("git_is_late", [True, False], ids=["Git is late", "Git is first"])
def test_the_author_gets_a_reply_of_their_own(start, slack, broken, git_answers, monkeypatch, asked, git_is_late):
    def mentions():
        return [each for each in slack.workspace.posts(CHANNEL) if f"<@{AUTHOR}>" in each.text]

    if not git_is_late:
        git_answers.set()
        monkeypatch.setattr(Background, "settle", lambda *_: None)
    service = start(True, **({} if asked else {"stuck_after": "1s", "broken_after": "1s", "interval": "1s"}))
    if asked:
        slack.command(f"why {broken.name}", channel=CHANNEL, user=DEVELOPER)
    if git_is_late:
        with_a_button(slack)
        git_answers.set()
    slack.workspace.wait_for(mentions, 60)
    service.__exit__(None, None, None)
    [mention], first = mentions(), slack.workspace.posts(CHANNEL)[0]
    assert (mention.thread_ts, mention.edited) == (first.ts, False)
    assert f"{OVERLAY}:" in words_of(mention) and broken.name in mention.text
    assert not any("checkout@" in words_of(each) for each in slack.workspace.posts(CHANNEL))


def test_the_history_gains_the_apps_own_commits(start, slack, broken, git_answers):
    start()
    slack.command(f"history {broken.name}", channel=CHANNEL, user=DEVELOPER)
    [post] = slack.workspace.wait_for(lambda: slack.workspace.posts(CHANNEL), 60)

    git_answers.set()
    slack.workspace.wait_for(lambda: "The oldest deploy on record" in words_of(post), 60)
    print(words_of(post))
    assert words_of(post).count(OWNER) == 2
    assert not any(team in words_of(post) for team in BYSTANDERS)
