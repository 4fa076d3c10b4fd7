"""Each kind of patch is pasted on real Argo CD, and must heal its app."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from bot.config.source_settings import live_instance
from tests.lab import clients
from tests.lab.app import App
from tests.lab.custom_kinds import own_group
from tests.lab.manifests import condition, config_map, deployment, obj
from tests.lab.pasting import HEALED, paste
from tests.lab.scenarios import SCENARIOS, custom, drift
from tests.support.direct_diagnosis import why
from tests.support.own_apps import own_name

SIDE_BY_SIDE = [name for name in HEALED if not SCENARIOS[name].edits_settings]


def follow_the_answer(instance, app):
    patches = why(instance, app.name).causes[0].patches
    assert patches
    for patch in patches:
        paste(app, patch)
    sync_and_wait(app)


def sync_and_wait(app):
    """Ends any other sync, and tries until its own succeeds. An ApplicationSet takes a moment to pass a change on."""

    def succeeded():
        status = app.status()
        state = status.get("operationState", {})
        if {"name": "test", "value": mark} in state.get("operation", {}).get("info", []) and state["phase"] != "Failed":
            return state["phase"] == "Succeeded"
        if state.get("phase") == "Running":
            app.argo.request("DELETE", f"{app.path}/operation", json={})
        app.refresh()
        app.argo.post(f"{app.path}/sync", json={"infos": [{"name": "test", "value": mark}]})
        return False

    mark = secrets.token_hex(4)
    app.wait("a sync", succeeded)


def heal(instance, name, app):
    SCENARIOS[name].build(app)
    app.wait("its fault", lambda: [c.id for c in why(instance, app.name).causes[:1]] == [SCENARIOS[name].cause])
    follow_the_answer(instance, app)
    app.settle("Synced", "Healthy", "Succeeded")

    def answer_is_healthy():
        diagnosis = why(instance, app.name)
        for child in filter(None, (cause.app for cause in diagnosis.causes)):
            App(child.name, new=False).refresh()
        return diagnosis.verdict == "healthy"

    app.wait("a healthy answer", answer_is_healthy)
    return app


@pytest.fixture(scope="session")
def instance(bare_lab):
    return live_instance(bare_lab)


@pytest.fixture(scope="module")
def healing(instance):
    """Side by side, since most of the time goes to waiting."""
    with ExitStack() as apps, ThreadPoolExecutor(3) as pool:
        yield {name: pool.submit(heal, instance, name, App(apps.enter_context(own_name()))) for name in SIDE_BY_SIDE}


@pytest.mark.slow
@pytest.mark.parametrize("name", SIDE_BY_SIDE)
def test_the_patch_heals_its_app(healing, name):
    assert healing[name].result().state() == ("Synced", "Healthy", "Succeeded")


@pytest.mark.serial
@pytest.mark.parametrize("name", [name for name in HEALED if name not in SIDE_BY_SIDE])
def test_the_patch_of_argocd_cm_heals_its_app(instance, app, name):
    assert heal(instance, name, app).state() == ("Synced", "Healthy", "Succeeded")


def test_a_later_sync_leaves_the_autoscaler_its_replicas(healing):
    app = healing["autoscaler_owns_replicas"].result()
    # Without the autoscaler, nothing would hide a sync that wrote Git's number.
    app.kubectl("delete", "hpa/web")
    app.push(deployment(env=[{"name": "MODE", "value": "2"}]))
    sync_and_wait(app)
    spec = json.loads(app.kubectl("get", "deploy/web", "-ojson"))["spec"]
    assert (spec["replicas"], spec["template"]["spec"]["containers"][0]["env"][0]["value"]) == (4, "2")


def test_an_ignored_default_does_not_freeze_its_list(healing):
    app = healing["schema_fills_in_a_list_item"].result()
    app.push(obj(f"{own_group(app)}/v1", "Route", "web", spec={"rules": [{"host": "c.example"}]}))
    sync_and_wait(app)
    rules = json.loads(app.kubectl("get", f"route.{own_group(app)}/web", "-ojson"))["spec"]["rules"]
    assert rules == [{"host": "c.example", "weight": 1}]


def test_an_ignored_field_hides_no_other(healing):
    app = healing["controller_fills_in_a_certificate"].result()
    app.push(config_map("trust", **{"ca.crt": "placeholder", "issuer": "next"}))
    app.refresh()
    assert app.state()[0] == "OutOfSync"


@pytest.mark.serial
def test_a_check_for_an_unchecked_kind_shows_its_fault_and_its_recovery(instance, fresh_name):
    app = App(fresh_name)
    custom.resource_fails_and_argo_cd_has_no_check(app)
    (patch,) = why(instance, app.name).causes[0].patches
    paste(app, patch)
    clients.wait("the check", lambda: app.refresh("hard") or app.state()[1] == "Degraded")
    assert [(cause.id, cause.patches) for cause in why(instance, app.name).causes] == [
        ("custom-resource-not-ready", ())
    ]

    app.set_status(f"queue.{own_group(app)}/orders", {"conditions": [condition("Ready", True, "Available")]})
    app.settle("Synced", "Healthy")


@pytest.mark.serial
def test_a_drift_that_many_apps_share_is_ignored_in_argocd_cm(instance, fresh_name):
    apps = [App(f"{fresh_name}-{number}") for number in range(4)]
    api = drift.typed_route(apps[0], weight={"type": "integer", "default": 1})
    route = obj(api, "Route", "web", spec={"rules": [{"host": "a.example"}, {"host": "b.example"}]})
    for app in apps:
        app.deploy(route, syncPolicy={"syncOptions": ["ServerSideApply=true"]})
    for app in apps:
        app.settle("OutOfSync", "Healthy", "Succeeded")
    assert why(instance, apps[0].name).causes[0].patches[0].target.name == "argocd-cm"
    follow_the_answer(instance, apps[0])
    for app in apps:
        clients.wait(app.name, lambda app=app: app.refresh("hard") or app.state()[0] == "Synced")
