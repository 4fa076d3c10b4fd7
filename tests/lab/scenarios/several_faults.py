"""Apps with two or three independent faults, which pin the ranking.

What blocks a deploy earliest comes first, what needs a person comes before what only needs time, and what is explained
comes before what is not. Most workloads are named and declared against that order, so that neither decides it.
"""

import json
import time
from typing import Any

from diagnostics.model.base import Json
from tests.lab.app import App
from tests.lab.custom_kinds import install
from tests.lab.manifests import (
    RANDOM_PASSWORD,
    argo,
    autoscaler,
    chart,
    claim,
    config_map,
    config_map_yaml,
    deployment,
    job,
    obj,
    probe,
    service,
    template,
)
from tests.lab.scenario import scenario
from tests.lab.scenarios.custom import NO_DATA
from tests.lab.scenarios.workloads import ABORTED

SYNCED = "successfully synced"
RUNNING = '"value":"Running"'


def workload(name: str, **settings: Any) -> Json:
    """A Deployment of one pod, whose deadline does not pass during a test run."""
    return deployment(name, spec={"replicas": 1, "progressDeadlineSeconds": 90000}, **settings)


def crashing(app: App, name: str) -> Json:
    return workload(name, image=app.image(exit_code=1, logs=["panic: no queue named jobs"]))


def short_of_memory(app: App, name: str) -> Json:
    return workload(name, image=app.image(memory_mi=300), resources={"limits": {"memory": "64Mi"}})


def without_an_image(name: str) -> Json:
    return workload(name, image=f"registry.example/shop/{name}:typo")


def without_a_node(name: str) -> Json:
    return workload(name, pod={"nodeSelector": {"pool": "gpu"}})


def slow_to_start(name: str) -> Json:
    return workload(name, readinessProbe=probe(initialDelaySeconds=86400))


def failing_job(app: App) -> Json:
    return job("import", image=app.image(exit_code=1, logs=["ERROR: no such bucket: prices"]))


def until_all(app: App, *texts: str, events: str = "") -> None:
    """Wait until Argo CD shows each of the texts, and the namespace has an event for each of the reasons."""
    for text in texts:
        app.until(text, events=False)
    for reason in events.split():
        app.until(reason)


@scenario("render-failed", "settings.yaml", followed_by="crash-loop")
def malformed_commit_and_a_crash(app: App) -> None:
    api = crashing(app, "api")
    app.deploy(api)
    until_all(app, SYNCED, "CrashLoopBackOff")
    app.push(api, files={"settings.yaml": config_map_yaml("a: b: c")}, message="Add the settings")
    app.refresh()
    until_all(app, "ComparisonError")


@scenario("service-account-missing", "reporter", followed_by="image-not-found duplicate-resource")
def duplicate_and_no_account_and_no_image(app: App) -> None:
    worker = workload("worker", pod={"serviceAccountName": "reporter"})
    app.push(without_an_image("api"), worker, config_map(), files={"copy.json": json.dumps(config_map())})
    app.create()
    app.sync()
    until_all(app, SYNCED, "RepeatedResourceWarning", "error looking up service account", "ImagePullBackOff")


@scenario("project-denied", "ClusterRole", followed_by="oom-killed")
def forbidden_kind_and_too_little_memory(app: App) -> None:
    api = short_of_memory(app, "api")
    app.own_project()
    app.deploy(api, project=app.name)
    until_all(app, SYNCED, "CrashLoopBackOff")
    app.push(api, obj("rbac.authorization.k8s.io/v1", "ClusterRole", app.name), message="Add a role")
    app.sync()
    app.until_the_sync_fails()


@scenario("invalid-manifest", "targetPort", followed_by="unschedulable")
def invalid_service_and_no_node(app: App) -> None:
    app.deploy(without_a_node("api"), service(ports=[{"port": 80, "targetPort": 80800}]))
    app.until_the_sync_fails()
    until_all(app, events="FailedScheduling")
    app.until_pods("Progressing", 1)


