"""Changes that a server-side dry run refuses, or that look immutable, and that Argo CD's sync applies."""

import yaml

from tests.lab import clients
from tests.lab.good_changes.chain import (
    RBAC,
    annotate,
    chain,
    container_of,
    finite_image,
    finite_job,
    from_secret,
    pod_of,
    secret,
    web_image,
    workload,
)
from tests.lab.manifests import argo, config_map, obj, probe, service, stateful_set

RECREATE = "Replace=true,Force=true"


@chain
def client_side_merges(app):
    web = workload(
        image=web_image("1.0"),
        env=[{"name": "PASSWORD", "value": "example"}],
        ports=[{"name": "http", "containerPort": 8080}],
        readinessProbe=probe(),
        volumeMounts=[{"name": "settings", "mountPath": "/etc/web"}],
        pod={"volumes": [{"name": "settings", "emptyDir": {}}]},
    )
    front = service(ports=[{"name": "http", "port": 80, "targetPort": "http"}], type="NodePort")
    budget = obj("policy/v1", "PodDisruptionBudget", "web", spec={"selector": web["spec"]["selector"]})
    budget["spec"]["minAvailable"] = 0
    app.add(web, front, budget)
    main = container_of(web)
    app.start()

    main["readinessProbe"] = {"tcpSocket": {"port": 8080}}
    yield "probe_type"

    app.add(secret("db"))
    main["env"] = [from_secret("db") | {"name": "PASSWORD"}]
    yield "value_to_value_from"

    web["spec"]["strategy"] = {"type": "Recreate"}
    yield "strategy_recreate"

    app.add(config_map())
    pod_of(web)["volumes"] = [{"name": "settings", "configMap": {"name": "settings"}}]
    yield "volume_type"

    main["ports"][0]["containerPort"] = 9090
    front["spec"]["ports"][0]["port"] = 8000
    yield "port_numbers_under_the_same_names"

    del front["spec"]["type"], budget["spec"]["minAvailable"]
    budget["spec"]["maxUnavailable"] = 1
    yield "service_type_and_kind_of_budget"

    pod_of(web)["progressDeadlineSeconds"] = 300
    app.stays_out_of_sync, app.expected_cause = True, "drift-defaults"
    yield "unknown_field"

    del pod_of(web)["progressDeadlineSeconds"]
    app.stays_out_of_sync, app.expected_cause = False, ""
    web["metadata"]["creationTimestamp"], web["status"] = None, {}
    pod_of(web).update(nodeSelector=None, tolerations=[], affinity={})
    main["resources"] = {"requests": {"cpu": 0.01, "memory": "0.125Gi"}, "limits": {"cpu": 1, "memory": "128Mi"}}
    yield "nulls_and_unusual_quantities"

    main["env"] += [{"name": "LOG_LEVEL", "value": "info"}, {"name": "LOG_LEVEL", "value": "debug"}]
    yield "repeated_env_name"


@chain
def immutable_fields(app):
    web, front, settings, seed = workload(), service(), config_map(), finite_job("seed")
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "view"}
    binding = obj(f"{RBAC}/v1", "RoleBinding", "web", roleRef=role)
    binding["subjects"] = [{"kind": "ServiceAccount", "name": "default", "namespace": app.name}]
    app.add(web, front, settings, seed, binding)
    app.start()

    annotate(web, sync_options=RECREATE)
    labels = {"app.kubernetes.io/name": "web"}
    web["spec"]["selector"]["matchLabels"] = web["spec"]["template"]["metadata"]["labels"] = labels
    front["spec"]["selector"] = labels
    yield "selector_under_replace_and_force"

    del web["metadata"]["annotations"]
    annotate(seed, sync_options="Force=true")
    container_of(seed)["image"] = finite_image("1.1")
    yield "job_image_under_force_alone"

    app.remove(seed)
    app.add(finite_job("seed-2"))
    yield "job_under_a_new_name"

    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}]
    app.add(obj(f"{RBAC}/v1", "Role", "web", rules=rules))
    role.update(kind="Role", name="web")
    yield "role_of_a_binding"

    settings.update(immutable=True, data={"mode": "frozen"})
    yield "config_map_edited_and_made_immutable"

    annotate(front, sync_options=RECREATE)
    annotate(settings, sync_options=RECREATE)
    front["spec"]["clusterIP"], settings["data"]["mode"] = "None", "thawed"
    yield "headless_service_and_immutable_data_recreated"

    app.remove(web)
    front["spec"]["selector"] = {"app": "web"}
    database = app.add(stateful_set("web"))
    yield "deployment_to_stateful_set"

    container_of(database)["image"] = web_image("1.1")
    database["spec"].update(minReadySeconds=1, persistentVolumeClaimRetentionPolicy={"whenDeleted": "Retain"})
    # Spelling out a default changes nothing.
    database["spec"]["podManagementPolicy"] = "OrderedReady"
    yield "mutable_fields_of_a_stateful_set"

    app.add(config_map("dashboards", argo(sync_options="ServerSideApply=true"), panels="panel " * 50_000))
    yield "too_large_for_client_side_apply"


