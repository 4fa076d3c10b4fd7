"""The keys that the Helm tool names, and its edits, checked by the real `helm template`."""

from dataclasses import replace

import pytest

from diagnostics.model.doc import Doc
from diagnostics.origins.helm.tool import HelmTool
from diagnostics.origins.helm.values.keys import parameter_key, with_value
from diagnostics.origins.model import RenderedField
from diagnostics.text.yaml import nodes, splicing
from diagnostics.text.yaml.values import merged
from tests.lab.public_chart import chart_yaml, public_chart
from tests.support.git.helm_releases import HelmApp, field_at

WEB, CACHE = ("Deployment", "web"), ("Deployment", "cache")
CONTAINER = ("spec", "template", "spec", "containers", "[web]")
TEMPLATE = "chart/templates/deployment.yaml"
WAVE = {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": "1"}}}
PROBED = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  {{- with .Values.commonAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicas }}
  {{- end }}
  template:
    spec:
      containers:
        - name: web
          {{- $image := .Values.image }}
          image: {{ printf "%s/%s:%s" (.Values.global.registry | default $image.registry) $image.name $image.tag }}
          env:
            {{- range $name, $value := .Values.env }}
            - name: {{ $name }}
              value: {{ tpl $value $ | quote }}
            {{- end }}
          livenessProbe:
            tcpSocket:
              port: 8080
          readinessProbe: {{- toYaml .Values.readinessProbe | nindent 12 }}
          {{- if .Values.startupProbe.enabled }}
          startupProbe: {{- omit .Values.startupProbe "enabled" | toYaml | nindent 12 }}
          {{- end }}
        {{- with .Values.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
"""
PROBED_VALUES = """\
global: {}
replicas: 2
autoscaling: {enabled: false}
image: {registry: registry.example, name: shop/web, tag: 1.4.0}
region: eu
env:
  BUCKET: "shop-{{ .Values.region }}"
readinessProbe:
  httpGet: {path: /ready, port: 8080}
startupProbe: {enabled: false, periodSeconds: 10, failureThreshold: 3}
sidecars:
  - name: proxy
    image: registry.example/proxy:2
    env: [{name: UPSTREAM, value: hunter2}]
  - {name: logs, image: "registry.example/logs:3"}
"""


def public(values="", **helm):
    texts = {f"chart/{path}": text for path, text in public_chart().items()}
    return HelmApp(texts | {"envs/prod.yaml": values}, {"valueFiles": ["/envs/prod.yaml"]} | helm)


def probed(values="", **helm):
    return public(values, **helm).with_texts(
        {
            TEMPLATE: PROBED,
            "chart/values.yaml": PROBED_VALUES + "config: {}\n",
            "chart/templates/tests/connection.yaml": "",
        }
    )


def for_container(name="web", **fields):
    return {"spec": {"template": {"spec": {"containers": [{"name": name, **fields}]}}}}


def place_of(setting):
    return f"{setting.file}:{setting.line} {setting.key}" if setting.file else ".".join(setting.in_application[2:])


def with_another(app, setting, value):
    if setting.file:
        steps = [part if isinstance(part, str) else f"[{part}]" for part in parameter_key(setting.key)]
        return app.with_texts({setting.file: splicing.set_value(app.texts[setting.file], 0, steps, value)})
    option, *steps = setting.in_application[setting.in_application.index("helm") + 1 :]
    if option == "values":
        return replace(app, helm=app.helm | {option: splicing.set_value(app.helm[option], 0, steps, value)})
    patch = (
        [{"name": steps[0][1:-1], "value": value}] if option == "parameters" else with_value({}, tuple(steps), value)
    )
    return replace(app, helm=merged(app.helm, {option: patch}))


TAG = "image:\n  tag: 2.0.0\n"
INLINE = {"image": {"tag": "2.0.0"}}
PARAMETERS = [{"name": "image.tag", "value": "2.0.0"}]
IMAGE = (WEB, (*CONTAINER, "image"))
CACHE_IMAGE = (CACHE, (*CONTAINER[:-1], "[cache]", "image"))
ALIASED = chart_yaml().replace("condition: cache.enabled", "alias: store")
GLOBAL = public_chart()["charts/cache/templates/deployment.yaml"].replace(".Values.image", ".Values.global.image")
KEYS = {
    "appVersion": (public(), *IMAGE, "chart/Chart.yaml:4 appVersion"),
    "a file": (public(TAG), *IMAGE, "envs/prod.yaml:2 image.tag"),
    "as people save it": (public("\ufeff---\r\nimage:\r\n  tag: 2.0.0"), *IMAGE, "envs/prod.yaml:3 image.tag"),
    "a later file": (
        public(TAG, valueFiles=["/envs/prod.yaml", "../eu.yaml"]).with_texts({"eu.yaml": TAG}),
        *IMAGE,
        "eu.yaml:2 image.tag",
    ),
    "values": (replace(public(TAG), helm={"values": TAG}), *IMAGE, "helm.values.image.tag"),
    "valuesObject": (public(TAG, valuesObject=INLINE), *IMAGE, "helm.valuesObject.image.tag"),
    "a parameter": (
        public(TAG, valuesObject=INLINE, parameters=PARAMETERS),
        *IMAGE,
        "helm.parameters.[image.tag].value",
    ),
    "null": (public(TAG, valuesObject={"image": {"tag": None}}), *IMAGE, "chart/Chart.yaml:4 appVersion"),
    "a subchart": (public(), *CACHE_IMAGE, "chart/charts/cache/values.yaml:1 image"),
    "an alias": (
        public("cache: {image: 'a:1'}\nstore: {image: 'a:1'}\n").with_texts({"chart/Chart.yaml": ALIASED}),
        *CACHE_IMAGE,
        "envs/prod.yaml:2 store.image",
    ),
    "global": (
        public("cache: {global: {image: 'a:1'}}\nglobal: {image: 'a:1'}\n").with_texts(
            {"chart/charts/cache/templates/deployment.yaml": GLOBAL}
        ),
        *CACHE_IMAGE,
        "envs/prod.yaml:2 global.image",
    ),
    "toYaml": (
        public("resources:\n  requests: {memory: 1Gi}\n  limits: {memory: 1Gi}\n"),
        WEB,
        (*CONTAINER, "resources", "limits", "memory"),
        "envs/prod.yaml:3 resources.limits.memory",
    ),
    "range and tpl": (probed("region: us\n"), WEB, (*CONTAINER, "env", "[BUCKET]", "value"), "envs/prod.yaml:1 region"),
    "printf": (probed("global: {registry: mirror.example}\n"), *IMAGE, "chart/values.yaml:4 image.tag"),
    "packed": (replace(public("other: {tag: 2.0.0}\n" + TAG), packed=True), *IMAGE, "envs/prod.yaml:3 image.tag"),
    "a packed dependency": (
        replace(public("image: {tag: '7'}\ncache: {image: 'redis:7'}\n"), hidden=("chart/charts/",)),
        *CACHE_IMAGE,
        "envs/prod.yaml:2 cache.image",
    ),
}


@pytest.mark.parametrize(("app", "name", "path", "place"), KEYS.values(), ids=KEYS)
def test_changing_the_key_that_is_named_changes_the_field(app, name, path, place):
    found = app.settings(app.render()[name], *path)
    assert place in [place_of(each) for each in found[: 2 if "BUCKET" in str(path) else 1]]
    setting = next(each for each in found if place_of(each) == place)
    assert "changed" in field_at(with_another(app, setting, "changed").render()[name], path)


def test_a_literal_is_the_templates_line_and_an_absent_field_its_key():
    app = probed("autoscaling: {enabled: true}\nreadinessProbe: {httpGet: {path: null}}\n")
    web = app.render()[WEB]
    port = app.settings(web, *CONTAINER, "livenessProbe", "tcpSocket", "port")[0]
    assert (port.file, port.line, port.literal) == ("chart/templates/deployment.yaml", 25, True)
    assert place_of(app.settings(web, "spec", "replicas")[0]) == "envs/prod.yaml:1 autoscaling.enabled"
    removed = app.settings(web, *CONTAINER, "readinessProbe", "httpGet", "path")[0]
    assert place_of(removed) == "envs/prod.yaml:2 readinessProbe.httpGet.path"
    absent = app.settings(web, *CONTAINER, "readinessProbe", "timeoutSeconds")[0]
    assert (absent.file, absent.key, absent.present) == ("envs/prod.yaml", "readinessProbe.timeoutSeconds", False)


PORT = for_container(readinessProbe={"httpGet": {"port": 9090}})
STARTUP = for_container(startupProbe={"tcpSocket": {"port": 8080}, "periodSeconds": 10, "failureThreshold": 30})
OWN_PORT = "# Ours.\nreadinessProbe:\n  httpGet:\n    port: 8081  # the admin port\n"
PLACES = {
    "its own file": (probed("replicas: 3\n"), PORT, "envs/prod.yaml"),
    "an empty file": (probed(), PORT, "envs/prod.yaml"),
    "not the shared file": (
        probed(valueFiles=["/common.yaml", "/envs/prod.yaml", "/secrets.yaml"]).with_texts(
            {"common.yaml": OWN_PORT, "secrets.yaml": "a: b\n"}
        ),
        PORT,
        "envs/prod.yaml",
    ),
    "a chart of its own": (probed(valueFiles=[]), PORT, "chart/values.yaml"),
    "valuesObject": (probed(valuesObject={"readinessProbe": {"httpGet": {"port": 1}}}), PORT, ""),
    "values": (replace(probed(), helm={"values": OWN_PORT}), PORT, ""),
    "a parameter": (probed(parameters=[{"name": "readinessProbe.httpGet.port", "value": "1"}]), PORT, ""),
    "a switch": (probed(), STARTUP, "envs/prod.yaml"),
    "a part of an image": (probed(), for_container(image="mirror.example/shop/web:1.4.0"), "envs/prod.yaml"),
    "a tag that was appVersion": (public(), for_container(image="registry.example/shop/web:2"), "envs/prod.yaml"),
    "a list of the chart's": (probed(), for_container("logs", image="registry.example/logs:4"), "envs/prod.yaml"),
    "an annotation": (probed(), WAVE, "envs/prod.yaml"),
    "packed": (replace(probed(OWN_PORT), packed=True), PORT, "envs/prod.yaml"),
    "a literal": (probed(), for_container(livenessProbe={"tcpSocket": {"port": 9090}}), TEMPLATE),
    "no value for a probe": (public(), STARTUP, TEMPLATE),
    "no value for an annotation": (public(), WAVE, TEMPLATE),
}


@pytest.mark.parametrize(("app", "patch", "file"), PLACES.values(), ids=PLACES)
def test_a_placement_changes_exactly_the_patchs_fields(app, patch, file):
    before = app.render()
    placement = app.place(before[WEB], patch)
    assert placement.setting.file == file
    assert app.with_placement(placement).render() == before | {WEB: merged(before[WEB], patch)}
    assert "hunter2" not in placement.text
    if file == "envs/prod.yaml" and not placement.text.startswith("#"):
        pasted = replace(app, helm=app.helm | {"valuesObject": nodes.documents(placement.text)[0].value})
        assert pasted.render()[WEB] == merged(before[WEB], patch)


def test_an_edit_keeps_the_other_lines_and_their_comments():
    app = probed(OWN_PORT)
    placement = app.place(app.render()[WEB], PORT)
    assert placement.edit.texts == {"envs/prod.yaml": OWN_PORT.replace("8081", "9090")}
    assert placement.text == "readinessProbe:\n  httpGet:\n    port: 9090\n"


def test_a_value_that_reaches_other_objects_is_not_used():
    shared = "  {{- with .Values.commonAnnotations }}\n  annotations: {{ toJson . }}\n  {{- end }}\ndata:"
    config = public_chart()["templates/configmap.yaml"].replace("\ndata:", f"\n{shared}")
    app = probed().with_texts({"chart/templates/configmap.yaml": config})
    placement = app.place(app.render()[WEB], WAVE)
    assert (placement.setting.file, placement.edit) == (TEMPLATE, None)


def test_a_value_that_the_charts_schema_forbids_is_not_used():
    schema = '{"properties": {"readinessProbe": {"additionalProperties": false, "properties": {"httpGet": {}}}}}'
    app = probed().with_texts({"chart/values.schema.json": schema})
    web = app.render()[WEB]
    assert app.place(web, for_container(readinessProbe={"timeoutSeconds": 5})).edit is None
    assert app.place(web, PORT).edit


def test_without_templates_nothing_is_placed_that_the_values_do_not_show():
    app = replace(probed("service: {port: 8080}\n"), packed=True)
    web = app.render()[WEB]
    assert [app.place(web, patch) for patch in (PORT, STARTUP, WAVE)] == [None, None, None]


APPLICATIONS = """\
{{- range $name, $app := .Values.apps }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ $name }}
spec:
  source:
    helm:
      values: |
        {{- toYaml $app.values | nindent 8 }}
  {{- with $app.ignoreDifferences }}
  ignoreDifferences: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
"""


def test_a_chart_of_applications_gives_each_its_own_keys():
    apps = "".join(f"  app{index}:\n    values: {{replicas: 2, image: {{tag: '1'}}}}\n" for index in range(10))
    app = public(f"apps:\n{apps}").with_texts({"chart/templates/apps.yaml": APPLICATIONS})
    before, name = app.render(), ("Application", "app9")
    wanted = RenderedField(Doc(before[name]), ("spec", "source", "helm", "values", "image", "tag"), "1")
    found = HelmTool().settings(app.sources, app.sources.sources[0], wanted)
    assert place_of(found[0]) == "envs/prod.yaml:21 apps.app9.values.image.tag"
    patch = {"spec": {"ignoreDifferences": [{"kind": "Deployment", "jsonPointers": ["/spec/replicas"]}]}}
    after = app.with_placement(app.place(before[name], patch)).render()
    assert after == before | {name: merged(before[name], patch)}
