"""The Apply family."""

import time

from diagnostics.model import Json
from tests.lab.app import App
from tests.lab.layout import CLOSED
from tests.lab.manifests import claim, config_map, deployment, obj, stateful_set
from tests.lab.scenario import scenario


def volume_claim_template(size: str) -> Json:
    return {"replicas": 0, "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim(size)}]}


@scenario("immutable-field", "volumeClaimTemplates", withholds="replace sync", meanwhile="unexplained")
def stateful_set_storage_grown(app: App) -> None:
    app.deploy(stateful_set(spec=volume_claim_template("10Gi")))
    app.until("successfully synced")
    app.push(stateful_set(spec=volume_claim_template("50Gi")), message="Grow the database disk")
    app.sync()
    app.until("Forbidden")


@scenario("invalid-manifest", "targetPort", meanwhile="unexplained")
def port_out_of_range(app: App) -> None:
    app.deploy(obj("v1", "Service", "web", spec={"ports": [{"port": 80, "targetPort": 80800}]}))
    app.until("is invalid")


@scenario("kind-not-installed", "ServiceMonitor", meanwhile="unexplained")
def crd_absent(app: App) -> None:
    app.deploy(config_map(), obj("monitoring.coreos.com/v1", "ServiceMonitor", "web", spec={}))
    app.until("not valid")


@scenario("namespace-missing", "nowhere", meanwhile="unexplained")
def namespace_absent(app: App) -> None:
    app.deploy(config_map(), destination={"server": "https://kubernetes.default.svc", "namespace": "nowhere"})
    app.until("not found")


@scenario("admission-denied", "verify-images", meanwhile="unexplained")
def unsigned_image(app: App) -> None:
    app.webhook("Validating", "mutate.kyverno.svc-fail", "/deny-unsigned")
    time.sleep(2)
    app.deploy(deployment())
    app.until("denied the request")


@scenario("webhook-unavailable", "policy.example.com", meanwhile="unexplained")
def webhook_is_down(app: App) -> None:
    app.webhook("Validating", "policy.example.com", "/", port=CLOSED)
    time.sleep(2)
    app.deploy(deployment())
    app.until("failed calling webhook")
