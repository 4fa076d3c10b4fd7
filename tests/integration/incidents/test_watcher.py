"""The watcher on real Argo CD."""

import io
import tarfile
import time

import pytest
import yaml

from bot.demo.standin.slack import words_of
from tests.lab import clients
from tests.lab.hosts import Git
from tests.lab.layout import STATE
from tests.lab.manifests import WEB, config_map, deployment, obj
from tests.lab.scenarios.crossplane import AVAILABLE, claimed_database, failing, set_conditions
from tests.lab.serving import Handler, serve
from tests.support.conversation import bot_posts, new_channel
from tests.support.fix_channel import CHANNEL, Button, FixChannel, bad_release, through
from tests.support.simulated_time import labels_of, threads
from tests.support.watched_team import config, thread_saying, transcript


@pytest.fixture
def team(app, slack):
    """The name of the app, and of its project."""
    app.own_project(clusterResourceWhitelist=[{"group": "*", "kind": "*"}])
    new_channel(slack, CHANNEL)
    return app.name


@pytest.mark.slow
def test_a_stuck_app_has_one_thread_across_restarts_and_two_replicas(app, team, slack, redis, start_process):
    def leader():
        return redis.client.get("argo-why:leader:default")

    settings = config(team, stuck_after="12s")
    first, second = start_process(settings), start_process(settings)
    bad_release(app, project=team)
    clients.wait("its clock", lambda: redis.client.hlen("argo-why:clocks:default"))
    led = leader()
    first.kill()
    third = start_process(settings)
    clients.wait("another leader", lambda: leader() not in (None, led))
    post = thread_saying(slack, "web:1.4.l` does not exist")
    assert labels_of(post)[0].startswith("Roll back to")
    assert "I'm on it" in labels_of(post)
    slack.workspace.wait_for(lambda: len(bot_posts(slack, CHANNEL)) == 2)

    second.terminate()
    third.kill()
    start_process(settings)
    channel = FixChannel(slack)
    channel.click(Button(post, channel.buttons("fix:rollback")[0].spec))
    assert "is healthy after" in channel.result()
    assert thread_saying(slack, "*was rolled back* after") is post
    assert (threads(slack, CHANNEL), labels_of(post)) == ([post], ["What now?"])


def test_a_failing_claim_in_a_healthy_app(app, team, slack, start_bare_bot):
    managed = claimed_database(app, failing("create failed: Error 403: permission denied"))
    app.create(project=team)
    app.settle("Synced", "Healthy")
    start_bare_bot(config(team))
    post = thread_saying(slack, "permission denied")
    assert "Argo CD says Synced and Healthy" in words_of(post)
    set_conditions(app, managed, AVAILABLE)
    app.set_status("database.platform.example.com/orders", {"conditions": AVAILABLE})
    assert thread_saying(slack, "*recovered*") is post


def test_behind_a_proxy_that_passes_no_stream_and_then_nothing(app, team, slack, proxy, start_bare_bot):
    proxy.before = lambda _, path: "/stream/" not in path
    start_bare_bot(config(team), **through(proxy, "bot"))
    bad_release(app, project=team)
    stuck = thread_saying(slack, "does not exist")
    proxy.page = (502, b"<html>Bad Gateway</html>", {"Content-Type": "text/html"})
    blind = thread_saying(slack, "I cannot reach Argo CD")
    app.push(deployment())
    app.sync()
    app.settle("Synced", "Healthy")
    time.sleep(6)
    assert "recovered" not in words_of(stuck)
    proxy.page = None
    assert thread_saying(slack, "I can reach Argo CD again") is blind
    assert thread_saying(slack, "*recovered*") is stuck
    assert len(threads(slack, CHANNEL)) == 2


