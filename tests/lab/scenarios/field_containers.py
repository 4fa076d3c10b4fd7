"""Faults from public reports in which a container's log says more than its state."""

import json
from datetime import UTC, datetime, timedelta

from tests.lab import by_hand
from tests.lab.app import App
from tests.lab.by_hand import BY_HAND
from tests.lab.manifests import chart, claim, deployment, obj, probe, service, stateful_set
from tests.lab.node.image import Image
from tests.lab.scenario import scenario


def _image(app, name, **behaviour):
    return Image(**behaviour).publish(f"registry.example/{app.name}/{name}")


def _now(form="%Y-%m-%dT%H:%M:%SZ"):
    return datetime.now(UTC).strftime(form)


def _first_pod(app):
    return json.loads(app.kubectl("get", "pods", "-o", "json"))["items"][0]["metadata"]["name"]


@scenario("old-pod-in-the-way", "leader lease", "readinessProbe")
def readiness_only_passes_on_the_leader(app: App) -> None:
    """https://github.com/argoproj/argo-workflows/issues/8441"""

    def controller(picture, deadline=600, **more):
        ports = [{"name": "metrics", "containerPort": 9090}, {"containerPort": 6060}]
        return deployment(
            "workflow-controller",
            spec={"replicas": 3, "progressDeadlineSeconds": deadline},
            image=picture,
            ports=ports,
            livenessProbe=probe(6060),
            **more,
        )

    def say(text):
        return f'time="{_now()}" level=info msg={text}'

    app.deploy_healthy(
        controller(
            _image(
                app,
                "workflow-controller:v3.3.1",
                port=6060,
                logs=[say('"Starting Workflow Controller" version=v3.3.1')],
            )
        )
    )
    leader = _first_pod(app)
    lease = {"holderIdentity": leader, "leaseDurationSeconds": 15, "renewTime": _now("%Y-%m-%dT%H:%M:%S.%fZ")}
    app.apply(obj("coordination.k8s.io/v1", "Lease", "workflow-controller", spec=lease))
    logs = [
        say('"index config" indexWorkflowSemaphoreKeys=true'),
        say('"cron config" cronSyncPeriod=10s'),
        say('"not enabling pprof debug endpoints"'),
        f"I{_now('%m%d %H:%M:%S.%f')}       1 leaderelection.go:248] "
        f"attempting to acquire leader lease {app.name}/workflow-controller...",
        say('"Get leases 200"'),
        say(f'"new leader" leader={leader}'),
        *[say('"Get leases 200"')] * 5,
    ]
    new = _image(app, "workflow-controller:v3.3.2", port=6060, logs=logs)
    app.push(
        controller(new, 5, readinessProbe={"httpGet": {"path": "/metrics", "port": 9090}}), message="Upgrade to v3.3.2"
    )
    app.sync()
    app.until("Readiness probe failed")
    app.settle("Synced", "Degraded", "Succeeded")


