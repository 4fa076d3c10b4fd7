"""Pods that run but do not get ready, from public reports."""

import json

from tests.lab.app import App
from tests.lab.manifests import chart, claim, deployment, obj, probe, service, stateful_set
from tests.lab.scenario import scenario

ONE = {"replicas": 1}
OVERDUE = ONE | {"progressDeadlineSeconds": 3}
NEVER = 10**6
QUICK = probe(periodSeconds=1, failureThreshold=1)


@scenario("old-pod-in-the-way", "flock", "`data`", "Recreate")
def rolling_update_waits_for_volume_held_by_old_pod(app: App) -> None:
    """https://github.com/helm/helm/issues/7916"""
    disk = {"capacity": {"storage": "5Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": app.name}
    app.apply(obj("v1", "PersistentVolume", app.name, spec=disk | {"hostPath": {"path": f"/srv/{app.name}"}}))
    data = obj("v1", "PersistentVolumeClaim", "data", spec=claim("5Gi", app.name))
    mounted = {
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
        "pod": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]},
    }
    app.deploy_healthy(data, deployment(spec=ONE, readinessProbe=QUICK, **mounted))
    line = 'level=warn msg="store not available, retrying" err="flock /data/index.db: resource temporarily unavailable"'
    image = app.image(logs=[line] * 6, startup_seconds=NEVER)
    app.push(data, deployment(spec=OVERDUE, image=image, readinessProbe=QUICK, **mounted))
    app.sync()
    app.until("Readiness probe failed")
    app.settle("Synced", "Degraded", "Succeeded")


@scenario("old-pod-in-the-way", "Its log says `Not the leader. Waiting.`")
def new_pod_waits_for_leadership(app: App) -> None:
    """https://github.com/grafana/grafana-operator/issues/74"""
    app.deploy_healthy(deployment(spec=ONE, readinessProbe=QUICK))
    line = json.dumps({"level": "info", "ts": 1569958.075, "logger": "leader", "msg": "Not the leader. Waiting."})
    app.push(deployment(spec=OVERDUE, image=app.image(logs=[line] * 9, startup_seconds=NEVER), readinessProbe=QUICK))
    app.sync()
    app.until("Readiness probe failed")
    app.settle("Synced", "Degraded", "Succeeded")


@scenario("probe-failing", "resources.limits.cpu", "10m")
def pod_starved_of_cpu(app: App) -> None:
    """https://github.com/vmware-archive/kube-prod-runtime/issues/733"""
    image = app.image(logs=[" :: Spring Boot ::  (v2.2.5.RELEASE)", "Starting ShopApplication"], startup_seconds=NEVER)
    limits = {"limits": {"cpu": "10m", "memory": "512Mi"}}
    app.deploy(deployment(spec=OVERDUE, image=image, readinessProbe=QUICK, resources=limits))
    app.until("Readiness probe failed")
    app.settle("Synced", "Degraded", "Succeeded")


@scenario("init-container-stuck", "render-config", "resources.limits.memory", "25Mi")
def init_container_stalls_under_tiny_limits(app: App) -> None:
    """https://github.com/orbstack/orbstack/issues/1520"""
    limits = {"limits": {"cpu": "100m", "memory": "25Mi"}}
    init = {"name": "render-config", "image": app.image(logs=[], memory_mi=24), "resources": limits}
    app.deploy(deployment(spec=OVERDUE, pod={"initContainers": [init]}))
    app.until("Init:0/1")
    app.settle("Synced", "Degraded", "Succeeded")


@scenario("liveness-kill", "connection refused", "probes to 80", hides="startupProbe")
def probes_aim_at_wrong_port(app: App) -> None:
    """https://github.com/nextcloud/helm/issues/328"""
    logs = [
        "AH00558: apache2: Could not reliably determine the server's fully qualified domain name, using 198.19.4.17.",
        "[mpm_prefork:notice] [pid 1] AH00163: Apache/2.4.54 (Debian) configured -- resuming normal operations",
        "[core:notice] [pid 1] AH00094: Command line: 'apache2 -D FOREGROUND'",
    ]
    image, ports = app.image(logs=logs, port=80), [{"containerPort": 8080}]
    app.deploy(deployment(spec=ONE, image=image, livenessProbe=QUICK, readinessProbe=QUICK, ports=ports))
    app.until("CrashLoopBackOff")
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("render-unstable", "replaced the password", "Authentication failed", "Restore the old", withholds="sync")
def random_password_replaced_by_sync(app: App) -> None:
    """https://github.com/bcgov/BC-Wallet-Demo/issues/550"""
    secret = (
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: mongodb\ndata:\n  password: {{ randAlphaNum 16 | b64enc }}\n"
    )
    env = [{"name": "MONGODB_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "mongodb", "key": "password"}}}]
    app.push(files=chart(secret=secret, web=json.dumps(deployment(spec=ONE, env=env))))
    app.create()
    app.sync()
    app.until_healthy_after_a_sync()
    image = app.image(logs=["MongoServerError: Authentication failed."], exit_code=1)
    app.push(files=chart(secret=secret, web=json.dumps(deployment(spec=ONE, env=env, image=image))))
    app.sync()
    app.until("CrashLoopBackOff")
    app.refresh("hard")
    app.settle("OutOfSync", "Progressing", "Succeeded")


@scenario("probe-failing", "podManagementPolicy: Parallel", "publishNotReadyAddresses")
def first_member_waits_for_a_quorum(app: App) -> None:
    image = app.image(logs=["waiting for quorum: 1 of 3 members"] * 12, startup_seconds=NEVER)
    members = stateful_set(spec={"replicas": 3}, image=image, readinessProbe=QUICK)
    app.deploy(members, service("db", clusterIP="None", selector={"app": "db"}))
    app.until("Readiness probe failed")
    app.settle("Synced", "Progressing", "Succeeded")
