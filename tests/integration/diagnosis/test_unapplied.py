"""The advice for a change that is not live, followed to the letter, and a cluster cache that has gone stale."""

import threading
import time
from contextlib import suppress

import httpx
import pytest

from bot.config.source_settings import live_instance
from diagnostics.rules.argo_cd.stale_cache import USUAL_LAG
from tests.lab import clients, shipped
from tests.lab.layout import KUBE_URL
from tests.lab.manifests import deployment
from tests.lab.node.image import Image
from tests.lab.scenarios import unapplied
from tests.lab.serving import Handler, serve
from tests.support.direct_diagnosis import why


@pytest.fixture
def instance(bare_lab, stack):
    built = live_instance(shipped.environment())
    stack.callback(built.client.close)
    return built


def until_it_is_well(app, instance):
    app.wait("an answer with no fault", lambda: all(cause.harmless for cause in why(instance, app.name).causes))


def test_a_sync_applies_an_ignored_change(app, instance):
    unapplied.ignored_containers_hide_a_new_image(app)
    assert why(instance, app.name).causes[0].advice.startswith("Sync the app")
    app.sync()
    app.until(unapplied.NEWER, events=False)
    until_it_is_well(app, instance)
    assert unapplied.NEWER in app.kubectl("get", "deployment/web", "-o", "json")


def test_a_restart_brings_the_new_settings(app, instance):
    unapplied.pods_keep_the_old_environment(app)
    assert "rollout restart deployment/web" in why(instance, app.name).causes[0].advice
    app.kubectl("rollout", "restart", "deployment/web")
    until_it_is_well(app, instance)


def test_an_orphan_delete_ends_a_refused_diff_whose_error_shows(app, instance):
    unapplied.refused_server_side_diff_turns_synced_again(app)
    app.refresh()
    app.until("ComparisonError")
    [cause] = why(instance, app.name).causes
    assert (cause.id, "volumeClaimTemplates" in cause.summary) == ("immutable-field", True)
    app.kubectl("delete", "statefulset/logs", "--cascade=orphan")
    app.wait("the change", lambda: "alerts" in app.kubectl("get", "configmap/settings", "-o", "json"))


def test_a_commit_outside_the_generate_paths_is_found_after_a_hard_refresh_too(app, instance):
    unapplied.generate_paths_miss_the_kustomize_base(app)
    if not (causes := why(instance, app.name).causes):
        # Another test's new CRD has dropped the cached render.
        app.refresh()
        causes = why(instance, app.name).causes
    assert "manifest-generate-paths" in causes[0].advice
    app.refresh("hard")
    app.settle("OutOfSync")
    assert why(instance, app.name).causes[0].summary.startswith("Auto-sync passes over")
    app.sync()
    until_it_is_well(app, instance)
    assert unapplied.NEWER in app.kubectl("get", "deployment/web", "-o", "json")


@pytest.fixture
def lossy_cluster(bare_lab, stack):
    """The address of a proxy to the lab's API server, and an event that makes it drop what watches report."""
    deaf, kube = threading.Event(), clients.client(KUBE_URL)
    stack.callback(kube.close)

    class Forwarder(Handler):
        def forward(self):
            passed_on = ("Accept", "Authorization", "Content-Type")
            headers = {name: self.headers[name] for name in passed_on if name in self.headers}
            asked = kube.stream(self.command, self.path, headers=headers, content=self.body(), timeout=None)
            with suppress(httpx.HTTPError, OSError), asked as answer:
                kind = {"Content-Type": answer.headers.get("Content-Type", "")}
                if "watch=true" not in self.path:
                    self.reply(answer.status_code, answer.read(), kind)
                    return
                self.send_response(answer.status_code)
                self.send_header(*kind.popitem())
                self.end_headers()
                for line in answer.iter_lines():
                    if not deaf.is_set():
                        self.wfile.write(f"{line}\n".encode())

        do_GET = do_POST = do_PATCH = forward  # noqa: N815

    server = serve(0, Forwarder, tls=True)
    stack.callback(server.server_close)
    stack.callback(server.shutdown)
    return f"https://127.0.0.1:{server.server_port}", deaf


def test_a_stale_cluster_cache_is_named_and_invalidating_it_helps(app, instance, lossy_cluster, stack):
    address, deaf = lossy_cluster
    destination = app.own_cluster(clients.token("kube"), address, namespaces=app.name)
    stack.callback(clients.kubectl, "delete", "secret", f"cluster-{app.name}")
    app.deploy_healthy(deployment(), destination=destination)
    deaf.set()
    app.push(deployment(image=Image().publish(unapplied.NEWER)))
    app.sync()
    app.kubectl("rollout", "status", "deployment/web")
    assert all(cause.id != "argocd-unhealthy" for cause in why(instance, app.name).causes)

    time.sleep(USUAL_LAG.total_seconds() + 2)
    app.refresh()
    [cause] = why(instance, app.name).causes
    assert (cause.id, str(cause.resource)) == ("argocd-unhealthy", "Deployment/web")
    assert "Invalidate Cache" in cause.advice

    deaf.clear()
    app.refresh()
    assert app.state()[0] == "OutOfSync"
    path = f"/api/v1/clusters/{app.name}/invalidate-cache"
    app.argo.post(path, params={"id.type": "name"}, json={}).raise_for_status()
    clients.wait("Synced", lambda: app.refresh() or app.state()[:2] == ("Synced", "Healthy"))
    assert why(instance, app.name).causes == ()
