"""Automatic posts, and questions in their threads, for teams that go by labels."""

from bot.demo.standin.slack import words_of
from tests.support.conversation import ask, replies
from tests.support.labels import labelled
from tests.support.shop import FAILED, OPS, OTHER, SHOP, only_thread, reminders
from tests.support.simulated_time import threads

TEAMS = [
    {"projects": ["default"], "app_labels": {"team": "shop"}, "channels": [SHOP]},
    {"projects": ["default"], "app_labels": {"team": "search"}, "channels": [OTHER]},
]


def test_an_incident_goes_to_the_label_s_team_and_moves_with_the_label(start_shop, fleet, slack):
    fleet.set("catalog", FAILED, edit=labelled(team="shop"))
    simulation = start_shop(TEAMS, remind_after="4m")
    simulation.passes(minutes=3)
    first = only_thread(slack)
    assert not threads(slack, OTHER) and not threads(slack, OPS)

    def follow_up():
        return replies(slack, SHOP, lambda: slack.mention("history", channel=SHOP, thread_ts=first.ts)).words

    assert "catalog" in follow_up()
    ask(slack, "mute catalog 1h", channel=SHOP)
    simulation.passes(minutes=5)
    assert not reminders(slack)
    fleet.apps["catalog"].application["metadata"]["labels"] = {"team": "search"}
    simulation.passes(minutes=11)
    assert "no longer belongs to this channel" in words_of(first)
    assert "catalog" in words_of(only_thread(slack, OTHER)) and not threads(slack, OPS)
    assert "I find no app" in follow_up()
