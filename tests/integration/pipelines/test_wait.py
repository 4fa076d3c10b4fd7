"""`argo-why wait` on real Argo CD, started right after the push and with the read-only token."""

import json
import time

import pytest
import yaml

from bot.cli import main
from handlers.waiting import waiter
from tests.lab import boot, clients, processes
from tests.lab.app import App
from tests.lab.layout import has_version
from tests.lab.manifests import WEB, argo, config_map, config_map_yaml, deployment, job, obj, probe
from tests.lab.monorepo import AUTO, Monorepo, overlay
from tests.lab.node.image import Image
from tests.lab.scenarios.hydrator import create_hydrated, hydrate
from tests.support.ports import free_port

ONE_LOOK = ("--timeout", "0s")


@pytest.fixture
def wait(bare_lab, monkeypatch, capsys, tmp_path):
    """Gives the exit status and the JSON, with the log's lines under `log`. It has no Kubernetes access."""
    for name in ("ARGOCD_SERVER", "ARGOCD_AUTH_TOKEN", "ARGOCD_CA_FILE"):
        monkeypatch.setenv(name, bare_lab[name])
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("ARGO_WHY_GIT_CACHE", str(tmp_path / "clones"))
    monkeypatch.setenv("ARGO_WHY_CONFIG", str(config := tmp_path / "config.yaml"))

    def run(app, revision, *flags, git=None):
        config.write_text(yaml.safe_dump({"git": [git.git_entry] if git else []}))
        status = main(["wait", app.name, "--json", *(["--revision", revision] if revision else []), *flags])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) | {"log": printed.err}

    return run


def head(app):
    return app.git("rev-parse", "HEAD")


def at_rest(app):
    """Argo CD looks at the source once more after a sync, and would see a push that came at once."""
    app.until_healthy_after_a_sync()
    app.refresh()


def release(monorepo, tag):
    Image().publish(f"registry.example/shop/web:{tag}")
    return monorepo.commit(overlay("prod", tag), f"Release {tag}")


def ended(answer):
    status, body = answer
    return status, body.get("match") or body["log"]


def test_a_fault_ends_it_early_and_the_fix_is_followed_to_the_end_of_its_hook(app, wait):
    app.push(deployment())
    app.create(syncPolicy=AUTO)
    app.push(deployment(image="registry.example/shop/web:1.4.l"))
    status, body = wait(app, head(app), "--refresh")
    assert (status, body["timedOut"], body["causes"][0]["id"]) == (1, False, "image-not-found")

    smoke_test = job("smoke", argo(hook="PostSync"), image=app.image(exit_code=0))
    app.push(deployment(image=(fixed := app.image(startup_seconds=8)), readinessProbe=probe()), smoke_test)
    status, body = wait(app, head(app)[:8], "--refresh")
    assert (status, body["match"], body["causes"]) == (0, "exact", [])
    assert fixed in body["diagnosis"]["images"]
    assert app.state() == ("Synced", "Healthy", "Succeeded")


def test_the_previous_revisions_health_counts_for_nothing(app, wait, proxy, monkeypatch):
    """Without a refresh Argo CD sees none of these pushes, for minutes."""
    secret = obj("v1", "Secret", "login", stringData={"password": "first"})
    app.deploy_healthy(config_map(), secret)
    at_rest(app)
    monkeypatch.setenv("ARGOCD_SERVER", proxy.address)
    app.push(config_map(), secret | {"stringData": {"password": "other"}})
    status, body = wait(app, head(app), "--timeout", "7s")
    assert (status, body["match"], body["timedOut"]) == (3, "pending", True)
    assert body["log"].count("has not picked up") == 1
    assert proxy.opened(app.name) >= 3
    assert proxy.count(head(app)[:20]) == 1, "the revision is rendered once, and not at each poll"

    app.push(config_map(mode="new"), secret)
    assert ended(wait(app, "", *ONE_LOOK)) == (3, "pending")
    status, body = wait(app, head(app), "--refresh", *ONE_LOOK)
    assert (status, body["causes"][0]["id"]) == (3, "manual-sync-needed")


