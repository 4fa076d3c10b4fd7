"""A harmless commit in the deploy after which an app fails. The answers are model-labelled, and were stated first."""

import pytest

from tests.support.git.restaged_fault import diagnose_after
from tests.support.git.traced_history import GUILTY, OTHERS
from tests.support.recordings import Edit

NOBODY, PLAINLY, PROBABLY = ("", False), (GUILTY, True), (GUILTY, False)
OLD, NEW = "registry.example/shop/web:1.4.0", "registry.example/shop/web:1.5.0"
CRASH, BUG = "crash_with_a_password_in_the_log", "panic: runtime error: index out of range [3] with length 2"
CASES = {}


def thing(kind, name, version="v1", **body):
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}} | body


def web(*others, pod=None, replicas=2, kind="Deployment", name="web", **container):
    spec = {"containers": [{"name": name, "image": OLD} | container]} | (pod or {})
    return [thing(kind, name, "apps/v1", spec={"replicas": replicas, "template": {"spec": spec}}), *others]


def db(**fields):
    return web(kind="StatefulSet", name="db", **fields)


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def amounts(**kinds):
    return {"resources": kinds}


def settings(**data):
    return thing("ConfigMap", "settings", data=data)


def service(*ports):
    keys = "name", "port", "targetPort"
    return thing("Service", "web", spec={"ports": [dict(zip(keys, each, strict=True)) for each in ports]})


def ingress(name, *services, tls=()):
    paths = [{"path": f"/{at}", "backend": {"service": {"name": each}}} for at, each in enumerate(services)]
    spec = {"rules": [{"http": {"paths": paths}}], "tls": [{"secretName": each} for each in tls]}
    return [thing("Ingress", name, "networking.k8s.io/v1", spec=spec)]


def probe(kind, port=8080, **times):
    return {f"{kind}Probe": {"httpGet": {"path": "/healthz", "port": port}} | times}


def mounted(**volumes):
    mounts = [{"name": name, "mountPath": f"/etc/{name}"} for name in volumes]
    return {"volumeMounts": mounts, "pod": {"volumes": [{"name": name} | each for name, each in volumes.items()]}}


def case(title, answer, recording, before, after, *, log="", edit=None, **timing):
    CASES[title] = answer, recording, before, after, log, edit, timing


def image_of(recording):
    return Edit(recording).pod["spec"]["containers"][0]["image"]


def replacing(old, new):
    def replaced(value):
        if isinstance(value, dict):
            return {key: replaced(each) for key, each in value.items()}
        if isinstance(value, list):
            return [*map(replaced, value)]
        return value.replace(old, new) if isinstance(value, str) else value

    def edit(recording):
        recording.body["readings"] = replaced(recording.body["readings"])

    return edit


# A routine release only restarts the pods.
BUMP = web(), web(image=NEW)
case("a release while the database's password has changed", NOBODY, CRASH, *BUMP)
case("a release while a cache is down", NOBODY, CRASH, *BUMP, log="fatal: dial tcp 192.0.2.7:6379: i/o timeout")
case("a release while a certificate has expired", NOBODY, CRASH, *BUMP, log="fatal: x509: certificate has expired")
case("a release to an app that was crashing already", NOBODY, CRASH, *BUMP, log=BUG, failing_since=-300)
case("a release while a Secret's password is stale", NOBODY, "database_refuses_the_password_of_a_secret", *BUMP)
case("a release after an older edit broke a mounted file", NOBODY, "mounted_file_has_a_syntax_error", *BUMP)
READS = {"envFrom": [{"configMapRef": {"name": "settings"}}]}
case(
    "a release after an older edit broke a setting",
    NOBODY,
    CRASH,
    web(settings(POLICY="oldest"), **READS),
    web(settings(POLICY="oldest"), image=NEW, **READS),
    log='fatal: unknown eviction policy "oldest"',
)
case(
    "a release while a health check's database is down", NOBODY, "readiness_answers_with_an_error", db(), db(image=NEW)
)
case(
    "a release after the pull secret was deleted",
    NOBODY,
    "pull_secret_absent",
    web(),
    web(image=image_of("pull_secret_absent")),
)
case(
    "a release while the registry limits downloads",
    NOBODY,
    "registry_limits_downloads",
    web(),
    web(image=image_of("registry_limits_downloads")),
)
case("a release that crashes", PROBABLY, CRASH, *BUMP, log=BUG)
case("a release that needs more memory", PROBABLY, "memory_limit_too_low", *BUMP)
case(
    "an image from another repository",
    PLAINLY,
    "pull_secret_absent",
    web(image="nginx:1.29"),
    web(image=image_of("pull_secret_absent")),
)

