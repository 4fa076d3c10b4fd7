"""The Drift family."""

import json

from tests.lab import clients
from tests.lab.app import App
from tests.lab.custom_kinds import install_definitions, own_group
from tests.lab.manifests import (
    argo,
    autoscaler,
    config_map,
    crd,
    deployment,
    obj,
    service,
)
from tests.lab.node.image import Image
from tests.lab.scenario import scenario


@scenario("drift-hpa", "replicas", withholds="sync", unlike="drift-manual hpa-no-metrics")
def autoscaler_owns_replicas(app: App) -> None:
    app.deploy_healthy(deployment())
    app.apply(autoscaler(4))
    app.until("SuccessfulRescale")
    app.settle("OutOfSync", "Healthy")


@scenario("drift-mutated", "mirror.example", withholds="sync", unlike="drift-manual drift-defaults render-unstable")
def webhook_rewrites_the_image(app: App) -> None:
    Image().publish("mirror.example/shop/web:1.4.0")
    app.webhook("Mutating", "mirror.example.com", "/mutate")
    app.deploy(deployment())
    app.settle("OutOfSync", "Healthy", "Succeeded")


@scenario("drift-manual", "kubectl", "data.mode", unlike="manual-sync-needed")
def edited_by_hand(app: App) -> None:
    app.deploy_healthy(config_map())
    app.kubectl("patch", "cm/settings", "-p", json.dumps({"data": {"mode": "debug"}}))
    app.settle("OutOfSync")


def _have_self_heal_undo(app: App, *edit: str) -> None:
    """Repeats the edit if an idle self-heal, which a lagging cache brings about, has replaced the real one's record."""

    def contents() -> str:
        return app.kubectl("get", "configmaps", "-o", "jsonpath={.items[*].data.mode}")

    def is_on_record() -> bool:
        app.kubectl(*edit)
        app.wait("self-heal", lambda: contents() == in_git)
        app.settle("Synced", "Healthy", "Succeeded")
        app.refresh()
        found = app.argo.get(app.path).json()
        last = found["status"]["operationState"]
        return "operation" not in found and last["phase"] == "Succeeded" and " unchanged" not in json.dumps(last)

    in_git = contents()
    clients.wait("a self-heal on record", is_on_record, 480)


@scenario("self-heal-revert", verdict="healthy", withholds="restart-repo-server", since="2.13")
def self_heal_undid_a_hand_edit(app: App) -> None:
    app.push(config_map())
    app.create(syncPolicy={"automated": {"selfHeal": True}})
    app.settle("Synced", "Healthy", "Succeeded")
    _have_self_heal_undo(app, "patch", "cm/settings", "-p", json.dumps({"data": {"mode": "debug"}}))


@scenario("drift-manual", "kubectl", unlike="render-unstable")
def applied_by_hand(app: App) -> None:
    app.deploy_healthy(config_map())
    app.apply(config_map(annotations=argo(tracking_id=f"{app.name}:/ConfigMap:{app.name}/settings"), mode="debug"))
    app.settle("OutOfSync")


@scenario("drift-hpa", "replicas", "HorizontalPodAutoscaler/web")
def own_autoscaler_under_server_side_apply(app: App) -> None:
    app.deploy(deployment(), autoscaler(3), syncPolicy={"syncOptions": ["ServerSideApply=true"]})
    app.until("SuccessfulRescale")
    app.until_pods("Healthy", 3)
    app.settle("OutOfSync")


@scenario("drift-manual", "replicas", "kubectl", unlike="drift-hpa")
def scaled_by_hand(app: App) -> None:
    app.deploy_healthy(deployment())
    app.kubectl("scale", "deploy/web", "--replicas=3")
    app.until_pods("Healthy", 3)
    app.settle("OutOfSync", "Healthy")


@scenario("drift-manual", "ConfigMap/flags", "deleted")
def deleted_by_hand(app: App) -> None:
    app.deploy_healthy(config_map(), config_map("flags"))
    app.kubectl("delete", "cm/flags", "--wait=false")
    app.settle("OutOfSync")