def test_a_commit_that_does_not_render_and_the_one_that_reverts_it(app, wait):
    app.deploy_healthy(config_map(), syncPolicy=AUTO)
    at_rest(app)
    app.push(files={"settings.yaml": config_map_yaml("[unclosed")})
    for flags in ((), ("--refresh",)):
        status, body = wait(app, head(app), *flags)
        assert (status, body["match"], body["causes"][0]["id"]) == (1, "does-not-render", "render-failed")
    app.push(config_map())
    assert wait(app, head(app), *ONE_LOOK)[0] == 3
    assert ended(wait(app, head(app), "--refresh")) == (0, "unchanged")


def test_later_commits(monorepo, wait):
    app = monorepo.kustomize_app()
    app.start()
    # Git dates a commit to the second.
    time.sleep(1)
    mine = release(monorepo, "1.4.1")
    monorepo.git("tag", "-a", "v1.4.1", "-m", "Release")
    monorepo.commit({"base/deployment.yaml": deployment(spec={"replicas": 1})}, "Scale down")
    status, body = wait(app, mine, "--refresh")
    assert (status, body["match"]) == (0, "later")
    assert "has all that it changes" in body["summary"]
    assert "Without Git" in body["unseen"][0]

    passed_over = release(monorepo, "1.4.2")
    release(monorepo, "1.4.3")
    assert ended(wait(app, passed_over, "--refresh")) == (2, "unproven")
    status, body = wait(app, "v1.4.1", git=monorepo)
    assert (status, body["match"]) == (0, "later")
    assert "set some of the same fields again" in body["summary"]

    reverted = monorepo.head
    monorepo.git("revert", "--no-edit", "HEAD")
    assert ended(wait(app, reverted[:7], "--refresh", git=monorepo)) == (1, "undone")

    app.until_healthy()
    at_rest(app)
    monorepo.git("reset", "-q", "--hard", passed_over)
    assert ended(wait(app, passed_over, *ONE_LOOK, git=monorepo)) == (3, "pending")
    assert ended(wait(app, reverted, "--refresh", *ONE_LOOK, git=monorepo)) == (1, "off-branch")
    for git in (None, monorepo):
        assert ended(wait(app, "f" * 40, *ONE_LOOK, git=git)) == (2, "not-found")


def test_a_commit_that_changes_nothing_counts_before_argo_cd_has_seen_it(monorepo, wait):
    app = monorepo.helm_app(values={"alwaysRestart": True})
    app.create()
    app.sync()
    at_rest(app)
    elsewhere = monorepo.unrelated_commits()
    # Its random annotation could cover a change, and only Git shows that none of its files has one.
    assert ended(wait(app, elsewhere, *ONE_LOOK)) == (3, "pending")
    assert ended(wait(app, elsewhere, git=monorepo)) == (0, "unchanged")
    assert app.status()["sync"]["revision"] != elsewhere
    status, body = wait(app, elsewhere, "--refresh", git=monorepo)
    assert (status, body["match"], "The last deploy was" in body["summary"]) == (0, "unchanged", True)


def test_several_sources(monorepo, fresh_name, wait):
    values = Monorepo(f"{fresh_name}-values")
    app = monorepo.values_app(values_in=values)
    app.start()
    assert ended(wait(app, values.unrelated_commits())) == (0, "unchanged")
    scaled = values.commit({"envs/prod/values.yaml": {"replicaCount": 1}}, "Scale down")
    for git in (None, values):
        assert ended(wait(app, scaled, *ONE_LOOK, git=git)) == (3, "pending")
    status, body = wait(app, scaled, "--refresh")
    assert (status, body["match"], body["diagnosis"]["revisions"]) == (0, "exact", [monorepo.head, scaled])


def test_a_commit_that_changes_the_application_comes_through_its_parent(monorepo, wait):
    app = monorepo.kustomize_app("shop")
    monorepo.under_a_parent(app)
    app.wait("its creation", lambda: "status" in app.argo.get(app.path).json())
    app.until_healthy()
    app.origin["kustomize"] = {"images": [image := app.image(logs=["newer"])]}
    mine = monorepo.commit({f"apps/{app.name}.yaml": app.manifest(syncPolicy=AUTO)}, "Set the image")
    app.catch_up()
    status, body = wait(app, mine, *ONE_LOOK)
    assert (status, "The parent app" in body["summary"]) == (3, True)
    status, body = wait(app, mine, "--refresh")
    assert (status, body["diagnosis"]["images"]) == (0, [image])


