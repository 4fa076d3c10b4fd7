"""Changes with hooks and waves that are in the right order."""

from tests.lab.good_changes.chain import (
    account_with,
    annotate,
    chain,
    container_of,
    finite_image,
    finite_job,
    from_config_map,
    from_secret,
    pod_of,
    secret,
    workload,
)
from tests.lab.manifests import argo, config_map, obj, service


@chain
def hooks(app):
    web, settings = workload(), config_map()
    app.add(web, settings)
    app.start(automated=False)

    migrate = app.add(finite_job("migrate", argo(hook="PreSync"), env=[from_config_map("settings")]))
    yield "hook_that_reads_a_live_config_map"

    container_of(migrate)["image"] = finite_image("1.1")
    app.remove(settings)
    yield "new_hook_image_and_its_config_map_pruned_afterwards"

    early = argo(hook="PreSync", sync_wave=-1)
    account, credentials = obj("v1", "ServiceAccount", "migrate", early), secret("migrate", early)
    app.add(account, credentials)
    pod_of(migrate)["serviceAccountName"], container_of(migrate)["env"] = "migrate", [from_secret("migrate")]
    container_of(web)["env"] = [from_secret("migrate")]
    yield "hooks_that_provide_for_later_ones"

    app.remove(migrate)
    smoke = finite_job("", argo(hook="PostSync", hook_delete_policy="HookSucceeded"), env=[from_config_map("smoke")])
    smoke["metadata"]["generateName"] = "smoke-"
    del smoke["metadata"]["name"], smoke["spec"]["template"]["metadata"]
    container_of(smoke)["name"] = "smoke"
    app.add(smoke, config_map("smoke", argo(sync_wave=5)))
    yield "post_sync_hook_with_a_generated_name"

    app.remove(smoke)
    app.add(*(finite_job(hook.lower(), argo(hook=hook), env=[from_secret("pager")]) for hook in ("SyncFail", "Skip")))
    yield "hooks_that_do_not_run"

    app.add(finite_job("notify", {"helm.sh/hook": "post-upgrade,pre-rollback"}, env=[from_secret("chat")]))
    app.add(secret("chat"))
    yield "helm_hook_for_after_an_upgrade_and_before_a_rollback"

    app.add(*account_with(app, "keygen", {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get", "create"]}))
    keygen = app.add(finite_job("keygen", argo(hook="PreSync"), args=["create", "--secret-name=signing"]))
    pod_of(keygen)["serviceAccountName"] = "keygen"
    app.when_created("job/keygen", secret("signing"))
    container_of(web)["env"].append(from_secret("signing"))
    yield "secret_that_a_hook_creates"


@chain
def waves(app):
    settings = config_map()
    web = app.add(workload(env=[from_config_map("settings"), from_secret("by-hand")]), settings)
    app.apply(secret("by-hand"))
    app.start()

    annotate(settings, sync_wave=1)
    container_of(web)["args"] = ["--verbose"]
    yield "live_config_map_moves_to_a_later_wave"

    flags = app.add(config_map("flags", argo(sync_wave=1)))
    container_of(web)["envFrom"] = [{"configMapRef": {"name": "flags", "optional": True}}]
    yield "optional_config_map_in_a_later_wave"

    app.add(secret("by-hand", argo(sync_wave=1)))
    container_of(web)["args"] = ["--quiet"]
    yield "secret_in_use_is_adopted_in_a_later_wave"

    front = service("api", selector={"app": "api"})
    annotate(front, sync_wave=-1)
    app.remove(flags, settings, web)
    app.add(front, workload("api"))
    yield "service_in_a_wave_before_its_pods"

    nightly = {"schedule": "0 3 29 2 *", "timeZone": "Europe/Berlin"}
    nightly["jobTemplate"] = {"spec": finite_job("report", env=[from_secret("reports")])["spec"]}
    app.add(obj("batch/v1", "CronJob", "report", spec=nightly), secret("reports", argo(sync_wave=1)))
    yield "cron_job_in_a_wave_before_its_secret"
