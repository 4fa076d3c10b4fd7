"""The Argo CD family: its own rules and parts."""

import time

from tests.lab import clients
from tests.lab.app import App
from tests.lab.layout import CLOSED
from tests.lab.manifests import (
    argo,
    config_map,
    deployment,
    job,
    obj,
    service,
)
from tests.lab.scenario import scenario


@scenario("manual-sync-needed", unlike="drift-manual sync-window")
def nobody_pressed_sync(app: App) -> None:
    app.deploy_healthy(config_map())
    app.push(config_map(mode="maintenance"))
    app.refresh()


@scenario("project-denied", unlike="project-missing destination-unreachable")
def project_forbids_the_namespace(app: App) -> None:
    app.own_project(destinations=[{"server": "*", "namespace": "staging"}])
    app.push(config_map())
    app.create(project=app.name)


@scenario("sync-window", verdict="wait", withholds="sync")
def deny_window(app: App) -> None:
    since_this_hour = f"0 {time.gmtime().tm_hour} * * *"
    app.own_project(
        syncWindows=[{"kind": "deny", "schedule": since_this_hour, "duration": "12h", "applications": ["*"]}]
    )
    app.push(config_map())
    app.create(project=app.name, syncPolicy={"automated": {}})


@scenario(
    "shared-resource", "-other", withholds="hard-refresh sync", unlike="drift-manual drift-mutated render-unstable"
)
def two_apps_own_one_resource(app: App) -> None:
    app.deploy_healthy(config_map())
    other = App(f"{app.name}-other")
    other.deploy_healthy(config_map(mode="test"), destination=app.manifest()["spec"]["destination"])
    app.refresh()
    app.until("SharedResourceWarning")


@scenario("sync-superseded")
def fix_is_in_git_but_the_old_sync_still_waits(app: App) -> None:
    later = config_map("settings", argo(sync_wave=1))
    spec = {"progressDeadlineSeconds": 90000}
    app.push(deployment(spec=spec, image="registry.example/shop/web:typo"), later)
    app.create(syncPolicy={"automated": {}})
    app.until("ImagePullBackOff")
    app.until("waiting for healthy state")
    app.push(deployment(spec=spec), later, message="Fix the image")
    app.refresh()


@scenario("project-missing", unlike="project-denied")
def project_is_gone(app: App) -> None:
    app.push(config_map())
    clients.apply(app.manifest(project="retired"))
    clients.wait(
        "its condition", lambda: "InvalidSpecError" in clients.kubectl("get", "application", app.name, "-o", "json")
    )


@scenario("manual-sync-needed", "the very thing that fails")
def fix_is_in_git_but_nobody_synced_it(app: App) -> None:
    app.deploy(deployment(image="registry.example/shop/web:typo"))
    app.until("ImagePullBackOff")
    app.push(deployment(), message="Fix the image")
    app.refresh()
    app.settle("OutOfSync")


@scenario("project-denied", "sourceRepos")
def project_forbids_the_repository(app: App) -> None:
    app.own_project(sourceRepos=["https://git.example/platform/*"])
    app.push(config_map())
    app.create(project=app.name)


@scenario("project-denied", "ClusterRole", "clusterResourceWhitelist", unlike="apply-forbidden")
def project_forbids_the_kind(app: App) -> None:
    app.own_project()
    app.deploy(config_map(), obj("rbac.authorization.k8s.io/v1", "ClusterRole", app.name), project=app.name)
    app.until("is not permitted")


@scenario("project-missing", "defualt", "`default`")
def project_misspelt(app: App) -> None:
    app.push(config_map())
    clients.apply(app.manifest(project="defualt"))
    clients.wait("its condition", lambda: "InvalidSpec" in clients.kubectl("get", "application", app.name, "-ojson"))


def under_windows(app: App, **window: object) -> None:
    app.own_project(syncWindows=[{"applications": ["*"]} | window])
    app.push(config_map())
    app.create(project=app.name, syncPolicy={"automated": {}})


@scenario("sync-window", "Asia/Tokyo", verdict="wait", withholds="sync")
def outside_the_allowed_hours(app: App) -> None:
    in_twelve_hours = f"0 {(time.gmtime().tm_hour + 9 + 12) % 24} * * *"
    under_windows(app, kind="allow", schedule=in_twelve_hours, duration="1h", timeZone="Asia/Tokyo")