def test_a_commit_to_a_generators_file_comes_through_the_application_set(monorepo, wait):
    def set_image(image):
        return monorepo.commit({"fleet/web.yaml": {"name": app.name, "image": image}}, "Set the image")

    app = monorepo.kustomize_app()
    app.origin["kustomize"] = {"images": ["{{image}}"]}
    set_image(WEB)
    template = {"metadata": {"name": "{{name}}"}, "spec": app.manifest(syncPolicy=AUTO)["spec"]}
    generator = {"git": {"repoURL": monorepo.url, "revision": "main", "files": [{"path": "fleet/*.yaml"}]}}
    body = {"metadata": {"namespace": "argocd"}, "spec": {"generators": [generator], "template": template}}
    clients.apply(obj("argoproj.io/v1alpha1", "ApplicationSet", monorepo.name, **body))
    app.until_healthy()
    mine = set_image(image := app.image(logs=["newer"]))
    for git, words in ((None, "may change this app through"), (monorepo, "has not applied")):
        status, body = wait(app, mine, *ONE_LOOK, git=git)
        assert (status, words in body["summary"]) == (3, True), body
    clients.kubectl("annotate", "applicationset", monorepo.name, "argocd.argoproj.io/application-set-refresh=true")
    status, body = wait(app, mine, git=monorepo)
    assert (status, body["diagnosis"]["images"]) == (0, [image])
    set_image(WEB)
    assert ended(wait(app, mine, git=monorepo)) == (1, "undone")


@pytest.mark.skipif(not has_version("3.4"), reason="earlier versions cannot render the dry source")
def test_a_dry_commit_is_followed_through_the_hydrator(app, wait):
    app.push(config_map())
    create_hydrated(app, syncPolicy=AUTO)
    hydrate(app)
    at_rest(app)
    app.push(config_map(mode="new"))
    assert ended(wait(app, head(app), *ONE_LOOK)) == (3, "pending")
    assert ended(wait(app, head(app), "--refresh")) == (0, "exact")
    assert app.kubectl("get", "configmap", "settings", "-o", "jsonpath={.data.mode}") == "new"


def test_the_app_is_created_and_argo_cd_restarts_meanwhile(fresh_name, wait, monkeypatch, stack):
    """The server is a replica of the test's own, so that no other test loses Argo CD."""
    app, port, process = App(fresh_name), free_port(), f"server-{fresh_name}"
    app.push(deployment())

    def start_server():
        boot.start_argocd_part("server", f"--port={port}", f"--metrics-port={free_port()}", process=process)

    # Each is taken at the next line of progress that holds its word.
    steps = [
        ("no app", lambda: app.create(syncPolicy=AUTO)),
        ("Argo CD", lambda: processes.end_all(process)),
        ("Cannot reach", start_server),
    ]
    original = waiter.Waiter.__init__

    def with_steps(self, follower, timeout, *, tell, **options):
        def step(line):
            tell(line)
            if steps and steps[0][0] in line:
                steps.pop(0)[1]()

        original(self, follower, timeout, tell=step, **options)

    stack.callback(processes.end_all, process)
    start_server()
    with clients.client(f"https://127.0.0.1:{port}") as api:
        clients.wait("the replica", lambda: api.get("/api/version").raise_for_status())
    monkeypatch.setattr(waiter.Waiter, "__init__", with_steps)
    monkeypatch.setenv("ARGOCD_SERVER", f"127.0.0.1:{port}")
    assert ended(wait(app, head(app), "--timeout", "4m", "--allow-missing")) == (0, "exact")
    assert steps == []


def test_an_unknown_app_and_a_rejected_token_are_not_waited_out(app, wait, monkeypatch):
    status, body = wait(app, "main")
    assert (status, "--allow-missing" in body["log"], "[" in body["log"]) == (2, True, False)
    monkeypatch.setenv("ARGOCD_AUTH_TOKEN", clients.token("bot")[:-4] + "AAAA")
    status, body = wait(app, "main")
    assert (status, "was not accepted" in body["error"], "[" in body["log"]) == (2, True, False)
