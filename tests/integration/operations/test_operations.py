"""`argo-why serve` as whoever runs it sees it: rotation, metrics, logs and shutdown."""

import json
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from bot.config.source_settings import live_instances
from bot.demo.standin.delivery import SignedHttp
from bot.demo.standin.workspace import RefusalError
from diagnostics.deadline import Deadline
from diagnostics.errors import TooSlowError
from tests.lab.boot import new_token, revoke_token
from tests.lab.clients import wait
from tests.lab.layout import PROJECT
from tests.lab.manifests import config_map
from tests.support.bot_process import COMMAND, SIGNING_SECRET, clean_env, serving
from tests.support.conversation import ask, bot_posts, new_channel, replies
from tests.support.fix_channel import CHANNEL, FixChannel, audit_entries, settings, through, unsynced_commit
from tests.support.mounted_secret import MountedSecret
from tests.support.watched_team import TOKEN, config, thread_saying

NO_SUCH_APP = "I find no app named"
APPS = "/api/v1/applications"


def status(process, path):
    return httpx.get(f"http://127.0.0.1:{process.port}{path}").status_code


def alert(process, token, *alerts):
    url = f"http://127.0.0.1:{process.port}/webhooks/alertmanager"
    body = {"version": "4", "alerts": alerts}
    return httpx.post(url, json=body, headers={"Authorization": f"Bearer {token}"}).status_code


def families(process):
    found = text_string_to_metric_families(httpx.get(f"http://127.0.0.1:{process.port}/metrics").text)
    return [family for family in found if family.name.startswith("argo_why_")]


def metric(process, name, **labels):
    samples = (sample for family in families(process) for sample in family.samples)
    return next((each.value for each in samples if (each.name, each.labels) == (f"argo_why_{name}", labels)), None)


@pytest.fixture
def some_app(app):
    """With no app at all, the bot would suspect its token rather than the name."""
    app.push(config_map())
    app.create()


@pytest.mark.usefixtures("some_app")
def test_every_secret_is_rotated_without_a_restart(bare_lab, slack, tmp_path, stack):
    old = {
        "ARGOCD_AUTH_TOKEN": new_token("bot"),
        "SLACK_BOT_TOKEN": slack.api.bot_token,
        "SLACK_APP_TOKEN": slack.api.app_token,
        "SLACK_SIGNING_SECRET": SIGNING_SECRET,
        "ARGO_WHY_WEBHOOK_TOKEN": TOKEN,
    }
    mounted, log = MountedSecret(tmp_path, **old), tmp_path / "log"
    (tmp_path / "bot.yaml").write_text(
        "answers: {cache: 0s, deadline: 20s}\nwatch: {enabled: false, fallback_channel: C0DEPLOYS}"
    )
    env = bare_lab | mounted.env | {"ARGO_WHY_LOG_FORMAT": "json", "ARGO_WHY_CONFIG": tmp_path / "bot.yaml"}
    env |= dict.fromkeys(["ARGOCD_AUTH_TOKEN", "REDIS_URL", "KUBECONFIG"])
    with serving(slack, env, log, over_http=False) as process:
        assert NO_SUCH_APP in ask(slack, "why absent").words
        revoke_token("bot", old["ARGOCD_AUTH_TOKEN"])
        wait("the refusal", lambda: "the file in ARGOCD_AUTH_TOKEN_FILE" in ask(slack, "why absent").words, 30)

        new = {
            "ARGOCD_AUTH_TOKEN": new_token("bot"),
            "SLACK_BOT_TOKEN": slack.api.replace_bot_token(),
            "SLACK_APP_TOKEN": slack.api.replace_app_token(),
            "SLACK_SIGNING_SECRET": "another-signing-secret",
            "ARGO_WHY_WEBHOOK_TOKEN": "another-webhook-token",
        }
        stack.callback(revoke_token, "bot", new["ARGOCD_AUTH_TOKEN"])
        mounted.update(**new)
        slack.socket_mode.recycle()
        channel = new_channel(slack)
        assert NO_SUCH_APP in replies(slack, channel, lambda: slack.mention("why absent", channel=channel)).words
        assert slack.api.refusals == []
        assert (alert(process, TOKEN), alert(process, new["ARGO_WHY_WEBHOOK_TOKEN"])) == (401, 200)
        events = f"http://127.0.0.1:{process.port}/slack/events"
        with pytest.raises(httpx.HTTPStatusError, match="401"):
            SignedHttp(events, SIGNING_SECRET).send("slash_commands", slack.command_payload("help"))
        slack.delivery = SignedHttp(events, new["SLACK_SIGNING_SECRET"])
        assert "/argo why APP" in ask(slack, "help").words

    assert process.returncode == 0
    messages = [json.loads(line)["message"] for line in log.read_text().splitlines()]
    assert {name for message in messages for name in re.findall(r"(\w+)_FILE has a new value", message)} == set(new)
    assert [secret for secret in (*old.values(), *new.values()) if secret in log.read_text()] == []


def test_a_failed_start_is_logged_as_json(bare_lab, slack):
    tokens = {"SLACK_BOT_TOKEN": "xoxb-wrong", "SLACK_APP_TOKEN": slack.api.app_token, "SLACK_API_URL": slack.api_url}
    env = clean_env(**bare_lab | {"KUBECONFIG": None}, **tokens, ARGO_WHY_LOG_FORMAT="json")
    done = subprocess.run([*COMMAND, "serve"], env=env, capture_output=True, text=True, timeout=60)
    *_, last = map(json.loads, done.stderr.splitlines())
    assert (done.returncode, done.stdout, last["level"]) == (2, "", "error")
    assert "Slack did not accept SLACK_BOT_TOKEN" in last["message"]


