"""Another team's apps, where they touch one of the asker's."""

import re

import pytest

from bot.demo.standin.slack import words_of
from diagnostics.rules.argo_cd.children import MOST_CHILDREN
from tests.lab.app import App
from tests.lab.manifests import config_map
from tests.support.conversation import Said, ask, bot_posts, new_channel
from tests.support.dialogue import Dialogue
from tests.support.fix_channel import APPROVER

SHOP, PLATFORM = "C0SHOP", "C0PLATFORM"
_AGE = re.compile(r"Checked .*? UTC")


@pytest.fixture
def other(app, slack, start_bare_bot):
    """An app in a project that only the platform team may see."""
    hidden = App(f"{app.name}-secret")
    hidden.own_project()
    teams = [
        {"projects": ["default"], "channels": [new_channel(slack, SHOP)], "approvers": [APPROVER]},
        {"projects": ["default", hidden.name], "channels": [new_channel(slack, PLATFORM)]},
    ]
    start_bare_bot({"teams": teams, "watch": {"enabled": False}})
    return hidden


def test_a_parent_whose_broken_child_is_hidden_is_not_green(app, other, slack):
    other.push(config_map())
    app.deploy_healthy(other.manifest(project=other.name))
    other.settle("OutOfSync")
    first = ask(slack, f"why {app.name}", channel=SHOP).first
    assert words_of(first).startswith("⚪")
    said = Said(slack.workspace.wait_for(lambda: len(posts := bot_posts(slack, SHOP)) == 2 and posts))
    assert "It has child apps that you may not see" in said.words
    assert other.name not in said.words
    assert f"In the child app `{other.name}`" in ask(slack, f"why {app.name}", 2, channel=PLATFORM).words
    other.sync()
    other.settle("Synced", "Healthy", "Succeeded")
    before = [_AGE.sub("", words_of(post)) for post in said.posts]
    assert Dialogue(slack, SHOP).press(said.first, "Check again").posts == []
    assert all(post.edited for post in said.posts)
    assert [_AGE.sub("", words_of(post)) for post in said.posts] == before
    assert "nothing wrong" not in ask(slack, f"fix {app.name}", channel=SHOP).words


def test_a_visible_child_among_many_hidden_ones_is_examined(app, other, slack):
    other.push(config_map())
    own, theirs = other.manifest(), [other.manifest(project=other.name) for _ in range(MOST_CHILDREN)]
    for number, child in enumerate([own, *theirs]):
        child["metadata"]["name"] = f"{app.name}-{number}"
    # Without a fault, so that only the reader's own view calls for reading it.
    own["spec"]["syncPolicy"] = {"automated": {}}
    app.deploy_healthy(own, *theirs)
    App(f"{app.name}-0", new=False).settle("Synced", "Healthy", "Succeeded")
    said = ask(slack, f"why {app.name}", 2, channel=SHOP)
    assert "cannot vouch for all of its child apps" in said.words
    assert "Could not read" not in said.words


def test_a_hidden_app_that_claims_the_same_object_is_named_nowhere(app, other, slack):
    other.deploy_healthy(config_map(), project=other.name, destination=app.manifest()["spec"]["destination"])
    app.push(config_map(mode="ours"))
    app.create()
    app.until("SharedResourceWarning")
    assert "both claim" in ask(slack, f"why {app.name}", 2, channel=SHOP).words
    ask(slack, f"diff {app.name}", 2, channel=SHOP)
    for question in ("status {}", "fix {}", "fix {} why-not", "sync {}"):
        ask(slack, question.format(app.name), channel=SHOP)
    assert other.name not in str(bot_posts(slack, SHOP))
    assert f"`{other.name}` both claim" in ask(slack, f"why {app.name}", 2, channel=PLATFORM).words
