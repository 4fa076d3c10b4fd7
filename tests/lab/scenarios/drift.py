"""The Drift family."""

import json
import time

from tests.lab.app import App
from tests.lab.manifests import (
    argo,
    config_map,
    deployment,
    obj,
)
from tests.lab.node.image import Image
from tests.lab.scenario import scenario


@scenario("drift-hpa", "replicas", withholds="sync", meanwhile="unexplained")
def autoscaler_owns_replicas(app: App) -> None:
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": 4, "maxReplicas": 8}
    app.deploy_healthy(deployment())
    app.apply(obj("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec))
    app.until("SuccessfulRescale")
    app.settle("OutOfSync", "Healthy")


@scenario("drift-mutated", "mirror.example", withholds="sync", meanwhile="unexplained")
def webhook_rewrites_the_image(app: App) -> None:
    Image().publish("mirror.example/shop/web:1.4.0")
    app.webhook("Mutating", "mirror.example.com", "/mutate")
    time.sleep(2)
    app.deploy(deployment())
    app.settle("OutOfSync", "Healthy", "Succeeded")


@scenario("drift-manual", "kubectl", meanwhile="unexplained")
def edited_by_hand(app: App) -> None:
    app.deploy_healthy(config_map())
    app.kubectl("patch", "cm/settings", "-p", json.dumps({"data": {"mode": "debug"}}))
    app.settle("OutOfSync")


@scenario("self-heal-revert", verdict="healthy", withholds="restart-repo-server", meanwhile="nothing")
def self_heal_undid_a_hand_edit(app: App) -> None:
    app.push(config_map())
    app.create(syncPolicy={"automated": {"selfHeal": True}})
    app.settle("Synced", "Healthy", "Succeeded")
    app.kubectl("patch", "cm/settings", "-p", json.dumps({"data": {"mode": "debug"}}))
    app.until("autoHealAttemptsCount")
    app.settle("Synced", "Healthy", "Succeeded")


@scenario("drift-manual", "kubectl", meanwhile="unexplained")
def applied_by_hand(app: App) -> None:
    app.deploy_healthy(config_map())
    app.apply(config_map(annotations=argo(tracking_id=f"{app.name}:/ConfigMap:{app.name}/settings"), mode="debug"))
    app.settle("OutOfSync")
