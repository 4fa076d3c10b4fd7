"""Faults from public bug reports, restaged with manifests of our own. The causes and verdicts are model-labelled."""

import json
import time
from datetime import UTC, datetime

from diagnostics.model.base import Json
from tests.lab import clients
from tests.lab.app import App
from tests.lab.cluster_cache import set_health_check
from tests.lab.custom_kinds import install_definitions
from tests.lab.manifests import (
    WEB,
    argo,
    chart,
    condition,
    config_map,
    crd,
    deployment,
    job,
    obj,
    reference,
    stamp,
    template,
)
from tests.lab.node.image import Image
from tests.lab.scenario import scenario

SELF_HEAL = {"automated": {"prune": True, "selfHeal": True}}
TWO_QUICK_RETRIES = {"retry": {"limit": 2, "backoff": {"duration": "1s", "factor": 1}}}


def live(app: App, target: str) -> Json:
    return clients.wait(target, lambda: clients.get(target, app.name))


def daily(name: str, **container: object) -> Json:
    """A CronJob whose time of day is this minute."""
    now = datetime.now(UTC)
    when = {"schedule": f"{now.minute} {now.hour} * * *", "timeZone": "Etc/UTC", "concurrencyPolicy": "Forbid"}
    return obj("batch/v1", "CronJob", name, spec=when | {"jobTemplate": {"spec": job(name, None, **container)["spec"]}})


def last_ran_yesterday(app: App, name: str) -> None:
    """The CronJob controller then starts today's run at once."""
    then = (time.time() - 86400) // 60 * 60 - 60
    app.set_status(f"cronjob/{name}", {"lastScheduleTime": stamp(then), "lastSuccessfulTime": stamp(then + 40)})


# Pods


@scenario("pod-security", "baseline", "node-probe")
def daemon_set_wants_the_host_in_a_baseline_namespace(app: App) -> None:
    """https://github.com/suxess-it/kubriX/issues/2944"""
    clients.kubectl("label", "namespace", app.name, "pod-security.kubernetes.io/enforce=baseline")
    host = {"volumes": [{"name": "kernel", "hostPath": {"path": "/sys/kernel"}}]}
    pod = template("node-probe", host, volumeMounts=[{"name": "kernel", "mountPath": "/host/kernel"}])
    spec = {"selector": {"matchLabels": {"app": "node-probe"}}, "template": pod}
    app.push(deployment("collector"), obj("apps/v1", "DaemonSet", "node-probe", spec=spec))
    app.create(syncPolicy=SELF_HEAL)
    app.until("FailedCreate")
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("config-missing", "LEDGER_TOKEN")
def cron_job_reads_a_key_that_its_secret_lacks(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/11571"""
    app.apply(obj("v1", "Secret", "ledger-access", stringData={"LEDGER_API_TOKEN": "example-value"}))
    token = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "ledger-access", "key": "LEDGER_TOKEN"}}}
    app.deploy_healthy(deployment(), daily("settle-accounts", env=[token]))
    last_ran_yesterday(app, "settle-accounts")
    app.until("CreateContainerConfigError", events=False)
    app.settle("Synced", "Healthy", "Succeeded")


@scenario("unschedulable", "edge-proxy", "affinity")
def old_pod_repels_its_replacement(app: App) -> None:
    """https://github.com/ocf/kubernetes/pull/33"""
    apart = {"labelSelector": {"matchLabels": {"app": "edge-proxy"}}, "topologyKey": "kubernetes.io/hostname"}
    pod = {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}}
    spec = {"replicas": 1, "progressDeadlineSeconds": 10}
    app.deploy_healthy(deployment("edge-proxy", spec=spec, pod=pod))
    newer = Image().publish("registry.example/shop/web:1.4.1")
    app.push(deployment("edge-proxy", spec=spec, pod=pod, image=newer), message="Upgrade the proxy")
    app.sync()
    app.until("FailedScheduling")
    app.settle("Synced", "Degraded", "Succeeded")


# Workloads


@scenario("load-balancer-pending", "voice-chat")
def address_pool_has_no_address_left(app: App) -> None:
    """https://github.com/KBVE/kbve/pull/7286"""
    spec = {"type": "LoadBalancer", "selector": {"app": "web"}, "ports": [{"port": 7400, "targetPort": 8080}]}
    app.deploy(
        deployment(), obj("v1", "Service", "voice-chat", {"metallb.universe.tf/allow-shared-ip": "a"}, spec=spec)
    )
    message = f'Failed to allocate IP for "{app.name}/voice-chat": no available IPs'
    app.event("service/voice-chat", "AllocationFailed", message)
    app.until_pods("Healthy", 2)
    app.settle("Synced", "Progressing", "Succeeded")


