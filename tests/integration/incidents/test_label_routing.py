"""Automatic posts, and questions in their threads, for teams that go by labels."""

from bot.demo.standin.slack import words_of
from tests.support.conversation import ask, replies
from tests.support.labels import labelled
from tests.support.shop import FAILED, OPS, OTHER, PROD, SHOP, WELL, only_thread, reminders
from tests.support.simulated_time import threads
from tests.support.watched_team import transcript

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
    # A replica of the first release takes an incident with any other ending for a damaged one.
    stored = simulation.watching.books.in_thread(SHOP, first.ts).model_dump(mode="json")
    assert stored["members"][0]["ending"] in ("recovered", "quiet", "gone", "moved")


def test_an_annotation_does_not_lend_a_thread_what_the_owner_s_channel_may_see(start_shop, fleet, slack):
    fleet.set("cart", FAILED, edit=labelled(team="shop"))
    fleet.set("cart-child", WELL, edit=labelled(team="search"))
    simulation = start_shop([*TEAMS, {"projects": ["*"], "channels": [PROD]}])
    simulation.passes(minutes=3)
    to_the_owner = {"argo-why/channel": PROD}
    fleet.set("cart", "child_app_is_the_one_that_fails", edit=labelled(team="shop"), annotations=to_the_owner)
    diagnoses = len(fleet.diagnosed)
    simulation.passes(minutes=3)
    assert len(fleet.diagnosed) > diagnoses and "cart-child" not in transcript(slack, SHOP)
