"""A pushed change that is not live, though Argo CD says Synced."""

import json
import time

from diagnostics.model.base import Json
from tests.lab import clients
from tests.lab.app import App
from tests.lab.manifests import argo, chart, claim, config_map, deployment, job, obj, probe, service, stateful_set
from tests.lab.node.image import Image
from tests.lab.scenario import scenario

SELF_HEAL = {"automated": {"prune": True, "selfHeal": True}}
NEWER = "registry.example/shop/web:1.5.0"
FROM_SETTINGS = [{"configMapRef": {"name": "settings"}}]


def start(app: App, annotations: Json | None = None, source: Json | None = None, **spec: object) -> None:
    Image().publish(NEWER)
    manifest = app.manifest(source, **({"syncPolicy": SELF_HEAL} | spec))
    manifest["metadata"]["annotations"] = annotations or {}
    app.declare(manifest)
    app.settle("Synced", "Healthy", "Succeeded")


def until_it_compares(app: App, last_sync: str = "Succeeded") -> None:
    head = app.git("rev-parse", "HEAD")
    app.refresh()
    app.wait("the new commit", lambda: app.status()["sync"].get("revision") == head)
    app.settle("Synced", "Healthy", last_sync)


def until_it_deploys(app: App) -> None:
    head = app.git("rev-parse", "HEAD")
    app.refresh()
    app.wait("the new deploy", lambda: app.status()["history"][-1]["revision"] == head)
    app.settle("Synced", "Healthy", "Succeeded")


def register_its_repository(app: App) -> None:
    """Argo CD 3.4 looks at the files that a commit changes only in a repository that is registered as Git."""
    app.register("repository", type="git", url=app.origin["repoURL"])


def after_the_pods_start() -> None:
    """Kubernetes keeps times to the second."""
    time.sleep(1.1)


@scenario("git-overridden", "image.tag", "1.4.1", verdict="healthy")
def parameter_set_in_the_ui_hides_the_values_file(app: App) -> None:
    """https://github.com/argoproj/argo-helm/issues/1964. An override may be meant, so a harmless note will do."""

    def release(tag: str) -> None:
        web = json.dumps(deployment(image="registry.example/shop/web:{{ .Values.image.tag }}"))
        app.push(files=chart(web=web) | {"values.yaml": f"image:\n  tag: {tag}\n"}, message=f"Release {tag}")

    release("1.4.0")
    start(app)
    Image().publish("registry.example/shop/web:1.4.1")
    spec = app.manifest({"helm": {"parameters": [{"name": "image.tag", "value": "1.4.1"}]}}, syncPolicy=SELF_HEAL)
    app.argo.put(f"{app.path}/spec", json=spec["spec"]).raise_for_status()
    app.wait("the override's deploy", lambda: len(app.status()["history"]) > 1)
    app.settle("Synced", "Healthy", "Succeeded")
    release("1.5.0")
    until_it_compares(app)


@scenario("git-overridden", "pinned to `v1.4.0`", "containers[web].image", verdict="healthy")
def app_is_pinned_to_a_tag_and_the_branch_moved_on(app: App) -> None:
    app.push(deployment())
    app.git("tag", "v1.4.0")
    app.push(deployment(image=NEWER), message="Release 1.5.0")
    start(app, source={"targetRevision": "v1.4.0"})


