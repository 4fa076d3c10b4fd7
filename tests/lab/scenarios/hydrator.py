"""Apps that use the source hydrator."""

from typing import Any

from diagnostics.model.base import Json
from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import chart, config_map, config_map_yaml, deployment
from tests.lab.scenario import scenario

SINCE = "3.2"
"""The hydrator is older, but words its errors differently before."""


def create_hydrated(app: App, *, may_push: bool = True, **spec: Any) -> None:
    app.git("config", "http.receivepack", str(may_push))
    hydrator = {"drySource": app.origin, "syncSource": {"targetBranch": "env/prod", "path": "shop"}}
    manifest = app.manifest(sourceHydrator=hydrator, **spec)
    del manifest["spec"]["source"]
    clients.apply(manifest)
    app.announce(app.origin)


def hydration(app: App) -> Json:
    found: Json = app.argo.get(app.path).json()["status"].get("sourceHydrator", {}).get("currentOperation", {})
    return found


def hydrate(app: App) -> None:
    """Waits until the app is compared with the hydrated form of the newest commit."""

    def has_caught_up() -> bool:
        done = hydration(app)
        if done.get("drySHA") != app.git("rev-parse", "main"):
            app.refresh()
            return False
        return bool(app.status()["sync"].get("revision") == done.get("hydratedSHA", "none"))

    app.wait("its hydration", has_caught_up)


def sync(app: App) -> None:
    """Without a refresh, which would start another hydration."""
    clients.wait("sync", lambda: app.argo.post(f"{app.path}/sync", json={}).raise_for_status())


def deploy_hydrated(app: App, **spec: Any) -> None:
    create_hydrated(app, **spec)
    hydrate(app)
    sync(app)
    app.settle("Synced", "Healthy", "Succeeded")


def until_hydration_is(app: App, phase: str) -> None:
    app.refresh()
    app.wait(f"a hydration that is {phase}", lambda: hydration(app).get("phase") == phase)


@scenario(None, verdict="healthy", unlike="hydration-failed", since=SINCE)
def hydrated_and_healthy(app: App) -> None:
    app.push(deployment())
    deploy_hydrated(app)


@scenario("immutable-field", "selector", unlike="manual-sync-needed", since=SINCE)
def hydrated_commit_is_refused(app: App) -> None:
    app.push(deployment())
    deploy_hydrated(app)
    relabelled = deployment()
    relabelled["spec"]["selector"]["matchLabels"]["tier"] = "front"
    relabelled["spec"]["template"]["metadata"]["labels"]["tier"] = "front"
    app.push(relabelled, message="Add a tier label")
    hydrate(app)
    sync(app)
    app.until_the_sync_fails()


@scenario("hydration-failed", "region is required", "`k8s` on `main`", since=SINCE)
def dry_source_does_not_render(app: App) -> None:
    app.push(files=chart(settings=config_map_yaml("plain")))
    deploy_hydrated(app)
    app.push(files=chart(settings=config_map_yaml('{{ required "region is required" .Values.region }}')))
    until_hydration_is(app, "Failed")


@scenario("hydration-failed", "write credentials", "env/prod", unlike="revision-not-found", since=SINCE)
def hydrator_may_not_push(app: App) -> None:
    app.push(config_map())
    create_hydrated(app, may_push=False)
    until_hydration_is(app, "Failed")
