"""Changes to a Kustomize overlay and its base."""

from tests.lab.good_changes.chain import chain, container_of, from_secret, pod_of, web_image, workload
from tests.lab.manifests import obj, service


@chain
def kustomize_overlay(app):
    web = workload(image=web_image("1.0"), envFrom=[{"configMapRef": {"name": "settings"}}])
    settings = {"name": "settings", "literals": ["MODE=live"]}
    overlay = {"resources": ["base"], "configMapGenerator": [settings], "generatorOptions": {"immutable": True}}
    app.files = {
        "kustomization.yaml": overlay,
        "base/kustomization.yaml": {"resources": ["web.yaml", "service.yaml"]},
        "base/web.yaml": web,
        "base/service.yaml": service(),
    }
    app.start("PruneLast=true")

    name, tag = web_image("1.1").split(":")
    overlay["images"] = [{"name": name, "newTag": tag}]
    yield "kustomize_image"

    settings["literals"].append("REGION=eu")
    overlay["secretGenerator"] = [{"name": "db", "literals": ["password=example"]}]
    container_of(web)["env"] = [from_secret("db")]
    yield "kustomize_generated_names"

    overlay["labels"] = [{"pairs": {"team": "checkout"}, "includeTemplates": True}]
    yield "kustomize_labels_without_selectors"

    spread = {"maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "ScheduleAnyway"}
    patch = obj("apps/v1", "Deployment", "web", spec={"template": {"spec": {"topologySpreadConstraints": [spread]}}})
    pod_of(patch).update(
        nodeSelector={"kubernetes.io/os": "linux"}, tolerations=[{"key": "spot", "operator": "Exists"}]
    )
    policy = obj("networking.k8s.io/v1", "NetworkPolicy", "web", spec={"podSelector": {}, "ingress": [{}]})
    component = {"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"}
    component |= {"resources": ["policy.yaml"], "patches": [{"path": "patch.yaml"}]}
    app.files |= {"prod/kustomization.yaml": component, "prod/policy.yaml": policy, "prod/patch.yaml": patch}
    overlay["components"] = ["prod"]
    yield "kustomize_component"

    overlay["namePrefix"], overlay["labels"][0]["includeSelectors"] = "eu-", True
    yield "kustomize_prefix_with_new_selectors"

    overlay["replicas"] = [{"name": "web", "count": 0}]
    yield "kustomize_scaled_to_zero"