def test_metrics_count_what_happened_and_name_no_app(app, slack, redis, start_process, tmp_path):
    app.own_project()
    unsynced_commit(app, project=app.name)
    channel = FixChannel(slack)
    named = config(app.name, stuck_after="1h") | {"answers": {"deadline": "20s"}}
    named["teams"][0]["channels"] = [f"#{CHANNEL.lower()}"]
    process = start_process(named, ARGO_WHY_WEBHOOK_TOKEN=TOKEN)
    assert "WARNING slack_bolt" not in (tmp_path / "bot-0.log").read_text()

    slack.api.planned_refusals["chat.postMessage"] = [RefusalError("ratelimited", retry_after=1)]
    assert "is healthy after" in channel.run(f"fix {app.name}", "sync")
    assert NO_SUCH_APP in ask(slack, "why absent", channel=CHANNEL).words
    firing = {"status": "firing", "fingerprint": "f1", "labels": {"alertname": "Slow", "namespace": app.name}}
    assert (alert(process, "wrong"), alert(process, TOKEN, firing)) == (401, 200)
    thread_saying(slack, "Slow", seconds=60)

    def shows(value, name, **labels):
        return wait(name, lambda: metric(process, name, **labels) == value, 30)

    assert shows(1, "questions_total", verb="fix", outcome="answered")
    assert shows(1, "questions_total", verb="why", outcome="declined")
    assert shows(1, "question_seconds_count", verb="fix")
    assert shows(1, "fixes_total", outcome="healthy")
    assert shows(1, "slack_rate_limits_total")
    assert shows(1, "webhooks_total", source="alertmanager", status="401")
    assert shows(1, "automatic_posts_total", kind="incident")
    assert shows(0, "requests_in_hand")
    assert shows(0, "queue_jobs", queue="fixes")
    assert shows(1, "redis_up")
    assert shows(1, "watcher_leader", argocd="default")
    assert metric(process, "watcher_apps", argocd="default") >= 1
    assert metric(process, "argocd_calls_total", argocd="default", outcome="ok") > 3
    assert app.name not in repr(families(process))
    manual = set(re.findall(r"^\| `(argo_why_\w+?)(?:_total)?`", (PROJECT / "docs/operations.md").read_text(), re.M))
    assert {family.name for family in families(process)} == manual

    redis.stop()
    assert (metric(process, "redis_up"), status(process, "/readyz")) == (0, 200)


@pytest.mark.usefixtures("some_app")
def test_on_sigterm_it_turns_work_away_hands_over_the_watch_and_finishes_its_answer(slack, redis, proxy, start_process):
    new_channel(slack, CHANNEL)
    slow = config("own-none") | {"answers": {"deadline": "25s"}, "fixes": {"takeover_after": "5m"}}
    process = start_process(slow, **through(proxy, "bot"), ARGO_WHY_WEBHOOK_TOKEN=TOKEN)
    wait("its first round", lambda: metric(process, "watcher_apps", argocd="default") is not None)
    assert redis.client.exists("argo-why:leader:default")
    proxy.stall = "fields="
    slack.command("why absent", channel=CHANNEL)
    wait("the question", lambda: metric(process, "requests_in_hand"))

    process.terminate()
    wait("its readiness to end", lambda: status(process, "/readyz") == 503, 10)
    assert (status(process, "/healthz"), alert(process, TOKEN)) == (200, 503)
    with pytest.raises(httpx.HTTPStatusError, match="503"):
        slack.command("help", channel=CHANNEL)
    wait("its resignation", lambda: metric(process, "watcher_leader", argocd="default") == 0, 10)
    wait("the lease to be free", lambda: not redis.client.exists("argo-why:leader:default"), 10)
    assert bot_posts(slack, CHANNEL) == []

    proxy.release()
    assert process.wait(30) == 0
    (answer,) = bot_posts(slack, CHANNEL)
    assert NO_SUCH_APP in answer.text


def test_on_sigterm_a_write_is_finished_and_the_next_replica_reports(app, slack, redis, proxy, start_process):
    unsynced_commit(app)
    channel, held, release = FixChannel(slack), threading.Event(), threading.Event()
    first = start_process(settings(), **through(proxy, "fixer"))
    button = channel.previewed(channel.button(f"fix {app.name}", "sync"))
    proxy.before = lambda method, _: method == "GET" or held.set() or release.wait(30)
    channel.click(button)
    assert held.wait(60)
    first.terminate()
    wait("its readiness to end", lambda: status(first, "/readyz") == 503, 10)
    release.set()
    assert first.wait(50) == 0
    assert [entry["result"] for entry in audit_entries(redis) if entry["event"] == "sent"] == ["done"]

    start_process(settings(), **through(proxy, "fixer"))
    assert "is healthy after" in channel.result()
    assert len(proxy.writes) == 1


def test_calls_beyond_the_cap_wait_but_not_for_their_own_list_or_the_watch(app, bare_lab, stack):
    app.push(files={"README.md": "Empty"})
    app.create()
    client = live_instances(bare_lab, parallel_calls=1)[0].client
    stack.callback(client.close)
    elsewhere = stack.enter_context(ThreadPoolExecutor(1))

    def call(seconds=20):
        return client.get(app.path, {}, Deadline(seconds)).text("metadata.name")

    watch = client.events("/api/v1/stream/applications", {"name": app.name})
    next(watch)
    assert elsewhere.submit(call).result() == app.name

    listing = client.items(APPS, {"name": app.name}, Deadline(60))
    next(listing)
    assert call() == app.name
    with pytest.raises(TooSlowError, match=r"at most 1 call to Argo CD at a time.*answers\.parallel_calls"):
        elsewhere.submit(call, 0.1).result()
    listing.close()
    assert elsewhere.submit(call).result() == app.name
    watch.close()
