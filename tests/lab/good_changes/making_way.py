"""Changes in which the sync first removes what would be in the way, or leaves something behind on purpose."""

from tests.lab import clients
from tests.lab.good_changes.chain import (
    FINITE,
    account_with,
    annotate,
    chain,
    container_of,
    finite_image,
    finite_job,
    pod_of,
    workload,
)
from tests.lab.manifests import argo, obj, service


@chain
def making_way(app):
    web, quota = workload(), obj("v1", "ResourceQuota", "team", spec={"hard": {"services.nodeports": "3"}})
    front, old, admin = (service(name, type="NodePort") for name in ("web", "old", "admin"))
    app.add(web, front, old, admin, quota)
    app.start()

    ports = front["spec"]["ports"]
    ports[0]["nodePort"] = clients.get("service/old", app.name)["spec"]["ports"][0]["nodePort"]
    app.remove(old)
    yield "node_port_of_a_pruned_service"

    ports[0]["name"] = "http"
    ports += [{"name": f"http-{number}", "port": number, "targetPort": 8080} for number in (81, 82)]
    app.remove(admin)
    yield "quota_of_a_pruned_service"

    # The hook ends once its image can be pulled, and that is after its work has been done for it.
    rights = account_with(app, "upgrade", {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["delete"]})
    hook = app.add(finite_job("upgrade", argo(hook="PreSync")), *rights)
    pod_of(hook)["serviceAccountName"], container_of(hook)["image"] = "upgrade", f"{FINITE}:{app.name}"
    app.operators.append(
        lambda: (
            clients.get("job/upgrade", app.name) and app.kubectl("delete", "deployment/web") and finite_image(app.name)
        )
    )
    web["spec"]["selector"]["matchLabels"]["tier"] = web["spec"]["template"]["metadata"]["labels"]["tier"] = "front"
    yield "selector_of_a_workload_that_a_hook_deletes"


@chain
def left_behind(app):
    kept = argo(sync_options="Prune=false", compare_options="IgnoreExtraneous")
    legacy, front = workload("legacy", kept), service("legacy", selector={"app": "legacy"})
    backend = {"service": {"name": "legacy", "port": {"number": 80}}}
    app.add(workload(), legacy, front, obj("networking.k8s.io/v1", "Ingress", "web", spec={"defaultBackend": backend}))
    annotate(front, sync_options="Prune=false", compare_options="IgnoreExtraneous")
    app.when_created("ingress/web", status={"loadBalancer": {"ingress": [{"ip": "192.0.2.10"}]}})
    app.start()

    app.remove(legacy)
    yield "protected_workload_of_a_service_leaves_git"

    app.remove(front)
    yield "protected_service_of_an_ingress_leaves_git"
