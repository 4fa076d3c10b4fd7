"""Public reports about what happens later or elsewhere: scheduled runs, claims that wait, and TLS Secrets."""

import json
from datetime import UTC, datetime

from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import claim, deployment, job, obj, probe, service, stateful_set, template
from tests.lab.scenario import scenario

_REPORTS = {"volumes": [{"name": "reports", "persistentVolumeClaim": {"claimName": "reports"}}]}


def _cron_job(name, pod, **container):
    """Its next run is half a day away."""
    spec = {"backoffLimit": 0, "template": template(name, {"restartPolicy": "Never"} | pod, **container)}
    schedule = f"0 {(datetime.now(UTC).hour + 12) % 24} * * *"
    return obj(
        "batch/v1", "CronJob", name, spec={"schedule": schedule, "timeZone": "Etc/UTC", "jobTemplate": {"spec": spec}}
    )


def _get(app, target):
    return json.loads(app.kubectl("get", target, "-o", "json"))


def _waiting_claim(app):
    binding = {"provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer"}
    app.apply(obj("storage.k8s.io/v1", "StorageClass", app.name, **binding))
    return obj("v1", "PersistentVolumeClaim", "reports", spec=claim("5Gi", app.name))


def _deploy_site(app, *more):
    app.apply(obj("networking.k8s.io/v1", "IngressClass", app.name, spec={"controller": "k8s.io/ingress-nginx"}))
    spec = {
        "ingressClassName": app.name,
        "defaultBackend": {"service": {"name": "web", "port": {"number": 80}}},
        "tls": [{"hosts": ["shop.example.com"], "secretName": "shop-tls"}],
    }
    site = obj("networking.k8s.io/v1", "Ingress", "web", spec=spec)
    app.deploy(deployment(), service(ports=[{"port": 80, "targetPort": 8080}]), site, *more)
    app.set_status("ingress/web", {"loadBalancer": {"ingress": [{"ip": "192.0.2.20"}]}})
    app.settle("Synced", "Healthy", "Succeeded")


@scenario("job-failed", "last finished run", "orders_archive")
def failing_cron_job_hidden_by_an_active_run(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/24429"""
    failing = app.image(exit_code=1, logs=['psycopg2.errors.UndefinedTable: relation "orders_archive" does not exist'])
    cron_job = _cron_job("archive", {}, image=failing)
    app.deploy_healthy(cron_job)
    owner = app.owned_by("cronjob/archive")
    app.apply(obj("batch/v1", "Job", "archive-1", metadata=owner, spec=cron_job["spec"]["jobTemplate"]["spec"]))
    app.until("BackoffLimitExceeded")
    active = job("archive-2", image="registry.example/shop/web:1.4.0")
    active["metadata"] |= owner
    app.apply(active)
    app.wait("both runs", lambda: sum(node["kind"] == "Pod" for node in app.refreshed_nodes()) == 2)
    app.until_pods("Progressing", 1)


@scenario("volume-unbound", "CronJob/report", "next run", verdict="wait")
def fine_claim_awaits_its_cron_job(app: App) -> None:
    """https://github.com/helm/helm/issues/8715"""
    app.deploy(_cron_job("report", _REPORTS), _waiting_claim(app))
    app.until("WaitForFirstConsumer")
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("volume-unbound", "Deployment/web", "scaled up", verdict="healthy")
def fine_claim_awaits_a_workload_scaled_to_zero(app: App) -> None:
    app.deploy(deployment(spec={"replicas": 0}, pod=_REPORTS), _waiting_claim(app))
    app.until("WaitForFirstConsumer")
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("broken-route", "shop-tls", "another namespace")
def tls_secret_in_another_namespace(app: App) -> None:
    """https://github.com/kubernetes/minikube/issues/1701"""
    other = f"{app.name}-certs"
    clients.apply(obj("v1", "Namespace", other))
    _deploy_site(app, obj("v1", "Secret", "shop-tls", metadata={"namespace": other}))


@scenario(None, verdict="healthy", unlike="broken-route")
def fine_tls_secret_from_outside_the_app(app: App) -> None:
    app.apply(obj("v1", "Secret", "shop-tls"))
    _deploy_site(app)


@scenario("volume-unbound", "names no storage class", "volumeClaimTemplates", "default")
def no_default_storage_class(app: App) -> None:
    """https://github.com/bitpoke/mysql-operator/issues/116"""
    wanted = {key: value for key, value in claim("10Gi").items() if key != "storageClassName"}
    app.deploy(stateful_set("mysql", {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": wanted}]}))
    app.until("no storage class is set")
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("deploy-in-progress", "minReadySeconds", verdict="wait")
def fine_min_ready_seconds_not_over(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/27871"""
    app.deploy_healthy(deployment(readinessProbe=probe()))
    slow = {"minReadySeconds": 3600, "progressDeadlineSeconds": 7200}
    app.push(deployment(spec=slow, readinessProbe=probe(), image=app.image()))
    app.sync()
    clients.wait("a ready new pod", lambda: _get(app, "deploy/web")["status"].get("readyReplicas", 0) >= 3)
    app.settle("Synced", "Progressing", "Succeeded")
