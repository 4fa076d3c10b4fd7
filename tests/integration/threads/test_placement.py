"""Where an answer is posted, and what Check again leaves in its thread."""

import pytest

from bot.demo.standin.slack import words_of
from bot.demo.standin.workspace import RefusalError
from bot.render.block_kit.blocks import Message, context
from bot.render.fixes.amendments import STATUS
from bot.slack.message_store import MessageStore
from handlers.storage.best_effort import BestEffortStore
from tests.support.conversation import bot_posts
from tests.support.dialogue import Dialogue, places
from tests.support.shop import CRASH, FAILED, SHOP, TYPO, WELL, only_thread
from tests.support.simulated_time import replies_to


@pytest.fixture
def shop(slack):
    return Dialogue(slack, SHOP)


@pytest.fixture
def incident(simulation, fleet, slack):
    fleet.set("catalog", FAILED)
    simulation.passes(minutes=3)
    return only_thread(slack)


def link_to(slack, post):
    return f"<{slack.url}/archives/{SHOP}/p{post.ts.replace('.', '')}|"


def test_an_old_incident_is_answered_where_it_was_asked_and_stays_one(incident, simulation, fleet, slack, shop):
    simulation.passes(minutes=12)
    said = shop.command("why catalog")
    assert places(said) == {"", said.first.ts} and "Check again" in said.labels
    assert "`Job/migrate` failed" in words_of(said.first) and link_to(slack, incident) in words_of(said.first)
    shop.press(said.first, "Check again")
    assert link_to(slack, incident) in words_of(said.first)
    assert "/archives/" not in shop.say("why", incident).words
    slack.api.planned_refusals["chat.getPermalink"].append(RefusalError("internal_error"))
    assert "its incident's thread, which began at" in shop.command("why catalog").words
    fleet.set("catalog", WELL)
    simulation.passes(minutes=3)
    assert [post for post in bot_posts(slack, SHOP) if "*recovered*" in words_of(post)] == [incident]


def test_a_mention_is_answered_under_itself_however_new_the_incident(incident, slack, shop):
    said = shop.say("why catalog")
    mention = next(post for post in slack.workspace.posts(SHOP) if post.text.endswith("> why catalog"))
    assert places(said) == {mention.ts} and link_to(slack, incident) in said.words


def test_a_button_is_answered_in_its_message_s_thread(incident, shop, redis):
    assert places(shop.press(incident, "Logs")) == {incident.ts}
    redis.stop()
    assert places(shop.press(incident, "Logs")) == {incident.ts}


def test_check_again_edits_the_evidence_until_the_cause_changes(incident, fleet, slack, shop):
    (evidence,) = [post for post in bot_posts(slack, SHOP) if post.thread_ts]
    assert shop.press(incident, "Check again").posts == []
    assert evidence.edited
    fleet.set("catalog", CRASH)
    (newer,) = shop.press(incident, "Check again").posts
    assert newer.thread_ts == incident.ts and "password authentication failed" in words_of(newer)
    assert "already exists" in words_of(evidence)
    assert shop.press(incident, "Check again").posts == []
    assert len(shop.say("why", incident).posts) == 1
    slack.workspace.remove(newer)
    (again,) = shop.press(incident, "Check again").posts
    assert "password authentication failed" in words_of(again)


@pytest.mark.parametrize("has_redis", [True, False])
def test_check_again_keeps_a_fix_s_result_and_repeats_no_evidence(start_shop, fleet, slack, shop, redis, has_redis):
    start_shop()
    fleet.set("checkout", TYPO)
    answer = shop.command("why checkout").first
    result = context("Rolled back by someone.") | {"block_id": f"{STATUS}{'a' * 32}"}
    slack.workspace.edit(answer, answer.text, [*answer.blocks, result])
    MessageStore(BestEffortStore.at(redis.url)).edited(SHOP, answer.ts, Message(answer.text, answer.blocks))
    if not has_redis:
        redis.stop()
    for scenario in (TYPO, WELL):
        fleet.set("checkout", scenario)
        shop.press(answer, "Check again")
        assert words_of(answer).count("Rolled back by someone.") == 1
        assert sum("does not exist" in each or "not found" in each for each in replies_to(slack, answer)) == 1
    assert words_of(answer).startswith("🟢")