@scenario("probe-failing", "cockroach init", "run it once")
def database_cluster_never_initialised(app: App) -> None:
    """https://github.com/cockroachdb/docs/pull/3291"""
    at = _now("%y%m%d %H:%M:%S.%f")
    peers = [f"cockroachdb-{n}.cockroachdb:26257" for n in range(3)]
    logs = [
        f"I{at} 1 util/log/flags.go:222  [-] 1  stderr capture started",
        f"I{at} 41 server/init.go:196  [n?] 21  no stores initialized",
        f"I{at} 41 server/init.go:197  [n?] 22  awaiting `cockroach init` or join with an already initialized node",
        *[
            f"I{at} 113 server/init.go:420  [n?] {23 + n}  {peers[n % 3]} is itself waiting for init, will retry"
            for n in range(12)
        ],
    ]
    ready = {"httpGet": {"path": "/health?ready=1", "port": 8080}, "periodSeconds": 1, "failureThreshold": 1}
    nodes = stateful_set(
        "cockroachdb",
        {"replicas": 3, "podManagementPolicy": "Parallel"},
        readinessProbe=ready,
        image=_image(app, "cockroach:v23.2.4", probe_status=503, logs=logs),
        args=["start", "--logtostderr", "--join", ",".join(peers)],
    )
    peers_service = service(
        "cockroachdb",
        selector={"app": "cockroachdb"},
        clusterIP="None",
        publishNotReadyAddresses=True,
        ports=[{"port": 26257}],
    )
    app.deploy(nodes, peers_service)
    app.until("statuscode: 503")
    app.until_pods("Progressing", 3)
    allowed = datetime.now(UTC) + timedelta(seconds=3)
    app.wait("the end of the probe's allowance", lambda: datetime.now(UTC) > allowed)
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("probe-failing", "The probe itself is the suspect", "readinessProbe.exec.command")
def exec_probe_lacks_its_command(app: App) -> None:
    """https://github.com/CloudPirates-io/helm-charts/issues/510"""
    at = _now("%d %b %Y %H:%M:%S.000")
    logs = [
        f"1:C {at} * Redis version=8.2.2, bits=64, commit=00000000, modified=0, pid=1, just started",
        f"1:C {at} * Configuration loaded",
        f"1:M {at} * Running mode=standalone, port=6379.",
        f"1:M {at} * Server initialized",
        f"1:M {at} * Ready to accept connections tcp",
    ]
    check = {"exec": {"command": ["/bin/sh", "-c", "redis-cli -h localhost | grep -q PONG"]}, "periodSeconds": 10}
    redis = deployment(
        "redis",
        spec={"replicas": 1, "progressDeadlineSeconds": 5},
        pod=BY_HAND,
        image=_image(app, "redis:8.2.2", port=6379, logs=logs),
        readinessProbe=check,
        ports=[{"containerPort": 6379}],
    )
    app.deploy(redis, service("redis", selector={"app": "redis"}, ports=[{"port": 6379}]))
    pod = by_hand.next_pod(app, "node-1")
    by_hand.write(app, pod, "Running", {"redis": by_hand.running(ready=False)}, podIP="198.19.4.17")
    by_hand.report(app, pod, "Started", "Started container redis", "containers{redis}", "Normal", 1)
    by_hand.report(app, pod, "Unhealthy", "Readiness probe failed: ", "containers{redis}", count=90)
    app.refresh()
    app.settle("Synced", "Degraded", "Succeeded")


