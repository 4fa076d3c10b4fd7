"""The Custom family. The lab runs no operator: statuses are written as their operators write them."""

from tests.lab.app import App
from tests.lab.cluster_cache import set_health_check
from tests.lab.custom_kinds import install, own_group
from tests.lab.manifests import condition, deployment, obj
from tests.lab.scenario import scenario

READY = {"conditions": [condition("Ready", True, "Available")]}
NEEDS_A_LOGIN = deployment(envFrom=[{"secretRef": {"name": "db-login"}}])
NO_DATA = {"conditions": [condition("Ready", False, "SecretSyncedError", "could not get secret data from provider")]}


def queue(app: App, status: dict, check: str = "") -> None:
    api = install(own_group(app), "Queue")
    if check:
        set_health_check(f"{own_group(app)}_Queue", check)
    app.deploy(obj(api, "Queue", "orders", spec={}))
    app.set_status(f"queue.{own_group(app)}/orders", status)
    app.refresh()


BY_PHASE = """if obj.status ~= nil and obj.status.phase == "Ready" then
  return {status = "Healthy"}
end
return {status = "Progressing"}"""


@scenario("health-check-broken", "Queue", unlike="custom-resource-not-ready", edits_settings=True)
def health_check_reads_the_wrong_field(app: App) -> None:
    queue(app, READY, BY_PHASE)
    app.settle("Synced", "Progressing")


@scenario("health-check-broken", "Queue", "attempt to index", edits_settings=True)
def health_check_crashes(app: App) -> None:
    queue(app, READY, "return {status = obj.status.summary.health}")
    app.until("attempt to index")
    app.settle("Synced")


@scenario("custom-resource-not-ready", "quota of 10 queues", unlike="health-check-broken", edits_settings=True)
def health_check_is_right_to_wait(app: App) -> None:
    queue(app, {"conditions": [condition("Ready", False, "CreateFailed", "quota of 10 queues is used up")]}, BY_PHASE)
    app.settle("Synced", "Progressing")


@scenario("custom-resource-not-ready", "broker refused the login", "resource.customizations.health")
def resource_fails_and_argo_cd_has_no_check(app: App) -> None:
    queue(app, {"conditions": [condition("Ready", False, "AuthError", "broker refused the login")]})
    app.settle("Synced", "Healthy", "Succeeded")


@scenario(None, verdict="healthy", unlike="custom-resource-not-ready crossplane-provisioning")
def resource_is_ready_and_has_harmless_false_conditions(app: App) -> None:
    queue(app, {"conditions": [*READY["conditions"], condition("Degraded", False, "AsExpected")]})
    app.settle("Synced", "Healthy", "Succeeded")


@scenario("custom-resource-not-ready", "ExternalSecret", "could not get secret data", unlike="config-missing")
def secret_is_absent_because_its_external_secret_fails(app: App) -> None:
    api = install("external-secrets.io", "ExternalSecret")
    app.deploy(NEEDS_A_LOGIN, obj(api, "ExternalSecret", "db", spec={"target": {"name": "db-login"}}))
    app.set_status("externalsecret/db", NO_DATA)
    app.until("CreateContainerConfigError")


@scenario("custom-resource-not-ready", "SecretStore/vault", "permission denied")
def secret_store_outside_the_app_fails(app: App) -> None:
    api = install("external-secrets.io", "ExternalSecret", "SecretStore")
    app.apply(
        obj(api, "SecretStore", "vault", spec={}),
        obj(api, "ExternalSecret", "db-login", spec={"secretStoreRef": {"name": "vault", "kind": "SecretStore"}}),
    )
    refused = condition("Ready", False, "InvalidProviderConfig", "unable to log in to auth method: permission denied")
    app.set_status("secretstore/vault", {"conditions": [refused]})
    app.set_status("externalsecret/db-login", NO_DATA)
    app.deploy(NEEDS_A_LOGIN)
    app.until("CreateContainerConfigError", events=False)


@scenario("custom-resource-not-ready", "ClusterIssuer/letsencrpyt does not exist")
def certificate_names_an_absent_issuer(app: App) -> None:
    install("cert-manager.io", "ClusterIssuer", namespaced=False)
    spec = {"secretName": "web-tls", "issuerRef": {"kind": "ClusterIssuer", "name": "letsencrpyt"}}
    app.deploy(obj(install("cert-manager.io", "Certificate"), "Certificate", "web", spec=spec))
    issuing = condition("Ready", False, "DoesNotExist", "Issuing certificate as Secret does not exist")
    app.set_status("certificate/web", {"conditions": [issuing | {"type": "Issuing", "status": "True"}, issuing]})
    app.refresh()
    app.settle("Synced", "Progressing")
