"""Changes that just fit a quota, a LimitRange or a Pod Security level."""

from tests.lab import clients
from tests.lab.good_changes.chain import annotate, chain, container_of, finite_image, pod_of, web_image, workload
from tests.lab.manifests import argo, autoscaler, daemon_set, obj, service

ENFORCE = "pod-security.kubernetes.io/enforce"


def cpu(amount):
    return {"requests": {"cpu": amount}}


@chain
def quotas(app):
    hard = {"requests.cpu": "20m", "services": "1"}
    web, front = workload(resources=cpu("10m")), service()
    app.add(web, front, obj("v1", "ResourceQuota", "team", spec={"hard": hard}))
    main = container_of(web)
    app.start()

    main["image"] = web_image("1.0")
    pod_of(web)["initContainers"] = [{"name": "prepare", "image": finite_image("1.0"), "resources": cpu("10m")}]
    yield "surge_and_init_container_just_fit"

    web["spec"]["strategy"] = {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    main["resources"] = cpu("20m")
    yield "whole_quota_without_a_surge"

    hard.update({"requests.cpu": "60m", "services": "2"})
    main["resources"] = cpu("40m")
    admin = app.add(service("admin"))
    yield "quota_raised_with_its_use"

    admin["metadata"]["name"] = "backoffice"
    yield "object_renamed_in_a_full_quota"

    main["resources"] = cpu("10m")
    worker = app.add(workload("worker", argo(sync_wave=1), resources=cpu("50m")))
    yield "quota_moves_between_workloads"

    app.remove(worker)
    defaults = {"type": "Container", "defaultRequest": {"cpu": "10m"}, "default": {"cpu": "20m"}, "max": {"cpu": "20m"}}
    app.add(obj("v1", "LimitRange", "team", spec={"limits": [defaults]}))
    del main["resources"]
    yield "limit_range_supplies_what_the_quota_demands"

    defaults["max"]["cpu"], main["resources"] = "50m", {"limits": {"cpu": "50m"}}
    yield "limit_range_raised_with_its_use"

    app.apply(obj("v1", "ResourceQuota", "batch", spec={"hard": {"pods": "0"}, "scopes": ["Terminating"]}))
    main["image"] = web_image("1.1")
    yield "full_quota_of_another_scope"


@chain
def full_quota(app):
    hard = {"requests.cpu": "40m"}
    web, worker = workload(resources=cpu("10m")), workload("worker", resources=cpu("30m"))
    quota = obj("v1", "ResourceQuota", "team", spec={"hard": hard})
    app.add(web, worker, quota)
    main = container_of(web)
    app.start()

    app.remove(worker)
    main["resources"] = cpu("30m")
    yield "surge_in_the_room_of_a_pruned_workload"

    annotate(web, sync_options="Replace=true,Force=true")
    main["image"] = web_image("1.0")
    yield "workload_recreated_without_room_to_surge"

    windows = app.add(daemon_set(pod={"nodeSelector": {"kubernetes.io/os": "windows"}}, resources=cpu("20m")))
    del web["metadata"]["annotations"]
    yield "daemon_set_for_no_node_beyond_the_quota"

    app.remove(windows)
    app.apply(cache := workload("cache", resources=cpu("10m")))
    app.wait("its pod", lambda: clients.get("deployment/cache", app.name)["status"]["readyReplicas"])
    app.add(cache)
    yield "running_workload_is_adopted_in_a_full_quota"

    app.remove(cache)
    annotate(quota, sync_wave=1)
    hard["requests.cpu"], main["resources"] = "10m", cpu("10m")
    yield "quota_lowered_after_the_rollout"


@chain
def defaulted_requests(app):
    web, early = workload(spec={"strategy": {"type": "Recreate"}}), argo(sync_wave=-1)
    defaults = {"type": "Container", "defaultRequest": {"cpu": "20m"}}
    app.add(web, obj("v1", "ResourceQuota", "team", early, spec={"hard": {"requests.cpu": "20m"}}))
    app.add(obj("v1", "LimitRange", "team", early, spec={"limits": [defaults]}))
    app.start()

    defaults["defaultRequest"]["cpu"], web["spec"]["replicas"] = "10m", 2
    container_of(web)["image"] = web_image("1.0")
    yield "more_pods_with_a_smaller_default"


@chain
def pod_security(app):
    labels = {"app": app.name, "pod-security.kubernetes.io/warn": "restricted"}
    web, namespace = workload(), obj("v1", "Namespace", app.name, metadata={"labels": labels})
    app.add(web, namespace)
    main = container_of(web)
    app.start()

    main["securityContext"] = {"capabilities": {"add": ["NET_ADMIN"]}}
    yield "pod_security_that_only_warns"

    labels[ENFORCE] = "restricted"
    pod_of(web)["securityContext"] = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    capabilities = {"drop": ["ALL"], "add": ["NET_BIND_SERVICE"]}
    main["securityContext"] = {"allowPrivilegeEscalation": False, "capabilities": capabilities}
    yield "restricted_level_with_a_pod_that_meets_it"

    pod_of(web)["volumes"] = [{"name": "scratch", "emptyDir": {}, "readOnly": False}]
    app.stays_out_of_sync, app.expected_cause = True, "drift-defaults"
    yield "unknown_field_of_a_volume_at_the_restricted_level"

    app.stays_out_of_sync, app.expected_cause = False, ""
    labels[ENFORCE] = "privileged"
    pod_of(web)["volumes"] = [{"name": "logs", "hostPath": {"path": "/var/log"}}]
    main["volumeMounts"] = [{"name": "logs", "mountPath": "/host/log"}]
    yield "level_relaxed_with_a_pod_that_needs_it"

    del web["spec"]["replicas"]
    main["resources"] = cpu("10m")
    app.add(autoscaler(1))
    # The lab has no metrics API.
    app.expected_cause = "hpa-no-metrics"
    yield "autoscaler_takes_over_the_replicas"
