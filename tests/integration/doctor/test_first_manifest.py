"""An app that was installed from an earlier manifest, with an earlier config, works on."""

import pytest
import yaml

from bot.demo.standin.workspace import PERSON, RefusalError
from tests.support.dialogue import Dialogue, places
from tests.support.shop import FAILED, SHOP, only_thread

FIRST_SCOPES = [
    *("commands", "app_mentions:read", "chat:write", "usergroups:read"),
    *("channels:read", "groups:read", "im:read", "mpim:read"),
]
HISTORY_SCOPES = ["channels:history", "groups:history"]
FIRST_CONFIG = yaml.safe_load("""
teams:
  - projects: [default, "shop-*"]
    channels: [C0SHOP]
    members: [U0ONCALL, S0SHOP]
answers:
  deadline: 5s
  cache: 15s
  log_excerpts: true
""")


@pytest.mark.parametrize(
    ("scopes", "lacking"),
    [(FIRST_SCOPES, [*HISTORY_SCOPES, "im:history"]), ([*FIRST_SCOPES, *HISTORY_SCOPES], ["im:history"])],
    ids=["oldest", "released"],
)
def test_it_works_and_the_doctor_names_the_scopes_for_the_rest(start_shop, fleet, slack, doctor, scopes, lacking):
    events = {"event_subscriptions": {"bot_events": ["app_mention"]}}
    slack.install({"oauth_config": {"scopes": {"bot": scopes}}, "settings": events})
    slack.workspace.groups["S0SHOP"] = ["U0INGROUP"]
    simulation, shop = start_shop(FIRST_CONFIG["teams"], fallback_channel=None), Dialogue(slack, SHOP)
    fleet.set("catalog", FAILED)
    simulation.passes(minutes=15)
    incident = only_thread(slack)
    assert places(shop.say("history", incident)) == places(shop.press(incident, "Logs")) == {incident.ts}
    assert shop.press(incident, "Check again").posts == []
    assert "/archives/" in shop.command("why catalog").words
    direct = Dialogue(slack, slack.workspace.direct_channel("U0INGROUP"))
    assert "*catalog*" in direct.command("why catalog", user="U0INGROUP").words
    assert slack.api.refusals == []

    with pytest.raises(RefusalError, match="messages_tab_disabled"):
        slack.direct_message("help")
    slack.has_messages_tab = True
    assert Dialogue(slack, slack.workspace.direct_channel(PERSON)).write("help").posts == []

    report = doctor(FIRST_CONFIG)
    assert report.entries("Slack", "FAIL") == report.entries("Settings", "FAIL") == []
    assert all(report.has("Slack", "WARN", f"The scope `{scope}` is missing, so ") for scope in lacking)
    assert report.has("Slack", "WARN", "`im:history`", "direct message", "`message.im`", "Messages Tab")
    assert report.has("Slack", "WARN", "`users:read.email`", "by e-mail")
    assert len(report.entries("Slack", "WARN")) == len(lacking) + 1
