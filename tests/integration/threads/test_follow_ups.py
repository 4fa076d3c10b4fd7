"""A thread knows its app."""

from datetime import timedelta

import pytest

from bot.demo.standin.slack import choices_of, words_of
from bot.demo.standin.workspace import CHANNEL, PERSON
from tests.lab.clients import wait
from tests.support.conversation import new_channel
from tests.support.dialogue import Dialogue, places
from tests.support.recorded_bot import start_recorded_bot
from tests.support.shop import CRASH, FAILED, GIT_DOWN, SHOP, TEAMS, TYPO, only_thread
from tests.support.simulated_time import threads


@pytest.fixture
def shop(slack):
    return Dialogue(slack, SHOP)


@pytest.fixture
def incident(simulation, fleet, slack):
    fleet.set("checkout", CRASH)
    fleet.set("catalog", "healthy")
    simulation.passes(minutes=11)
    return only_thread(slack)


def forget_topics(redis):
    """As the last release left Redis."""
    assert redis.client.delete(*redis.client.keys("argo-why:topic:*"))


def test_every_command_works_in_an_incident_s_thread_without_the_name(incident, shop):
    for words in ("why", "diff", "history", "logs", "events", "fix", "rollback", "sync", "restart", "status"):
        said = shop.say(words, incident)
        assert (words, places(said)) == (words, {incident.ts})
        assert "checkout" in said.first.text
    assert "keeps crashing" in said.words
    assert "checkout" in shop.say("audit", incident).words


def test_mutes_in_a_thread_are_about_its_app_and_a_button_changes_none(incident, shop, redis):
    for words in ("mute", "mute 2h"):
        muted = shop.say(words, incident)
        (stored,) = redis.client.hvals("argo-why:mutes")
        assert b'"name":"argocd/checkout"' in stored
        assert places(shop.say("unmute", incident)) == {incident.ts}
        assert not redis.client.hvals("argo-why:mutes")
    shop.turn(lambda: shop.slack.click(muted.first, {"action_id": "ask:0", "value": "mute"}))
    assert not redis.client.hvals("argo-why:mutes")
    assert "catalog" in shop.say("unmute", shop.say("mute catalog 2h").first).words
    assert not redis.client.hvals("argo-why:mutes")


@pytest.mark.parametrize("is_from_the_last_release", [False, True])
def test_naming_another_app_leaves_the_thread_its_own(
    incident, shop, simulation, fleet, redis, is_from_the_last_release
):
    if is_from_the_last_release:
        forget_topics(redis)
    fleet.set("catalog", FAILED)
    other = shop.say("why catalog", incident)
    assert "catalog" in other.first.text
    assert "checkout" in shop.say("history", incident).first.text
    simulation.passes(minutes=4)
    assert "*catalog*" in words_of(threads(shop.slack, SHOP)[1])


def test_another_replica_knows_the_thread_and_without_redis_the_name_is_asked_for(start_shop, fleet, shop, redis):
    start_shop()
    fleet.set("checkout", "healthy")
    answer = shop.command("history checkout").first
    start_shop()
    # The stand-in sends to the newest connection.
    wait("the second replica", lambda: len(shop.slack.socket_mode._connections) == 2)
    assert "checkout" in shop.say("diff", answer).first.text
    redis.stop()
    said = shop.say("diff", answer)
    assert said.private and "Redis is down" in said.words and "Put its name after `diff`" in said.words
    assert places(shop.say("diff checkout", answer)) == {answer.ts}


def test_a_thread_that_an_embedded_redis_has_forgotten_says_so(slack, stack):
    service = start_recorded_bot(stack, slack)
    deploys = Dialogue(slack, CHANNEL)
    answer = deploys.command("why checkout").first
    service.__exit__()
    wait("the socket's end", lambda: not slack.socket_mode._connections)
    start_recorded_bot(stack, slack)
    assert "without Redis" in deploys.say("diff", answer).words
    assert "Which app?" in deploys.say("diff").words