@scenario("pod-security", "hostPID", followed_by="volume-unbound unschedulable")
def refused_pod_and_no_disk_and_no_node(app: App) -> None:
    app.kubectl("label", "namespace", app.name, "pod-security.kubernetes.io/enforce=baseline")
    db = workload("db", pod={"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]})
    data = obj("v1", "PersistentVolumeClaim", "data", spec=claim("1Gi", "fast-ssd"))
    app.deploy(without_a_node("api"), db, data, workload("worker", pod={"hostPID": True}))
    until_all(app, SYNCED, "is forbidden: violates PodSecurity", events="ProvisioningFailed")
    app.until("node affinity/selector")
    app.until("unbound immediate PersistentVolumeClaims")
    app.until_pods("Progressing", 2)


@scenario("unschedulable", "pool=gpu", followed_by="config-missing image-not-found")
def no_node_and_no_config_and_no_image(app: App) -> None:
    """A kubelet mounts a pod's volumes before it pulls its image."""
    web = workload("web", pod={"volumes": [{"name": "config", "configMap": {"name": "flags"}}]})
    app.deploy(without_an_image("api"), web, without_a_node("worker"))
    until_all(app, SYNCED, "ImagePullBackOff", "ContainerCreating", events="FailedMount FailedScheduling")
    app.until_pods("Progressing", 2)


@scenario("image-pull-auth", "regcred", followed_by="oom-killed probe-failing")
def no_pull_secret_and_too_little_memory_and_a_bad_probe(app: App) -> None:
    api = workload("api", image=app.image(probe_status=500), readinessProbe=probe())
    # Until the deadline has passed, the probe's failures count as a slow start.
    api["spec"]["progressDeadlineSeconds"] = 2
    worker = workload("worker", image=app.image(private=True), pod={"imagePullSecrets": [{"name": "regcred"}]})
    app.deploy(api, short_of_memory(app, "web"), worker)
    until_all(app, SYNCED, "ImagePullBackOff", "CrashLoopBackOff", RUNNING, "exceeded its progress deadline")
    app.until("statuscode: 500")


@scenario("crash-loop", "no queue named jobs", followed_by="job-failed load-balancer-pending")
def crash_and_a_failed_job_and_no_load_balancer(app: App) -> None:
    app.deploy(service("edge", type="LoadBalancer"), failing_job(app), crashing(app, "worker"))
    app.event("service/edge", "SyncLoadBalancerFailed", "Error syncing load balancer: no suitable subnets")
    until_all(app, SYNCED, "CrashLoopBackOff", "backoff limit")


@scenario("image-not-found", "worker:typo", followed_by="custom-resource-not-ready")
def no_image_and_a_failing_custom_resource(app: App) -> None:
    secret = obj(install("external-secrets.io", "ExternalSecret"), "ExternalSecret", "db", spec={})
    app.deploy(secret, without_an_image("worker"))
    app.set_status("externalsecret/db", NO_DATA)
    until_all(app, SYNCED, "ImagePullBackOff", "could not get secret data")


@scenario("volume-attach", "files.csi.example.com", followed_by="crash-loop hpa-no-metrics")
def no_storage_driver_and_a_crash_and_no_metrics(app: App) -> None:
    worker = workload("worker", pod={"volumes": [{"name": "files", "csi": {"driver": "files.csi.example.com"}}]})
    app.deploy(autoscaler(1), workload("web"), crashing(app, "api"), worker)
    until_all(app, SYNCED, "CrashLoopBackOff", "ContainerCreating", events="FailedMount FailedGetResourceMetric")
    app.kubectl("wait", "--for=condition=ScalingActive=False", "hpa/web", "--timeout=200s")
    app.until_pods("Healthy", 1)


@scenario("crash-loop", "Deployment/worker", followed_by="finalizer-stuck")
def crash_and_a_stuck_deletion(app: App) -> None:
    legacy = obj("v1", "ConfigMap", "legacy", metadata={"finalizers": ["backup.example.com/snapshot"]})
    app.deploy(legacy, crashing(app, "worker"))
    until_all(app, SYNCED)
    app.kubectl("delete", "cm/legacy", "--wait=false")
    until_all(app, "CrashLoopBackOff", "Pending deletion")


@scenario("oom-killed", "64Mi", followed_by="drift-manual prune-needed")
def too_little_memory_and_drift_and_a_pending_prune(app: App) -> None:
    worker = short_of_memory(app, "worker")
    app.deploy(config_map("legacy"), config_map(), worker)
    until_all(app, SYNCED)
    app.kubectl("patch", "cm/settings", "-p", json.dumps({"data": {"mode": "debug"}}))
    app.settle("OutOfSync")
    app.push(config_map(), worker, message="Drop the legacy settings")
    app.refresh()
    until_all(app, "CrashLoopBackOff", "requiresPruning")


@scenario("image-not-found", "worker:typo", followed_by="sync-window")
def no_image_and_a_closed_window(app: App) -> None:
    """The window holds a change that has nothing to do with the image, and it opens by itself."""
    worker = without_an_image("worker")
    since_this_hour = f"0 {time.gmtime().tm_hour} * * *"
    window = {"kind": "deny", "schedule": since_this_hour, "duration": "12h", "applications": ["*"], "manualSync": True}
    app.own_project(syncWindows=[window])
    app.deploy(config_map(), worker, project=app.name, syncPolicy={"automated": {}})
    until_all(app, SYNCED, "ImagePullBackOff")
    app.push(config_map(mode="next"), worker, message="Change the mode")
    app.refresh()
    app.settle("OutOfSync")


@scenario("job-failed", "Job/import", followed_by="slow-start")
def failed_job_and_a_slow_starter(app: App) -> None:
    app.deploy(slow_to_start("api"), failing_job(app))
    until_all(app, SYNCED, "backoff limit", RUNNING)


@scenario("image-not-found", "worker:typo", followed_by="unexplained slow-start")
def no_image_and_an_aborted_canary_and_a_slow_starter(app: App) -> None:
    """Even without a name, a fault that lasts comes before one that will pass."""
    kinds = install("argoproj.io", "Rollout", "AnalysisRun", version="v1alpha1")
    canary = obj(kinds, "Rollout", "web", spec={"strategy": {"canary": {}}, "template": template("web")})
    app.deploy(slow_to_start("api"), canary, without_an_image("worker"))
    app.set_status("rollout/web", {"observedGeneration": "1", "phase": "Degraded", "abort": True, "message": ABORTED})
    until_all(app, SYNCED, ABORTED, "ImagePullBackOff", RUNNING)


@scenario("unschedulable", "pool=gpu", followed_by="wave-order")
def no_node_and_config_in_a_later_wave(app: App) -> None:
    api = workload("api", envFrom=[{"configMapRef": {"name": "settings"}}])
    app.deploy(api, config_map("settings", argo(sync_wave=1)), without_a_node("worker"))
    until_all(app, "waiting for healthy state", "CreateContainerConfigError", events="FailedScheduling")
    app.until_pods("Progressing", 1)


@scenario("image-not-found", "web:typo", "It came with", followed_by="render-unstable", withholds="rollback sync")
def no_image_and_a_random_password(app: App) -> None:
    """A rollback would make another password."""
    reads = {"envFrom": [{"secretRef": {"name": "db"}}]}
    app.push(files=chart(secret=RANDOM_PASSWORD, web=json.dumps(workload("web", **reads))))
    app.create()
    app.sync()
    app.until_healthy_after_a_sync()
    broken = workload("web", image="registry.example/shop/web:typo", **reads)
    app.push(files=chart(secret=RANDOM_PASSWORD, web=json.dumps(broken)), message="Release the next version")
    app.sync()
    until_all(app, "ImagePullBackOff")
    app.refresh("hard")
    app.settle("OutOfSync", "Progressing", "Succeeded")


@scenario("unexplained", ABORTED, followed_by="render-unstable")
def aborted_canary_with_a_random_annotation(app: App) -> None:
    kinds = install("argoproj.io", "Rollout", "AnalysisRun", version="v1alpha1")
    spec = {"strategy": {"canary": {}}, "template": template("web")}
    app.push(files=chart(web=json.dumps(obj(kinds, "Rollout", "web", {"build": "b{{ randAlpha 8 }}"}, spec=spec))))
    app.create()
    app.sync()
    app.wait("the sync's end", lambda: app.state()[2] == "Succeeded")
    app.set_status("rollout/web", {"observedGeneration": "1", "phase": "Degraded", "abort": True, "message": ABORTED})
    app.refresh("hard")
    app.settle("OutOfSync", "Degraded", "Succeeded")


def _taken_over(app: App, item: Json) -> None:
    App(f"{app.name}-other").deploy(item, destination=app.manifest()["spec"]["destination"])
    app.wait("the other app's claim", lambda: app.refresh() or "SharedResourceWarning" in json.dumps(app.status()))


@scenario("image-not-found", "web:typo", "It came with", followed_by="shared-resource")
def no_image_and_a_shared_config_map(app: App) -> None:
    reads = {"envFrom": [{"configMapRef": {"name": "settings"}}]}
    app.deploy_healthy(config_map(), workload("web", **reads))
    app.push(config_map(), workload("web", image="registry.example/shop/web:typo", **reads), message="Release")
    app.sync()
    until_all(app, "ImagePullBackOff")
    _taken_over(app, config_map(mode="test"))


@scenario("shared-resource", "Deployment/web", "web:typo", followed_by="image-not-found", withholds="rollback sync")
def another_app_overwrites_the_deployment_with_no_image(app: App) -> None:
    app.deploy_healthy(workload("web"))
    _taken_over(app, without_an_image("web"))
    until_all(app, "ImagePullBackOff")


@scenario("duplicate-resource", "ConfigMap/settings", "CrashLoopBackOff", followed_by="crash-loop")
def crash_on_a_config_map_that_is_declared_twice(app: App) -> None:
    image = app.image(exit_code=1, logs=["panic: no queue named jobs"])
    api = workload("api", image=image, envFrom=[{"configMapRef": {"name": "settings"}}])
    app.push(api, config_map(queue="orders"), files={"test.json": json.dumps(config_map(queue="jobs"))})
    app.create()
    app.sync()
    until_all(app, SYNCED, "RepeatedResourceWarning", "CrashLoopBackOff")
