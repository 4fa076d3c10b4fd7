"""Builders for the manifests that scenarios deploy."""

import time
from datetime import UTC, datetime
from typing import Any

from diagnostics.model.base import Json

WEB = "registry.example/shop/web:1.4.0"
RANDOM_PASSWORD = (
    "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  password: {{ randAlpha 16 | b64enc }}\n"
)


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def crd(group: str, kind: str, version: str = "v1", *, namespaced: bool = True, status: bool = True) -> Json:
    """A CustomResourceDefinition that accepts any fields."""
    plural = kind.lower() + "s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"name": version, "served": True, "storage": True, "schema": schema}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced" if namespaced else "Cluster",
            "names": {"kind": kind, "plural": plural},
            "versions": [served | ({"subresources": {"status": {}}} if status else {})],
        },
    }


def obj(api: str, kind: str, name: str, annotations: Json | None = None, **body: Any) -> Json:
    meta = {"name": name} | ({"annotations": annotations} if annotations else {}) | body.pop("metadata", {})
    return {"apiVersion": api, "kind": kind, "metadata": meta, **body}


def argo(**annotations: object) -> Json:
    """argo(sync_wave=1) gives the annotation argocd.argoproj.io/sync-wave."""
    return {f"argocd.argoproj.io/{key.replace('_', '-')}": str(value) for key, value in annotations.items()}


def template(name: str, pod: Json | None = None, **container: Any) -> Json:
    containers = [{"name": name, "image": WEB} | container]
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": containers} | (pod or {})}


def deployment(
    name: str = "web",
    annotations: Json | None = None,
    spec: Json | None = None,
    pod: Json | None = None,
    **container: Any,
) -> Json:
    body = {"replicas": 2, "selector": {"matchLabels": {"app": name}}, "template": template(name, pod, **container)}
    return obj("apps/v1", "Deployment", name, annotations, spec=body | (spec or {}))


def stateful_set(name: str = "db", spec: Json | None = None, **container: Any) -> Json:
    return deployment(name, spec={"serviceName": name, "replicas": 1} | (spec or {}), **container) | {
        "kind": "StatefulSet"
    }


def job(name: str, annotations: Json | None = None, **container: Any) -> Json:
    spec = {"backoffLimit": 0, "template": template(name, {"restartPolicy": "Never"}, **container)}
    return obj("batch/v1", "Job", name, annotations, spec=spec)


def config_map(name: str = "settings", annotations: Json | None = None, **data: str) -> Json:
    return obj("v1", "ConfigMap", name, annotations, data=data or {"mode": "live"})


def claim(size: str = "1Gi", storage_class: str = "standard") -> Json:
    return {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": storage_class,
        "resources": {"requests": {"storage": size}},
    }


def probe(port: int = 8080, **settings: int) -> Json:
    return {"httpGet": {"path": "/healthz", "port": port}, **settings}


def condition(kind: str, status: bool, reason: str, message: str = "") -> Json:
    return {
        "type": kind,
        "status": str(status),
        "reason": reason,
        "message": message,
        "lastTransitionTime": stamp(time.time()),
    }


def chart(**templates: str) -> dict[str, str]:
    """The files of a Helm chart."""
    files = {f"templates/{name}.yaml": text for name, text in templates.items()}
    return {"Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n", **files}


def config_map_yaml(value: str) -> str:
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  value: {value}\n"


def service(name: str = "web", **spec: Any) -> Json:
    ports = [{"port": 80, "targetPort": 8080}]
    return obj("v1", "Service", name, spec={"selector": {"app": "web"}, "ports": ports} | spec)


def daemon_set(name: str = "agent", pod: Json | None = None, **container: Any) -> Json:
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template(name, pod, **container)}
    return obj("apps/v1", "DaemonSet", name, spec=spec)


def autoscaler(least: int = 2) -> Json:
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": target, "minReplicas": least, "maxReplicas": 8}
    return obj("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=spec)


def reference(item: Json) -> Json:
    return {"apiVersion": item["apiVersion"], "kind": item["kind"], "name": item["metadata"]["name"]}
