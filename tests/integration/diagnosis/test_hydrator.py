"""Apps that use the source hydrator, on real Argo CD."""

import pytest

from bot.config.source_settings import live_instance
from tests.lab.layout import has_version
from tests.lab.manifests import config_map, config_map_yaml
from tests.lab.scenarios.hydrator import SINCE, deploy_hydrated, hydrate, hydration, until_hydration_is
from tests.support.direct_diagnosis import why
from tests.support.fix_channel import CHANNEL, FixChannel, settings

pytestmark = pytest.mark.skipif(not has_version(SINCE), reason="needs a newer source hydrator")


def test_a_sync_applies_the_hydrated_commit_and_a_rollback_is_withheld(app, start_fix_bot, proxy):
    app.push(config_map())
    deploy_hydrated(app)
    app.push(config_map(mode="new"))
    hydrate(app)
    hydrated, channel = (
        hydration(app)["hydratedSHA"],
        start_fix_bot(config={"teams": settings()["teams"], "watch": {"enabled": False}}),
    )
    assert "It uses the source hydrator" in channel.ask(f"fix {app.name}")
    assert "is healthy after" in channel.run(f"fix {app.name}", "sync")
    assert app.status()["history"][-1]["revision"] == hydrated
    assert [path for path in proxy.paths if "/manifests" in path and hydrated in path] == []


@pytest.mark.skipif(not has_version("3.4"), reason="earlier versions cannot render the dry source")
def test_a_push_to_the_dry_source_that_is_not_hydrated_yet(app, bare_lab, stack):
    instance = live_instance(bare_lab)
    stack.callback(instance.client.close)
    app.push(config_map())
    deploy_hydrated(app)
    app.push(config_map(mode="new"))
    assert [cause.id for cause in why(instance, app.name).causes] == ["stale-revision"]


def test_the_watcher_and_status_see_a_failed_hydration_behind_a_green_app(app, slack, start_bare_bot):
    app.own_project()
    app.push(config_map())
    deploy_hydrated(app, project=app.name)
    channel, team = FixChannel(slack), {"projects": [app.name], "channels": [CHANNEL]}
    start_bare_bot({"teams": [team], "watch": {"stuck_after": "2s", "interval": "1s"}})
    app.push(files={"settings.yaml": config_map_yaml("[unclosed")})
    until_hydration_is(app, "Failed")
    channel.until("source hydrator cannot bring")
    assert app.state()[:2] == ("Synced", "Healthy")
    channel.ask(f"status {app.name}")
    channel.until("Hydration failed", 30)
