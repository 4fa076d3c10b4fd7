"""The Helm chart: synced by real Argo CD, judged by the real API server, and its containers run as processes."""

import json
import shutil
from collections import defaultdict
from contextlib import ExitStack

import httpx
import pytest
import yaml
from redis import AuthenticationError, Redis, RedisError

from bot.config.config_file import NEEDS_A_RESTART
from bot.config.git_settings import repositories
from bot.config.loader import load_config
from bot.config.schema import Config, FixesSection, WatchSection
from bot.demo.standin.delivery import SignedHttp
from diagnostics.deadline import Deadline
from tests.lab import boot, clients, shipped
from tests.lab.app import App
from tests.lab.clients import wait
from tests.lab.layout import ARGO, CERT, KUBE_URL, LabError
from tests.lab.manifests import deployment, obj
from tests.lab.node.image import Image
from tests.lab.shipped import DEPLOY, IMAGE, render
from tests.support.bot_process import SIGNING_SECRET
from tests.support.conversation import ask, new_channel
from tests.support.git.server import GitServer
from tests.support.pod_process import PodProcess
from tests.support.ports import free_port

NAMESPACE = "argo-why"
PASSWORD = 'p@ss: "w/o" $HOME\'s #1'
SAVED_PASSWORD = f"\ufeff{PASSWORD} \r\n"
PATIENT = {"answers": {"deadline": "30s", "cache": "0s"}, "watch": {"enabled": False}}
RESTRICTED = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
MONITORING = [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}}]
GITLAB = {"url": "https://gitlab.example.com/", "kind": "gitlab", "token_variable": "GITLAB_TOKEN"}
GITHUB = {"url": "https://github.com/example/", "kind": "github", "app_id": 12345678, "private_key_variable": "APP_KEY"}
GIT_CA = "/etc/argo-why/config/git-ca.crt"
EVERYTHING = {
    "image": {"repository": IMAGE, "tag": "1.10", "pullSecrets": ["registry"]},
    "replicas": 2,
    "slack": {"mode": "http"},
    "argocd": {"headersKey": "headers", "publicUrl": "https://argocd.example.com"},
    "instances": {"us-east": {"server": "argocd.us.example.com", "secret": "us", "options": "--plaintext"}},
    "kubeconfig": {"contexts": ["prod-eu"]},
    "webhooks": {"enabled": True},
    "config": {"teams": [], "git": [GITHUB, GITLAB | {"ca_file": GIT_CA}]},
    "git": {"secret": "git", "ca": "-----BEGIN CERTIFICATE-----", "cacheSize": "300Mi"},
    "rbac": {"customGroups": ["platform.example.com"], "restartArgoCd": {"enabled": True}},
    "ingress": {"enabled": True, "host": "bot.example.com", "className": "nginx", "tlsSecret": "tls"},
    "networkPolicy": {"enabled": True, "from": MONITORING, "egress": [{"ports": [{"port": 443}]}]},
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "serviceAccount": {"annotations": {"example.com/role": "bot"}},
    "extraEnv": [{"name": "TZ", "value": "UTC"}],
    "podLabels": {"team": "platform", "app.kubernetes.io/component": "must-not-win"},
    "podAnnotations": {"example.com/note": "true"},
    "nodeSelector": {"kubernetes.io/os": "linux"},
    "tolerations": [{"key": "tools", "operator": "Exists"}],
    "affinity": {"podAntiAffinity": {}},
}


def one(rendered, kind, name="argo-why"):
    (found,) = [item for item in rendered if (item["kind"], item["metadata"]["name"]) == (kind, name)]
    return found


def may(namespace, verb, resource, *, within="", group="", name=""):
    """Whether the service account of the release in `namespace` may do this."""
    resource, _, subresource = resource.partition("/")
    asked = {"verb": verb, "group": group, "resource": resource, "subresource": subresource, "name": name}
    spec = {
        "user": f"system:serviceaccount:{namespace}:argo-why",
        "groups": ["system:authenticated", "system:serviceaccounts", f"system:serviceaccounts:{namespace}"],
        "resourceAttributes": asked | {"namespace": within},
    }
    with clients.kube() as kube:
        review = kube.post("/apis/authorization.k8s.io/v1/subjectaccessreviews", json={"spec": spec})
    return review.raise_for_status().json()["status"]["allowed"]


