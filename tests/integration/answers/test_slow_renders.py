"""A slow render changes when a detail shows, and never what the answer finally says."""

import json
import os
import pty
import re
import signal
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import pytest

from bot.app.service import WORKERS
from bot.config.schema import Config
from bot.demo.standin.slack import SlackStandIn, buttons_of, words_of
from bot.demo.standin.workspace import RefusalError
from diagnostics.sources.collector import SLOW_SECONDS
from handlers.apps.snapshot_cache import DISTANT_SECONDS
from tests.lab import clients
from tests.lab.app import App
from tests.lab.layout import ARGO_URL
from tests.lab.manifests import config_map
from tests.lab.monorepo import Monorepo, overlay
from tests.support.bot_process import COMMAND
from tests.support.conversation import Said, ask, bot_posts, is_first_step, new_channel
from tests.support.fix_channel import APPROVER, CHANNEL, through

RENDER = "/manifests"
CAUSE, BLAME = "1.4.l", "came with"
_TIMES = re.compile(r"[Cc]hecked [^\n]*? UTC|\d+ (?:s|min)\b(?: ago)?|\d\d:\d\d UTC")


@dataclass
class Shop:
    project: str
    healthy: App
    broken: App


@pytest.fixture(scope="module")
def shop(module_name):
    repo = Monorepo(module_name)
    broken, healthy = repo.kustomize_app(), repo.helm_app("well")
    broken.own_project()
    for each in (broken, healthy):
        each.start(project=repo.name)
    repo.release(overlay("prod", CAUSE), "Release 1.4.1")
    broken.until_a_pod_fails()
    healthy.until_healthy()
    return Shop(repo.name, healthy, broken)


@pytest.fixture
def start(shop, start_bare_bot, slack, proxy):
    """Starts a bot with the default `answers`."""

    def start_one(slack=slack, answers=None, **env):
        team = {"projects": [shop.project], "channels": [new_channel(slack, CHANNEL)], "approvers": [APPROVER]}
        config = {"teams": [team | {"members": [APPROVER]}], "watch": {"enabled": False}}
        config["answers"] = answers or {}
        return start_bare_bot(config, slack=slack, **through(proxy, "fixer") | env)

    return start_one


def first_step(slack, channel=CHANNEL):
    (post,) = slack.workspace.wait_for(lambda: list(filter(is_first_step, slack.workspace.posts(channel))))
    return post


def until_whole(slack, post):
    slack.workspace.wait_for(lambda: not is_first_step(post))
    return words_of(post)


def has_roll_back(post):
    return any(button["text"]["text"].startswith("Roll back") for button in buttons_of(post))


def as_read(said):
    """Without the thread of `why`, whose evidence moves on as the pod is tried again."""
    posts = [post for post in said.posts[:2] if not post.text.startswith("Evidence")]
    return [(_TIMES.sub("TIME", words_of(post)), [button["text"] for button in buttons_of(post)]) for post in posts]


def test_each_answer_ends_up_the_same_with_slow_renders(shop, app, start, slack, proxy, stack):
    quick = stack.enter_context(SlackStandIn())
    start(quick, ARGOCD_SERVER=ARGO_URL)
    start()
    proxy.delay[RENDER] = 1.5
    app.deploy_healthy(config_map(), project=shop.project)
    app.push(config_map(mode="new"))
    questions = [
        (f"why {app.name}", 2, "has not seen yet"),
        (f"why {shop.broken.name}", 2, BLAME),
        (f"why {shop.healthy.name}", 1, "🟢"),
        ("status", 1, "`image-not-found`"),
        (f"fix {shop.broken.name}", 2, "Roll back to"),
    ]
    for question, posts, expected in questions:
        slowly, quickly = (ask(each, question, posts, channel=CHANNEL) for each in (slack, quick))
        assert expected in slowly.words
        assert as_read(slowly) == as_read(quickly)


@pytest.mark.parametrize("way", ["command", "mention"])
def test_the_cause_comes_first_and_the_blame_edits_it(shop, start, slack, proxy, way):
    start()
    proxy.stall = RENDER
    getattr(slack, way)(f"why {shop.broken.name}", channel=CHANNEL)
    first = first_step(slack)
    assert CAUSE in words_of(first)
    assert re.search("Still reading .*what the deploy changed", words_of(first))
    assert "could not" not in words_of(first).lower()
    assert not has_roll_back(first)
    proxy.release()
    assert BLAME in until_whole(slack, first)
    assert has_roll_back(first)
    assert [post.text.split()[0] for post in bot_posts(slack, CHANNEL)[1:]] == ["Evidence"]


def test_from_afar_requests_go_out_together_and_the_cause_waits_for_no_detail(shop, start, slack, proxy):
    proxy.delay[""] = DISTANT_SECONDS
    # Only a cause that is not held back at all comes before this long a wait is over.
    start(answers={"deadline": "10m"})
    proxy.paths.clear()

    def only_together(_, path):
        if "fields=" in path:
            clients.wait("the app, beside the names", lambda: proxy.opened(shop.broken.name))
        if "kind=Pod" in path:
            clients.wait("what goes with a pod", lambda: proxy.count("resourceUID=") and proxy.count("/managed-res"))
        return True

    proxy.before, proxy.stall = only_together, RENDER
    slack.command(f"why {shop.broken.name}", channel=CHANNEL)
    first = first_step(slack)
    assert CAUSE in words_of(first)
    proxy.release()
    assert "could not" not in until_whole(slack, first).lower()
    assert has_roll_back(first)
    assert (proxy.opened(shop.broken.name), proxy.count("resourceUID=")) == (1, 1)