@scenario(
    "immutable-field", "StatefulSet/logs", "volumeClaimTemplates", "30Gi", "ConfigMap/settings", "--cascade=orphan"
)
def refused_server_side_diff_turns_synced_again(app: App) -> None:
    """https://github.com/JiRaska/open-bank-oss/issues/6371, as it was found. A refresh brings the error back."""
    disk = {"capacity": {"storage": "50Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}
    app.apply(obj("v1", "PersistentVolume", app.name, spec=disk | {"storageClassName": app.name}))

    def store(size: str) -> Json:
        claims = [{"metadata": {"name": "data"}, "spec": claim(size, app.name)}]
        return stateful_set("logs", {"volumeClaimTemplates": claims})

    account = obj("v1", "ServiceAccount", "logs")
    app.push(store("10Gi"), config_map(), account)
    policy = SELF_HEAL | {"syncOptions": ["ServerSideApply=true"]}
    start(app, argo(compare_options="ServerSideDiff=true"), syncPolicy=policy)
    app.push(store("30Gi"), config_map(), account, message="More room for logs")
    app.push(store("30Gi"), config_map(mode="alerts"), account, message="Turn alerts on")
    app.refresh()
    app.until("Forbidden")

    def synced_again() -> bool:
        # A change to any other object starts the same comparison as Argo CD's next poll would.
        app.kubectl("annotate", "--overwrite", "serviceaccount/logs", f"touched={time.time()}")
        return app.state()[0] == "Synced" and not app.status().get("conditions")

    clients.wait("Synced", synced_again, 240)
    assert "alerts" not in app.kubectl("get", "configmap/settings", "-o", "json")


@scenario("immutable-field", "Service/web", "spec.clusterIP")
def server_side_diff_refuses_a_headless_service(app: App) -> None:
    app.push(deployment(), service())
    start(app, argo(compare_options="ServerSideDiff=true"))
    app.push(deployment(image=NEWER), service(clusterIP="None"), message="Make the Service headless")
    app.refresh()
    app.until("ComparisonError")


@scenario("change-skipped", "ignoreDifferences", "containers[web].image", "1.5.0", "Sync the app")
def ignored_containers_hide_a_new_image(app: App) -> None:
    app.push(deployment())
    ignored = {"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/template/spec/containers"]}
    start(app, ignoreDifferences=[ignored])
    app.push(deployment(image=NEWER), message="Release 1.5.0")
    until_it_compares(app)


@scenario("change-skipped", "RespectIgnoreDifferences", "data.mode", "ConfigMap/settings")
def respected_ignore_rule_drops_a_change_from_each_sync(app: App) -> None:
    app.push(config_map(), config_map("other"))
    start(
        app,
        ignoreDifferences=[{"kind": "ConfigMap", "name": "settings", "jsonPointers": ["/data"]}],
        syncPolicy=SELF_HEAL | {"syncOptions": ["RespectIgnoreDifferences=true", "ServerSideApply=true"]},
    )
    app.push(config_map(mode="alerts"), config_map("other", mode="alerts"), message="Turn alerts on")
    until_it_deploys(app)


@scenario("change-skipped", "manifest-generate-paths", "containers[web].image", "1.5.0", needs_refresh=True)
def generate_paths_miss_the_kustomize_base(app: App) -> None:
    """It is Synced until a new CRD anywhere makes Argo CD render it again. It is then OutOfSync, and stays so."""

    def release(web: Json) -> None:
        files = {"base/kustomization.yaml": "resources: [web.json]\n", "base/web.json": json.dumps(web)}
        app.push(files=files | {"prod/kustomization.yaml": "resources: [../base]\n"})

    release(deployment())
    register_its_repository(app)
    start(app, argo(manifest_generate_paths="."), {"path": "k8s/prod"}, syncPolicy={"automated": {}})
    release(deployment(image=NEWER))
    app.refresh()
    app.wait("the new commit", lambda: app.status()["sync"].get("revision") == app.git("rev-parse", "HEAD"))


@scenario("change-skipped", "Job/migrate", "starts no sync")
def only_the_hook_was_changed(app: App) -> None:
    app.push(config_map(), job("migrate", argo(hook="PreSync"), image=app.image(exit_code=0)))
    start(app)
    newer = app.image(exit_code=0, logs=["added the column"])
    app.push(config_map(), job("migrate", argo(hook="PreSync"), image=newer), message="Add a column")
    until_it_compares(app)


@scenario("change-skipped", "Job/smoke", "no sync has succeeded since", "fix it first")
def failed_hook_is_followed_by_a_commit_about_something_else(app: App) -> None:
    app.deploy_healthy(config_map())
    smoke_test = job("smoke", argo(hook="PostSync"), image=app.image(exit_code=1, logs=["ERROR: GET /cart gave 500"]))
    app.push(config_map(mode="new"), smoke_test, message="Add a smoke test")
    app.sync()
    app.wait("a failed hook", lambda: app.state()[2] == "Failed")
    app.push(config_map(mode="new"), smoke_test, files={"README.md": "The shop.\n"}, message="Add a README")
    until_it_compares(app, "Failed")


@scenario("change-skipped", "Job/migrate", "`presync`", "`PreSync`")
def hook_type_in_lower_case_and_an_object_to_skip(app: App) -> None:
    lease = obj("coordination.k8s.io/v1", "Lease", "leader")
    app.push(config_map(), config_map("example", argo(hook="Skip")), job("migrate", argo(hook="presync")), lease)
    start(app)


@scenario("pods-outdated", "`mode` in `ConfigMap/settings`", "rollout restart deployment/web")
def pods_keep_the_old_environment(app: App) -> None:
    app.push(deployment(envFrom=FROM_SETTINGS), config_map())
    start(app)
    after_the_pods_start()
    app.push(deployment(envFrom=FROM_SETTINGS), config_map(mode="alerts"), message="Turn alerts on")
    until_it_deploys(app)


@scenario("pods-outdated", "Secret/database", "subPath", hides="hunter2-old hunter2-new")
def pods_keep_the_old_password_file(app: App) -> None:
    def release(password: str) -> None:
        mount = {"name": "database", "mountPath": "/etc/web/password", "subPath": "password"}
        web = deployment(
            pod={"volumes": [{"name": "database", "secret": {"secretName": "database"}}]}, volumeMounts=[mount]
        )
        app.push(web, obj("v1", "Secret", "database", stringData={"password": password}))

    release("hunter2-old")
    start(app)
    after_the_pods_start()
    release("hunter2-new")
    until_it_deploys(app)


@scenario("pods-outdated", "`mode` in `ConfigMap/settings`", followed_by="probe-failing")
def settings_were_fixed_but_the_unready_pods_never_restart(app: App) -> None:
    web = deployment(
        spec={"progressDeadlineSeconds": 1},
        image=app.image(probe_status=503),
        envFrom=FROM_SETTINGS,
        readinessProbe=probe(periodSeconds=1, failureThreshold=1),
    )
    app.deploy(web, config_map(mode="maintenance"))
    app.until("Readiness probe failed")
    app.settle("Synced", "Degraded", "Succeeded")
    after_the_pods_start()
    app.push(web, config_map(), message="End the maintenance")
    app.sync()
    app.settle("Synced", "Degraded", "Succeeded")


@scenario("pods-outdated", "StatefulSet/db", "OnDelete")
def ready_pod_is_held_back_by_on_delete(app: App) -> None:
    strategy = {"updateStrategy": {"type": "OnDelete"}}
    app.push(stateful_set(spec=strategy))
    start(app)
    app.push(stateful_set(spec=strategy, image=NEWER), message="Release 1.5.0")
    until_it_deploys(app)
    app.wait("its status", lambda: app.kubectl("get", "sts/db", "-o", "jsonpath={.status.observedGeneration}") == "2")
    app.refresh()


@scenario(None, verdict="healthy", unlike="change-skipped git-overridden pods-outdated")
def random_values_are_ignored_and_another_app_was_changed(app: App) -> None:
    """Each render differs, in an ignored field and in a hook. The settings get a new label, and no new value."""

    def release(version: str, notes: str) -> None:
        random = "{{ randAlphaNum 12 }}"
        settings = obj("v1", "ConfigMap", "settings", metadata={"labels": {"chart": version}}, data={"mode": "live"})
        hook = job("migrate", argo(hook="PreSync"), image=done, env=[{"name": "RUN", "value": random}])
        objects = {"web": deployment(envFrom=FROM_SETTINGS), "seed": config_map("seed", value=random)}
        objects |= {"settings": settings, "hook": hook}
        app.push(files=chart(**{name: json.dumps(each) for name, each in objects.items()}) | {"NOTES.md": notes})

    done = app.image(exit_code=0)
    register_its_repository(app)
    release("one", "")
    ignored = [{"kind": "ConfigMap", "name": "seed", "jsonPointers": ["/data"]}]
    start(app, argo(manifest_generate_paths="templates"), ignoreDifferences=ignored)
    after_the_pods_start()
    release("two", "")
    until_it_deploys(app)
    release("two", "Nothing for this app.")
    until_it_compares(app)
