"""The Workloads family."""

from tests.lab.app import App
from tests.lab.manifests import deployment, obj, stateful_set
from tests.lab.scenario import scenario


@scenario("load-balancer-pending", "Ingress", "storefront", meanwhile="unexplained")
def ingress_without_a_controller(app: App) -> None:
    spec = {"ingressClassName": "nginx", "defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}
    service = obj("v1", "Service", "web", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]})
    app.deploy(deployment(), service, obj("networking.k8s.io/v1", "Ingress", "storefront", spec=spec))
    app.kubectl("wait", "--for=create", "deploy/web", "--timeout=200s")
    app.kubectl("wait", "--for=condition=Available", "deploy/web", "--timeout=200s")


@scenario("statefulset-stuck", "db-0", meanwhile="unexplained")
def stateful_set_keeps_its_broken_pod(app: App) -> None:
    app.deploy(stateful_set(image="registry.example/shop/db:typo"))
    app.until("ImagePullBackOff")
    app.push(stateful_set(), message="Fix the image")
    app.sync()
    app.settle("Synced", "Progressing", "Succeeded")
