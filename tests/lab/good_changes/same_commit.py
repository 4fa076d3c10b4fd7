"""Changes that need something which the same commit creates, raises or relaxes."""

from copy import deepcopy

from tests.lab.custom_kinds import install, own_group
from tests.lab.good_changes.chain import annotate, chain, container_of, pod_of, web_image, workload
from tests.lab.manifests import argo, claim, config_map, crd, obj, stateful_set

ADMISSION = "admissionregistration.k8s.io/v1"


@chain
def new_dependencies(app):
    web = app.add(workload())
    app.start()

    app.add(obj("v1", "ServiceAccount", "web"))
    app.add(obj("scheduling.k8s.io/v1", "PriorityClass", app.name, value=10, preemptionPolicy="Never"))
    pod_of(web).update(serviceAccountName="web", priorityClassName=app.name)
    yield "account_and_priority_class"

    elsewhere = {"namespace": f"{app.name}-jobs"}
    worker, settings = workload("worker", envFrom=[{"configMapRef": {"name": "settings"}}]), config_map()
    worker["metadata"] |= elsewhere
    settings["metadata"] |= elsewhere
    app.add(obj("v1", "Namespace", elsewhere["namespace"]), worker, settings)
    yield "namespace_with_its_workload"

    definition = app.add(crd(own_group(app), "Queue"))
    fields = {"tier": {"type": "string", "enum": ["small"]}}
    first = definition["spec"]["versions"][0]
    first["schema"] = {
        "openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    }
    queue = app.add(obj(f"{own_group(app)}/v1", "Queue", "orders", spec={"tier": "small"}))
    yield "definition_with_its_first_object"

    # Within one wave, the API server can still drop the new field by the old schema.
    annotate(definition, sync_wave=-1)
    fields["tier"]["enum"].append("large")
    fields["retention"] = {"type": "string"}
    queue["spec"] = {"tier": "large", "retention": "7d"}
    yield "wider_schema_with_its_use"

    definition["spec"]["versions"].append(deepcopy(first) | {"name": "v2", "storage": False})
    queue["apiVersion"], queue["spec"]["retention"] = f"{own_group(app)}/v2", "14d"
    yield "new_version_of_a_kind"

    # Charts often give every object a namespace.
    rules = [{"apiGroups": [own_group(app)], "resources": ["queues"], "verbs": ["get"]}]
    app.add(obj("rbac.authorization.k8s.io/v1", "ClusterRole", app.name, metadata=elsewhere, rules=rules))
    yield "cluster_scoped_object_with_a_namespace"


def registry_policy(app, parameter):
    rule = {"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"]}
    images = "object.spec.template.spec.containers.all(c, c.image.matches(params.spec.allowed))"
    policy = {
        "paramKind": {key: parameter[key] for key in ("apiVersion", "kind")},
        "matchConstraints": {"resourceRules": [rule | {"resources": ["deployments"]}]},
        "validations": [{"expression": images, "message": "the image is not approved"}],
    }
    binding = {
        "policyName": app.name,
        "paramRef": {"name": "images", "namespace": app.name, "parameterNotFoundAction": "Allow"},
        "validationActions": ["Deny"],
        "matchResources": {"namespaceSelector": {"matchLabels": {"app": app.name}}},
    }
    return (
        obj(ADMISSION, "ValidatingAdmissionPolicy", app.name, argo(sync_wave=-1), spec=policy),
        obj(ADMISSION, "ValidatingAdmissionPolicyBinding", app.name, argo(sync_wave=-1), spec=binding),
    )


@chain
def admission_policy(app):
    # Once a policy with a ConfigMap as its parameter has been deleted, the API server serves no second one.
    api, web = install("policy.example.com", "Allowlist"), workload()
    images = obj(api, "Allowlist", "images", argo(sync_wave=-1), spec={"allowed": "/web:"})
    policy, binding = registry_policy(app, images)
    app.add(web, images, policy, binding)
    app.start()
    app.until_admission_says("not approved", image=web_image("1.0"))

    images["spec"]["allowed"], container_of(web)["image"] = "/web:|:1[.]0$", web_image("1.0")
    yield "policy_parameter_widened"

    policy["spec"]["validations"][0]["expression"] += " || object.metadata.name == 'web'"
    container_of(web)["image"] = web_image("1.1")
    yield "policy_relaxed"

    policy["spec"]["validations"][0]["expression"] = "false"
    binding["spec"]["validationActions"] = ["Warn"]
    container_of(web)["image"] = web_image("1.2")
    yield "policy_that_only_warns"


@chain
def storage(app):
    web = app.add(workload(spec={"strategy": {"type": "Recreate"}}))
    app.start()

    disks = obj("storage.k8s.io/v1", "StorageClass", app.name, provisioner="disk.example", allowVolumeExpansion=True)
    data = obj("v1", "PersistentVolumeClaim", "data", spec=claim(storage_class=app.name))
    app.add(disks, data)
    app.provision("data")
    pod_of(web)["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
    container_of(web)["volumeMounts"] = [{"name": "data", "mountPath": "/data"}]
    yield "storage_class_with_its_claim"

    data["spec"]["resources"]["requests"]["storage"] = "2Gi"
    yield "claim_expanded"

    annotate(data, sync_options="Prune=false", compare_options="IgnoreExtraneous")
    data["spec"]["resources"]["requests"]["storage"] = "2048Mi"
    yield "claim_protected_and_its_size_respelled"

    app.remove(data)
    del pod_of(web)["volumes"], container_of(web)["volumeMounts"]
    yield "protected_claim_leaves_git"

    del data["metadata"]["annotations"]
    app.add(data)
    yield "claim_returns_to_git"

    app.remove(data)
    yield "claim_deleted_on_purpose"

    template = {"metadata": {"name": "data"}, "spec": claim(storage_class=app.name)}
    app.add(stateful_set("db", {"volumeClaimTemplates": [template]}))
    app.provision("data-db-0")
    pod_of(web)["volumes"] = [{"name": "data", "persistentVolumeClaim": {"claimName": "data-db-0"}}]
    container_of(web)["volumeMounts"] = [{"name": "data", "mountPath": "/backup"}]
    yield "claim_that_a_new_stateful_set_makes"