@chain
def server_side_apply(app):
    web = app.add(workload(readinessProbe=probe()))
    scratch = {"volumes": [{"name": "scratch", "emptyDir": {}}]}
    # Argo CD would take over, and so remove, what `kubectl apply` had set.
    outside = [workload(name, spec={"replicas": 0}, pod=scratch) for name in ("legacy", "agent")]
    clients.kubectl("-n", app.name, "create", "-f", "-", stdin=yaml.safe_dump_all(outside))
    labels = {"app": app.name, "pod-security.kubernetes.io/enforce": "baseline"}
    app.add(obj("v1", "Namespace", app.name, metadata={"labels": labels}))
    app.start("ServerSideApply=true")

    container_of(web)["readinessProbe"] = {"tcpSocket": {"port": 8080}}
    yield "probe_type_applied_server_side"

    app.kubectl("set", "image", "deployment/web", f"web={web_image('1.1')}")
    container_of(web)["image"] = web_image("1.2")
    yield "field_of_another_manager"

    app.add(obj("apps/v1", "Deployment", "legacy", argo(sync_options="Validate=false"), spec={"minReadySeconds": 5}))
    yield "partial_manifest_of_an_outside_object"

    mount = {"name": "agent", "volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}]}
    part = {"template": {"spec": {"containers": [mount]}}}
    app.add(obj("apps/v1", "Deployment", "agent", argo(sync_options="Validate=false"), spec=part))
    yield "partial_manifest_that_mounts_a_live_volume"

    del labels["pod-security.kubernetes.io/enforce"]
    container_of(web)["securityContext"] = {"capabilities": {"add": ["NET_ADMIN"]}}
    yield "pod_security_label_removed_server_side"


@chain
def ignored_differences(app):
    web, seed = workload(), finite_job("seed")
    app.add(web, seed, obj("v1", "ResourceQuota", "pods", spec={"hard": {"pods": "3"}}), secret("session"))
    ignored = [
        {"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]},
        {"group": "batch", "kind": "Job", "jqPathExpressions": [".spec.template.spec.containers[].image"]},
        {"kind": "Secret", "name": "session", "jsonPointers": ["/data"]},
    ]
    app.start("RespectIgnoreDifferences=true", ignoreDifferences=ignored)

    web["spec"]["replicas"], container_of(web)["image"] = 10, web_image("1.1")
    yield "ignored_replicas_beyond_the_quota"

    app.kubectl("patch", "secret/session", "-p", '{"stringData": {"signing-key": "example"}}')
    container_of(web)["env"] = [from_secret("session", "signing-key")]
    yield "key_that_a_controller_fills_in"

    app.expected_cause = "change-skipped"
    container_of(seed)["image"] = finite_image("1.1")
    yield "ignored_immutable_field"


@chain
def only_what_is_out_of_sync(app):
    seed, settings = finite_job("seed"), config_map()
    app.add(seed, settings)
    ignored = [{"group": "batch", "kind": "Job", "jsonPointers": ["/spec/template"]}]
    app.start("ApplyOutOfSyncOnly=true", ignoreDifferences=ignored)

    app.expected_cause = "change-skipped"
    container_of(seed)["image"], settings["data"]["mode"] = finite_image("1.1"), "quiet"
    yield "ignored_immutable_field_of_an_object_that_is_not_applied"
