"""What is done in private reaches the app's team, and nothing reaches a channel that may not see it."""

import pytest

from bot.demo.standin.workspace import PERSON
from tests.support.conversation import new_channel
from tests.support.dialogue import Dialogue
from tests.support.labels import labelled
from tests.support.shop import FAILED, OPS, OTHER, PROD, SHOP, TYPO
from tests.support.watched_team import transcript

TEAMS = [
    {"projects": ["default"], "app_labels": {"team": "shop"}, "channels": [SHOP, PROD], "members": [PERSON]},
    {"projects": ["other"], "channels": [OTHER], "members": [PERSON]},
]


@pytest.fixture
def teams(start_shop, fleet):
    fleet.set("checkout", TYPO, edit=labelled(team="shop"))
    fleet.set("ledger", FAILED, project="other")
    return start_shop(TEAMS)


@pytest.mark.parametrize("is_direct", [True, False])
def test_a_private_mute_is_told_to_each_team_with_its_own_apps(teams, slack, is_direct):
    private = Dialogue(slack, slack.workspace.direct_channel(PERSON) if is_direct else new_channel(slack))
    said = private.command("mute * 2h")
    for channel, own, foreign in ((SHOP, "checkout", "ledger"), (OTHER, "ledger", "checkout")):
        told = transcript(slack, channel)
        assert f"<@{PERSON}> muted" in told and own in told and foreign not in told
        assert f"<#{channel}>" in said.words
    assert not transcript(slack, PROD) and not transcript(slack, OPS)


def test_a_mute_is_not_told_twice_nor_to_guests(teams, slack):
    slack.workspace.channels[OTHER].is_ext_shared = True
    assert len(Dialogue(slack, PROD).command("mute checkout").posts) == 1
    said = Dialogue(slack, slack.workspace.direct_channel(PERSON)).write("mute ledger")
    assert f"could not tell <#{OTHER}>" in said.words
    assert not transcript(slack, SHOP) and not transcript(slack, OTHER)


def test_the_answer_to_one_mute_has_no_button_that_would_share_them_all(teams, slack):
    guests = Dialogue(slack, new_channel(slack, is_ext_shared=True))
    for words in ("mute checkout", "unmute checkout"):
        said = guests.command(words)
        assert said.private and "Share" not in said.labels
    assert "Share" in guests.command("mute").labels
