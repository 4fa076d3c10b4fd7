"""Changes to a Helm chart and its values."""

import yaml

from tests.lab.good_changes.chain import chain, finite_job, from_secret, secret, web_image
from tests.lab.manifests import chart, config_map, obj

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.name }}
  labels:
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
spec:
  selector:
    matchLabels:
      app: {{ .Values.name }}
  template:
    metadata:
      labels:
        app: {{ .Values.name }}
        helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
      annotations:
        checksum/settings: {{ toJson .Values.settings | sha256sum }}
    spec:
      containers:
        - name: web
          image: {{ required "image is required" .Values.image }}
          envFrom:
            - configMapRef:
                name: {{ .Values.name }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.name }}
data: {{ toJson .Values.settings }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.name }}
spec:
  selector:
    app: {{ .Values.name }}
  ports:
    - port: 80
      targetPort: 8080
"""
MONITOR = """\
{{- if .Capabilities.APIVersions.Has "metrics.absent.example/v1" }}
apiVersion: metrics.absent.example/v1
kind: Monitor
metadata:
  name: web
{{- end }}
"""


def hook(events, weight=0):
    return {"helm.sh/hook": events, "helm.sh/hook-weight": str(weight)}


@chain
def helm_chart(app):
    values = {"name": "web", "image": web_image("1.0"), "settings": {"mode": "live"}}
    app.files = chart(web=DEPLOYMENT) | {"values.yaml": values}
    app.start()

    values["image"] = web_image("1.1")
    yield "helm_image"

    values["settings"]["region"] = "eu"
    app.files["Chart.yaml"] = about = yaml.safe_load(app.files["Chart.yaml"]) | {"version": "2.0.0"}
    yield "helm_chart_version_and_settings"

    app.files["templates/monitor.yaml"] = MONITOR
    for name, events in (("test", "test"), ("goodbye", "post-delete"), ("undo", "pre-rollback")):
        app.files[f"templates/{name}.yaml"] = finite_job(name, hook(events), env=[from_secret("test-account")])
    yield "helm_hooks_and_templates_that_a_sync_skips"

    about["dependencies"] = [{"name": "cache", "version": "1.0.0", "condition": "cache.enabled"}]
    app.files["charts/cache/Chart.yaml"] = {"apiVersion": "v2", "name": "cache", "version": "1.0.0"}
    app.files["charts/cache/templates/all.yaml"] = {
        "apiVersion": "v1",
        "kind": "List",
        "items": [config_map("cache"), obj("v1", "ServiceAccount", "cache")],
    }
    values["cache"] = {"enabled": True}
    yield "helm_subchart_with_a_list"

    values["name"], values["cache"]["enabled"] = "storefront", False
    yield "helm_release_renamed"

    events = "pre-install,pre-upgrade"
    app.files["templates/credentials.yaml"] = secret("migrate", hook(events, -5))
    app.files["templates/migrate.yaml"] = finite_job("migrate", hook(events), env=[from_secret("migrate")])
    values["image"] = web_image("1.2")
    yield "helm_hooks_ordered_by_weight"
