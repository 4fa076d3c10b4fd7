"""Who is told of a guilty commit, and how often. The whole bot does it in `test_slow_git.py`."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from bot.demo.standin.slack import words_of
from bot.demo.standin.workspace import CHANNEL, SIBLING_TEAM, TEAM, Channel, RefusalError, SlackUser
from bot.slack.author_messenger import SlackAuthorMessenger
from bot.slack.client import SlackClient
from bot.slack.directory import SlackDirectory
from diagnostics.model.diagnosis import Cause, Change, Confidence, Diagnosis, Verdict
from diagnostics.model.git import FieldOrigin, GitCommit
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Snapshot
from diagnostics.reports.blamed_commits import blamed_commits
from diagnostics.views.facts import Facts
from handlers.alerting.mutes import Mute, MuteRepository, MuteScope
from handlers.incidents.author_mentions import AuthorMentions
from handlers.incidents.incident import Thread
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.records import connect
from tests.support.bot_process import socket_mode
from tests.support.ports import free_port

NOW, EMAIL, AUTHOR = datetime.now(UTC), "checkout@example.com", "U0CHECKOUT"
APP = AppId(instance="default", namespace="argocd", name="checkout")
THREAD = Thread(channel=CHANNEL, ts="1.000001")


def blamed(email=EMAIL, revision="a" * 40, verdict=Verdict.INTERVENE, change=(), **cause):
    page = "https://git.example.com/shop/apps"
    commit = GitCommit(
        repository=page, revision=revision, subject="<!here> 1.4.1", author="Checkout", email=email, link=f"{page}/c"
    )
    guilt = Change(summary="", revision="", commit=commit, commit_confirmed=True, sure=True).but(**dict(change))
    origin = FieldOrigin(file="values.yaml", line=5, key="image.tag", link=f"{page}/f#L5", confirmed=True)
    found = Cause(id="image-tag-missing", summary="The tag does not exist.", advice="", change=guilt, origin=origin)
    about = {"app": APP, "taken_at": NOW, "link": ""}
    diagnosis = Diagnosis(**about, cluster="", namespace="", state="", verdict=verdict, causes=(found.but(**cause),))
    facts = Facts(Snapshot(**about, application={"spec": {"project": "shop", "destination": {"name": "prod"}}}))
    return blamed_commits(facts, diagnosis)


@pytest.fixture
def replica(slack, redis, stack):
    slack.api.scopes |= {"users:read", "users:read.email"}
    slack.workspace.users[EMAIL] = SlackUser(id=AUTHOR)
    client = SlackClient(slack.api.bot_token, socket_mode(slack, redis).slack_api_url)

    def start(store_url=redis.url, **more):
        return AuthorMentions(
            messenger=SlackAuthorMessenger(client, SlackDirectory(client.once, TEAM), slack.workspace.organization),
            store=BestEffortStore.at(store_url),
            mutes=MuteRepository(stack.enter_context(connect(redis.url))),
            clock=lambda: NOW,
            **more,
        )

    return start


def test_once_for_each_commit_and_channel_whatever_the_replicas_do(replica, slack):
    slack.workspace.channels["C0OTHER"] = Channel()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda each: each.tell(blamed() * 2, THREAD), [replica() for _ in range(4)]))
    replica().tell(blamed(), THREAD.but(ts="2.000001"))
    replica().tell(blamed(), THREAD.but(channel="C0OTHER"))
    [post], [_] = slack.workspace.posts(CHANNEL), slack.workspace.posts("C0OTHER")
    assert post.thread_ts == THREAD.ts and post.text.startswith(f"<@{AUTHOR}> checkout on prod")
    assert post.blocks[0]["text"]["text"].split("\n") == [
        f"<@{AUTHOR}> *checkout* on prod fails with your commit <https://git.example.com/shop/apps/c|aaaaaaa> "
        "`&lt;!here&gt; 1.4.1`.",
        "The tag does not exist.",
        "Set in `values.yaml:5` (`image.tag`). <https://git.example.com/shop/apps/f#L5|Line>",
    ]
    assert EMAIL not in words_of(post)


def test_only_a_certain_blame_counts():
    assert blamed()
    assert not blamed(verdict=Verdict.WAIT) + blamed(verdict=Verdict.UNKNOWN)
    assert not blamed(change={"sure": False}) + blamed(change={"commit_confirmed": False})
    assert not blamed(confidence=Confidence.POSSIBLE) + blamed(wait_until=NOW) + blamed(harmless=True)


def test_only_an_active_colleague_is_mentioned(replica, slack):
    flags = [{flag: True} for flag in ("deleted", "is_bot", "is_restricted", "is_stranger")] + [{"team_id": "T0FAR"}]
    for user in flags:
        slack.workspace.users[EMAIL] = SlackUser(id=AUTHOR, **user)
        replica().tell(blamed(), THREAD)
    replica().tell(blamed("unknown@example.com"), THREAD)
    assert not slack.workspace.posts(CHANNEL)
    slack.workspace.users[EMAIL] = SlackUser(id=AUTHOR, team_id=SIBLING_TEAM)
    replica().tell(blamed(EMAIL.upper()), THREAD)
    assert len(slack.workspace.posts(CHANNEL)) == 1


def test_nobody_is_looked_up_where_no_mention_is_due(replica, slack):
    mentions = replica()
    for email in ("", "checkout", "1+checkout@users.noreply.example.com", "do-not-reply@example.com"):
        mentions.tell(blamed(email), THREAD)
    mentions.tell(blamed(), THREAD.but(channel="D0DIRECT"))
    replica(trial_channel=CHANNEL).tell(blamed(), THREAD)
    replica(store_url=f"redis://127.0.0.1:{free_port()}").tell(blamed(), THREAD)
    mute = Mute(reach=MuteScope.PROJECT, name="shop", projects=("*",), by=AUTHOR, until=NOW + timedelta(hours=1))
    mentions.mutes.add(mute, NOW)
    mentions.tell(blamed(), THREAD)
    assert not slack.api.calls["users.lookupByEmail"]


def test_a_refusal_costs_only_this_mention_and_logs_no_address(replica, slack, caplog):
    caplog.set_level(logging.INFO)
    mentions = replica()
    slack.api.scopes.remove("users:read.email")
    mentions.tell(blamed(), THREAD)
    slack.api.scopes.add("users:read.email")
    for method in ("users.lookupByEmail", "chat.postMessage"):
        slack.api.planned_refusals[method].append(RefusalError("ratelimited", retry_after=30))
        mentions.tell(blamed(), THREAD)
    assert not slack.workspace.posts(CHANNEL)
    assert "`users:read.email`" in caplog.text and "checkout" not in caplog.text
    mentions.tell(blamed(), THREAD)
    assert len(slack.workspace.posts(CHANNEL)) == 1


def test_a_post_that_may_have_arrived_is_not_repeated(replica, slack):
    slack.api.planned_refusals["chat.postMessage"].append(RefusalError("internal_error", status=500, too_late=True))
    for _ in range(2):
        replica().tell(blamed(), THREAD)
    assert len(slack.workspace.posts(CHANNEL)) == 1


def test_a_digest_mentions_a_few_authors_at_most(replica, slack):
    for _ in range(2):
        replica().tell([each for digit in "12345" for each in blamed(revision=digit * 40)], THREAD)
    assert len(slack.workspace.posts(CHANNEL)) == 3
