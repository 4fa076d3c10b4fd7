"""Nothing is wrong, though it may look so."""

import json

from tests.lab.app import App
from tests.lab.manifests import (
    argo,
    config_map,
    deployment,
    job,
)
from tests.lab.scenario import scenario


@scenario(None, verdict="healthy")
def healthy(app: App) -> None:
    app.deploy_healthy(deployment(), config_map())


@scenario(None, verdict="healthy", unlike="config-missing")
def healthy_after_a_fixed_fault(app: App) -> None:
    app.deploy(deployment(envFrom=[{"configMapRef": {"name": "settings"}}]))
    app.until("CreateContainerConfigError")
    app.apply(config_map())
    app.settle("Synced", "Healthy")


@scenario(None, verdict="healthy", unlike="hook-failed job-failed")
def healthy_after_a_failed_hook(app: App) -> None:
    broken = app.image(exit_code=1, logs=["ERROR: no such table"])
    app.deploy(config_map(), job("migrate", argo(hook="PreSync"), image=broken))
    app.until_the_sync_fails()
    app.push(config_map(), message="Drop the migration")
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")


@scenario(None, verdict="healthy", unlike="image-not-found self-heal-revert stale-revision")
def healthy_after_a_revert(app: App) -> None:
    app.deploy_healthy(deployment())
    app.push(deployment(image="registry.example/shop/web:gone"))
    app.sync()
    app.until("ImagePullBackOff")
    app.push(deployment(), message="Revert the image")
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")


@scenario(None, verdict="healthy", unlike="duplicate-resource")
def second_source_overrides_the_first(app: App) -> None:
    app.push(config_map(), files={"override/settings.json": json.dumps(config_map(mode="eu"))})
    app.create(sources=[app.origin, app.origin | {"path": "k8s/override"}])
    app.sync()
    app.settle("Synced", "Healthy", "Succeeded")
    app.until("RepeatedResourceWarning")
