"""Who may ask about which app, and who sees the answer."""

import pytest

from bot.demo.standin.workspace import RefusalError
from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import config_map
from tests.support.conversation import app, ask, new_channel, replies

DEFAULT_APP = app("quota")
# This scenario has a project of its own, named as the app is.
OTHER_APP = app("deny_window")
TEAMS = {
    "teams": [
        {"projects": ["def*"], "channels": ["C0SHOP", "C0SHARED"], "members": ["U0MEMBER", "S0SHOP"]},
        {"projects": [OTHER_APP], "channels": ["C0OTHER"]},
    ],
    "watch": {"enabled": False},
}


@pytest.fixture
def teams(slack, start_bot):
    for channel in ("C0SHOP", "C0OTHER"):
        new_channel(slack, channel)
    new_channel(slack, "C0SHARED", is_ext_shared=True)
    slack.workspace.groups["S0SHOP"] = ["U0GROUPED"]
    start_bot(TEAMS)
    return slack


def test_anyone_in_a_team_s_channel_may_ask_for_all_to_see(teams):
    said = ask(teams, f"why {DEFAULT_APP}", 2, channel="C0SHOP")
    assert not said.first.only_for
    assert "team-quota" in said.words


def test_a_hidden_app_looks_exactly_like_an_absent_one(teams):
    absent = DEFAULT_APP[:-1] + "z"
    ask(teams, f"why {DEFAULT_APP}", 2, channel="C0SHOP")
    for form in ("why {}", "diff argocd/{}", "history {}", "status {}"):
        hidden, missing = (ask(teams, form.format(name), channel="C0OTHER") for name in (DEFAULT_APP, absent))
        assert hidden.words.replace(DEFAULT_APP, absent) == missing.words
        assert set(hidden.labels + missing.labels) <= {OTHER_APP}
    assert "· 1 app" in ask(teams, "status", channel="C0OTHER").words


@pytest.mark.parametrize(("user", "channel"), [("U0MEMBER", ""), ("U0GROUPED", "C0OTHER"), ("U0ANYONE", "C0SHARED")])
def test_elsewhere_only_the_asker_sees_it_until_they_share(teams, user, channel):
    said = ask(teams, f"why {DEFAULT_APP}", user=user, channel=channel)
    assert said.private
    assert "team-quota" in said.words
    shared = replies(teams, said.first.channel, lambda: teams.click(said.first, said.button("Share"), user=user), 2)
    assert not shared.first.only_for
    assert "team-quota" in shared.words


def test_a_member_s_status_in_another_team_s_channel_shows_only_that_team(teams):
    said = ask(teams, "status", user="U0MEMBER", channel="C0OTHER")
    assert "· 1 app" in said.words
    assert ask(teams, "status in-cluster", user="U0MEMBER", channel="C0OTHER").private


def test_a_stranger_gets_nothing_by_asking_or_by_clicking(teams):
    assert "Neither you nor this channel" in ask(teams, f"why {DEFAULT_APP}").words
    said = ask(teams, f"why {OTHER_APP}", 2, channel="C0OTHER")
    forged = said.button("Check again") | {"value": f"why argocd/{DEFAULT_APP}"}
    refusal = replies(teams, "C0OTHER", lambda: teams.click(said.first, forged))
    assert refusal.private
    assert "I find no app" in refusal.words
    assert not said.first.edited


def test_a_group_that_cannot_be_read_is_named(teams):
    teams.api.planned_refusals["usergroups.list"] = [RefusalError("missing_scope")]
    assert "`usergroups:read`" in ask(teams, f"why {DEFAULT_APP}", user="U0GROUPED").words


def test_another_workspace_can_do_nothing_even_without_teams(slack, start_bot):
    start_bot()
    said = ask(slack, f"why {DEFAULT_APP}", 2)
    channel = said.first.channel
    for act in (
        lambda: slack.command(f"why {DEFAULT_APP}", channel=channel, team="T0ELSE"),
        lambda: slack.mention(f"why {DEFAULT_APP}", channel=channel, team="T0ELSE"),
        lambda: slack.click(said.first, said.button("Check again"), team="T0ELSE"),
    ):
        refusal = replies(slack, channel, act)
        assert refusal.private
        assert refusal.words == "I answer only people of the workspace in which I am installed."


def test_a_channel_that_may_be_shared_counts_as_shared(slack, start_bot):
    start_bot()
    slack.api.planned_refusals["conversations.info"] = [RefusalError("missing_scope")]
    said = ask(slack, f"why {DEFAULT_APP}")
    assert said.private
    assert "`channels:read`" in said.words


def test_another_team_s_child_app_is_not_shown(teams, fresh_name):
    parent, child = App(fresh_name), App(f"{fresh_name}-secret")
    child.own_project()
    child.push(config_map())
    parent.deploy_healthy(child.manifest(project=child.name))
    clients.wait("the child", lambda: child.state()[0] == "OutOfSync")
    assert child.name not in ask(teams, f"why {parent.name}", channel="C0SHOP").words
