"""The Argo CD family: its own rules, and apps of apps."""

import time

from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import (
    argo,
    config_map,
    deployment,
)
from tests.lab.scenario import scenario


@scenario("manual-sync-needed", meanwhile="unexplained")
def nobody_pressed_sync(app: App) -> None:
    app.deploy_healthy(config_map())
    app.push(config_map(mode="maintenance"))
    app.refresh()


@scenario("project-denied", meanwhile="unexplained")
def project_forbids_the_namespace(app: App) -> None:
    app.own_project(destinations=[{"server": "*", "namespace": "staging"}])
    app.push(config_map())
    app.create(project=app.name)


@scenario("sync-window", verdict="wait", withholds="sync", meanwhile="unexplained")
def deny_window(app: App) -> None:
    since_this_hour = f"0 {time.gmtime().tm_hour} * * *"
    app.own_project(
        syncWindows=[{"kind": "deny", "schedule": since_this_hour, "duration": "12h", "applications": ["*"]}]
    )
    app.push(config_map())
    app.create(project=app.name, syncPolicy={"automated": {}})


@scenario("shared-resource", "-other", withholds="hard-refresh sync", meanwhile="unexplained")
def two_apps_own_one_resource(app: App) -> None:
    app.deploy_healthy(config_map())
    other = App(f"{app.name}-other")
    other.deploy_healthy(config_map(mode="test"), destination=app.manifest()["spec"]["destination"])
    app.refresh()
    app.until("SharedResourceWarning")


@scenario("sync-superseded", meanwhile="image-not-found")
def fix_is_in_git_but_the_old_sync_still_waits(app: App) -> None:
    later = config_map("settings", argo(sync_wave=1))
    spec = {"progressDeadlineSeconds": 90000}
    app.push(deployment(spec=spec, image="registry.example/shop/web:typo"), later)
    app.create(syncPolicy={"automated": {}})
    app.until("ImagePullBackOff")
    app.push(deployment(spec=spec), later, message="Fix the image")
    app.refresh()


@scenario("oom-killed", "-child", meanwhile="unexplained")
def child_app_is_the_one_that_fails(app: App) -> None:
    child = App(f"{app.name}-child")
    child.push(deployment(image=child.image(memory_mi=300), resources={"limits": {"memory": "64Mi"}}))
    app.deploy(child.manifest(syncPolicy={"automated": {}}))
    child.until("CrashLoopBackOff")
    child.settle("Synced", "Progressing")


@scenario("project-missing", meanwhile="unexplained")
def project_is_gone(app: App) -> None:
    app.push(config_map())
    clients.apply(app.manifest(project="retired"))
    clients.wait(
        "its condition", lambda: "InvalidSpecError" in clients.kubectl("get", "application", app.name, "-o", "json")
    )
