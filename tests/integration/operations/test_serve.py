"""`argo-why serve` as a process, between the Slack stand-in and real Argo CD."""

import subprocess

import httpx
import pytest

from bot.demo.standin.slack import SlackStandIn, words_of
from tests.support.bot_process import COMMAND, SIGNING_SECRET, clean_env, serving
from tests.support.conversation import app, ask, bot_posts, is_first_step, new_channel, replies


@pytest.fixture(scope="module")
def served(request, lab, tmp_path_factory):
    log = tmp_path_factory.mktemp("serve") / "log"
    with SlackStandIn() as slack, serving(slack, lab, log, over_http=request.param == "http") as process:
        yield slack
    assert process.returncode == 0
    secrets = [slack.api.bot_token, slack.api.app_token, SIGNING_SECRET, lab["ARGOCD_AUTH_TOKEN"], "Traceback"]
    assert [secret for secret in secrets if secret in log.read_text()] == []


both_ways = pytest.mark.parametrize("served", ["http", "socket"], indirect=True)
over_http = pytest.mark.parametrize("served", ["http"], indirect=True)


@both_ways
@pytest.mark.parametrize(
    ("scenario", "cause", "summary", "evidence"),
    [
        ("image_tag_typo", "image-not-found", "`registry.example/shop/web:1.4.l` does not exist", "1.4.l: not found"),
        ("crash_with_a_password_in_the_log", "crash-loop", "keeps crashing", "postgres://[hidden]@db:5432"),
        ("migration_fails", "hook-failed", "PreSync hook `Job/migrate` failed", 'column "sku" already exists'),
        ("branch_was_renamed", "revision-not-found", "`master` does not exist", "unable to resolve 'master'"),
    ],
)
def test_the_cause_comes_first_and_its_evidence_in_a_thread(served, scenario, cause, summary, evidence):
    headline, thread = ask(served, f"why {app(scenario)}", 2).posts
    assert (headline.thread_ts, headline.only_for, thread.thread_ts) == ("", "", headline.ts)
    state, lead, *_ = words_of(headline).splitlines()
    assert "step in" in state
    assert summary in lead
    assert f"*Evidence* for `{cause}`" in words_of(thread)
    assert evidence in words_of(thread)


@both_ways
def test_a_healthy_app_gets_its_state_and_what_is_live(served):
    channel = new_channel(served)
    line, live = ask(served, f"why {app('healthy')}", channel=channel).words.splitlines()
    assert "Synced and Healthy" in line
    assert "2 pods are ready" in live
    ask(served, "help", channel=channel)
    assert [post for post in bot_posts(served, channel) if post.thread_ts] == []


@both_ways
def test_a_mention_is_answered_in_its_thread_once(served):
    channel, thread_ts, sent = new_channel(served), "1700000000.000001", []
    text = f"why `{app('memory_limit_too_low').upper()}`?"
    said = replies(served, channel, lambda: sent.append(served.mention(text, channel=channel, thread_ts=thread_ts)), 2)
    assert "`64Mi`" in said.words
    assert {post.thread_ts for post in said.posts} == {thread_ts}

    served.delivery.send("events_api", sent[0] | {"retry": 1})
    ask(served, f"why {app('quota')}", 2, channel=channel)
    assert len(bot_posts(served, channel)) == 4


@both_ways
def test_check_again_edits_the_answer(served):
    said = ask(served, f"why {app('quota')}", 2)
    said.first.edited = False
    served.click(said.first, said.button("Check again"))
    served.workspace.wait_for(lambda: said.first.edited and not is_first_step(said.first))
    assert bot_posts(served, said.first.channel) == said.posts


@pytest.mark.parametrize("served", ["socket"], indirect=True)
def test_it_reconnects_when_slack_recycles_the_socket(served):
    served.socket_mode.recycle()
    assert "/argo why APP" in ask(served, "help").words


@over_http
def test_unsigned_stale_altered_replayed_and_oversized_requests_are_refused(served):
    channel, delivery = new_channel(served), served.delivery

    def signed(text="help", **options):
        return delivery.request("slash_commands", served.command_payload(text, channel=channel), **options)

    good = signed()
    with httpx.Client() as http:
        assert http.post(delivery.url, content=good.content).status_code == 401
        assert http.post(delivery.url, content=b"\xff{", headers={"X-Slack-Request-Timestamp": "x"}).status_code == 401
        assert http.send(signed(age=360)).status_code == 401
        assert (
            http.post(delivery.url, content=good.content.replace(b"help", b"diff"), headers=good.headers).status_code
            == 401
        )
        with http.stream("POST", delivery.url, content=iter([b"x" * 1024] * 1025)) as oversized:
            assert oversized.status_code == 413
        replies(served, channel, lambda: http.send(good).raise_for_status())
        assert "already received" in http.send(good).text
    ask(served, f"why {app('healthy')}", channel=channel)
    assert len(bot_posts(served, channel)) == 2


@over_http
def test_slack_can_verify_the_address(served):
    request = served.delivery.request("events_api", {"type": "url_verification", "challenge": "abc"})
    with httpx.Client() as http:
        assert http.send(request).json() == {"challenge": "abc"}


def test_without_redis_url_it_says_what_that_gives_up(lab, slack, tmp_path):
    with serving(slack, lab | {"REDIS_URL": None}, tmp_path / "log", over_http=False):
        assert "healthy" in ask(slack, f"why {app('healthy')}").first.text
    assert "embedded Redis" in (tmp_path / "log").read_text()


@pytest.mark.parametrize("setting", ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"])
def test_a_wrong_slack_token_stops_the_start(lab, slack, setting):
    right = {"SLACK_BOT_TOKEN": slack.api.bot_token, "SLACK_APP_TOKEN": slack.api.app_token}
    env = clean_env(**lab, **right | {setting: "wrong"}, SLACK_API_URL=slack.api_url)
    done = subprocess.run([*COMMAND, "serve"], env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert f"Slack did not accept {setting}: `invalid_auth`" in done.stderr
    assert "Traceback" not in done.stderr
