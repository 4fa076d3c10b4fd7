"""`check` of one app on real Argo CD, for what the staged scenarios do not show."""

import json

import pytest

from bot.config.source_settings import live_instance
from diagnostics.errors import InputError
from diagnostics.model.check import CheckQuery, Outlook
from diagnostics.reports.check import NEEDS_KUBERNETES
from tests.lab import clients, shipped
from tests.lab.app import App
from tests.lab.layout import ARGO_URL
from tests.lab.manifests import config_map, deployment, obj, service
from tests.support.direct_check import check, collect_check
from tests.support.proxy import DRY_RUN, Proxy

PASSWORD = "orchid-tunnel-41-marble"
SECRET = obj("v1", "Secret", "login", stringData={"password": "first"})


def web(**changes):
    return deployment(spec={"replicas": 1}, **{"envFrom": [{"configMapRef": {"name": "settings"}}]} | changes)


def relabelled():
    changed = web()
    changed["spec"]["selector"]["matchLabels"]["tier"] = changed["spec"]["template"]["metadata"]["labels"]["tier"] = "a"
    return changed


def propose(app, *objects, files=None):
    """A commit on a branch of its own."""
    app.git("checkout", "-qB", "proposal", "main")
    app.push(*objects, files=files)
    return app.git("rev-parse", "HEAD")


def found(report):
    return [(each.outlook, each.cause.id) for each in report.findings]


@pytest.fixture(scope="module")
def instance(bare_lab):
    return live_instance(shipped.environment())


@pytest.fixture(scope="module")
def shop(module_name):
    app = App(module_name)
    app.deploy_healthy(web(), service(), config_map(), SECRET, syncPolicy={"automated": {"prune": True}})
    return app


@pytest.fixture
def proxy(bare_lab):
    proxy = Proxy(ARGO_URL)
    proxy.instance = live_instance(shipped.environment() | {"ARGOCD_SERVER": proxy.address})
    yield proxy
    proxy.close()


def test_it_changes_nothing(shop, proxy):
    def state():
        objects = json.loads(shop.kubectl("get", "deployments,services,configmaps,secrets", "-o", "json"))["items"]
        application = shop.argo.get(shop.path).json()
        history = application["status"]["history"], application["status"]["operationState"]
        return (
            [(each["metadata"]["name"], each["metadata"]["resourceVersion"]) for each in objects],
            application["spec"],
            history,
        )

    before = state()
    report = check(
        proxy.instance, shop.name, propose(shop, web(args=["--new"]), config_map(mode="b"), config_map("more"))
    )
    assert {(str(each.ref), each.action) for each in report.changes} == {
        ("Deployment/web", "update"),
        ("ConfigMap/settings", "update"),
        ("ConfigMap/more", "create"),
        ("Service/web", "prune"),
        ("Secret/login", "prune"),
    }
    assert (report.outlook, proxy.writes, state()) == (Outlook.NO_FAULT_FOUND, [], before)
    assert proxy.count(DRY_RUN) == 1


def test_a_secret_is_neither_sent_to_the_dry_run_nor_kept(shop, proxy):
    secret = obj("v1", "Secret", "login", stringData={"password": PASSWORD, "user": "shop"})
    check(proxy.instance, shop.name, propose(shop, web(), service(), config_map(), secret))
    assert proxy.count(DRY_RUN) == 0
    leaky = relabelled()
    leaky["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": "DB_PASSWORD", "value": PASSWORD}]
    revision = propose(shop, leaky, service(), config_map(token=PASSWORD), secret)
    assert PASSWORD not in collect_check(proxy.instance, shop.name, CheckQuery(revision=revision)).model_dump_json()


def test_each_refused_object_is_found_though_a_batch_reports_one(shop, instance):
    revision = propose(shop, relabelled(), service(clusterIP="None"), config_map(mode="b"), SECRET)
    report = check(instance, shop.name, revision)
    assert found(report) == [(Outlook.WILL_FAIL, "immutable-field")] * 2
    assert {each.cause.evidence[0].source for each in report.findings} == {"Argo CD's dry run"}


def test_a_pruned_config_map_fails_only_the_pods_that_the_sync_starts(shop, instance):
    idle, rolled = (
        check(instance, shop.name, propose(shop, each, service(), SECRET)) for each in (web(), web(args=["a"]))
    )
    assert (found(idle), found(rolled)) == (
        [(Outlook.MAY_FAIL, "config-missing")],
        [(Outlook.WILL_FAIL, "config-missing")],
    )


def test_a_branch_is_read_anew_after_each_push(shop, instance):
    propose(shop, relabelled(), service(), config_map(), SECRET)
    assert check(instance, shop.name, "proposal").outlook is Outlook.WILL_FAIL
    propose(shop, web(args=["b"]), service(), config_map(), SECRET)
    assert check(instance, shop.name, "proposal").outlook is Outlook.NO_FAULT_FOUND


