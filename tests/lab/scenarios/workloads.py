"""The Workloads family. The lab runs no Argo Rollouts and no cloud: their words are those of their source."""

import time

from diagnostics.model.base import Json
from diagnostics.rules.workloads.load_balancers import A_CONTROLLER_REACTS_WITHIN
from tests.lab.app import App
from tests.lab.custom_kinds import install
from tests.lab.manifests import autoscaler, deployment, job, obj, probe, service, stamp, stateful_set, template
from tests.lab.scenario import scenario


@scenario("load-balancer-pending", "Ingress", "storefront")
def ingress_without_a_controller(app: App) -> None:
    spec = {"ingressClassName": "nginx", "defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}
    app.deploy(deployment(), service(), obj("networking.k8s.io/v1", "Ingress", "storefront", spec=spec))
    app.kubectl("wait", "--for=create", "deploy/web", "--timeout=200s")
    app.kubectl("wait", "--for=condition=Available", "deploy/web", "--timeout=200s")


@scenario("statefulset-stuck", "db-0")
def stateful_set_keeps_its_broken_pod(app: App) -> None:
    app.deploy(stateful_set(image="registry.example/shop/db:typo"))
    app.until("ImagePullBackOff")
    app.push(stateful_set(), message="Fix the image")
    app.sync()
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("statefulset-stuck", "db-0", "OnDelete", unlike="crash-loop")
def stateful_set_updates_only_on_delete(app: App) -> None:
    spec = {"updateStrategy": {"type": "OnDelete"}}
    app.deploy(stateful_set(spec=spec, image=app.image(exit_code=1, logs=["FATAL: bad flag"])))
    app.until("CrashLoopBackOff")
    app.push(stateful_set(spec=spec), message="Fix the flag")
    app.sync()
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("load-balancer-pending", "Service/edge", "no load balancer")
def service_without_a_cloud(app: App) -> None:
    app.deploy(service("edge", type="LoadBalancer"))
    app.settle("Synced", "Progressing", "Succeeded")
    time.sleep(A_CONTROLLER_REACTS_WITHIN.total_seconds())


@scenario("load-balancer-pending", "suitable subnets")
def cloud_refuses_the_load_balancer(app: App) -> None:
    app.deploy(service("edge", type="LoadBalancer"))
    error = "Error syncing load balancer: failed to ensure load balancer: could not find any suitable subnets"
    app.event("service/edge", "SyncLoadBalancerFailed", error)
    app.settle("Synced", "Progressing", "Succeeded")


@scenario(None, verdict="healthy", unlike="load-balancer-pending")
def load_balancer_came_after_an_error(app: App) -> None:
    app.deploy(service("edge", type="LoadBalancer"))
    app.event("service/edge", "SyncLoadBalancerFailed", "Error syncing load balancer: throttled")
    app.set_status("service/edge", {"loadBalancer": {"ingress": [{"ip": "198.51.100.7"}]}})
    app.settle("Synced", "Healthy", "Succeeded")


@scenario("job-failed", "Job/import", "no such bucket", unlike="hook-failed crash-loop")
def job_fails(app: App) -> None:
    app.deploy(job("import", image=app.image(exit_code=1, logs=["ERROR: no such bucket: prices", "bye"])))
    app.settle("Synced", "Degraded")


@scenario("job-failed", "activeDeadlineSeconds")
def job_runs_out_of_time(app: App) -> None:
    slow = job("import")
    slow["spec"]["activeDeadlineSeconds"] = 2
    app.deploy(slow)
    app.settle("Synced", "Degraded")


def cron_job(image: str, **spec: object) -> Json:
    spec |= {"schedule": "0 0 29 2 *", "jobTemplate": {"spec": job("report", image=image)["spec"]}}
    return obj("batch/v1", "CronJob", "report", spec=spec)


@scenario("job-failed", "CronJob/report", "disk full")
def last_run_of_a_cron_job_failed(app: App) -> None:
    app.deploy_healthy(cron_job(app.image(exit_code=1, logs=["fatal: disk full"])))
    app.kubectl("create", "job", "report-1", "--from=cronjob/report")
    app.until("backoff limit", events=False)


@scenario(None, verdict="healthy", unlike="rollout-paused")
def cron_job_is_suspended(app: App) -> None:
    app.deploy(cron_job(app.image(exit_code=0), suspend=True))
    app.until("successfully synced")
    app.settle("Synced")


@scenario("rollout-paused", "Deployment/web")
def deployment_is_paused(app: App) -> None:
    app.deploy_healthy(deployment())
    app.kubectl("rollout", "pause", "deploy/web")
    app.settle("Synced", "Suspended")


def rollout(app: App, pause: Json, **status: object) -> None:
    api = install("argoproj.io", "Rollout", "AnalysisRun", version="v1alpha1")
    strategy = {"canary": {"steps": [{"setWeight": 20}, {"pause": pause}, {"setWeight": 100}]}}
    app.deploy(obj(api, "Rollout", "web", spec={"strategy": strategy, "template": template("web")}))
    app.set_status("rollout/web", {"observedGeneration": "1", "currentStepIndex": 1, "currentPodHash": "6c5d"} | status)


def paused(reason: str) -> Json:
    since = [{"reason": reason, "startTime": stamp(time.time())}]
    return {"phase": "Paused", "message": reason, "pauseConditions": since}


def analysis(app: App, phase: str, message: str) -> None:
    meta = app.owned_by("rollout/web") | {"labels": {"rollouts-pod-template-hash": "6c5d"}}
    metric = {"name": "success-rate", "successCondition": "result[0] >= 0.95"}
    app.apply(obj("argoproj.io/v1alpha1", "AnalysisRun", "web-6c5d-2", metadata=meta, spec={"metrics": [metric]}))
    result = {"name": "success-rate", "phase": phase, "measurements": [{"phase": phase, "value": "[0.71]"}]}
    app.set_status("analysisrun/web-6c5d-2", {"phase": phase, "message": message, "metricResults": [result]})
    app.refresh()
    app.until("web-6c5d-2", events=False)


@scenario("rollout-paused", "step 2 of 3", "promote")
def canary_waits_for_a_person(app: App) -> None:
    rollout(app, {}, **paused("CanaryPauseStep"))
    app.settle("Synced", "Suspended")


@scenario("rollout-paused", "step 2 of 3", verdict="wait")
def canary_pauses_for_a_day(app: App) -> None:
    rollout(app, {"duration": "24h"}, **paused("CanaryPauseStep"))
    app.settle("Synced", "Suspended")


ABORTED = "RolloutAborted: Rollout aborted update to revision 2"


@scenario("rollout-analysis-failed", "success-rate", "0.71", "0.95")
def canary_fails_its_analysis(app: App) -> None:
    message = 'Metric "success-rate" assessed Failed due to failed (1) > failureLimit (0)'
    rollout(app, {}, phase="Degraded", abort=True, message=f"{ABORTED}: {message}")
    analysis(app, "Failed", message)
    app.settle("Synced", "Degraded")


@scenario("rollout-analysis-failed", "success-rate", "inconclusive", unlike="rollout-paused")
def canary_analysis_is_inconclusive(app: App) -> None:
    rollout(app, {}, **paused("InconclusiveAnalysisRun"))
    analysis(app, "Inconclusive", 'Metric "success-rate" assessed Inconclusive due to inconclusive (1) > limit (0)')
    app.settle("Synced", "Suspended")


@scenario("unexplained", "aborted", unlike="rollout-analysis-failed deploy-in-progress")
def canary_aborted_by_hand(app: App) -> None:
    rollout(app, {}, phase="Degraded", abort=True, message=ABORTED)
    app.settle("Synced", "Degraded")


@scenario("hpa-no-metrics", "requests.cpu", "Deployment/web")
def autoscaler_has_no_request_to_compare_with(app: App) -> None:
    app.deploy(deployment(), autoscaler())
    app.until("FailedGetResourceMetric")
    app.until_pods("Healthy", 2)


@scenario("hpa-no-metrics", "metrics-server")
def cluster_has_no_metrics_server(app: App) -> None:
    app.deploy(deployment(resources={"requests": {"cpu": "10m"}}), autoscaler())
    app.until("FailedGetResourceMetric")
    app.until_pods("Healthy", 2)


@scenario("statefulset-stuck", "db-0", unlike="probe-failing")
def stateful_set_keeps_its_pod_with_the_wrong_probe(app: App) -> None:
    app.deploy(stateful_set(readinessProbe=probe(9090), ports=[{"containerPort": 8080}]))
    app.until("Unhealthy")
    app.push(stateful_set(readinessProbe=probe(), ports=[{"containerPort": 8080}]), message="Fix the probe")
    app.sync()
    app.settle("Synced", "Progressing", "Succeeded")
