"""Teams by labels, as a real Argo CD lists and streams them."""

import queue
import threading
from contextlib import closing, suppress

from bot.config.schema import Config
from bot.config.source_settings import live_instance
from bot.doctor.teams import check_teams
from diagnostics.errors import SourceError
from diagnostics.sources.argocd.probes import ArgoProbe
from tests.lab import clients
from tests.lab.manifests import config_map
from tests.support.conversation import ask, new_channel


def test_the_bot_and_the_doctor_read_the_labels_of_a_project_and_its_app(app, bare_lab, start_bare_bot, slack):
    def label(kind, *labels):
        clients.kubectl("-n", "argocd", "label", "--overwrite", kind, app.name, *labels)

    app.own_project()
    label("appproject", f"owner={app.name}")
    app.push(config_map())
    app.create(project=app.name)
    label("application", "team=shop", "tier=db")
    shop, search = new_channel(slack), new_channel(slack)
    within = {"project_labels": {"owner": app.name}, "approvers": ["U0ONE"]}
    teams = [
        within | {"app_labels": {"team": "shop"}, "channels": [shop]},
        within | {"app_labels": {"team": "search"}, "channels": [search]},
    ]
    start_bare_bot({"teams": teams, "watch": {"enabled": False}})
    clients.wait("the labels", lambda: "1 app" in ask(slack, "status", channel=shop).words)
    assert f"*{app.name}*" in ask(slack, f"history {app.name}", channel=shop).words
    assert "I find no app" in ask(slack, f"why {app.name}", channel=search).words

    instance = live_instance(bare_lab)
    with closing(instance.client):

        def warnings(*more):
            config = Config.model_validate({"teams": [*teams, *more], "watch": {"enabled": False}})
            return " ".join(each.text for each in check_teams(config, {"default": ArgoProbe(instance.client)}))

        assert warnings() == "No app in the projects of `teams[1]` has `team=search`."
        assert "`teams[0]` do not count where `teams[2]` has the whole project" in warnings(within)
        assert f"`{app.name}` fit more than one team" in warnings(within | {"app_labels": {"tier": "db"}})
        assert "has `owner=nobody`, so `teams[2]`" in warnings(within | {"project_labels": {"owner": "nobody"}})

        streamed = queue.SimpleQueue()

        def listen():
            with suppress(SourceError):
                streamed.put(next(each[0] for each in instance.changes() if each and each[0].app.name == app.name))

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        # The stream misses what comes before it has begun.
        turns = iter(range(1000))
        clients.wait("an event", lambda: label("application", f"turn={next(turns)}") or not streamed.empty())
        assert streamed.get().labels["team"] == "shop"