# Another variable, argument, volume or setting.
LEVELS = web(env=env(LOG_LEVEL="info")), web(env=env(LOG_LEVEL="warn"))
case("a log level while a mutable tag has a bug", NOBODY, CRASH, *LEVELS, log=BUG)
case("a log level while a Secret's password is stale", NOBODY, "database_refuses_the_password_of_a_secret", *LEVELS)
case("a log level while memory runs out", NOBODY, "memory_limit_too_low", *LEVELS)
case("a log level that the program refuses", PROBABLY, CRASH, *LEVELS, log='fatal: cannot parse "warn"')
FLAG = "deploy_adds_a_flag_that_the_program_lacks"
case(
    "another argument while a mutable tag has lost a flag",
    NOBODY,
    FLAG,
    web(args=["--metrics-addr=:9090", "--workers=2"]),
    web(args=["--metrics-addr=:9090", "--workers=4"]),
)
case(
    "a flag that the program lacks",
    PLAINLY,
    FLAG,
    web(args=["--workers=2"]),
    web(args=["--metrics-addr=:9090", "--workers=2"]),
)
NFS, SCRATCH = {"nfs": {"server": "files.example", "path": "/shop"}}, {"emptyDir": {"medium": "Memory"}}
case(
    "a scratch volume while a file server refuses",
    NOBODY,
    "file_server_refuses_the_mount",
    web(**mounted(files=NFS)),
    web(**mounted(files=NFS, tmp=SCRATCH)),
)
case(
    "a volume that the file server refuses",
    PLAINLY,
    "file_server_refuses_the_mount",
    web(**mounted(tmp=SCRATCH)),
    web(**mounted(files=NFS, tmp=SCRATCH)),
)
KEY = "mounted_key_has_another_name"
case(
    "another key while a mounted file is missed",
    NOBODY,
    KEY,
    web(settings(**{"config.yml": "a"}, motd="a")),
    web(settings(**{"config.yml": "a"}, motd="b")),
)
case(
    "a mounted key that is renamed",
    PLAINLY,
    KEY,
    web(settings(**{"config.yaml": "a"})),
    web(settings(**{"config.yml": "a"})),
)
GONE = {"configMap": {"name": "app-setings"}}
case(
    "a second use of a ConfigMap that was deleted by hand",
    NOBODY,
    "mounted_config_misspelt",
    web(**mounted(one=GONE)),
    web(**mounted(one=GONE, two=GONE)),
)
case(
    "a ConfigMap's misspelt name",
    PLAINLY,
    "mounted_config_misspelt",
    web(**mounted(one={"configMap": {"name": "app-settings"}})),
    web(**mounted(one=GONE)),
)
ROOTS, PROFILE = "fresh_volume_belongs_to_root", {"seccompProfile": {"type": "RuntimeDefault"}}
case(
    "a seccomp profile while a volume belongs to root",
    NOBODY,
    ROOTS,
    db(pod={"securityContext": {"runAsUser": 1000}}),
    db(pod={"securityContext": {"runAsUser": 1000} | PROFILE}),
)
case(
    "a volume's group that is removed",
    PLAINLY,
    ROOTS,
    db(pod={"securityContext": {"fsGroup": 1000} | PROFILE}),
    db(pod={"securityContext": PROFILE}),
)
GUARDED = "host_access_in_a_guarded_namespace"
case(
    "a seccomp profile while the namespace has become stricter",
    NOBODY,
    GUARDED,
    web(pod={"hostPID": True}),
    web(pod={"hostPID": True, "securityContext": PROFILE}),
)
case("the host's processes in a guarded namespace", PROBABLY, GUARDED, web(), web(pod={"hostPID": True}))