@scenario("drift-manual", "data.region", unlike="drift-defaults drift-mutated")
def key_removed_by_hand(app: App) -> None:
    app.deploy_healthy(config_map(mode="live", region="eu"))
    app.kubectl("patch", "cm/settings", "-p", json.dumps({"data": {"region": None}}))
    app.settle("OutOfSync")


@scenario("drift-manual", "kubectl-set", "web:hotfix")
def hand_edit_breaks_the_pods(app: App) -> None:
    app.deploy_healthy(deployment())
    app.kubectl("set", "image", "deploy/web", "web=registry.example/shop/web:hotfix")
    app.until("ImagePullBackOff", events=False)
    app.settle("OutOfSync")


@scenario("drift-mutated", "ca-injector", "ca.crt", unlike="drift-manual")
def controller_fills_in_a_certificate(app: App) -> None:
    app.deploy_healthy(obj("v1", "ConfigMap", "trust", data={"ca.crt": "placeholder"}))
    app.kubectl("patch", "cm/trust", "--field-manager=ca-injector", "-p", json.dumps({"data": {"ca.crt": "issued"}}))
    app.settle("OutOfSync")


def typed_route(app: App, **rule_schema: object) -> str:
    """A kind with a real schema, so that Kubernetes fills in its defaults and drops what it does not know."""
    definition = crd(own_group(app), "Route")
    rule = {"type": "object", "properties": {"host": {"type": "string"}} | rule_schema}
    spec = {"type": "object", "properties": {"rules": {"type": "array", "items": rule}}}
    definition["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return install_definitions(definition)


@scenario("drift-defaults", "weight", unlike="drift-mutated drift-manual")
def schema_fills_in_a_list_item(app: App) -> None:
    api = typed_route(app, weight={"type": "integer", "default": 1})
    route = obj(api, "Route", "web", spec={"rules": [{"host": "a.example"}, {"host": "b.example"}]})
    app.deploy(route, syncPolicy={"syncOptions": ["ServerSideApply=true"]})
    app.settle("OutOfSync", "Healthy", "Succeeded")


@scenario("drift-defaults", "retries", unlike="drift-manual")
def schema_drops_an_unknown_field(app: App) -> None:
    route = obj(typed_route(app), "Route", "web", spec={"rules": [{"host": "a.example"}], "retries": 3})
    app.deploy(route)
    app.settle("OutOfSync", "Healthy", "Succeeded")


@scenario("self-heal-revert", "ConfigMap/flags", verdict="healthy")
def self_heal_brought_back_a_deleted_object(app: App) -> None:
    app.push(config_map(), config_map("flags"))
    app.create(syncPolicy={"automated": {"selfHeal": True}})
    app.settle("Synced", "Healthy", "Succeeded")
    _have_self_heal_undo(app, "delete", "cm/flags", "--wait=false")


@scenario(None, verdict="healthy", unlike="self-heal-revert", since="2.13")
def self_healing_app_took_a_new_commit(app: App) -> None:
    self_heal_undid_a_hand_edit(app)
    app.push(config_map(mode="next"))
    app.refresh()
    clients.wait("the commit", lambda: app.status()["history"][-1]["revision"] == app.git("rev-parse", "HEAD"))
    app.settle("Synced", "Healthy", "Succeeded")


@scenario("drift-defaults", "clusterIP", unlike="drift-mutated")
def cluster_chooses_what_git_left_empty(app: App) -> None:
    app.deploy(service(clusterIP=""))
    app.settle("OutOfSync", "Healthy", "Succeeded")


@scenario("drift-manual", "kubectl-replace", unlike="manual-sync-needed")
def replaced_by_hand(app: App) -> None:
    app.deploy_healthy(config_map())
    clients.kubectl("-n", app.name, "replace", "-f", "-", stdin=json.dumps(config_map(mode="debug")))
    app.settle("OutOfSync")