@scenario("crash-loop", "fsGroupChangePolicy", "chmod go= /var/lib/postgresql/data")
def data_directory_mode_after_a_restart(app: App) -> None:
    """https://github.com/helm/charts/issues/8830"""
    at = _now("%Y-%m-%d %H:%M:%S")
    picture = _image(
        app,
        "postgresql:10.5.0",
        port=5432,
        logs=[f"{at} UTC [61] LOG:  database system is ready to accept connections"],
    )
    volume = {
        "capacity": {"storage": "8Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": app.name,
        "local": {"path": f"/srv/{app.name}"},
    }
    volume["nodeAffinity"] = {
        "required": {
            "nodeSelectorTerms": [
                {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": ["node-1"]}]}
            ]
        }
    }
    app.apply(obj("v1", "PersistentVolume", app.name, spec=volume))
    spec = {
        "volumeClaimTemplates": [
            {
                "apiVersion": "v1",
                "kind": "PersistentVolumeClaim",
                "metadata": {"name": "data"},
                "spec": claim("8Gi", app.name),
            }
        ]
    }
    db = stateful_set(
        "postgresql",
        spec,
        pod={"securityContext": {"fsGroup": 1001, "runAsUser": 1001}},
        image=picture,
        volumeMounts=[{"name": "data", "mountPath": "/var/lib/postgresql"}],
    )
    app.deploy_healthy(db, service("postgresql", selector={"app": "postgresql"}, ports=[{"port": 5432}]))
    logs = [
        "INFO  ==> Found existing data, skipping initialisation",
        "INFO  ==> Starting postgresql...",
        f'{at} UTC [48] FATAL:  data directory "/var/lib/postgresql/data" has group or world access',
        f"{at} UTC [48] DETAIL:  Permissions should be u=rwx (0700).",
        "pg_ctl: could not start server",
        "Examine the log output.",
    ]
    _image(app, "postgresql:10.5.0", exit_code=1, logs=logs)
    app.kubectl("delete", "pod", "postgresql-0", "--wait=false")
    app.until("CrashLoopBackOff", events=False)
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("data-unusable", "newer version", "IfNotPresent", "Pin `image`", withholds="rollback")
def stale_cached_image_under_a_moving_tag(app: App) -> None:
    """https://github.com/mbentley/docker-omada-controller/issues/434"""
    picture = _image(app, "omada-controller:5.13")
    spec = {"replicas": 1, "strategy": {"type": "Recreate"}}
    app.deploy_healthy(deployment("omada", spec=spec, image=picture, imagePullPolicy="IfNotPresent"))
    old = _first_pod(app)
    logs = [
        "INFO: Validating user/group (omada:omada) exists with correct UID/GID (508:508)",
        "INFO: Time zone set to 'Etc/UTC'",
        "ERROR: the version from the image (5.13.23) is older than the last version executed (5.13.30.8)!  "
        "Refusing to start to prevent data loss!",
    ]
    _image(app, "omada-controller:5.13", exit_code=1, logs=logs)
    app.kubectl("delete", "pod", old)
    app.until("CrashLoopBackOff", events=False)
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("crash-loop", "Turn its self-update off", withholds="rollback")
def program_updates_itself_and_exits(app: App) -> None:
    """https://github.com/cloudflare/cloudflared/issues/538"""
    lines = [
        "INF Starting tunnel tunnelID=6f0b1c52-7a43-4f6e-9d18-2b7c90e4a1d3",
        "INF Version 2021.12.2",
        "INF GOOS: linux, GOVersion: go1.17.1, GoArch: amd64",
        "INF Autoupdate frequency is set autoupdateFreq=86400000",
        "INF Starting metrics server on 127.0.0.1:41233/metrics",
        "INF Connection 0c1e7f3a registered connIndex=0 location=FRA",
    ]
    end = [
        "INF cloudflared has been updated version=2021.12.3",
        "INF Restarting service managed by SysV...",
        "INF PID of the new process is 19",
        'ERR Initiating shutdown error="cloudflared has been updated to version 2021.12.3"',
        "INF Tunnel server stopped",
        "INF Metrics server stopped",
    ]
    picture = _image(app, "cloudflared:2021.12.2", logs=[f"{_now()} {line}" for line in lines])
    app.deploy_healthy(
        deployment("tunnel", image=picture, args=["tunnel", "--config", "/etc/cloudflared/config.yaml", "run"]),
        deployment(),
    )
    _image(app, "cloudflared:2021.12.2", exit_code=11, logs=[f"{_now()} {line}" for line in lines + end])
    app.until("CrashLoopBackOff", events=False)
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("render-unstable", "Restore the old password", withholds="rollback")
def helm_lookup_rotates_the_password(app: App) -> None:
    """https://github.com/bcgov/traction/issues/1049"""
    secret = (
        '{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}\n'
        "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n"
        "  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 24 | b64enc }}{{ end }}\n"
    )
    ready = [f"{_now('%Y-%m-%d %H:%M:%S')} UTC [1] LOG:  database system is ready to accept connections"]
    postgres = _image(app, "postgres:15.6", port=5432, logs=ready)

    def push(picture, message):
        def env(name):
            return [{"name": name, "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}]

        parts = {
            "db": stateful_set(image=postgres, env=env("POSTGRES_PASSWORD")),
            "dbservice": service("db", selector={"app": "db"}, ports=[{"port": 5432}]),
            "api": deployment("api", image=picture, env=[{"name": "DB_HOST", "value": "db"}, *env("DB_PASSWORD")]),
        }
        app.push(files=chart(secret=secret, **{k: json.dumps(v) for k, v in parts.items()}), message=message)

    push(_image(app, "api:0.5.1"), "Add the chart")
    app.create()
    app.sync()
    app.until_healthy_after_a_sync()
    denied = 'password authentication failed for user "shop"'
    logs = [
        "INFO starting api 0.5.2",
        "INFO opening the store at db:5432",
        "Traceback (most recent call last):",
        '  File "/app/store.py", line 31, in open',
        "    pool = await asyncpg.create_pool(dsn)",
        f"asyncpg.exceptions.InvalidPasswordError: {denied}",
    ]
    push(_image(app, "api:0.5.2", exit_code=1, logs=logs), "Release api 0.5.2")
    app.sync()
    _image(
        app,
        "postgres:15.6",
        port=5432,
        logs=ready + [f"{_now('%Y-%m-%d %H:%M:%S')} UTC [{n}] FATAL:  {denied}" for n in (212, 219, 231)],
    )
    app.until("CrashLoopBackOff", events=False)
    app.wait("the sync's end", lambda: app.state()[1:] == ("Progressing", "Succeeded"))
    # Any new CRD in the lab would have it rendered again, sooner or later.
    app.refresh("hard")
    app.settle("OutOfSync", "Progressing", "Succeeded")