def verbs(namespace, within):
    """Every verb that the API server would allow it there, but for those that every account has."""

    def rules(account):
        headers = {"Impersonate-User": f"system:serviceaccount:{namespace}:{account}"}
        path, body = "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", {"spec": {"namespace": within}}
        with clients.kube() as kube:
            return kube.post(path, json=body, headers=headers).json()["status"]["resourceRules"]

    common = rules("default")
    return {verb for rule in rules("argo-why") if rule not in common for verb in rule["verbs"]}


def secret_verbs(namespace):
    every = ("get", "list", "watch", "create", "update", "patch", "delete", "deletecollection")
    places = ("", "argocd", namespace)
    return [(verb, within) for verb in every for within in places if may(namespace, verb, "secrets", within=within)]


def kubectl_on(objects, *words):
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    return clients.kubectl(*words, "-f", "-", stdin=listed)


def test_the_same_values_always_render_the_same_and_hold_no_secret():
    rendered = render(EVERYTHING)
    assert rendered == render(EVERYTHING)
    assert "Secret" not in {item["kind"] for item in rendered}


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"image": {}}, "Set image.repository"),
        ({"image": {"repository": "registry.example:5000/argo-why:1.0"}}, "repository"),
        ({"replica": 2}, "'replica' not allowed"),
        ({"slack": {"botToken": "xoxb-1"}}, "'botToken' not allowed"),
        ({"slack": {"mode": "https"}}, "'socket', 'http'"),
        ({"argocd": {"ca": "/home/me/ca.crt"}}, "BEGIN CERTIFICATE"),
        ({"argocd": {"server": ""}}, "No Argo CD is named"),
        ({"instances": {"EU": {"server": "eu"}}}, "EU"),
        ({"instances": {"default": {"server": "eu"}}}, "default"),
        ({"instances": {"eu": {}}}, "server"),
        ({"instances": {"eu": {"server": "eu", "token": "abc"}}}, "'token' not allowed"),
        ({"config": {"team": []}}, "'team' not allowed"),
        ({"config": {"teams": None}}, "teams"),
        ({"config": {"teams": [{"projects": ["shop"], "app_label": {"a": "b"}}]}}, "'app_label' not allowed"),
        ({"config": {"teams": [{"app_labels": {"team": "shop"}}]}}, "projects"),
        ({"config": {"teams": [{"projects": ["shop"], "approvers": ["Ada"]}]}}, "approvers"),
        *(({"rbac": {"customGroups": [group]}}, "customGroups") for group in ("", "*", "*.upbound.io", "core")),
        ({"rbac": {"restartArgoCd": {"enabled": True, "workloads": []}}}, "workloads"),
        ({"config": {"git": [GITLAB | {"token": "abc"}]}}, "'token' not allowed"),
        ({"config": {"git": [GITLAB | {"token_variable": "glpat-abc"}]}}, "token_variable"),
        ({"config": {"git": [{"url": "https://me:abc@gitlab.example.com/"}]}}, "url"),
        ({"config": {"git": [GITLAB | {"token_variable": "SLACK_BOT_TOKEN"}]}}, "another of the bot's secrets"),
        ({"config": {"git": [GITLAB | {"ca_file": GIT_CA}]}}, "Put that CA in git.ca"),
        ({"git": {"cacheSize": "1GB"}}, "cacheSize"),
        ({"runAs": 0}, "runAs"),
        ({"replicas": 2, "redis": {"mode": "embedded"}}, "without a shared Redis"),
        ({"ingress": {"enabled": True}, "slack": {"mode": "http"}}, "Set ingress.host"),
        ({"ingress": {"enabled": True, "host": "bot.example.com"}}, "would have no route"),
        ({"networkPolicy": {"enabled": True}, "webhooks": {"enabled": True}}, "networkPolicy.from"),
    ],
)
def test_wrong_values_are_refused(values, words):
    with pytest.raises(LabError, match=words):
        render(values)


