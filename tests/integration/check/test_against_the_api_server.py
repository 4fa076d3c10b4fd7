"""Where `check` judges without a dry run, it must come to the verdict of the real API server."""

import pytest

from diagnostics.checks.pods.amounts import sized_containers
from diagnostics.checks.pods.limit_ranges import complaints_about
from diagnostics.checks.pods.security_levels import violations
from diagnostics.model.doc import Doc
from diagnostics.sources.argocd.invalid_fields import invalid_fields
from tests.lab import clients
from tests.lab.manifests import deployment, job, obj, service, stateful_set, template

HARDENED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


def hardened(pod=None, without="", **context):
    kept = {key: value for key, value in HARDENED.items() if key != without}
    return template("web", pod, securityContext=kept | context)["spec"]


def sized(init=None, **resources):
    first = {"initContainers": [{"name": "first", "image": "first", "resources": init}]} if init else {}
    return template("web", first, resources=resources)["spec"]


PODS = [
    template("web")["spec"],
    template("web", ports=[{"containerPort": 80, "hostPort": 80}])["spec"],
    hardened(),
    *(hardened(without=key) for key in HARDENED),
    *(hardened({"securityContext": {key: HARDENED[key]}}, key) for key in ("runAsNonRoot", "seccompProfile")),
    hardened({"securityContext": {"runAsNonRoot": True}}, runAsNonRoot=False),
    *(hardened({field: True}) for field in ("hostNetwork", "hostPID", "hostIPC")),
    hardened({"hostNetwork": False}),
    hardened({"volumes": [{"name": "a", "hostPath": {"path": "/"}}]}),
    hardened({"volumes": [{"name": "a", "nfs": {"server": "files", "path": "/"}}]}),
    hardened({"volumes": [{"name": "a", "emptyDir": {}}, {"name": "b"}]}),
    hardened({"initContainers": [{"name": "first", "image": "first"}]}),
    hardened(without="allowPrivilegeEscalation", privileged=True),
    *(hardened(runAsUser=user) for user in (0, 1000)),
    *(hardened(capabilities={"drop": ["ALL"], "add": [each]}) for each in ("NET_BIND_SERVICE", "CHOWN", "SYS_ADMIN")),
    hardened(capabilities={"drop": ["all"]}),
    hardened(seccompProfile={"type": "Unconfined"}),
    hardened(appArmorProfile={"type": "Unconfined"}),
]
LIMITS = {
    "max": [{"type": "Container", "max": {"memory": "512Mi"}}],
    "min": [{"type": "Container", "min": {"cpu": "100m"}}],
    "default": [{"type": "Container", "default": {"memory": "256Mi", "cpu": "500m"}}],
    "ratio": [{"type": "Container", "maxLimitRequestRatio": {"cpu": "2"}}],
    "pod": [{"type": "Pod", "max": {"memory": "1Gi"}}],
}
SIZES = [
    sized(),
    *(sized(limits={"memory": size}) for size in ("512Mi", "513Mi", "1Gi", "1100M")),
    *(sized(requests={"memory": size}) for size in ("256Mi", "300Mi", "600Mi")),
    *(sized(requests={"cpu": size}) for size in ("50m", "100m", 0.5, 1)),
    *(sized(requests={"cpu": "250m"}, limits={"cpu": size}) for size in ("500m", "501m")),
    sized(limits={"cpu": "50m"}),
    *(sized({"limits": {"memory": size}}, limits={"memory": "512Mi"}) for size in ("1Gi", "2Gi")),
]
MOUNT = [{"name": "data", "mountPath": "/data"}]
CLAIMS = {
    "volumeClaimTemplates": [
        {
            "metadata": {"name": "data"},
            "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
        }
    ]
}
MANIFESTS = [
    *(service(ports=[{"port": port}]) for port in (0, 1, 65535, 65536)),
    *(service(ports=[{"port": 80, "targetPort": port}]) for port in (0, "http", 65536)),
    service(ports=[{"port": 80}, {"port": 81}]),
    service(ports=[{"port": 80, "name": "a"}, {"port": 81, "name": "b"}]),
    *(service(name) for name in ("Web", "a" * 63, "a" * 64, "a.b")),
    *(obj("v1", "ConfigMap", name) for name in ("a.b", "a_b", "a-", "a" * 253, "a" * 254)),
    *(obj("v1", "ConfigMap", "a", metadata={"labels": {"v": v}}) for v in ("", "1.0+2", "a_b", "a" * 63, "a" * 64)),
    deployment(),
    deployment(spec={"selector": {"matchLabels": {"app": "other"}}}),
    deployment(volumeMounts=MOUNT),
    stateful_set(spec=CLAIMS, volumeMounts=MOUNT),
    *(deployment(ports=[{"containerPort": 80, "name": "a" * length}]) for length in (15, 16)),
    *(deployment(resources={"requests": {"cpu": "1"}, "limits": {"cpu": cpu}}) for cpu in ("999m", "1000m")),
    job("report"),
    job("report") | {"spec": {"template": template("report")}},
]
ROUTES = {"v1": "api/v1", "apps/v1": "apis/apps/v1", "batch/v1": "apis/batch/v1"}


def refusal(namespace, item):
    path = f"/{ROUTES[item['apiVersion']]}/namespaces/{namespace}/{item['kind'].lower()}s?dryRun=All"
    with clients.kube() as kube:
        answer = kube.post(path, json=item)
    return "" if answer.is_success else answer.json()["message"]


def pod(spec):
    return obj("v1", "Pod", "web", spec=spec)


def namespace(name, **labels):
    clients.apply(obj("v1", "Namespace", name, metadata={"labels": labels}))
    clients.wait("its account", lambda: "serviceaccount" not in refusal(name, pod(hardened())))
    return name


@pytest.mark.parametrize("level", ["baseline", "restricted"])
def test_pod_security(fresh_name, level):
    place = namespace(fresh_name, **{"pod-security.kubernetes.io/enforce": level})
    real = ["violates PodSecurity" in refusal(place, pod(spec)) for spec in PODS]
    assert [bool(violations(level, Doc(spec))) for spec in PODS] == real
    assert set(real) == {True, False}


@pytest.mark.parametrize("name", LIMITS)
def test_limit_ranges(fresh_name, name):
    clients.apply(obj("v1", "Namespace", fresh_name))
    with clients.kube() as kube:
        made = obj("v1", "LimitRange", "team", spec={"limits": LIMITS[name]})
        kube.post(f"/api/v1/namespaces/{fresh_name}/limitranges", json=made).raise_for_status()
    too_odd = pod(sized(requests={"cpu": "1m", "memory": "9Gi"}))
    clients.wait("the range", lambda: (said := refusal(fresh_name, too_odd)) and "serviceaccount" not in said)
    limits = Doc(LIMITS[name]).each()
    real = [bool(refusal(fresh_name, pod(spec))) for spec in SIZES]
    assert [bool(complaints_about(sized_containers(Doc(spec), limits), limits)) for spec in SIZES] == real
    assert set(real) == {True, False}


def test_invalid_fields(fresh_name):
    place = namespace(fresh_name)
    assert [any(invalid_fields(Doc(each))) for each in MANIFESTS] == [bool(refusal(place, each)) for each in MANIFESTS]
