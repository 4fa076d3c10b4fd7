"""The files of a Helm source, keys found without templates, and templates that cannot be followed."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.origins.helm.templates.terms import from_plain
from diagnostics.origins.helm.templates.yaml_terms import from_yaml, to_yaml
from diagnostics.origins.helm.values.keys import with_value
from tests.support.git.helm_releases import HelmApp

CHART = {"chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n", "chart/values.yaml": "mode: live\n"}
CONFIG = {"kind": "ConfigMap", "metadata": {"name": "web"}, "data": {"mode": "live"}}
BESIDE = ("README.md", "ci/test-values.yaml", "values-dev.yaml", "values-prod.yaml", "files/a.conf", "files/b.json")
ENVIRONMENTS = {"envs/shop.yaml": "", "envs/search.yaml": "", "envs/eu/a.yaml": "", "envs/eu/notes.txt": ""}


def with_template(value, **helm):
    template = f"kind: ConfigMap\nmetadata: {{name: web}}\ndata:\n  mode: {value}\n"
    return HelmApp(CHART | {f"chart/{name}": "" for name in BESIDE} | {"chart/templates/config.yaml": template}, helm)


def used(app):
    inputs = app.inputs()
    return {path for path in app.texts if any(each.covers(path) for each in inputs)} - {
        *CHART,
        "chart/templates/config.yaml",
    }


@pytest.mark.parametrize(
    ("value", "files"),
    [
        ("live", []),
        ('{{ .Files.Get "files/a.conf" }}', ["a.conf"]),
        ('{{ (.Files.Glob "files/**.json").AsConfig }}', ["b.json"]),
        ('{{ .Files.Get (printf "files/%s" .Values.mode) }}', ["a.conf", "b.json"]),
        ("{{ .Files.Get .Values.mode }}", ["a.conf", "b.json"]),
    ],
)
def test_of_the_files_beside_a_chart_only_those_count_that_it_reads(value, files):
    app = with_template(value, valueFiles=["values-prod.yaml"])
    assert used(app) == {"chart/values-prod.yaml", *(f"chart/files/{name}" for name in files)}


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("../envs/shop.yaml", {"envs/shop.yaml"}),
        ("/envs/$ARGOCD_APP_NAME.yaml", {"envs/shop.yaml"}),
        ("/envs/${ARGOCD_APP_NAMESPACE}.yaml", {"envs/shop.yaml"}),
        ("/envs/*.yaml", {"envs/shop.yaml", "envs/search.yaml"}),
        ("/envs/**/a.yaml", {"envs/eu/a.yaml"}),
        ("../../envs/shop.yaml", set()),
        ("https://example.com/envs/shop.yaml", set()),
    ],
)
def test_a_values_file_is_resolved_as_argo_cd_does(path, files):
    assert used(with_template("live", valueFiles=[path]).with_texts(ENVIRONMENTS)) == files


def test_a_missing_values_file_a_ref_and_a_file_parameter_count():
    helm = {"valueFiles": ["/envs/new.yaml"], "fileParameters": [{"name": "a", "path": "$values/envs/eu/notes.txt"}]}
    inputs = HelmApp(CHART, helm, packed=True).inputs()
    assert [each.path for each in inputs] == ["envs/new.yaml", "envs/eu/notes.txt"]


def test_a_local_dependency_counts_even_if_it_depends_on_its_parent():
    dependency = "apiVersion: v2\nname: {}\ndependencies: [{{name: {}, repository: 'file://../{}'}}]\n".format
    library = {"lib/Chart.yaml": dependency("lib", "web", "chart"), "lib/templates/_a.tpl": "", "lib/README.md": ""}
    app = with_template("live").with_texts(library | {"chart/Chart.yaml": dependency("web", "lib", "lib")})
    assert used(app) == {"lib/Chart.yaml", "lib/templates/_a.tpl"}


def test_the_parameters_that_image_updater_writes_win():
    file = "chart/.argocd-source-shop.yaml"
    text = "helm:\n  parameters:\n    - name: mode\n      value: live\n"
    app = with_template("{{ .Values.mode }}", parameters=[{"name": "mode", "value": "old"}]).with_texts({file: text})
    found = app.settings(CONFIG, "data", "mode")[0]
    assert (found.file, found.line, found.key) == (file, 4, "mode")
    assert app.place(CONFIG, {"data": {"mode": "test"}}).edit.texts == {file: text.replace("live", "test")}


def test_nothing_is_placed_under_a_file_that_cannot_be_seen():
    app = with_template("{{ .Values.mode }}", valueFiles=["values-prod.yaml", "https://example.com/more.yaml"])
    assert app.place(CONFIG, {"data": {"mode": "test"}}) is None


def test_an_object_that_the_chart_lacks_has_no_setting():
    assert with_template("{{ .Values.mode }}").settings(CONFIG | {"metadata": {"name": "other"}}, "data", "mode") == []


def test_a_template_that_disagrees_with_the_render_is_not_believed():
    assert with_template("{{ .Values.mode }}").settings(CONFIG | {"data": {"mode": "other"}}, "data", "mode") == []


def test_a_value_given_to_a_library_that_is_not_in_git_is_found_by_its_name():
    found = with_template('{{ include "common.mode" . }}').settings(CONFIG, "data", "mode")
    assert [(each.key, each.literal) for each in found] == [("mode", False)]


PROBE = ("spec", "template", "spec", "containers", 0, "readinessProbe", "periodSeconds")


@pytest.mark.parametrize(
    ("values", "keys"),
    [
        ("readinessProbe: {periodSeconds: 10}", ["readinessProbe.periodSeconds"]),
        ("worker: {readinessProbe: {periodSeconds: 10}}", ["worker.readinessProbe.periodSeconds"]),
        ("metrics: {readinessProbe: {periodSeconds: 10}}", []),
        ("livenessProbe: {periodSeconds: 10}", []),
        ("readinessProbe: {timeoutSeconds: 10}", []),
        ("replicas: 10", []),
        ("worker: {replicas: 1}\nserver: {readinessProbe: {periodSeconds: 10}}", []),
    ],
)
def test_an_equal_value_alone_is_no_evidence(values, keys):
    manifest = with_value({"kind": "Deployment", "metadata": {"name": "shop-worker"}}, PROBE, 10)
    app = HelmApp(CHART | {"prod.yaml": values}, {"valueFiles": ["/prod.yaml"]}, packed=True)
    found = app.settings(manifest, *PROBE[:4], "[0]", *PROBE[5:])
    assert [each.key for each in found] == [*keys, "targetRevision"]


@pytest.mark.parametrize(
    ("kind", "field", "value", "values"),
    [
        ("Service", "port", 9091, "service: {targetPort: 9091}"),
        ("Ingress", "host", "shop.example.com", "route: {host: shop.example.com}"),
        ("Pod", "serviceAccountName", "shop-redis-exporter", "service: {portName: redis-exporter}"),
    ],
)
def test_a_key_for_something_else_with_the_same_value_is_not_named(kind, field, value, values):
    manifest = {"kind": kind, "metadata": {"name": "shop-redis-exporter"}, "spec": {field: value}}
    app = HelmApp(CHART | {"prod.yaml": values}, {"valueFiles": ["/prod.yaml"]}, packed=True)
    assert [each.key for each in app.settings(manifest, "spec", field)] == ["targetRevision"]


def test_a_packed_dependencys_version_comes_last():
    chart = CHART["chart/Chart.yaml"] + "dependencies:\n  - name: redis\n    version: 1.2.3\n  - {name: db}\n"
    app = HelmApp({"chart/Chart.yaml": chart, "chart/values.yaml": "db: {mode: live}\nredis: {mode: live}\n"})
    manifest = CONFIG | {"metadata": {"name": "shop", "labels": {"helm.sh/chart": "redis-1.2.3"}}}
    found = app.settings(manifest, "data", "mode")
    assert [(each.key, each.line) for each in found] == [("redis.mode", 2), ("dependencies[redis].version", 6)]


@pytest.mark.parametrize(
    "value",
    [
        '{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}',
        "{{ range until 9999 }}{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}{{ end }}",
        "{{ $a := list 1 }}{{ range until 99 }}{{ $a = list $a $a }}{{ end }}{{ toYaml $a }}",
        "{{ $a := list 1 }}{{ range until 99 }}{{ $a = concat $a $a }}{{ end }}",
        '{{ $a := "a" }}{{ range until 99 }}{{ $a = print $a $a }}{{ end }}',
        '{{ $a := dict }}{{ $_ := set $a "a" $a }}{{ $a }}',
        '{{ regexMatch "(a+)+$" "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab" }}',
        "{{ " + "(" * 5000 + ")" * 5000 + " }}",
        "{{ /*" * 50_000,
    ],
    ids=range(9),
)
def test_a_template_that_would_never_end_is_given_up(value):
    assert not any(each.literal for each in with_template(value).settings(CONFIG, "data", "mode"))


WORDS = (
    *("{{", "}}", "{{- ", " -}}", "}}{{", "if", "else", "end", "range", "with", "define", "(", ")", "|", ":=", "$a"),
    *(".", ".Values", ".Values.mode", '"a"', "1", "nil", "include", "tpl", "default", "dict", "toYaml", "nindent"),
    *("printf", "index", "slice", ".Files.Get", "merge", "\n", ":", "*a", "&a", "["),
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=8))
def test_any_template_gives_only_settings_that_are_in_its_files(words):
    app = with_template("{{ " + " ".join(words) + " }}")
    assert all(each.file in app.texts for each in app.settings(CONFIG, "data", "mode"))
    placement = replace(app, helm={"valueFiles": ["values-prod.yaml"]}).place(CONFIG, {"data": {"mode": "test"}})
    assert placement is None or placement.setting.file in app.texts


TEXTS = st.text("ab1 .:#-'\"\n{é", max_size=6)
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(DATA)
def test_what_to_yaml_writes_reads_back_the_same(data):
    written = to_yaml(from_plain({"data": data, "last": 1}))
    assert len(written.char_marks()) == len(written.text)
    assert from_yaml(written)[0].plain() == {"data": data, "last": 1}
