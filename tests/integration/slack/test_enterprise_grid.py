"""Everyone in the organization is an insider, and no Slack Connect guest is."""

import pytest

from bot.demo.standin.slack import words_of
from bot.demo.standin.workspace import BOT_USER, SIBLING_TEAM, TEAM, Post, RefusalError
from bot.render.block_kit.actions import AGAIN
from bot.render.block_kit.blocks import button
from tests.support.conversation import ask, new_channel, replies
from tests.support.fix_channel import APPROVER, CHANNEL, DEVELOPER, GROUP_APPROVER, unsynced_commit
from tests.support.recorded_bot import ANSWER, WHY, start_recorded_bot
from tests.support.shop import FAILED, SHOP
from tests.support.simulated_time import threads

REFUSAL = "I answer only people of the workspace in which I am installed."
CONNECT = {"is_ext_shared": True, "is_org_shared": True}


def reply_to(slack, way, team, **traits):
    """The bot's first reply to a question that comes this way, in a new channel."""
    channel = new_channel(slack, **traits)
    if way == "command":
        return ask(slack, WHY, channel=channel, team=team)
    if way == "mention":
        return replies(slack, channel, lambda: slack.mention(WHY, channel=channel, team=team))
    post = slack.workspace.add(Post(channel=channel, user=BOT_USER, text="Which app?"))
    return replies(slack, channel, lambda: slack.click(post, button("checkout", "ask:0", value=WHY), team=team))


@pytest.mark.parametrize("way", ["command", "mention", "click"])
def test_people_of_the_organization_are_answered_and_guests_are_not(slack, stack, way):
    start_recorded_bot(stack, slack)
    for team in (TEAM, SIBLING_TEAM):
        for traits in ({}, {"is_org_shared": True}, CONNECT):
            said = reply_to(slack, way, team, **traits)
            assert ANSWER in said.words, (team, traits)
            assert said.private == (traits is CONNECT)
    for guest in ("T0GUEST", "E0GUEST"):
        for traits in ({}, CONNECT):
            said = reply_to(slack, way, guest, **traits)
            assert (said.words, said.private) == (REFUSAL, True), (guest, traits)


def test_without_an_organization_only_the_workspace_is_answered(slack, stack):
    slack.workspace.organization = ""
    start_recorded_bot(stack, slack)
    for way in ("command", "mention", "click"):
        assert ANSWER in reply_to(slack, way, TEAM).words
        assert reply_to(slack, way, SIBLING_TEAM).words == REFUSAL


def test_a_guest_stays_out_of_a_channel_that_was_internal_a_moment_ago(slack, stack):
    start_recorded_bot(stack, slack)
    channel = new_channel(slack, is_org_shared=True)
    said = ask(slack, WHY, 2, channel=channel, team=SIBLING_TEAM)
    slack.workspace.channels[channel].is_ext_shared = True
    refusal = replies(slack, channel, lambda: slack.click(said.first, said.button("Check again"), team="T0GUEST"))
    assert refusal.words == REFUSAL


def test_a_colleague_is_answered_in_a_channel_that_the_bot_cannot_see(slack, stack):
    start_recorded_bot(stack, slack)
    channel = new_channel(slack, is_private=True, is_member=False)
    said = ask(slack, "why storefront", channel=channel, team=SIBLING_TEAM)
    slack.click(said.first, button("Check again", AGAIN, value=WHY), team=SIBLING_TEAM)
    slack.workspace.wait_for(lambda: said.first.edited)
    assert ANSWER in words_of(said.first)


def test_nobody_is_admitted_on_the_envelope_alone(slack, stack):
    start_recorded_bot(stack, slack)
    slack.api.planned_refusals["conversations.info"] = [RefusalError("internal_error")]
    assert "cannot tell if you are in my organization" in reply_to(slack, "click", "T0GUEST", **CONNECT).words


def test_an_org_shared_channel_gets_automatic_posts(simulation, fleet, slack):
    new_channel(slack, SHOP, is_org_shared=True)
    fleet.set("catalog", FAILED)
    simulation.passes(minutes=3)
    assert len(threads(slack, SHOP)) == 1


def test_a_colleague_of_another_workspace_approves_and_a_guest_cannot(app, start_fix_bot, slack):
    unsynced_commit(app)
    channel = start_fix_bot()
    channel.click(channel.button(f"fix {app.name}", "sync"), DEVELOPER)
    approve = channel.card_button("approve")
    new_channel(slack, CHANNEL, **CONNECT)
    assert channel.refusal(approve, APPROVER, team="T0GUEST") == REFUSAL
    channel.click(approve, GROUP_APPROVER, team=SIBLING_TEAM)
    channel.until(f"approved by <@{GROUP_APPROVER}>")