@pytest.mark.parametrize("revision", ["no-such-branch", "0123456789abcdef0123456789abcdef01234567"])
def test_an_unknown_revision_cannot_be_checked(shop, instance, revision):
    report = check(instance, shop.name, revision)
    assert (report.outlook, report.findings) == (Outlook.COULD_NOT_CHECK, ())
    assert "does not exist" in report.reason


def test_a_malformed_revision_is_refused(shop, instance):
    with pytest.raises(InputError, match="is not a revision"):
        check(instance, shop.name, "--upload-pack=x")


def test_without_kubernetes_it_says_what_it_left_out(shop):
    alone = live_instance(shipped.environment() | {"KUBECONFIG": ""})
    misspelt = web(envFrom=[{"configMapRef": {"name": "setings"}}])
    report = check(alone, shop.name, propose(shop, misspelt, service(), config_map(), SECRET))
    assert found(report) == [(Outlook.MAY_FAIL, "config-missing")]
    assert "There is one named `settings`" in report.findings[0].cause.detail
    assert f"{NEEDS_KUBERNETES} I have no Kubernetes access." in report.not_checked


def test_where_the_dry_run_is_blocked_the_manifest_is_judged_and_the_gap_is_named(shop, proxy):
    proxy.pages[DRY_RUN] = (403, b"<html>Forbidden</html>", {"Content-Type": "text/html"})
    report = check(proxy.instance, shop.name, propose(shop, relabelled(), service(), config_map(), SECRET))
    assert found(report) == [(Outlook.WILL_FAIL, "immutable-field")]
    assert any("gRPC-Web" in each for each in report.not_checked)


@pytest.mark.parametrize("failing", [DRY_RUN, "managed-resources", "/manifests", "resource-tree"])
def test_an_outage_is_no_pass(shop, proxy, failing):
    proxy.before = lambda method, path: failing not in path
    report = check(proxy.instance, shop.name, propose(shop, web(args=["c"]), service(), config_map(), SECRET))
    assert (report.outlook, report.findings) == (Outlook.COULD_NOT_CHECK, ())


def test_a_policy_refuses_a_changed_object(app, instance):
    app.deploy_healthy(web(), config_map())
    app.webhook("Validating", "mutate.kyverno.svc-fail", "/deny-unsigned")
    report = check(instance, app.name, propose(app, web(image="registry.example/shop/web:2.0.0"), config_map()))
    assert found(report) == [(Outlook.WILL_FAIL, "admission-denied")]
    assert "verify-images" in report.findings[0].cause.summary


def test_a_fault_that_the_app_has_already_is_not_the_changes(app, instance):
    app.deploy_healthy(web(), config_map())
    app.push(relabelled(), config_map())
    app.refresh()
    assert found(check(instance, app.name, "main")) == [(Outlook.WILL_FAIL, "immutable-field")]
    innocent = check(instance, app.name, propose(app, relabelled(), config_map(mode="b")))
    assert (innocent.outlook, [each.cause.id for each in innocent.existing]) == (
        Outlook.NO_FAULT_FOUND,
        ["immutable-field"],
    )
    worse = check(instance, app.name, propose(app, relabelled(), config_map(), service(ports=[{"port": 80800}])))
    assert [each for each in found(worse) if each[0] is Outlook.WILL_FAIL] == [(Outlook.WILL_FAIL, "invalid-manifest")]


def test_the_projects_namespaces_and_a_quota_on_objects(app, instance):
    app.own_project(destinations=[{"server": "*", "namespace": "*"}, {"server": "*", "namespace": "!kube-*"}])
    app.apply(obj("v1", "ResourceQuota", "team", spec={"hard": {"services": "1"}}))
    app.deploy_healthy(web(), service(), config_map(), project=app.name)
    clients.wait("the quota", lambda: app.kubectl("get", "quota/team", "-o", "jsonpath={.status.used.services}") == "1")
    stray = obj("v1", "ConfigMap", "alerts", metadata={"namespace": "kube-public"})
    report = check(instance, app.name, propose(app, web(), service(), service("admin"), config_map(), stray))
    assert found(report) == [(Outlook.WILL_FAIL, "project-denied"), (Outlook.MAY_FAIL, "quota-exceeded")]


def test_a_commit_is_found_in_the_second_of_two_repositories(app, instance):
    other = App(f"{app.name}-settings")
    other.push(config_map())
    app.deploy_healthy(web(), sources=[app.origin, other.origin])
    broken = {"settings.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: [\n"}
    report = check(instance, app.name, revision := propose(other, files=broken))
    assert (found(report), report.revisions[1]) == ([(Outlook.WILL_FAIL, "render-failed")], revision)
    with pytest.raises(InputError, match="could be in more than one"):
        check(instance, app.name, "proposal")
