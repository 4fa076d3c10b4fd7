"""The Order family."""

from tests.lab.app import App
from tests.lab.custom_kinds import install
from tests.lab.manifests import argo, claim, config_map, deployment, job, obj, service, stateful_set
from tests.lab.scenario import scenario


@scenario("hook-failed", "migrate", "already exists", unlike="job-failed manual-sync-needed")
def migration_fails(app: App) -> None:
    image = app.image(exit_code=1, logs=["applying 0042_add_sku", 'ERROR: column "sku" already exists'])
    app.deploy(deployment(), job("migrate", argo(hook="PreSync"), image=image))
    app.until_the_sync_fails()


@scenario("image-not-found", "migrate:typo", unlike="hook-stuck")
def hook_waits_for_its_image(app: App) -> None:
    app.deploy(deployment(), job("migrate", argo(hook="PreSync"), image="registry.example/shop/migrate:typo"))
    app.until("ImagePullBackOff")


@scenario("wave-order", "settings")
def config_in_a_later_wave(app: App) -> None:
    app.deploy(deployment(envFrom=[{"configMapRef": {"name": "settings"}}]), config_map("settings", argo(sync_wave=1)))
    app.until("CreateContainerConfigError")


@scenario("hook-failed", "smoke", "PostSync", "expected 200")
def smoke_test_fails_after_the_deploy(app: App) -> None:
    image = app.image(exit_code=1, logs=["AssertionError: expected 200, got 502"])
    app.deploy(deployment(), job("smoke", argo(hook="PostSync"), image=image))
    app.settle("Synced", "Healthy", "Failed")


@scenario("hook-failed", "migrate", "are gone")
def failed_hook_deletes_itself(app: App) -> None:
    annotations = argo(hook="PreSync", hook_delete_policy="HookFailed")
    app.deploy(config_map(), job("migrate", annotations, image=app.image(exit_code=1)))
    app.until_the_sync_fails()
    app.until_pods("Degraded", 0)


@scenario("hook-stuck", "migrate", "waiting for the lock", verdict="wait")
def hook_still_runs(app: App) -> None:
    hook = job("migrate", argo(hook="PreSync"), image=app.image(logs=["waiting for the lock on orders"]))
    hook["spec"]["activeDeadlineSeconds"] = 86400
    app.deploy(config_map(), hook)
    app.until('"value":"Running"')


@scenario("wave-order", "migrate", "PreSync", "settings")
def hook_needs_what_the_sync_creates(app: App) -> None:
    app.deploy(
        config_map(),
        job(
            "migrate",
            argo(hook="PreSync"),
            image=app.image(exit_code=0),
            envFrom=[{"configMapRef": {"name": "settings"}}],
        ),
    )
    app.until("CreateContainerConfigError")


@scenario("wave-order", "settings", "PostSync")
def config_is_a_later_hook(app: App) -> None:
    app.deploy(
        deployment(envFrom=[{"configMapRef": {"name": "settings"}}]), config_map("settings", argo(hook="PostSync"))
    )
    app.until("CreateContainerConfigError")


@scenario("wave-order", "annotate `PersistentVolumeClaim/data`", "Deployment/web", unlike="volume-unbound")
def claim_comes_a_wave_before_its_pod(app: App) -> None:
    binding = {"provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer"}
    app.apply(obj("storage.k8s.io/v1", "StorageClass", "on-demand", **binding))
    volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    data = obj("v1", "PersistentVolumeClaim", "data", argo(sync_wave=-1), spec=claim("1Gi", "on-demand"))
    app.deploy(data, deployment(pod={"volumes": volumes}))
    app.until("WaitForFirstConsumer")
    app.until("waiting for healthy state")


@scenario("hook-stuck", "smoke", "PostSync", verdict="wait", unlike="hook-failed sync-superseded")
def smoke_test_still_runs_and_a_new_commit_can_wait(app: App) -> None:
    hook = job("smoke", argo(hook="PostSync"), image=app.image(logs=["ordering a test basket"]))
    hook["spec"]["activeDeadlineSeconds"] = 86400
    app.deploy(config_map(), hook)
    app.until('"value":"Running"')
    app.push(config_map(mode="next"), hook)
    app.refresh()


@scenario("wave-order", "ServiceAccount/runner", unlike="service-account-missing")
def hook_needs_its_service_account(app: App) -> None:
    hook = job("migrate", argo(hook="PreSync"), image=app.image(exit_code=0))
    hook["spec"]["template"]["spec"]["serviceAccountName"] = "runner"
    app.deploy(hook, obj("v1", "ServiceAccount", "runner"))
    app.until("error looking up service account")


@scenario("wave-order", "ExternalSecret/db", unlike="config-missing")
def external_secret_in_a_later_wave(app: App) -> None:
    api = install("external-secrets.io", "ExternalSecret")
    secret = obj(api, "ExternalSecret", "db", argo(sync_wave=2), spec={"target": {"name": "db-login"}})
    app.deploy(deployment(envFrom=[{"secretRef": {"name": "db-login"}}]), secret)
    app.until("CreateContainerConfigError", events=False)


@scenario("wave-order", "Service/db", "PreSync", unlike="hook-failed")
def migration_runs_before_its_database_exists(app: App) -> None:
    image = app.image(exit_code=1, logs=['error: could not translate host name "db" to address'])
    app.deploy(stateful_set(), service("db"), job("migrate", argo(hook="PreSync"), image=image))
    app.until_the_sync_fails()


@scenario("hook-failed", "billing.example", unlike="wave-order")
def migration_cannot_resolve_a_host_outside_the_app(app: App) -> None:
    image = app.image(exit_code=1, logs=["error: lookup db.billing.example: no such host"])
    app.deploy(service("db"), job("migrate", argo(hook="PreSync"), image=image))
    app.until_the_sync_fails()
