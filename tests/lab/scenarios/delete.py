"""The Delete family."""

from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import argo, claim, config_map, deployment, obj
from tests.lab.scenario import scenario


@scenario("prune-needed", "legacy", unlike="source-empty prune-confirmation finalizer-stuck")
def removed_from_git_but_not_pruned(app: App) -> None:
    app.deploy_healthy(config_map(), config_map("legacy"), syncPolicy={"automated": {}})
    app.push(config_map(), message="Drop the legacy settings")
    app.refresh()
    app.settle("OutOfSync")


@scenario("finalizer-stuck", "backup.example.com/snapshot", unlike="prune-needed")
def finalizer_blocks_the_prune(app: App) -> None:
    legacy = obj("v1", "ConfigMap", "legacy", metadata={"finalizers": ["backup.example.com/snapshot"]})
    app.deploy_healthy(config_map(), legacy)
    app.push(config_map())
    app.sync(prune=True)
    app.until("Pending deletion")


@scenario("prune-needed", "PersistentVolumeClaim/uploads", "data", unlike="manual-sync-needed")
def claim_was_removed_from_git(app: App) -> None:
    app.deploy_healthy(config_map(), bound_claim(app))
    app.push(config_map(), message="Drop the uploads")
    app.sync()
    app.until("requires pruning")
    app.settle("OutOfSync", "Healthy", "Succeeded")


def bound_claim(app: App) -> dict:
    volume = {"capacity": {"storage": "1Gi"}, "hostPath": {"path": "/data"}, "accessModes": ["ReadWriteOnce"]}
    app.apply(obj("v1", "PersistentVolume", app.name, spec=volume | {"storageClassName": app.name}))
    return obj("v1", "PersistentVolumeClaim", "uploads", spec=claim("1Gi", app.name))


@scenario("prune-confirmation", "ConfigMap/legacy", "deletion-approved", unlike="prune-needed", since="2.14")
def prune_waits_for_a_yes(app: App) -> None:
    app.deploy_healthy(config_map(), config_map("legacy", argo(sync_options="Prune=confirm")))
    app.push(config_map())
    app.sync(prune=True)
    app.until("pruning confirmation")


def delete_with_its_objects(app: App) -> None:
    app.argo.request("DELETE", app.path, params={"cascade": True}, json={}).raise_for_status()
    clients.wait("the deletion", lambda: "deletionTimestamp" in app.argo.get(app.path).text)


@scenario("prune-confirmation", "ConfigMap/ledger", unlike="finalizer-stuck", since="2.14")
def deletion_waits_for_a_yes(app: App) -> None:
    app.deploy_healthy(config_map("ledger", argo(sync_options="Delete=confirm")))
    delete_with_its_objects(app)


@scenario("finalizer-stuck", "dns.example.com/record", "ConfigMap/zone")
def finalizer_blocks_the_deletion_of_the_app(app: App) -> None:
    app.deploy_healthy(obj("v1", "ConfigMap", "zone", metadata={"finalizers": ["dns.example.com/record"]}))
    delete_with_its_objects(app)
    app.until("Pending deletion")


@scenario("finalizer-stuck", "kubernetes.io/pvc-protection", "Pod/web-")
def pruned_claim_is_still_in_use(app: App) -> None:
    web = deployment(pod={"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "uploads"}}]})
    app.deploy_healthy(web, bound_claim(app))
    app.push(web)
    app.sync(prune=True)
    app.until("Pending deletion")


@scenario("finalizer-stuck", "Pod/web-", "mesh.example.com/drain")
def finalizer_of_the_pods_blocks_their_deployment(app: App) -> None:
    web = deployment()
    web["spec"]["template"]["metadata"]["finalizers"] = ["mesh.example.com/drain"]
    app.deploy_healthy(web, config_map())
    app.push(config_map())
    app.sync(prune=True)
    app.until('"value":"Terminating"')


@scenario("finalizer-stuck", "Namespace/", "It says `Some content in the namespace has finalizers remaining: dns.")
def namespace_holds_an_object_with_a_finalizer(app: App) -> None:
    inner = f"{app.name}-inner"
    app.deploy_healthy(config_map(), obj("v1", "Namespace", inner))
    clients.apply(
        obj("v1", "ConfigMap", "zone", metadata={"namespace": inner, "finalizers": ["dns.example.com/record"]})
    )
    app.push(config_map())
    app.sync(prune=True)
    clients.wait("its status", lambda: "finalizers remaining" in clients.kubectl("get", "namespace", inner, "-ojson"))