def test_the_app_s_events_may_come_after_the_deadline_and_still_bring_the_rollback(shop, start, slack, proxy):
    start()
    released = threading.Event()
    proxy.before = lambda _, path: "/events?" not in path or "resourceName" in path or released.wait(60)
    slack.command(f"why {shop.broken.name}", channel=CHANNEL)
    first = first_step(slack)
    assert CAUSE in words_of(first)
    assert "could not" not in words_of(first).lower()
    time.sleep(Config().answers.deadline.total_seconds())
    assert not has_roll_back(first)
    released.set()
    assert "could not" not in until_whole(slack, first).lower()
    assert has_roll_back(first)


def test_check_again_is_not_green_before_the_render(shop, start, slack, proxy):
    start()
    said = ask(slack, f"why {shop.healthy.name}", channel=CHANNEL)
    proxy.stall = RENDER
    slack.click(said.first, said.button("Check again"))
    assert first_step(slack) == said.first
    assert "🟢" not in said.words
    assert "healthy" not in said.first.text
    proxy.release()
    assert until_whole(slack, said.first).startswith("🟢")
    assert bot_posts(slack, CHANNEL) == [said.first]


def test_a_private_answer_is_followed_by_the_whole_one_and_replaced_after_a_click(shop, start, slack, proxy):
    start()
    elsewhere = new_channel(slack)
    proxy.stall = RENDER
    slack.command(f"why {shop.broken.name}", channel=elsewhere, user=APPROVER)
    first = first_step(slack, elsewhere)
    assert first.only_for == APPROVER
    assert CAUSE in words_of(first)
    proxy.release()
    (whole,) = slack.workspace.wait_for(lambda: bot_posts(slack, elsewhere))
    assert whole.only_for == APPROVER
    assert BLAME in words_of(whole)
    seen_as_first_step = threading.Event()
    proxy.before = lambda _, path: RENDER not in path or seen_as_first_step.wait(30)
    slack.click(whole, Said([whole]).button("Check again"), user=APPROVER)
    slack.workspace.wait_for(lambda: is_first_step(whole))
    seen_as_first_step.set()
    assert BLAME in until_whole(slack, whole)
    assert slack.workspace.posts(elsewhere) == [first, whole]


@pytest.mark.serial
def test_a_crowd_that_waits_for_one_render_shares_it_and_holds_up_nobody(shop, start, slack, proxy):
    start()
    proxy.stall = RENDER
    channels = [new_channel(slack) for _ in range(WORKERS + 4)]
    for channel in channels:
        slack.command(f"why {shop.broken.name}", channel=channel, user=APPROVER)
    for channel in channels:
        first_step(slack, channel)
    assert "matches Git" in ask(slack, f"diff {shop.healthy.name}", channel=CHANNEL).words
    proxy.release()
    for channel in channels:
        assert BLAME in words_of(slack.workspace.wait_for(lambda c=channel: bot_posts(slack, c))[0])
    # Once more if Argo CD changes the app's status meanwhile.
    assert proxy.count("resource-tree") <= 2


def test_a_render_that_never_arrives_is_said_and_is_not_healthy(shop, start, slack, proxy):
    start()
    proxy.before = lambda _, path: RENDER not in path
    assert ask(slack, f"why {shop.healthy.name}", 2, channel=CHANNEL).words.startswith("⚪")
    said = ask(slack, f"why {shop.broken.name}", 2, channel=CHANNEL)
    assert "cannot say which deploy brought the fault, or offer a rollback" in words_of(said.first)
    assert "could not check for a newer push" in ask(slack, f"fix {shop.healthy.name}", channel=CHANNEL).words


def test_a_shutdown_leaves_no_message_waiting(shop, start, slack, proxy):
    service = start()
    proxy.stall = RENDER
    slack.command(f"why {shop.healthy.name}", channel=CHANNEL)
    first = first_step(slack)
    service.__exit__()
    assert not service.unfinished
    assert words_of(first).startswith("⚪")
    assert "I was restarting" in words_of(first)


def test_the_whole_answer_is_a_reply_where_slack_refuses_the_edit(shop, start, slack, proxy):
    start()
    proxy.stall = RENDER
    slack.api.planned_refusals["chat.update"].append(RefusalError("edit_window_closed"))
    slack.command(f"why {shop.broken.name}", channel=CHANNEL)
    first = first_step(slack)
    proxy.release()
    (whole,) = slack.workspace.wait_for(lambda: list(filter(has_roll_back, slack.workspace.posts(CHANNEL))))
    assert whole.thread_ts == first.ts


def test_the_command_line_waits_with_a_progress_line_on_a_terminal(shop, bare_lab, proxy):
    proxy.delay[RENDER] = 1.5
    env = os.environ | bare_lab | through(proxy, "fixer") | {"TERM": "xterm", "COLUMNS": "120"}
    screen, terminal = pty.openpty()
    command = [*COMMAND, "why", shop.broken.name, "--json"]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):
            while chunk := stream.read(4096):
                shown += chunk
        answer = json.load(process.stdout)
    assert b"what the deploy changed" in shown
    assert BLAME in answer["causes"][0]["change"]["summary"]
    assert [fix["id"] for fix in answer["fixes"]] == ["rollback"]


def test_the_command_line_can_be_interrupted_while_it_waits(shop, bare_lab, proxy, stack):
    ended = threading.Event()
    stack.callback(ended.set)
    proxy.before = lambda _, path: RENDER not in path or ended.wait(SLOW_SECONDS)
    env = os.environ | bare_lab | through(proxy, "fixer")
    with subprocess.Popen([*COMMAND, "why", shop.healthy.name], env=env) as process:
        clients.wait("a render", lambda: proxy.count(RENDER))
        process.send_signal(signal.SIGINT)
        assert process.wait(SLOW_SECONDS / 2) == 128 + signal.SIGINT
