"""The Pods family."""

from tests.lab.app import App
from tests.lab.manifests import claim, config_map, deployment, obj, probe, stateful_set
from tests.lab.scenario import scenario


@scenario("image-not-found", "web:1.4.l")
def image_tag_typo(app: App) -> None:
    app.deploy_healthy(deployment())
    app.push(deployment(image="registry.example/shop/web:1.4.l"), message="Bump web to 1.4.1")
    app.sync()
    app.until("ImagePullBackOff")


@scenario("image-pull-auth", "regcred")
def pull_secret_absent(app: App) -> None:
    app.deploy(deployment(image=app.image(private=True), pod={"imagePullSecrets": [{"name": "regcred"}]}))
    app.until("ImagePullBackOff")


@scenario("crash-loop", "password authentication failed", hides="hunter2-s3cret")
def crash_with_a_password_in_the_log(app: App) -> None:
    logs = [
        "connecting to postgres://shop:hunter2-s3cret@db:5432/shop",
        'FATAL: password authentication failed for user "shop"',
        "shutting down",
    ]
    app.deploy(deployment(image=app.image(exit_code=1, logs=logs)))
    app.until("CrashLoopBackOff")


@scenario("oom-killed", "64Mi")
def memory_limit_too_low(app: App) -> None:
    app.deploy(deployment(image=app.image(memory_mi=300), resources={"limits": {"memory": "64Mi"}}))
    app.until("CrashLoopBackOff")


@scenario("liveness-kill", "healthz")
def liveness_kills_a_slow_starter(app: App) -> None:
    image = app.image(startup_seconds=86400, logs=["loading model 3/40"])
    app.deploy(deployment(image=image, livenessProbe=probe(), resources={"limits": {"memory": "1Gi"}}))
    app.until("CrashLoopBackOff")


@scenario("probe-failing", "9090")
def readiness_on_the_wrong_port(app: App) -> None:
    spec = {"progressDeadlineSeconds": 15}
    app.deploy(deployment(spec=spec, readinessProbe=probe(9090), ports=[{"containerPort": 8080}]))
    app.settle("Synced", "Degraded")


@scenario("slow-start", verdict="wait", withholds="rollback terminate")
def still_within_its_startup_allowance(app: App) -> None:
    image = app.image(startup_seconds=86400, logs=["warming cache 10%", "warming cache 20%"])
    spec = {"progressDeadlineSeconds": 90000}
    app.deploy(deployment(spec=spec, image=image, readinessProbe=probe(initialDelaySeconds=86400)))
    app.until("Running")
    app.until_pods("Progressing", 2)