def test_a_word_after_logs_is_the_thread_s_workload_unless_it_is_another_app(incident, shop, fleet):
    assert "checkout" in shop.say("logs web", incident).first.text
    assert "catalog" in shop.say("logs catalog", incident).first.text
    fleet.set("web", FAILED)
    assert "checkout" in shop.say("logs web", incident).first.text
    assert "checkout" not in shop.say("logs argocd/web", incident).words


def test_access_is_checked_at_each_question_and_a_refusal_names_no_app(start_shop, fleet, slack):
    start_shop([TEAMS[0] | {"members": [PERSON]}, TEAMS[1] | {"members": ["U0THEM"]}])
    fleet.set("checkout", TYPO)
    lobby = Dialogue(slack, new_channel(slack))
    assert lobby.say("why checkout").private
    mention = slack.workspace.posts(lobby.channel)[0]
    own = lobby.say("history", mention)
    assert own.private and "checkout" in own.words
    for words in ("why", "logs web", "audit", "mute", "unmute", "status"):
        refusal = lobby.say(words, mention, user="U0THEM")
        assert refusal.private and "checkout" not in str(refusal.posts)
    fleet.set("checkout", TYPO, project="other")
    assert "I find no app" in lobby.say("history", mention).words


def test_a_grouped_incident_asks_which_app_and_keeps_the_arguments(simulation, fleet, shop, redis):
    for number in range(7):
        fleet.set(f"app-{number}", GIT_DOWN)
    simulation.passes(minutes=4)
    outage = only_thread(shop.slack)
    which = shop.say("mute 2h", outage)
    assert which.private and sorted(which.labels) == [f"app-{number}" for number in range(7)]
    assert not redis.client.hvals("argo-why:mutes")
    muted = shop.press(which.first, "app-6")
    assert places(muted) == {outage.ts} and "app-6" in muted.words
    (mute,) = simulation.watching.muting.mutes.active(fleet.now)
    assert mute.until - fleet.now == timedelta(hours=2)
    assert shop.say("logs previous", outage).button("app-1")["value"] == "logs argocd/app-1 previous"


def test_a_status_list_asks_which_app_and_its_why_starts_a_thread(start_shop, fleet, shop):
    start_shop()
    fleet.set("checkout", TYPO)
    fleet.set("catalog", FAILED)
    listed = shop.command("status")
    assert sorted(shop.say("diff", listed.first).labels) == ["catalog", "checkout"]
    assert "2 of 2 apps" in shop.say("status", listed.first).words
    why = next(each for each in choices_of(listed.first) if each.get("value") == "why argocd/catalog")
    answer = shop.turn(lambda: shop.slack.click(listed.first, why)).first
    assert not answer.thread_ts
    assert "catalog" in shop.say("diff", answer).first.text


def test_a_question_about_one_app_of_a_digest_gets_a_thread_of_its_own(start_shop, fleet, shop):
    for number in range(5):
        fleet.set(f"old-{number}", (TYPO, FAILED)[number % 2], ago=timedelta(days=3))
    simulation = start_shop()
    simulation.passes(minutes=2)
    digest = only_thread(shop.slack)
    which = shop.say("why", digest).first
    own = shop.press(which, "old-1").first
    assert not own.thread_ts and "*old-1*" in words_of(own)
    assert f"/p{own.ts.replace('.', '')}|a thread of its own>" in words_of(which)
    assert "old-1" in shop.say("diff", own).first.text
    assert places(shop.say("history old-1", digest)) == {own.ts}
    assert not shop.command("why old-2").first.thread_ts
    simulation.passes(minutes=2)
    assert "*5 apps*" in words_of(digest)


def test_mentions_in_other_threads_do_not_each_go_through_all_incidents(incident, shop, redis):
    def scans():
        return redis.client.info("commandstats").get("cmdstat_scan", {}).get("calls", 0)

    forget_topics(redis)
    before = scans()
    for number in range(3):
        shop.turn(lambda ts=f"1.{number}": shop.slack.mention("is it fixed now?", channel=SHOP, thread_ts=ts))
    assert "checkout" in shop.say("history", incident).first.text
    assert scans() - before == 1