def git_parts(values):
    """The bot's variables, the Secret and key of each file, and the cache's volume."""
    pod = one(render(values), "Deployment")["spec"]["template"]["spec"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    secrets = [each["secret"] for each in volumes["secrets"]["projected"]["sources"]]
    files = {item["path"]: (secret["name"], item["key"]) for secret in secrets for item in secret["items"]}
    return {each["name"]: each["value"] for each in pod["containers"][0]["env"]}, files, volumes.get("git-cache")


def test_git_gets_its_secrets_as_files_and_a_volume_larger_than_its_cache():
    env, files, volume = git_parts(EVERYTHING)
    assert (files["GITLAB_TOKEN_FILE"], files["APP_KEY_FILE"]) == (("git", "gitlab-token"), ("git", "app-key"))
    assert (env["ARGO_WHY_GIT_CACHE_SIZE"], volume["emptyDir"]) == ("300Mi", {"sizeLimit": "600Mi"})
    data = one(render(EVERYTHING), "ConfigMap")["data"]
    assert Config.model_validate(yaml.safe_load(data["ARGO_WHY_CONFIG"])).git[0].app_id == "12345678"
    assert "git-ca.crt" in data.keys() - env.keys()


def test_git_needs_no_value_of_its_own_and_leaves_a_variable_to_extra_env():
    own = [{"name": "APP_KEY", "value": "from elsewhere"}]
    _, files, volume = git_parts({"git": None, "config": {"git": [GITLAB, GITHUB]}, "extraEnv": own})
    assert (files["GITLAB_TOKEN_FILE"], volume["emptyDir"]) == (("argo-why", "gitlab-token"), {"sizeLimit": "2Gi"})
    assert "APP_KEY_FILE" not in files


def test_without_git_the_pod_has_nothing_of_it():
    assert "git" not in json.dumps(one(render({}), "Deployment")).lower()


def test_the_pod_s_settings_read_a_private_repository_with_a_rotated_token(stack, tmp_path):
    server = GitServer(tmp_path / "host")
    stack.callback(server.close)
    repository = server.repository()
    commit = repository.commit({"a": "1"})
    rendered = render({"config": {"git": [GITLAB | {"url": server.url}]}, "rbac": {"read": False}})
    secret = defaultdict(lambda: "first\n")
    sources = {("Secret", "argo-why"): secret, ("ConfigMap", "argo-why"): one(rendered, "ConfigMap")["data"]}
    pod = PodProcess(one(rendered, "Deployment"), tmp_path / "bot", sources=sources, addresses={})
    listed = repositories(pod.env, load_config(pod.env).git)
    stack.callback(listed.close)
    secret["gitlab-token"], server.login = "second\n", "oauth2:second"
    pod.mount(sources)
    assert listed.open(repository.url, Deadline(60)).at(commit).read("a") == {"a": "1"}
    assert listed.cache.path == tmp_path / "bot/var/cache/argo-why/git"


def test_the_ingress_exposes_only_the_routes_in_use():
    def paths(**values):
        (rule,) = one(render(EVERYTHING | values), "Ingress")["spec"]["rules"]
        return [(each["path"], each["pathType"]) for each in rule["http"]["paths"]]

    assert paths(webhooks={"enabled": False}) == [("/slack/events", "Exact")]
    assert paths(slack={"mode": "socket"}) == [("/webhooks/alertmanager", "Exact"), ("/webhooks/argocd", "Exact")]


def test_a_network_policy_that_names_nobody_lets_nobody_in():
    policy = one(render({"networkPolicy": {"enabled": True}}), "NetworkPolicy")["spec"]
    assert (policy["policyTypes"], policy.get("ingress")) == (["Ingress"], None)


def test_the_service_monitor_finds_the_bot_s_port_and_not_redis_s():
    """The lab has no such kind, and a scenario rests on that."""
    rendered = render(EVERYTHING)
    monitor = one(rendered, "ServiceMonitor")["spec"]
    wanted = monitor["selector"]["matchLabels"].items()
    services = [item for item in rendered if item["kind"] == "Service" and wanted <= item["metadata"]["labels"].items()]
    assert [port["name"] for each in services for port in each["spec"]["ports"]] == [monitor["endpoints"][0]["port"]]


def pod_with(config, **values):
    return one(render({"config": {"teams": []} | config} | values), "Deployment")["spec"]["template"]


def test_only_a_change_that_cannot_be_reloaded_restarts_the_bot():
    before = pod_with({})
    reloaded = {
        "teams": [{"project_labels": {"team": "shop"}, "approvers": ["@sre", "ada@example.com"]}],
        "fixes": dict.fromkeys(FixesSection.model_fields.keys() - set(NEEDS_A_RESTART["fixes"]), "1m"),
        "watch": dict.fromkeys(WatchSection.model_fields.keys() - set(NEEDS_A_RESTART["watch"]), "1m"),
    }
    assert pod_with(reloaded) == before
    assert not [mount for mount in before["spec"]["containers"][0]["volumeMounts"] if "subPath" in mount]
    for section, keys in NEEDS_A_RESTART.items():
        assert [key for key in keys if pod_with({section: {key: "1m"}}) == before] == []
    assert pod_with({"git": [GITLAB]})["metadata"] != before["metadata"]
    assert pod_with({}, argocd={"ca": "-----BEGIN CERTIFICATE-----"})["metadata"] != before["metadata"]
    assert one(render({"config": {"watch": {}}}), "Deployment")["spec"]["template"] != before
    assert pod_with(reloaded, restartOnConfigChange=True) != pod_with({}, restartOnConfigChange=True)


@pytest.mark.parametrize(
    ("values", "release"),
    [
        (EVERYTHING, "argo-why"),
        ({"redis": {"mode": "embedded"}, "rbac": {"read": False}, "runAs": None}, "a" * 53),
        ({"redis": {"mode": "external"}, "argocd": {"server": ""}, "instances": {"eu": {"server": "eu"}}}, "bot"),
    ],
    ids=["everything", "the least", "your own Redis"],
)
def test_the_api_server_takes_every_object_under_restricted_pod_security(fresh_name, stack, values, release):
    clients.apply(obj("v1", "Namespace", fresh_name, metadata={"labels": RESTRICTED}))
    stack.callback(clients.kubectl, "delete", "namespace", fresh_name, "--wait=false")
    objects = [item for item in render(values, fresh_name, release) if item["kind"] != "ServiceMonitor"]
    said = kubectl_on(objects, "create", "--dry-run=server", "--validate=strict", "--warnings-as-errors")
    assert said.count(" created ") == len(objects)


def test_with_every_option_its_only_write_is_the_restart_of_two_workloads(fresh_name, stack):
    rights = [item for item in render(EVERYTHING, fresh_name) if "Role" in item["kind"]]
    clients.apply(*rights)
    stack.callback(kubectl_on, rights, "delete")
    workloads = {"group": "apps", "within": "argocd"}
    wait("the Role", lambda: may(fresh_name, "patch", "deployments", name="argocd-repo-server", **workloads))
    assert not may(fresh_name, "patch", "deployments", name="argocd-server", **workloads)
    assert (verbs(fresh_name, "argocd"), verbs(fresh_name, "default")) == ({"get", "list", "patch"}, {"get", "list"})
    assert secret_verbs(fresh_name) == []
    standalone = yaml.safe_load((DEPLOY / "restart-argocd-role.yaml").read_text())
    assert one(rights, "Role", f"argo-why.{fresh_name}.restart")["rules"] == standalone["rules"]


def test_the_account_script_changes_its_own_two_keys_and_no_other(fresh_name, stack):
    theirs = {"argocd-cm": {"url": "https://argocd.example.com"}, "argocd-rbac-cm": {"policy.csv": "g, a, role:admin"}}
    maps = [obj("v1", "ConfigMap", name, metadata={"namespace": fresh_name}, data=theirs[name]) for name in theirs]
    clients.apply(obj("v1", "Namespace", fresh_name), *maps)
    stack.callback(clients.kubectl, "delete", "namespace", fresh_name, "--wait=false")
    assert [boot.set_up_account(role, fresh_name).returncode for role in ("destructive", "fix")] == [0, 0]
    refused = boot.set_up_account("admin", fresh_name)
    assert (refused.returncode, "read|fix|destructive" in refused.stderr) == (2, True)

    settings, rbac = (item["data"] for item in json.loads(kubectl_on(maps, "get", "-o", "json"))["items"])
    policy = (DEPLOY / "argocd-policy.csv").read_text() + "\ng, argo-why, role:argo-why-fix\n"
    assert settings == theirs["argocd-cm"] | {"accounts.argo-why": "apiKey"}
    assert rbac == theirs["argocd-rbac-cm"] | {"policy.argo-why.csv": policy}


@pytest.fixture(scope="module")
def synced(bare_lab):
    """The shipped Application, with another repository and other values, once Argo CD calls it healthy."""
    app = App(NAMESPACE)
    with ExitStack() as undo:
        undo.callback(shutil.rmtree, app.repo)
        volume = {"capacity": {"storage": "2Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/unused"}}
        keys = dict.fromkeys(("slack-bot-token", "slack-app-token", "argocd-token", "redis-password"), "unused")
        given = [
            obj("v1", "Namespace", NAMESPACE, metadata={"labels": RESTRICTED}),
            obj("v1", "PersistentVolume", NAMESPACE, spec=volume | {"storageClassName": NAMESPACE}),
            obj("v1", "Secret", "argo-why", metadata={"namespace": NAMESPACE}, stringData=keys),
        ]
        clients.apply(*given)
        undo.callback(kubectl_on, given, "delete", "--wait=false")
        Image(port=3000).publish(f"{IMAGE}:{yaml.safe_load((DEPLOY / 'chart/Chart.yaml').read_text())['appVersion']}")
        Image(port=6379).publish(yaml.safe_load((DEPLOY / "chart/values.yaml").read_text())["redis"]["image"])

        shutil.copytree(DEPLOY, app.repo / "deploy")
        app.git("add", "-A")
        app.git("commit", "-qm", "Add the chart")
        application = yaml.safe_load((DEPLOY / "argocd-application.yaml").read_text())
        source = application["spec"]["source"]
        source["repoURL"] = app.origin["repoURL"]
        source["helm"]["valuesObject"] |= {"image": {"repository": IMAGE}, "redis": {"storageClass": NAMESPACE}}
        clients.apply(application)
        undo.callback(
            kubectl_on, [item for item in render({}) if "Role" in item["kind"]], "delete", "--ignore-not-found"
        )
        undo.callback(kubectl_on, [application], "delete")
        app.settle("Synced", "Healthy", "Succeeded")
        yield app


def test_argo_cd_syncs_it_and_a_new_render_changes_nothing(synced):
    before = synced.status()["operationState"]["startedAt"]
    synced.refresh("hard")
    assert synced.state() == ("Synced", "Healthy", "Succeeded")
    assert (synced.status()["operationState"]["startedAt"], synced.status().get("conditions")) == (before, None)
    assert synced.kubectl("get", "pods", "-o", "jsonpath={..containerStatuses[*].ready}") == "true true"


def test_by_default_it_can_write_nothing_and_read_no_secret(synced):
    assert verbs(NAMESPACE, "argocd") == verbs(NAMESPACE, NAMESPACE) == {"get", "list"}
    assert secret_verbs(NAMESPACE) == []
    assert [within for within in ("", "argocd", NAMESPACE) if may(NAMESPACE, "get", "pods/log", within=within)] == [
        "argocd"
    ]
    assert [
        way for way in ("pods/exec", "pods/attach", "pods/proxy", "nodes/proxy") if may(NAMESPACE, "get", way)
    ] == []


def redis_pod(folder, password=SAVED_PASSWORD):
    workload = one(render({}), "StatefulSet", "argo-why-redis")
    return PodProcess(workload, folder, sources={("Secret", "argo-why"): {"redis-password": password}}, addresses={})


def start_redis(stack, pod, port):
    def answers():
        try:
            return client.ping()
        except RedisError:
            return False

    process = stack.enter_context(pod.running("--bind", "127.0.0.1", "--port", str(port)))
    client = stack.enter_context(Redis("127.0.0.1", port, password=PASSWORD))
    wait("Redis", answers, 30)
    return process, client


def test_its_redis_wants_the_password_and_survives_a_kill(stack, tmp_path):
    pod, port = redis_pod(tmp_path), free_port()
    process, client = start_redis(stack, pod, port)
    with pytest.raises(AuthenticationError):
        Redis("127.0.0.1", port).get("approval")
    durable = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
    assert client.config_get(*durable) == durable
    client.set("approval", "given")
    process.kill()
    process.wait()
    assert start_redis(stack, pod, port)[1].get("approval") == b"given"


def test_its_redis_does_not_start_with_an_empty_password(tmp_path):
    pod = redis_pod(tmp_path, "\n")
    with pod.running("--bind", "127.0.0.1", "--port", str(free_port())) as process:
        assert process.wait(30) == 1
    assert "is empty" in pod.log.read_text()


@pytest.fixture(scope="module")
def broken_app(module_name):
    """Its cause lies outside its tree, so the answer needs the service account."""
    app = App(module_name)
    app.apply(obj("v1", "ConfigMap", "shop-settings"))
    app.deploy(deployment(envFrom=[{"configMapRef": {"name": "shop-setings"}}]))
    app.until("CreateContainerConfigError")
    return app.name


def start_bot(stack, folder, slack, values, secret):
    """Gives the pod, and the address of its port."""
    redis_port, port = free_port(), free_port()
    start_redis(stack, redis_pod(folder / "redis"), redis_port)
    rendered = render(values | {"slack": values.get("slack", {}) | {"apiUrl": slack.api_url}})
    sources = {("Secret", "argo-why"): secret, ("ConfigMap", "argo-why"): one(rendered, "ConfigMap")["data"]}
    addresses = {
        ":3000": f"127.0.0.1:{port}",
        "redis://argo-why-redis:6379/0": f"redis://127.0.0.1:{redis_port}/0",
        "argocd-server.argocd.svc": f"127.0.0.1:{ARGO}",
    }
    token = shipped.service_account_token(NAMESPACE)
    pod = PodProcess(
        one(rendered, "Deployment"), folder / "bot", sources=sources, addresses=addresses, account_token=token
    )
    pod.sources, url = sources, f"http://127.0.0.1:{port}"
    pod.process = stack.enter_context(pod.running(entry_point=["argo-why"]))
    for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
        path = pod.container[probe]["httpGet"]["path"]
        wait(probe, lambda path=path: pod.process.poll() is not None or httpx.get(url + path).is_success, 120)
        assert pod.process.poll() is None, pod.log.read_text()
    return pod, url


def credentials(slack, **more):
    """Each ends in a newline, as from `echo`."""
    given = {
        "slack-bot-token": slack.api.bot_token,
        "argocd-token": shipped.argo_cd_token(),
        "redis-password": SAVED_PASSWORD,
    }
    return {key: text + "\n" for key, text in (given | {key.replace("_", "-"): more[key] for key in more}).items()}


def assert_passes_doctor(pod):
    """It only warns of a Kubernetes right that is missing or too many, and of a Redis that can lose data."""
    done = pod.run("argo-why", "doctor")
    assert done.returncode == 0, done.stdout + done.stderr
    for words in ("permissions that I use here", "cannot read Secrets", "each write on disk", "evicts no key"):
        assert words in done.stdout


def test_the_bot_passes_doctor_answers_and_follows_a_rotated_token(synced, broken_app, slack, stack, tmp_path):
    secret = credentials(slack, slack_app_token=slack.api.app_token)
    secret["argocd-token"] = first = boot.new_token("argo-why")
    pod, url = start_bot(stack, tmp_path, slack, {"argocd": {"ca": CERT.read_text()}, "config": PATIENT}, secret)
    assert "`shop-settings`" in ask(slack, f"why {broken_app}").words
    assert "argo_why_" in httpx.get(f"{url}/metrics").text
    assert_passes_doctor(pod)

    secret["argocd-token"] = shipped.argo_cd_token()
    pod.mount(pod.sources)
    boot.revoke_token("argo-why", first)
    assert "`shop-settings`" in ask(slack, f"why {broken_app}").words
    pod.process.terminate()
    assert pod.process.wait(60) == 0


def test_the_bot_over_http_with_a_further_argo_cd_and_cluster(synced, broken_app, slack, stack, tmp_path):
    channel = new_channel(slack)
    values = {
        "slack": {"mode": "http"},
        "argocd": {"server": ""},
        "instances": {"us-east": {"server": f"127.0.0.1:{ARGO}", "ca": CERT.read_text()}},
        "kubeconfig": {"contexts": ["lab"]},
        "rbac": {"read": False},
        "webhooks": {"enabled": True},
        "config": PATIENT | {"teams": [{"projects": ["us-east:default"], "channels": [channel]}]},
    }
    secret = credentials(
        slack,
        slack_signing_secret=SIGNING_SECRET,
        argocd_us_east_token=shipped.argo_cd_token(),
        kubeconfig=boot.kubeconfig(KUBE_URL, shipped.service_account_token(NAMESPACE)),
        webhook_token="test-webhook-token",
    )
    pod, url = start_bot(stack, tmp_path, slack, values, secret)
    slack.delivery = SignedHttp(f"{url}/slack/events", SIGNING_SECRET)
    assert "`shop-settings`" in ask(slack, f"why us-east:{broken_app}", channel=channel).words
    body, headers = {"app": broken_app, "instance": "us-east"}, {"Authorization": "Bearer test-webhook-token"}
    assert httpx.post(f"{url}/webhooks/argocd", json=body, headers=headers).is_success
    assert_passes_doctor(pod)
