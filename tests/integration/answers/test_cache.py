"""Answers that many people ask for at once, and a Redis that fails."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor

from bot.demo.standin.slack import SlackStandIn, words_of
from tests.lab.app import App
from tests.lab.clients import wait
from tests.lab.manifests import config_map
from tests.support.conversation import app, ask, bot_posts, new_channel, replies
from tests.support.dialogue import Dialogue

WHY = f"why {app('crash_with_a_password_in_the_log')}"
LONG_CACHE = {"answers": {"cache": "10m", "deadline": "30s"}}


def test_fifty_people_on_two_replicas_cause_one_collection(slack, start_bot, proxy, stack):
    slacks = [slack, stack.enter_context(SlackStandIn())]
    for each in slacks:
        start_bot(LONG_CACHE, slack=each, ARGOCD_SERVER=proxy.address)
    # The collection is held until all 50 are acknowledged and have read the app.
    proxy.stall = "resource-tree"
    with ThreadPoolExecutor(50) as pool:
        answers = [pool.submit(ask, slacks[number % 2], WHY, 2) for number in range(50)]
        wait("50 questions", lambda: proxy.opened(WHY.split()[1]) == 50)
        proxy.release()
    assert all("password authentication failed" in answer.result().words for answer in answers)
    assert (proxy.count("resource-tree"), proxy.count("kind=Pod")) == (1, 1)
    # The other run's log is read ahead if the tree has not yet caught up with a restart.
    assert proxy.count("/logs") in (1, 2)


def test_fifty_people_in_one_channel_are_all_answered_despite_the_rate_limit(slack, start_bot):
    start_bot(LONG_CACHE)
    channel = new_channel(slack)
    with ThreadPoolExecutor(50) as pool:
        list(pool.map(lambda number: slack.command(WHY, channel=channel, user=f"U{number:04}"), range(50)))
    for words in ("keeps crashing", "*Evidence*"):
        slack.workspace.wait_for(
            lambda w=words: sum(w in words_of(post) for post in bot_posts(slack, channel)) == 50, 60
        )
    assert set(slack.api.refusals) == {("chat.postMessage", "ratelimited")}


def test_an_answer_shows_its_age_and_check_again_reads_anew(slack, start_bot, proxy):
    start_bot(LONG_CACHE, ARGOCD_SERVER=proxy.address)
    aged = re.compile(r"Checked \d+ s ago")
    said = wait("an answer with an age", lambda: aged.search((said := ask(slack, WHY, 2)).words) and said)
    assert proxy.count("resource-tree") == 1
    before = re.search(r"Checked .*", said.words)[0]
    Dialogue(slack, said.first.channel).press(said.first, "Check again")
    assert proxy.count("resource-tree") == 2
    assert before not in words_of(said.first)


def test_a_change_of_state_is_never_answered_from_the_cache(slack, start_bot, redis, fresh_name):
    start_bot(LONG_CACHE)
    shop = App(fresh_name)
    shop.deploy_healthy(config_map())
    assert "Synced and Healthy" in ask(slack, f"why {shop.name}").words
    shop.push(config_map(mode="new"))
    shop.refresh()
    assert "nobody has synced" in ask(slack, f"why {shop.name}").words
    assert [0 < redis.client.ttl(key) <= 600 for key in redis.client.scan_iter("argo-why:snapshot:*")] == [True] * 2


def test_a_damaged_entry_is_read_anew(slack, start_bot, redis):
    start_bot(LONG_CACHE)
    ask(slack, WHY, 2)
    for key in redis.client.scan_iter():
        redis.client.set(key, b"{not json")
    assert "keeps crashing" in ask(slack, WHY, 2).words


def test_answers_go_on_while_redis_is_down_and_are_cached_again_after(slack, start_bot, redis):
    start_bot()
    redis.stop()
    said = ask(slack, WHY, 2)
    assert "keeps crashing" in said.words
    assert "Redis is down" in said.words
    redis.start()
    wait("Redis to be used again", lambda: "Redis is down" not in ask(slack, WHY, 2).words)


def test_a_frozen_redis_does_not_hold_answers_up(slack, start_bot, redis):
    start_bot()
    redis.process.send_signal(signal.SIGSTOP)
    channel = new_channel(slack)
    replies(slack, channel, lambda: slack.mention(WHY, channel=channel), 2)
    assert "Redis is down" in words_of(bot_posts(slack, channel)[0])
