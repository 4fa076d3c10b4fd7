"""Direct messages to the bot, and mentions in the middle of a sentence."""

import pytest

from bot.demo.standin.workspace import BOT_USER, CHANNEL, PERSON
from bot.slack.incoming import from_mention
from diagnostics.model.doc import Doc
from tests.support.dialogue import Dialogue, places
from tests.support.recorded_bot import start_recorded_bot
from tests.support.shop import FAILED, SHOP, TEAMS, TYPO, WELL
from tests.support.simulated_time import threads


@pytest.fixture
def direct(slack):
    return Dialogue(slack, slack.workspace.direct_channel(PERSON))


@pytest.fixture
def team(start_shop, fleet):
    fleet.set("checkout", TYPO)
    fleet.set("catalog", WELL)
    fleet.set("ledger", FAILED, project="other")
    return start_shop([TEAMS[0] | {"members": [PERSON]}, TEAMS[1]])


def test_a_direct_message_is_answered_for_the_person_s_own_teams(team, direct, slack):
    for said in (direct.write("why checkout"), direct.say("why checkout"), direct.command("why checkout")):
        assert "*checkout*" in said.words and "Only you see" not in said.words
        assert places(said) == {"", said.first.ts}
    refusal = direct.write("why ledger")
    assert "I find no app named" in refusal.words and places(refusal) == {""}
    assert "ledger" not in direct.write("status").words
    assert places(direct.write("audit")) == {""}
    stranger = Dialogue(slack, slack.workspace.direct_channel("U0STRANGER"))
    assert "team that I know" in stranger.write("why checkout", user="U0STRANGER").words
    assert "only people of the workspace" in stranger.write("why checkout", user="U0STRANGER", team="T0ELSE").words
    team.work()
    assert threads(slack, SHOP) == []


def test_a_follow_up_is_about_the_last_app_but_mutes_none_unasked(team, direct, redis):
    assert "Which app?" in direct.write("diff").words
    first = direct.write("why checkout").first
    direct.write("why catalog")
    assert "catalog" in direct.write("history").first.text
    in_thread = direct.write("history", thread_ts=first.ts)
    assert "checkout" in in_thread.first.text and places(in_thread) == {first.ts}
    which = direct.write("mute 2h")
    assert which.labels == ["catalog"] and not redis.client.hvals("argo-why:mutes")
    assert places(direct.press(which.first, "catalog")) == {""}
    assert redis.client.hvals("argo-why:mutes")
    assert "checkout" in direct.write("status").words
    assert 0 < redis.client.ttl(f"argo-why:topic:{direct.channel}:latest") <= 30 * 60


def test_only_a_person_s_new_message_is_answered_and_only_once(slack, stack, direct):
    start_recorded_bot(stack, slack)
    sent = []
    assert len(direct.turn(lambda: sent.append(slack.direct_message("help"))).posts) == 1
    event = sent[0]["event"]

    def answers(**changes):
        payload = sent[0] | {"event_id": f"Ev{len(sent)}", "event": event | {"ts": f"1.{len(sent)}"} | changes}
        sent.append(payload)
        return len(direct.turn(lambda: slack.delivery.send("events_api", payload)).posts)

    assert answers(ts=event["ts"]) == answers(ts=event["ts"], type="app_mention") == 0
    assert answers(user=BOT_USER, bot_id="B0ARGOWHY") == answers(bot_id="B0ANOTHER") == 0
    assert answers(subtype="message_changed", message=event) == answers(subtype="message_deleted") == 0
    assert answers(channel_type="channel") == 0
    assert answers(subtype="file_share") == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("is checkout ok <@BOT>?", "is checkout ok ?"),
        ("checkout <@BOT|argo-why> diff", "checkout diff"),
        ("<@U0BOSS> <@BOT> why checkout <@BOT>", "why checkout"),
        ("<@BOT>", ""),
    ],
)
def test_the_words_on_both_sides_of_a_mention_are_kept(text, words):
    assert from_mention(Doc({"event": {"text": text}}), "BOT")[0].text == words


def test_a_mention_counts_anywhere(slack, stack):
    start_recorded_bot(stack, slack)
    deploys = Dialogue(slack, CHANNEL)
    assert "*checkout*" in deploys.say("?", before="why checkout").words
    assert "*checkout*" in deploys.say("why checkout", before="The rollback of payments did not help.").words
