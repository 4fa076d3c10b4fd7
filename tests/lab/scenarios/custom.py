"""The Custom and Crossplane families. The lab runs no Crossplane: its statuses are written as it writes them."""

import json
import time

from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import (
    condition,
    crd,
    deployment,
    obj,
)
from tests.lab.scenario import scenario

CLAIM_WAITING = [
    condition("Synced", True, "ReconcileSuccess"),
    condition("Ready", False, "Waiting", "Claim is waiting for composite resource to become Ready"),
]


def install(group: str, kind: str, *, namespaced: bool = True) -> None:
    clients.wait(kind, lambda: clients.apply(crd(group, kind, namespaced=namespaced)))
    time.sleep(3)


def set_health_check(group_kind: str, script: str) -> None:
    data = {f"resource.customizations.health.{group_kind}": script}
    clients.kubectl("patch", "cm/argocd-cm", "-p", json.dumps({"data": data}))


@scenario("health-check-broken", "Queue", meanwhile="unexplained")
def health_check_reads_the_wrong_field(app: App) -> None:
    install("mq.example.com", "Queue")
    set_health_check(
        "mq.example.com_Queue",
        'if obj.status ~= nil and obj.status.phase == "Ready" then\n'
        '  return {status = "Healthy"}\nend\nreturn {status = "Progressing"}',
    )
    app.deploy(obj("mq.example.com/v1", "Queue", "orders", spec={}))
    app.set_status("queue/orders", {"conditions": [condition("Ready", True, "Available")]})
    app.settle("Synced", "Progressing")


@scenario("custom-resource-not-ready", "ExternalSecret", "could not get secret data", meanwhile="config-missing")
def secret_is_absent_because_its_external_secret_fails(app: App) -> None:
    install("external-secrets.io", "ExternalSecret")
    secret = obj("external-secrets.io/v1", "ExternalSecret", "db", spec={"target": {"name": "db-login"}})
    app.deploy(deployment(envFrom=[{"secretRef": {"name": "db-login"}}]), secret)
    failed = condition("Ready", False, "SecretSyncedError", "could not get secret data from provider")
    app.set_status("externalsecret/db", {"conditions": [failed]})
    app.until("CreateContainerConfigError")


@scenario("crossplane-composition", "provider", meanwhile="unexplained")
def no_composition_matches(app: App) -> None:
    install("platform.example.com", "Cache")
    install("platform.example.com", "XCache", namespaced=False)
    install("apiextensions.crossplane.io", "Composition", namespaced=False)
    api, selector = "platform.example.com/v1", {"compositionSelector": {"matchLabels": {"provider": "gpc"}}}
    composite = {"apiVersion": api, "kind": "XCache", "name": "sessions-k2x9d"}
    app.apply(
        obj(
            "apiextensions.crossplane.io/v1",
            "Composition",
            "cache-gcp",
            metadata={"labels": {"provider": "gcp"}},
            spec={"compositeTypeRef": {"apiVersion": api, "kind": "XCache"}},
        ),
        obj(api, "XCache", composite["name"], spec=selector),
    )
    app.deploy(obj(api, "Cache", "sessions", spec=selector | {"resourceRef": composite}))
    error = "cannot select Composition: no compatible Compositions found"
    app.set_status("xcache/sessions-k2x9d", {"conditions": [condition("Synced", False, "ReconcileError", error)]})
    app.set_status("cache/sessions", {"conditions": CLAIM_WAITING})
    app.refresh()


@scenario("crossplane-provider", "orders-x7k2p-8fj3q", "403", meanwhile="unexplained")
def cloud_refuses_the_provider_while_argo_says_healthy(app: App) -> None:
    install("platform.example.com", "Database")
    install("platform.example.com", "XDatabase", namespaced=False)
    install("sql.gcp.upbound.io", "DatabaseInstance", namespaced=False)
    api = "platform.example.com/v1"
    managed = {"apiVersion": "sql.gcp.upbound.io/v1", "kind": "DatabaseInstance", "name": "orders-x7k2p-8fj3q"}
    composite = {"apiVersion": api, "kind": "XDatabase", "name": "orders-x7k2p"}
    app.apply(
        obj(*managed.values(), spec={"forProvider": {}, "providerConfigRef": {"name": "default"}}),
        obj(*composite.values(), spec={"resourceRefs": [managed]}),
    )
    app.deploy(obj(api, "Database", "orders", spec={"resourceRef": composite}))
    error = "create failed: googleapi: Error 403: The client is not authorized to make this request., notAuthorized"
    creating = condition("Ready", False, "Creating", "Unready resources: instance")
    app.set_status(
        f"databaseinstance/{managed['name']}", {"conditions": [condition("Synced", False, "ReconcileError", error)]}
    )
    app.set_status("xdatabase/orders-x7k2p", {"conditions": [CLAIM_WAITING[0], creating]})
    app.set_status("database/orders", {"conditions": CLAIM_WAITING})
    app.refresh()