@scenario("sync-window", "never", withholds="sync")
def freeze_without_an_end(app: App) -> None:
    under_windows(app, kind="deny", schedule="* * * * *", duration="24h")


@scenario(None, verdict="healthy", unlike="sync-window")
def freeze_with_nothing_to_deploy(app: App) -> None:
    under_windows(app, kind="deny", schedule="* * * * *", duration="24h", manualSync=True)
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")


@scenario("destination-unreachable", "prod-eu")
def cluster_is_not_registered(app: App) -> None:
    app.push(config_map())
    app.create(destination={"name": "prod-eu", "namespace": app.name})


@scenario("destination-unreachable", "connection refused", unlike="repo-unreachable argocd-unhealthy")
def cluster_is_down(app: App) -> None:
    app.push(config_map())
    app.create(destination=app.own_cluster("none", f"https://127.0.0.1:{CLOSED}"))


@scenario("destination-unreachable", "credentials", unlike="repo-auth")
def cluster_token_was_revoked(app: App) -> None:
    app.push(config_map())
    app.create(destination=app.own_cluster("revoked"))


@scenario("argocd-unhealthy", "cannot list", unlike="destination-unreachable")
def cluster_cache_cannot_be_filled(app: App) -> None:
    app.kubectl("create", "serviceaccount", "deployer")
    app.push(config_map())
    app.create(destination=app.own_cluster(app.kubectl("create", "token", "deployer", "--duration=24h").strip()))


@scenario("shared-resource", "-other")
def sync_refuses_a_shared_resource(app: App) -> None:
    other = App(f"{app.name}-other")
    other.deploy_healthy(service(), destination=app.manifest()["spec"]["destination"])
    app.push(service())
    app.create()
    app.sync(syncOptions={"items": ["FailOnSharedResource=true"]})
    app.until("Shared resource found")


@scenario(None, verdict="healthy", unlike="shared-resource")
def two_apps_share_only_a_namespace(app: App) -> None:
    App(f"{app.name}-other").deploy_healthy(config_map("other"), destination=app.manifest()["spec"]["destination"])
    app.deploy_healthy(config_map())


@scenario("sync-superseded", "waits behind a sync of")
def fix_is_in_git_but_the_old_sync_is_retried_for_ever(app: App) -> None:
    app.push(service(ports=[{"port": 80800}]))
    app.create(syncPolicy={"automated": {}, "retry": {"limit": -1, "backoff": {"duration": "1h", "maxDuration": "1h"}}})
    app.until("Retrying attempt")
    app.push(service(), message="Fix the port")
    app.refresh()


@scenario("image-not-found", "web:typo", unlike="sync-superseded")
def newer_commit_is_about_something_else(app: App) -> None:
    stuck = deployment(spec={"progressDeadlineSeconds": 90000}, image="registry.example/shop/web:typo")
    later = config_map("settings", argo(sync_wave=1))
    app.deploy(stuck, later)
    app.until("ImagePullBackOff")
    app.push(stuck, later, files={"README.md": "notes"}, message="Add notes")
    app.refresh()


@scenario("stale-revision", "skip-reconcile")
def argo_cd_was_told_not_to_look(app: App) -> None:
    app.deploy_healthy(config_map())
    clients.kubectl("annotate", "application", app.name, "argocd.argoproj.io/skip-reconcile=true")
    app.push(config_map(mode="new"))


@scenario("sync-superseded", "waits behind a sync of", "cut short")
def fix_is_in_git_but_the_old_hook_never_ends(app: App) -> None:
    app.deploy(config_map(), job("migrate", argo(hook="PreSync")))
    app.until('"value":"Running"')
    app.push(
        config_map(), job("migrate", argo(hook="PreSync"), image=app.image(exit_code=0)), message="Let the hook end"
    )
    app.refresh()


@scenario("manual-sync-needed", "terminated", unlike="hook-failed")
def sync_was_terminated_during_its_hook(app: App) -> None:
    app.deploy(config_map(), job("migrate", argo(hook="PreSync")))
    app.until('"value":"Running"')
    app.wait("its end", lambda: app.argo.request("DELETE", f"{app.path}/operation", json={}).is_error)
    app.until_the_sync_fails()
