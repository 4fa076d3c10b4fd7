"""Where something unseen could save a sync, it "may fail". Without that something, the same change "will fail"."""

import base64

import pytest

from bot.config.source_settings import live_instance
from diagnostics.model.check import Outlook
from tests.lab import clients, shipped
from tests.lab.good_changes.chain import (
    RBAC,
    ChangingApp,
    account_with,
    annotate,
    container_of,
    finite_image,
    finite_job,
    from_config_map,
    from_secret,
    pod_of,
    secret,
    workload,
)
from tests.lab.layout import ADMISSION, CERT
from tests.lab.manifests import argo, obj, service
from tests.support.direct_check import check

WILL, MAY = Outlook.WILL_FAIL, Outlook.MAY_FAIL


class Proposer:
    """Edits to these objects are checked on a branch, and never synced."""

    def __init__(self, app, instance):
        self.app, self.instance = app, instance
        self.web = workload(resources={"requests": {"cpu": "30m"}}, ports=[{"name": "http", "containerPort": 8080}])
        self.seed, self.front = finite_job("seed", resources={"requests": {"cpu": "1m"}}), service()
        self.namespace = obj("v1", "Namespace", app.name, metadata={"labels": {"app": app.name}})
        app.objects = [self.web, self.seed, self.front, self.namespace]

    def outlooks(self, cause):
        self.app.git("checkout", "-qB", "proposal", "main")
        report = check(self.instance, self.app.name, self.app.commit("Propose"), 60)
        return [each.outlook for each in report.findings if each.cause.id == cause]

    def add_hook(self, role):
        binding = {"roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role}}
        binding["subjects"] = [{"kind": "ServiceAccount", "name": "setup", "namespace": self.app.name}]
        account = obj("v1", "ServiceAccount", "setup", argo(hook="PreSync"))
        hook = self.app.add(finite_job("setup", argo(hook="PreSync")), account)
        pod_of(hook)["serviceAccountName"] = "setup"
        return self.app.add(obj(f"{RBAC}/v1", "RoleBinding", "setup", argo(hook="PreSync"), **binding))

    def change_the_selector(self):
        self.web["spec"]["selector"]["matchLabels"]["tier"] = "front"
        self.web["spec"]["template"]["metadata"]["labels"]["tier"] = "front"


@pytest.fixture(scope="module")
def deployed(module_name):
    app, instance = ChangingApp(module_name), live_instance(shipped.environment())
    Proposer(app, instance)
    app.start()
    return app, instance


@pytest.fixture
def change(deployed):
    return Proposer(*deployed)


def test_a_hook_that_may_edit_anything_might_create_or_delete(change):
    container_of(change.web)["env"] = [from_config_map("generated")]
    change.change_the_selector()
    binding = change.add_hook("view")
    assert (change.outlooks("config-missing"), change.outlooks("immutable-field")) == ([WILL], [WILL])
    binding["roleRef"]["name"] = "edit"
    assert (change.outlooks("config-missing"), change.outlooks("immutable-field")) == ([MAY], [MAY])


def test_a_hook_that_deletes_too_late_saves_nothing(change):
    change.change_the_selector()
    rule = {"apiGroups": ["apps"], "resources": ["deployments"], "verbs": ["delete"]}
    hook = change.app.add(finite_job("tidy", argo(hook="PostSync")), *account_with(change.app, "tidy", rule))
    pod_of(hook)["serviceAccountName"] = "tidy"
    assert change.outlooks("immutable-field") == [WILL]


def test_a_job_that_deletes_itself_may_be_gone(change):
    container_of(change.seed)["image"] = finite_image("1.1")
    assert change.outlooks("immutable-field") == [WILL]
    change.seed["spec"]["ttlSecondsAfterFinished"] = 600
    assert change.outlooks("immutable-field") == [MAY]


def test_a_label_on_the_namespace_may_bring_a_config_map(change):
    container_of(change.web)["env"] = [from_config_map("trust-bundle")]
    change.namespace["metadata"]["labels"]["trust"] = "enabled"
    assert change.outlooks("config-missing") == [MAY]


def test_an_annotation_brings_only_the_key_that_it_names(change):
    change.app.add(secret("queue", {"secret-generator.v1.mittwald.de/autogenerate": "token"}, user="shop"))
    container_of(change.web)["env"] = [from_secret("queue")]
    assert change.outlooks("config-missing") == [WILL]


@pytest.mark.parametrize("kind", ["Namespace", "LimitRange", "ResourceQuota"])
def test_a_rule_of_a_later_wave_lets_these_pods_pass(change, kind):
    container_of(change.web).update(securityContext={"privileged": True}, resources={"limits": {"cpu": "50m"}})
    cause = "pod-security" if kind == "Namespace" else "quota-exceeded"
    if kind == "Namespace":
        rule = change.namespace
        rule["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] = "baseline"
    elif kind == "LimitRange":
        limits = [{"type": "Container", "max": {"cpu": "40m"}}]
        rule = change.app.add(obj("v1", "LimitRange", "team", spec={"limits": limits}))
    else:
        rule = change.app.add(obj("v1", "ResourceQuota", "team", spec={"hard": {"requests.cpu": "10m"}}))
    assert change.outlooks(cause) == [WILL]
    annotate(rule, sync_wave=1)
    assert change.outlooks(cause) == [MAY]


def test_smaller_pods_still_need_room_beside_the_old_ones(change):
    app = change.app
    app.apply(obj("v1", "ResourceQuota", "full", spec={"hard": {"requests.cpu": "30m"}}))
    try:
        clients.wait("its use", lambda: clients.get("resourcequota/full", app.name)["status"]["used"])
        container_of(change.web)["resources"]["requests"]["cpu"] = "10m"
        assert change.outlooks("quota-exceeded") == [WILL]
    finally:
        app.kubectl("delete", "resourcequota/full")


def test_a_webhook_may_inject_the_port_that_a_service_names(change):
    app = change.app
    change.front["spec"]["ports"][0]["targetPort"] = "proxy"
    assert change.outlooks("service-target-port") == [WILL]
    hook = {
        "name": "sidecar.example.com",
        "clientConfig": {
            "url": f"https://127.0.0.1:{ADMISSION}/mutate",
            "caBundle": base64.b64encode(CERT.read_bytes()).decode(),
        },
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"], "operations": ["CREATE"]}],
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "namespaceSelector": {"matchLabels": {"app": app.name}},
    }
    app.apply(obj("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", app.name, webhooks=[hook]))
    try:
        assert change.outlooks("service-target-port") == [MAY]
    finally:
        app.kubectl("delete", "mutatingwebhookconfiguration", app.name)