class Fleet:
    """The apps of one ApplicationSet, each in a namespace of its own."""

    def __init__(self, team, size, source):
        self.team, self.source, self.names = team, source, [f"{team}-{number:02}" for number in range(size)]
        clients.apply(*(obj("v1", "Namespace", name) for name in self.names))

    def set(self, versions):
        elements = [{"name": name, "version": version} for name, version in zip(self.names, versions, strict=True)]
        spec = {
            "project": self.team,
            "source": self.source | {"targetRevision": "{{version}}"},
            "destination": {"server": "https://kubernetes.default.svc", "namespace": "{{name}}"},
            "syncPolicy": {"automated": {}},
        }
        body = {
            "generators": [{"list": {"elements": elements}}],
            "template": {"metadata": {"name": "{{name}}", "labels": {"fleet": self.team}}, "spec": spec},
            "syncPolicy": {"preserveResourcesOnDeletion": True},
        }
        clients.apply(obj("argoproj.io/v1alpha1", "ApplicationSet", self.team, spec=body))

    def until_healthy(self):
        def states():
            query = clients.FROM_CACHE | {"labelSelector": f"fleet={self.team}"}
            listed = kube.get("/apis/argoproj.io/v1alpha1/applications", params=query).json()["items"]
            return [(each["status"]["sync"]["status"], each["status"]["health"]["status"]) for each in listed]

        with clients.kube() as kube:
            clients.wait("the fleet", lambda: states() == [("Synced", "Healthy")] * len(self.names), 300)

    def refresh(self):
        clients.kubectl(
            "annotate", "applications", "-l", f"fleet={self.team}", "argocd.argoproj.io/refresh=hard", "--overwrite"
        )


def host(stack, handler, port=0):
    server = serve(port, handler, tls=False)

    def stop():
        server.shutdown()
        server.server_close()

    stack.callback(stop)
    return server.server_port, stop


def assert_one_short_thread(slack, post):
    assert threads(slack, CHANNEL) == [post]
    assert len(bot_posts(slack, CHANNEL)) <= 3, transcript(slack, CHANNEL)


@pytest.mark.slow
def test_30_apps_and_one_git_outage_give_one_message(app, team, slack, stack, start_bare_bot):
    app.push(config_map())
    port, stop = host(stack, Git)
    for number in range(30):
        (STATE / "git" / f"{team}-{number:02}").symlink_to(app.repo)
    fleet = Fleet(team, 30, {"repoURL": f"http://127.0.0.1:{port}/{{{{name}}}}/.git", "path": "k8s"})
    fleet.set(["main"] * 30)
    fleet.until_healthy()
    start_bare_bot(config(team))
    stop()
    fleet.refresh()
    post = thread_saying(slack, f"*30 apps* cannot reach `127.0.0.1:{port}`")
    assert sum(name in words_of(post) for name in fleet.names) == 12
    assert "and 18 more" in words_of(post)
    host(stack, Git, port)
    fleet.refresh()
    assert thread_saying(slack, "All 30 apps recovered") is post
    assert_one_short_thread(slack, post)


class Charts(Handler):
    images = (("1.0.0", WEB), ("2.0.0", "registry.example/shop/web:2.O"))

    def do_GET(self):
        if self.path.endswith("index.yaml"):
            entries = [{"name": "shop", "version": each, "urls": [f"shop-{each}.tgz"]} for each, _ in self.images]
            return self.reply(200, yaml.safe_dump({"apiVersion": "v1", "entries": {"shop": entries}}).encode())
        version, image = next(each for each in self.images if each[0] in self.path)
        files = {
            "Chart.yaml": {"apiVersion": "v2", "name": "shop", "version": version},
            "templates/web.yaml": deployment(spec={"replicas": 1}, image=image),
        }
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
            for name, content in files.items():
                entry, text = tarfile.TarInfo(f"shop/{name}"), yaml.safe_dump(content).encode()
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text))
        return self.reply(200, packed.getvalue())


@pytest.mark.slow
def test_40_apps_that_fail_one_by_one_from_a_chart_bump_give_one_message(team, slack, stack, start_bare_bot):
    fleet = Fleet(team, 40, {"repoURL": f"http://127.0.0.1:{host(stack, Charts)[0]}", "chart": "shop"})
    fleet.set(["1.0.0"] * 40)
    fleet.until_healthy()
    start_bare_bot(config(team))
    for bumped in range(1, 41):
        fleet.set(["2.0.0"] * bumped + ["1.0.0"] * (40 - bumped))
        if bumped <= 2:
            post = thread_saying(slack, fleet.names[bumped - 1])
        time.sleep(0.5)
    assert thread_saying(slack, "*40 apps*", seconds=300) is post
    assert "the chart `shop` `2.0.0`" in words_of(post)
    fleet.set(["1.0.0"] * 10 + ["2.0.0"] * 30)
    assert thread_saying(slack, "Recovered (10)") is post
    assert_one_short_thread(slack, post)