# Probes, ports and routes.
HTTP, METRICS = {"name": "http", "containerPort": 8080}, {"name": "metrics", "containerPort": 9102}
UNWELL = "readiness_answers_with_an_error"
case(
    "a probe's period while its check fails",
    NOBODY,
    UNWELL,
    db(**probe("readiness", periodSeconds=10)),
    db(**probe("readiness", periodSeconds=5)),
)
case("a metrics port while a check fails", NOBODY, UNWELL, db(ports=[HTTP]), db(ports=[HTTP, METRICS]))
SLOW = "liveness_allows_too_little_time"
case(
    "more time for a probe that still has too little",
    NOBODY,
    SLOW,
    web(**probe("liveness", failureThreshold=2)),
    web(**probe("liveness", failureThreshold=3)),
)
case(
    "less time for a probe",
    PLAINLY,
    SLOW,
    web(**probe("liveness", failureThreshold=30)),
    web(**probe("liveness", failureThreshold=3)),
)
case(
    "a probe's wrong port",
    PLAINLY,
    "readiness_on_the_wrong_port",
    web(**probe("readiness")),
    web(**probe("readiness", 9090)),
)
TARGET = "target_port_has_a_name_that_no_pod_has"
case(
    "another port of a Service whose target was wrong already",
    NOBODY,
    TARGET,
    web(service(("http", 80, "web"))),
    web(service(("http", 80, "web"), ("metrics", 9102, 9102))),
)
case(
    "another port of pods whose Service was wrong already",
    NOBODY,
    TARGET,
    web(ports=[HTTP]),
    web(ports=[HTTP, METRICS]),
)
case("a wrong target port", PLAINLY, TARGET, web(service(("http", 80, "http"))), web(service(("http", 80, "web"))))
case("a container's port that is renamed", PLAINLY, TARGET, web(ports=[HTTP | {"name": "web"}]), web(ports=[HTTP]))
ROUTE, TLS = "ingress_names_an_absent_service", "tls_secret_in_another_namespace"
case(
    "a second path to a Service that was deleted by hand",
    NOBODY,
    ROUTE,
    ingress("shop", "web-svc"),
    ingress("shop", "web-svc", "web-svc"),
)
case("a path to a Service that is not there", PLAINLY, ROUTE, ingress("shop", "web"), ingress("shop", "web", "web-svc"))
case(
    "another host's certificate while one is missed",
    NOBODY,
    TLS,
    ingress("web", "web", tls=["shop-tls"]),
    ingress("web", "web", tls=["shop-tls", "docs-tls"]),
)

# Nodes and quotas.
TAINTED, SPOT = "pod_selects_a_pool_and_lacks_its_toleration", {"key": "spot", "effect": "NoSchedule"}
case("another toleration while the nodes got a taint", NOBODY, TAINTED, web(), web(pod={"tolerations": [SPOT]}))
case(
    "a toleration that is removed",
    PLAINLY,
    TAINTED,
    web(pod={"tolerations": [SPOT | {"key": "lab.example/reserved"}]}),
    web(),
)
POOL, LINUX = {"pool": "gpu"}, {"kubernetes.io/os": "linux"}
case(
    "another node label while a pool is gone",
    NOBODY,
    "no_node_has_the_label",
    web(pod={"nodeSelector": POOL}),
    web(pod={"nodeSelector": POOL | LINUX}),
)
case("a pool that is not there", PLAINLY, "no_node_has_the_label", web(), web(pod={"nodeSelector": POOL}))
BIG = {"memory": "512Gi"}
case(
    "a limit while the large node is gone",
    NOBODY,
    "no_node_is_big_enough",
    web(**amounts(requests=BIG, limits={"memory": "600Gi"})),
    web(**amounts(requests=BIG, limits={"memory": "640Gi"})),
)
case(
    "a request that no node has room for",
    PLAINLY,
    "no_node_is_big_enough",
    web(**amounts(requests={"memory": "512Mi"})),
    web(**amounts(requests=BIG)),
)
CPU = web(**amounts(requests={"cpu": "750m"})), web(**amounts(requests={"cpu": "800m"}))
case(
    "a little more CPU while the quota was lowered by hand",
    NOBODY,
    "quota",
    *CPU,
    edit=replacing("limited: requests.cpu=1", "limited: requests.cpu=500m"),
)
case("more replicas than the quota allows", PLAINLY, "quota", web(replicas=1), web(replicas=2))
LIMIT = {"memory": "1Gi"}
case(
    "a request while the LimitRange was narrowed by hand",
    NOBODY,
    "limit_range_is_too_narrow",
    web(**amounts(requests={"memory": "64Mi"}, limits=LIMIT)),
    web(**amounts(requests={"memory": "96Mi"}, limits=LIMIT)),
)
case(
    "a limit beyond the LimitRange",
    PLAINLY,
    "limit_range_is_too_narrow",
    web(**amounts(limits={"memory": "128Mi"})),
    web(**amounts(limits=LIMIT)),
)

# A new object.
case("a new workload while the database's password has changed", NOBODY, CRASH, [settings()], web(settings()))
case("a new workload while the nodes got a taint", NOBODY, TAINTED, [settings()], web(settings()))


@pytest.mark.parametrize("title", CASES)
def test_only_the_author_of_the_fault_is_named(title, server, tmp_path):
    answer, name, before, after, log, edit, timing = CASES[title]
    recording = Edit(name).log(log) if log else Edit(name)
    if edit:
        edit(recording)
    commit = answer[0] or OTHERS, after
    diagnosis = diagnose_after(recording, server, tmp_path / "cache", before, commit, **timing)
    cause = diagnosis.causes[0]
    assert cause.culprits
    assert not any("Git" in each or "The check" in each for each in diagnosis.unseen)
    change = cause.change
    assert ((change.commit.author, change.sure) if change and change.commit else NOBODY) == answer
