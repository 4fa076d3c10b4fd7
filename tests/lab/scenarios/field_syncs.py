"""Syncs and rollouts from public reports, which wait for something that cannot come."""

from tests.lab.app import App
from tests.lab.by_hand import ago
from tests.lab.custom_kinds import install, own_group
from tests.lab.manifests import argo, config_map, daemon_set, deployment, job, obj, template
from tests.lab.scenario import scenario


@scenario("rollout-paused", "stable version", "--full")
def canary_blocked_by_broken_stable(app: App) -> None:
    """https://github.com/argoproj/argo-rollouts/issues/1774"""
    api = install("argoproj.io", "Rollout", "AnalysisRun", version="v1alpha1")
    strategy = {"canary": {"steps": [{"setWeight": 50}, {"pause": {"duration": "30s"}}]}}
    app.deploy(obj(api, "Rollout", "web", spec=deployment()["spec"] | {"strategy": strategy}))
    app.wait("the Rollout", lambda: app.owned_by("rollout/web"))
    versions = {"5ccf7d8b94": template("web", image="registry.example/web:1.0.0-rc"), "685f9b6c57": template("web")}
    for revision, (digest, pod) in enumerate(versions.items(), 1):
        labels = {"app": "web", "rollouts-pod-template-hash": digest}
        spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": pod | {"metadata": {"labels": labels}}}
        notes = {"rollout.argoproj.io/revision": str(revision)}
        app.apply(obj("apps/v1", "ReplicaSet", f"web-{digest}", notes, metadata=app.owned_by("rollout/web"), spec=spec))
    late = 'ProgressDeadlineExceeded: ReplicaSet "web-685f9b6c57" has timed out progressing.'
    status = {"observedGeneration": "1", "phase": "Degraded", "message": late, "currentStepIndex": 0}
    app.set_status("rollout/web", status | {"stableRS": "5ccf7d8b94", "currentPodHash": "685f9b6c57"})
    app.until("ImagePullBackOff")
    app.until_pods("Healthy", 1)
    app.settle("Synced", "Degraded")


@scenario("hook-stuck", "photo-import", "spec.suspend", "terminate")
def suspended_hook_job_holds_sync(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/10600"""
    hook = job("photo-import", argo(hook="Sync", sync_wave=99))
    hook["spec"]["suspend"] = True
    app.deploy(config_map(), hook)
    app.until("Job suspended")
    app.until("waiting for completion of hook", events=False)


@scenario("hook-stuck", "migrate", "spec.parallelism")
def hook_job_may_run_no_pod(app: App) -> None:
    hook = job("migrate", argo(hook="PreSync"))
    hook["spec"]["parallelism"] = 0
    app.deploy(config_map(), hook)
    app.until("waiting for completion of hook")


@scenario("rollout-paused", "Job/seed", "spec.suspend", unlike="hook-stuck")
def suspended_job_holds_a_later_wave(app: App) -> None:
    seed = job("seed", argo(sync_wave=-1))
    seed["spec"]["suspend"] = True
    app.deploy(config_map(), seed)
    app.until("Job suspended")
    app.until("waiting for healthy state", events=False)


@scenario("kind-not-installed", "Subscription/multicluster-engine", "SkipDryRunOnMissingResource", "sync-wave")
def resource_needs_crd_from_operator_in_same_app(app: App) -> None:
    """https://github.com/redhat-appstudio/infra-deployments/pull/4718"""
    api = install("operators.coreos.com", "Subscription", version="v1alpha1")
    operator = obj(api, "Subscription", "multicluster-engine", spec={"name": "multicluster-engine"})
    app.deploy(operator, obj("multicluster.openshift.io/v1", "MultiClusterEngine", "engine", spec={}))
    app.until_the_sync_fails()


@scenario("shared-resource", "-admin", "another name")
def two_apps_own_one_certificate(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/14667"""
    api = install(own_group(app), "Certificate")
    app.deploy_healthy(obj(api, "Certificate", "web-tls", spec={"dnsNames": ["shop.example.com"]}))
    other = App(f"{app.name}-admin")
    other.push(obj(api, "Certificate", "web-tls", spec={"dnsNames": ["admin.example.com"]}))
    manifest = other.manifest(syncPolicy={"automated": {}})
    manifest["spec"]["destination"] = app.manifest()["spec"]["destination"]
    other.declare(manifest)
    app.until("SharedResourceWarning")
    app.settle("OutOfSync")


@scenario("image-not-found", "log-agent:2.7.1", "OnDelete", "delete the pod")
def healthy_app_with_daemon_pod_that_cannot_pull(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/11473"""
    one_node = {"nodeSelector": {"kubernetes.io/hostname": "node-1"}}
    agent = daemon_set("log-agent", pod=one_node, image="registry.example/retail/log-agent:2.7.1")
    agent["spec"]["updateStrategy"] = {"type": "OnDelete"}
    app.deploy(agent)
    app.until("ImagePullBackOff")
    app.settle("Synced", "Healthy", "Succeeded")


@scenario(None, verdict="healthy")
def cron_job_has_not_run_since_release(app: App) -> None:
    """https://github.com/shini4i/argo-watcher/issues/308"""
    run = job("report", image="registry.example/report:1.3.0")["spec"]
    app.deploy_healthy(
        obj("batch/v1", "CronJob", "report", spec={"schedule": "0 3 29 2 *", "jobTemplate": {"spec": run}})
    )
    app.set_status("cronjob/report", {"lastScheduleTime": ago(3600), "lastSuccessfulTime": ago(3590)})
    app.settle("Synced", "Healthy", "Succeeded")
