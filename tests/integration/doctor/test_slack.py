"""`argo-why doctor` on Slack's tokens, scopes, channels and people."""

import pytest

from bot.demo.standin.workspace import CHANNEL, Channel, RefusalError
from tests.support.doctor import team
from tests.support.ports import free_port


def test_slack_tokens(doctor, slack):
    swapped = doctor(SLACK_BOT_TOKEN=slack.api.app_token, SLACK_APP_TOKEN=slack.api.bot_token)
    assert swapped.has("Slack", "FAIL", "SLACK_BOT_TOKEN", "`xoxb-`") and swapped.has("Slack", "?", "the scopes")
    assert swapped.has("Slack", "FAIL", "SLACK_APP_TOKEN", "`xapp-`")
    slack.api.app_scopes.clear()
    assert "`connections:write`" in doctor().only("Slack", "FAIL")
    over_http = doctor(SLACK_APP_TOKEN=None, SLACK_SIGNING_SECRET="a-signing-secret")
    assert over_http.faults("Slack") == [] and "SLACK_SIGNING_SECRET" in over_http.only("Slack", "?")
    assert doctor(SLACK_API_URL=f"http://127.0.0.1:{free_port()}/api/").has("Slack", "FAIL", "Cannot reach Slack")


def test_slack_scopes(doctor, slack):
    slack.api.scopes -= {"chat:write", "groups:history", "usergroups:read"}
    report = doctor({"teams": [team("*", approvers=["S0SRE"])]})
    assert report.has("Slack", "FAIL", "Add `chat:write` under OAuth & Permissions", "reinstall")
    assert report.has("Slack", "WARN", "Add `groups:history`", "may be doubled")
    assert report.has("Slack", "FAIL", "`S0SRE`", "Add the scope `usergroups:read`")
    assert not report.has("Slack", "ok", "scopes")


def test_the_scopes_for_mentions_are_asked_only_of_who_wants_them(doctor, slack):
    mentions = {"answers": {"mention_authors": True}}
    assert not doctor().has("Slack", "WARN", "users:read")
    report = doctor(mentions)
    assert report.has("Slack", "WARN", "Add `users:read` and `users:read.email` under OAuth & Permissions")
    assert report.has("Slack", "WARN", "without `git`")
    slack.api.scopes |= {"users:read", "users:read.email"}
    assert doctor(mentions).has("Slack", "ok", "by e-mail")


@pytest.mark.parametrize("by_name", [False, True])
def test_slack_channels_and_people(doctor, slack, by_name):
    slack.api.longest_page = 2
    slack.workspace.groups["S0EMPTY"] = []
    slack.workspace.channels |= {
        "C0OUT": Channel(name="out", is_member=False),
        "C0OLD": Channel(name="old", is_archived=True),
        "C0SHARED": Channel(name="shared", is_ext_shared=True),
        "C0HIDDEN": Channel(name="hidden", is_private=True, is_member=False),
        "C0OURS": Channel(name="ours", is_private=True),
    }
    channels = [f"#{each.name}" if by_name else key for key, each in slack.workspace.channels.items()]
    config = {"teams": [team("*", channels=channels, members=["S0EMPTY", "S0GONE"])]}
    report = doctor(config | {"watch": {"fallback_channel": "#deplyos"}})
    assert report.has("Slack", "FAIL", "not in the channel `#out`", "/invite @argo-why")
    assert report.has("Slack", "FAIL", "`#old` is archived")
    assert report.has("Slack", "FAIL", f"`{channels[4]}` does not exist, or is private", "/invite @argo-why")
    assert report.has("Slack", "FAIL", "`#deplyos`", "Did you mean `#deploys`?")
    assert report.has("Slack", "FAIL", "`S0GONE` does not exist")
    assert report.has("Slack", "WARN", "`#shared` is shared") and report.has(
        "Slack", "WARN", "`S0EMPTY` has no members"
    )
    assert len(report.faults("Slack")) == 7 and report.has("Slack", "ok", "`#deploys` and `#ours`.")
    assert "`U0ONE` and `U0TWO`" in report.only("Slack", "?")


def test_a_route_to_a_channel_of_no_team_shows_once_names_are_ids(doctor, slack):
    slack.workspace.channels["C0OTHER"] = Channel(name="other")
    assert doctor({"teams": [team("*", cluster_channels={"prod": "#deploys"})]}).faults("Slack") == []
    report = doctor({"teams": [team("*", cluster_channels={"prod": "#other"})]})
    assert "`channels`" in report.only("Slack", "FAIL")


def test_a_channel_that_slack_says_nothing_about_does_not_pass(doctor, slack):
    slack.api.planned_refusals["conversations.info"] = [RefusalError("ratelimited", retry_after=60)]
    report = doctor({"watch": {"fallback_channel": CHANNEL}})
    assert "`ratelimited`" in report.only("Slack", "?") and not report.has("Slack", "ok", "deploys")