@scenario("rollout-paused", "checkout")
def canary_pause_without_an_end_holds_the_sync(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/25054"""
    install_definitions(crd("argoproj.io", "Rollout", "v1alpha1"))
    newer = Image().publish("registry.example/shop/web:1.5.0")
    steps = [{"setWeight": 25}, {"pause": {}}, {"setWeight": 75}, {"pause": {"duration": "2m"}}]
    spec = deployment("checkout", spec={"replicas": 4, "strategy": {"canary": {"steps": steps}}}, image=newer)["spec"]
    announce = job("announce", argo(hook="PostSync"), image=app.image(exit_code=0, logs=["release announced"]))
    app.deploy(obj("argoproj.io/v1alpha1", "Rollout", "checkout", spec=spec), announce)
    target, stable, canary = "rollouts.argoproj.io/checkout", "6b7d9c5f4", "84c6f7d59"
    for revision, (digest, image, replicas) in enumerate([(stable, WEB, 3), (canary, newer, 1)], 1):
        labels = {"app": "checkout", "rollouts-pod-template-hash": digest}
        pod = template("checkout", image=image) | {"metadata": {"labels": labels}}
        body = {"replicas": replicas, "selector": {"matchLabels": labels}, "template": pod}
        notes, meta = {"rollout.argoproj.io/revision": str(revision)}, app.owned_by(target) | {"labels": labels}
        app.apply(obj("apps/v1", "ReplicaSet", f"checkout-{digest}", notes, metadata=meta, spec=body))
    pause = {
        "phase": "Paused",
        "message": "CanaryPauseStep",
        "controllerPause": True,
        "pauseConditions": [{"reason": "CanaryPauseStep", "startTime": stamp(time.time())}],
        "conditions": [
            condition("Available", True, "AvailableReason", "Rollout has minimum availability"),
            condition("Paused", True, "RolloutPaused", "Rollout is paused"),
        ],
    }
    place = {"observedGeneration": "1", "currentStepIndex": 1, "stableRS": stable, "currentPodHash": canary}
    counts = {"replicas": 4, "readyReplicas": 4, "availableReplicas": 4, "updatedReplicas": 1}
    app.set_status(target, pause | place | counts)
    app.until_pods("Healthy", 4)
    app.settle("Synced", "Suspended", "Running")


@scenario("job-failed", "sitemap-export", "NoSuchBucket")
def failed_cron_run_degrades_a_working_app(app: App) -> None:
    """https://github.com/alphagov/govuk-infrastructure/issues/3701"""
    logs = [
        "collected 18204 pages",
        "ERROR upload failed: NoSuchBucket: The specified bucket does not exist",
        "removing the work directory",
        "closing the database pool",
    ]
    app.deploy_healthy(deployment(), daily("sitemap-export", image=app.image(exit_code=1, logs=logs)))
    last_ran_yesterday(app, "sitemap-export")
    app.until("BackoffLimitExceeded")
    clients.wait("the run's end", lambda: "active" not in live(app, "cronjob/sitemap-export")["status"])
    app.refresh()
    app.until_pods("Degraded", 1)


# Source


@scenario("render-failed", "alerts.json", "It says `security; file")
def overlay_lists_a_file_outside_its_directory(app: App) -> None:
    """https://github.com/dag-andersen/argocd-diff-preview/issues/391"""
    files = {
        "common/alerts.json": json.dumps(config_map("alerts")),
        "regions/north/web.json": json.dumps(deployment()),
        "regions/north/kustomization.yaml": "resources:\n- web.json\n- ../../common/alerts.json\n",
    }
    app.push(files=files)
    app.create({"path": "k8s/regions/north"}, syncPolicy=SELF_HEAL)
    app.until("ComparisonError")


@scenario("render-unstable", "injector-tls", unlike="manual-sync-needed")
def lookup_finds_nothing_so_the_chart_makes_a_new_certificate(app: App) -> None:
    """https://github.com/open-telemetry/opentelemetry-helm-charts/pull/2172"""
    text = """\
{{- $pair := (lookup "v1" "Secret" .Release.Namespace "injector-tls").data }}
{{- if not $pair }}
{{- $made := genSelfSignedCert "injector" nil (list "injector") 90 }}
{{- $pair = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata: {name: injector-tls}
type: kubernetes.io/tls
data: {{ toJson $pair }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: {{ .Release.Name }}-injector}
webhooks:
- name: injector.corp.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Ignore
  namespaceSelector:
    matchLabels: {app: {{ .Release.Namespace }}}
  rules:
  - {apiGroups: [tracing.corp.example.com], apiVersions: [v1], resources: [samplers], operations: [CREATE]}
  clientConfig:
    service: {name: injector, namespace: {{ .Release.Namespace }}}
    caBundle: {{ get $pair "tls.crt" }}
"""
    app.push(files=chart(certificate=text, injector=json.dumps(deployment("injector"), indent=1)))
    app.create()
    app.sync_and_render_anew()


# Argo CD


@scenario("project-missing", "team-parcels")
def project_was_created_in_the_teams_namespace(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/21150"""
    anywhere = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": app.name}]}
    app.apply(obj("argoproj.io/v1alpha1", "AppProject", "team-parcels", spec=anywhere))
    app.push(deployment())
    clients.apply(app.manifest(project="team-parcels", syncPolicy=SELF_HEAL))
    query = ("-n", "argocd", "get", "application", app.name, "-o", "jsonpath={.status.conditions}")
    clients.wait("the condition", lambda: "does not exist" in clients.kubectl(*query))


@scenario("project-denied", "Namespace")
def project_does_not_let_the_sync_create_its_namespace(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/22869"""
    destination = {"server": "https://kubernetes.default.svc", "namespace": f"{app.name}-preview"}
    app.own_project(destinations=[destination])
    app.push(deployment(), config_map())
    options = ["CreateNamespace=true", "ServerSideApply=true"]
    app.create(project=app.name, destination=destination, syncPolicy={"syncOptions": options})
    app.sync(syncOptions={"items": options})
    app.until_the_sync_fails()


# Apply


@scenario("invalid-manifest", "rollingUpdate", "Git does not set")
def defaulted_surge_settings_outlive_the_switch_to_recreate(app: App) -> None:
    """https://github.com/linuxfoundation/lfx-self-serve/issues/1523"""
    app.push(deployment(), deployment("cache"))
    app.create(syncPolicy=SELF_HEAL | TWO_QUICK_RETRIES | {"syncOptions": ["ServerSideApply=true"]})
    app.settle("Synced", "Healthy", "Succeeded")
    recreated = deployment("cache", spec={"strategy": {"type": "Recreate"}})
    app.push(deployment(), recreated, message="Never run two caches at once")
    app.refresh()
    app.settle("OutOfSync", "Healthy", "Failed")


@scenario("immutable-field", "seed-catalog", "template")
def image_of_a_finished_job_was_bumped(app: App) -> None:
    """https://github.com/cterence/homelab-gitops/pull/693"""
    seeder = Image(exit_code=0, logs=["catalog seeded"])
    app.push(job("seed-catalog", image=seeder.publish("registry.example/shop/seeder:2.0.3")))
    app.create(syncPolicy=SELF_HEAL | TWO_QUICK_RETRIES)
    app.settle("Synced", "Healthy", "Succeeded")
    bumped = job("seed-catalog", image=seeder.publish("registry.example/shop/seeder:2.1.0"))
    app.push(bumped, message="Upgrade the seeder")
    app.refresh()
    app.settle("OutOfSync", "Healthy", "Failed")


# Order


@scenario("wave-order", "storage-admin", "check-upgrade")
def helm_upgrade_hook_runs_before_its_service_account_exists(app: App) -> None:
    """https://github.com/longhorn/longhorn/issues/8707"""
    hook = job("check-upgrade", {"helm.sh/hook": "pre-upgrade"}, image=app.image(exit_code=0, logs=["safe"]))
    hook["spec"]["template"]["spec"]["serviceAccountName"] = "storage-admin"
    parts = {
        "hook": hook,
        "account": obj("v1", "ServiceAccount", "storage-admin"),
        "manager": deployment("manager", pod={"serviceAccountName": "storage-admin"}),
    }
    app.push(files=chart(**{name: json.dumps(part, indent=1) for name, part in parts.items()}))
    app.create(syncPolicy=SELF_HEAL)
    app.until("FailedCreate")
    app.until("waiting for completion of hook")


# Drift


@scenario("drift-defaults", "onConflict")
def schema_fills_a_default_into_a_list_item(app: App) -> None:
    """https://github.com/zimmertr/Kubernetes-Manifests/pull/886"""
    text = {"type": "string"}
    rule = {"type": "object", "properties": {"label": text, "value": text, "onConflict": text | {"default": "keep"}}}
    spec = {"type": "object", "properties": {"endpoint": text, "rewrites": {"type": "array", "items": rule}}}
    definition = crd("metrics.corp.example.com", "Scraper")
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"] = {"spec": spec}
    install_definitions(definition)
    wanted = {"endpoint": "web:9100", "rewrites": [{"label": "tier", "value": "front"}]}
    app.push(deployment(), obj("metrics.corp.example.com/v1", "Scraper", "web-metrics", spec=wanted))
    app.create(syncPolicy={"automated": {}, "syncOptions": ["ServerSideApply=true"]})
    live(app, "scrapers.metrics.corp.example.com/web-metrics")
    app.refresh()
    app.settle("OutOfSync", "Healthy", "Succeeded")


@scenario("drift-mutated", "rules")
def aggregation_fills_the_empty_rules_of_a_cluster_role(app: App) -> None:
    """https://github.com/kyverno/kyverno/issues/4866"""
    api, label = "rbac.authorization.k8s.io/v1", {"corp.example.com/part-of-role": app.name}
    reads = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list"]}]
    gathers = {"clusterRoleSelectors": [{"matchLabels": label}]}
    app.deploy(
        deployment(),
        obj(api, "ClusterRole", f"{app.name}-auditor", aggregationRule=gathers, rules=[]),
        obj(api, "ClusterRole", f"{app.name}-read-settings", metadata={"labels": label}, rules=reads),
    )
    clients.wait("aggregation", lambda: live(app, f"clusterrole/{app.name}-auditor")["rules"])
    app.refresh()
    app.settle("OutOfSync", "Healthy", "Succeeded")


# Delete


@scenario("finalizer-stuck", "login.corp.example.com/deregister", "Deployment/login-operator")
def operator_was_deleted_before_the_objects_it_must_release(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/9296"""
    install_definitions(crd("login.corp.example.com", "Tenant"))
    app.push(deployment("login-operator"), obj("login.corp.example.com/v1", "Tenant", "staff", spec={"mfa": True}))
    manifest = app.manifest(syncPolicy=SELF_HEAL)
    manifest["metadata"]["finalizers"] = ["resources-finalizer.argocd.argoproj.io"]
    clients.apply(manifest)
    app.settle("Synced", "Healthy", "Succeeded")
    held = json.dumps({"metadata": {"finalizers": ["login.corp.example.com/deregister"]}})
    target = "tenants.login.corp.example.com/staff"
    app.kubectl("patch", target, "--type=merge", "--field-manager=login-operator", "-p", held)
    clients.kubectl("-n", "argocd", "delete", "application", app.name, "--wait=false")
    clients.wait("the deletion", lambda: live(app, target)["metadata"]["deletionTimestamp"])
    clients.wait("the operator's end", lambda: not app.kubectl("get", "deployments,pods", "-o", "name"))
    app.refresh()
    app.until("Pending deletion")


@scenario("prune-needed", "price-history")
def object_left_git_but_forbids_its_own_pruning(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/17188"""
    app.deploy_healthy(deployment(), config_map("price-history", argo(sync_options="Prune=false")))
    app.push(deployment(), message="Drop the price history")
    app.sync(prune=True)
    app.until("ignored (no prune)")
    app.settle("OutOfSync", "Healthy", "Succeeded")


# Custom


@scenario("health-check-broken", "Directory", edits_settings=True)
def health_check_sorts_conditions_by_a_time_they_lack(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/22897"""
    install_definitions(crd("people.corp.example.com", "Directory"))
    script = """\
local seen = obj.status and obj.status.conditions
if not seen then return {status = "Progressing"} end
table.sort(seen, function(x, y) return x.lastTransitionTime > y.lastTransitionTime end)
for _, entry in ipairs(seen) do
  if entry.type == "Ready" and entry.status == "True" then return {status = "Healthy"} end
end
return {status = "Progressing"}
"""
    set_health_check("people.corp.example.com_Directory", script)
    app.deploy(obj("people.corp.example.com/v1", "Directory", "employees", spec={"instances": 2}))
    conditions = [{"type": "Ready", "status": "True"}, {"type": "HasErrors", "status": "False"}]
    app.set_status("directorys.people.corp.example.com/employees", {"conditions": conditions})
    app.refresh()
    app.until("attempt to compare")


@scenario("custom-resource-not-ready", "mail-relay", "no key could decrypt")
def secret_sealed_for_another_cluster_leaves_the_old_one_in_place(app: App) -> None:
    """https://github.com/argoproj/argo-cd/issues/4754"""
    install_definitions(crd("crypto.corp.example.com", "LockedSecret"))
    target = "lockedsecrets.crypto.corp.example.com/mail-relay"

    def sealed(text: str) -> Json:
        return obj("crypto.corp.example.com/v1", "LockedSecret", "mail-relay", spec={"encryptedData": {"login": text}})

    web = deployment(envFrom=[{"secretRef": {"name": "mail-relay"}}])
    app.deploy(web, sealed("QWdCZmlyc3Q="))
    app.apply(obj("v1", "Secret", "mail-relay", metadata=app.owned_by(target), stringData={"login": "old-value"}))
    app.set_status(target, {"observedGeneration": 1, "conditions": [condition("Synced", True, "Unsealed")]})
    app.settle("Synced", "Healthy", "Succeeded")
    app.push(web, sealed("QWdCc2Vjb25k"), message="Rotate the mail login")
    app.sync()
    clients.wait("the new text", lambda: live(app, target)["metadata"]["generation"] == 2)
    error = "no key could decrypt secret (login)"
    failed = condition("Synced", False, "ErrUnsealFailed", error)
    app.set_status(target, {"observedGeneration": 2, "conditions": [failed]})
    app.event(target, "ErrUnsealFailed", f"Failed to unseal: {error}")
    app.refresh()
    app.settle("Synced", "Healthy", "Succeeded")


# Crossplane


@scenario("crossplane-provider", "teams/returns")
def provider_cannot_create_an_app_whose_path_is_absent(app: App) -> None:
    """https://github.com/crossplane-contrib/provider-argocd/issues/209"""
    group, provider = "onboarding.corp.example.com", "delivery.corp.crossplane.io"
    install_definitions(
        crd(group, "Workspace"),
        crd(group, "XWorkspace", namespaced=False),
        crd(provider, "RemoteApp", namespaced=False),
    )
    name, now = f"{app.name}-w5n8c", stamp(time.time())
    claim = obj(f"{group}/v1", "Workspace", "returns", spec={"team": "returns"})
    app.deploy(claim)
    claim_at, composite_at = f"workspaces.{group}/returns", f"xworkspaces.{group}/{name}"
    lineage = {"composite": name, "claim-name": "returns", "claim-namespace": app.name}
    meta = {"labels": {f"crossplane.io/{key}": value for key, value in lineage.items()}}
    notes = {"composition-resource-name": "delivery", "external-create-pending": now, "external-create-failed": now}
    managed = obj(
        f"{provider}/v1",
        "RemoteApp",
        f"{name}-delivery",
        {f"crossplane.io/{key}": value for key, value in notes.items()},
        spec={"forProvider": {"path": "teams/returns"}, "providerConfigRef": {"name": "default"}},
    )
    links = {"claimRef": reference(claim) | {"namespace": app.name}, "resourceRefs": [reference(managed)]}
    composite = obj(f"{group}/v1", "XWorkspace", name, metadata=meta, spec=claim["spec"] | links)
    app.apply(composite)
    managed["metadata"] |= meta | app.owned_by(composite_at)
    app.apply(managed)
    bound = json.dumps({"spec": {"resourceRef": reference(composite)}})
    live(app, claim_at)
    app.kubectl("patch", claim_at, "--type=merge", "--field-manager=crossplane", "-p", bound)
    error = (
        "create failed: cannot create Argocd application: rpc error: code = InvalidArgument desc = application spec"
        " for returns is invalid: InvalidSpecError: Unable to generate manifests in teams/returns: rpc error:"
        " code = Unknown desc = teams/returns: app path does not exist"
    )
    synced = condition("Synced", True, "ReconcileSuccess")
    states = {
        f"remoteapps.{provider}/{name}-delivery": [
            condition("Ready", False, "Creating"),
            condition("Synced", False, "ReconcileError", error),
        ],
        composite_at: [synced, condition("Ready", False, "Creating", "Unready resources: delivery")],
        claim_at: [
            synced,
            condition("Ready", False, "Waiting", "Claim is waiting for composite resource to become Ready"),
        ],
    }
    for target, conditions in states.items():
        app.set_status(target, {"conditions": conditions})
    app.refresh()
    app.settle("Synced", "Healthy", "Succeeded")