@scenario("config-missing", "db-password")
def secret_key_absent(app: App) -> None:
    env = [{"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "db-password"}}}]
    app.deploy(deployment(env=env), obj("v1", "Secret", "db", stringData={"password": "x"}))
    app.until("couldn't find key")


@scenario("quota-exceeded", "team-quota")
def quota(app: App) -> None:
    app.apply(obj("v1", "ResourceQuota", "team-quota", spec={"hard": {"requests.cpu": "1"}}))
    app.deploy(deployment(resources={"requests": {"cpu": "800m"}}))
    app.until("exceeded quota", events=False)


@scenario("unschedulable", "memory")
def no_node_is_big_enough(app: App) -> None:
    app.deploy(deployment(resources={"requests": {"memory": "512Gi"}}))
    app.until("Insufficient memory")


@scenario("volume-unbound", "fast-ssd")
def storage_class_absent(app: App) -> None:
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    app.deploy(
        deployment(pod={"volumes": volumes}), obj("v1", "PersistentVolumeClaim", "data", spec=claim("1Gi", "fast-ssd"))
    )
    app.until("ProvisioningFailed")
    app.until("FailedScheduling")


@scenario("network-policy", "deny-egress")
def policy_blocks_dns(app: App) -> None:
    app.apply(
        obj("networking.k8s.io/v1", "NetworkPolicy", "deny-egress", spec={"podSelector": {}, "policyTypes": ["Egress"]})
    )
    logs = ["dial tcp: lookup db.shop.svc on 198.18.0.10:53: read udp 198.19.0.7:4312->198.18.0.10:53: i/o timeout"]
    app.deploy(deployment(image=app.image(exit_code=1, logs=logs)))
    app.until("CrashLoopBackOff")


@scenario("registry-unreachable", "no such host")
def registry_name_does_not_resolve(app: App) -> None:
    error = 'failed to do request: Head "https://registry.example/v2/": dial tcp: lookup registry.example: no such host'
    app.deploy(deployment(image=app.image(pull_error=error)))
    app.until("ImagePullBackOff")


@scenario("crash-loop", "init container", "schema is newer")
def init_container_crashes(app: App) -> None:
    image = app.image(exit_code=2, logs=["error: schema is newer than this build", *["closing a connection"] * 30])
    app.deploy(stateful_set(pod={"initContainers": [{"name": "check", "image": image}]}))
    app.until("CrashLoopBackOff")


@scenario("crash-loop", "137")
def killed_but_not_for_memory(app: App) -> None:
    limits = {"limits": {"memory": "64Mi"}}
    app.deploy(deployment(image=app.image(exit_code=137), livenessProbe=probe(), resources=limits))
    app.until("CrashLoopBackOff")


@scenario("crash-loop", "i/o timeout")
def timeout_that_the_policy_allows(app: App) -> None:
    spec = {"podSelector": {}, "policyTypes": ["Egress"], "egress": [{"ports": [{"port": 5432}]}]}
    app.apply(obj("networking.k8s.io/v1", "NetworkPolicy", "only-db", spec=spec))
    app.deploy(deployment(image=app.image(exit_code=1, logs=["dial tcp 198.18.0.40:5432: i/o timeout"])))
    app.until("CrashLoopBackOff")


@scenario("config-missing", "app-setings", "app-settings")
def mounted_config_misspelt(app: App) -> None:
    app.apply(config_map("app-settings"))
    app.deploy(deployment(pod={"volumes": [{"name": "config", "configMap": {"name": "app-setings"}}]}))
    app.until("FailedMount")
    app.until("ContainerCreating")


@scenario("service-account-missing", "shop-runer", "shop-runner")
def service_account_misspelt(app: App) -> None:
    app.deploy(stateful_set(pod={"serviceAccountName": "shop-runer"}), obj("v1", "ServiceAccount", "shop-runner"))
    app.until("error looking up service account")
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("pod-security", "baseline", "hostPID")
def host_access_in_a_guarded_namespace(app: App) -> None:
    app.kubectl("label", "namespace", app.name, "pod-security.kubernetes.io/enforce=baseline")
    app.deploy(deployment(pod={"hostPID": True}))
    app.until("is forbidden: violates PodSecurity", events=False)


@scenario("unschedulable", "pool=gpu")
def no_node_has_the_label(app: App) -> None:
    app.deploy(deployment(pod={"nodeSelector": {"pool": "gpu"}}))
    app.until("FailedScheduling")


@scenario("volume-attach", "files.csi.example.com")
def storage_driver_absent(app: App) -> None:
    app.deploy(deployment(pod={"volumes": [{"name": "files", "csi": {"driver": "files.csi.example.com"}}]}))
    app.until("FailedMount")
    app.until("ContainerCreating")


@scenario("oom-killed", "64Mi")
def two_faults_at_once(app: App) -> None:
    hungry = deployment(image=app.image(memory_mi=300), resources={"limits": {"memory": "64Mi"}})
    app.deploy(hungry, deployment("worker", image=app.image(exit_code=1, logs=["panic: no queue named jobs"])))
    app.until_pods("Degraded", 4)


@scenario("slow-start", verdict="wait")
def old_pods_crash_while_the_fix_starts(app: App) -> None:
    spec = {"progressDeadlineSeconds": 90000}
    app.deploy(deployment(spec=spec, image=app.image(exit_code=1, logs=["FATAL: bad flag"])))
    app.until("CrashLoopBackOff")
    app.push(deployment(spec=spec, readinessProbe=probe(initialDelaySeconds=86400)), message="Fix the flag")
    app.sync()
    app.until("Running", events=False)
    app.until_pods("Progressing", 1)
