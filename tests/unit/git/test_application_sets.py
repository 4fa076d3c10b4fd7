"""What an ApplicationSet generates, and which key gives a setting of one app."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.errors import RefusedError
from diagnostics.model.doc import Doc
from diagnostics.origins.application_sets.generated import generated_apps, own_app
from diagnostics.origins.application_sets.patches import set_patch
from diagnostics.origins.application_sets.provenance import spots_of
from diagnostics.origins.application_sets.templates import fill
from diagnostics.origins.application_sets.unknowns import has_unknown
from diagnostics.origins.model import Setting
from diagnostics.origins.own_entries import part_of
from diagnostics.redaction.fields import dotted
from tests.support.git.source_trees import tree

PIN = ("spec", "source", "targetRevision")
FILES = tree("""
    == envs/prod/app.yaml
    name: web
    image: {repository: shop/web, tag: "2.0"}
    == envs/dev/app.yaml
    name: web
    image: {repository: shop/web, tag: "2.0"}
    == envs/prod/old/app.yaml
    name: web
    image: {tag: "0.1"}
    == envs/broken/app.yaml
    name: [
    == lists/apps.json
    [{"name": "api", "tag": "2.0"}, {"name": "web", "tag": "2.0"}]
    == catalogue.yaml
    components:
      - {name: api, tag: "2.0"}
      - {name: web, tag: "2.0"}
    == clusters/eu/web.yaml
    tag: "2.0"
    == clusters/us/web.yaml
    tag: "2.0"
""")
ENVS = "{git: {files: [{path: 'envs/*/app.yaml'}, {path: 'envs/*/old/*', exclude: true}]}}"
TWO = "{list: {elements: [{name: api, tag: '2.0'}, {name: web, tag: '2.0'}]}}"
MERGE = "{merge: {mergeKeys: [name], generators: [" + TWO + ", {list: {elements: [{name: web, tag: '2.0'}]}}]}}"


def members(generator, name, pin, *, go=True, server="here", **more):
    spec = {"source": {"targetRevision": pin}, "destination": {"server": server}}
    template = {"metadata": {"name": name}, "spec": spec}
    body = {"goTemplate": go, "generators": yaml.safe_load(f"[{generator}]"), "template": template} | more
    return generated_apps(Doc({"spec": body}), lambda *_: FILES)


def live(name, pin="2.0", server="here"):
    return Doc(
        {"metadata": {"name": name}, "spec": {"source": {"targetRevision": pin}, "destination": {"server": server}}}
    )


def place(app, path=PIN):
    spot = spots_of(app, path)[0]
    return f"{spot.file.path if spot.file else 'set'} {dotted(spot.steps).removeprefix('spec.generators[0].')}"


@pytest.mark.parametrize(
    ("generator", "name", "pin", "go", "app", "expected"),
    [
        (TWO, "{{name}}", "{{ tag }}", False, "web", "set list.elements[web].tag"),
        (TWO, "{{.name}}", "2.0", True, "web", "set spec.template.spec.source.targetRevision"),
        (TWO, "{{.name}}", '{{ .pin | default "2.0" }}', True, "web", "set spec.template.spec.source.targetRevision"),
        (
            TWO,
            "{{.name}}",
            '{{if eq .name "web"}}2.0{{end}}',
            True,
            "web",
            "set spec.template.spec.source.targetRevision",
        ),
        (TWO, "{{.name}}", "{{.name}}-v{{.tag}}", True, "web", "set list.elements[web].tag"),
        (
            "{list: {elements: [{name: web, env: prod, tag: '2.0'}, {name: web, env: dev, tag: '2.0'}]}}",
            *("{{.name}}-{{.env}}", "{{.tag}}", True, "web-prod", "set list.elements[0].tag"),
        ),
        (
            "{list: {elements: [{name: web}], template: {spec: {project: '', source: {targetRevision: '2.0'}}}}}",
            *("{{.name}}", "main", True, "web", "set list.template.spec.source.targetRevision"),
        ),
        (ENVS, "web-{{path.basename}}", "{{image.tag}}", False, "web-prod", "envs/prod/app.yaml image.tag"),
        (ENVS, "web-{{path[1]}}", "{{image.tag}}", False, "web-dev", "envs/dev/app.yaml image.tag"),
        (
            *(ENVS, "web-{{index .path.segments 1}}", "{{.image.repository}}:{{.image.tag}}", True),
            *("web-prod", "envs/prod/app.yaml image.tag"),
        ),
        ("{git: {files: [{path: '**/apps.json'}]}}", "{{.name}}", "{{.tag}}", True, "web", "lists/apps.json [web].tag"),
        (
            "{git: {files: [{path: lists}], values: {pin: 'v{{.tag}}'}}}",
            *("{{.name}}", "{{.values.pin}}", True, "web", "lists/apps.json [web].tag"),
        ),
        (
            "{git: {directories: [{path: 'envs/*'}], values: {pin: '2.0'}}}",
            *("{{path.basename}}", "{{values.pin}}", False, "prod", "set git.values.pin"),
        ),
        (
            "{matrix: {generators: [{list: {elements: [{at: eu}, {at: us}]}}, "
            "{git: {files: [{path: 'clusters/{{.at}}/*.yaml'}]}}]}}",
            *("web-{{.at}}", "{{.tag}}", True, "web-us", "clusters/us/web.yaml tag"),
        ),
        (
            "{matrix: {generators: [{clusters: {}}, {git: {files: [{path: 'clusters/{{.name}}/*.yaml'}]}}]}}",
            *("web-{{.name}}", "{{.tag}}", True, "web-us", "clusters/us/web.yaml tag"),
        ),
        (
            "{matrix: {generators: [{git: {files: [{path: catalogue.yaml}]}}, "
            "{list: {elementsYaml: '{{ .components | toJson }}'}}]}}",
            *("{{.name}}", "{{.tag}}", True, "web", "catalogue.yaml components[web].tag"),
        ),
        (
            MERGE,
            *("{{.name}}", "{{.tag}}", True, "web", "set merge.generators[1].list.elements[web].tag"),
        ),
        (
            MERGE,
            *("{{.name}}", "{{.tag}}", True, "api", "set merge.generators[0].list.elements[api].tag"),
        ),
        (
            "{list: {elements: [{name: web, tier: a, tag: '2.0'}, {name: web, tier: b, tag: '2.0'}]}, "
            "selector: {matchLabels: {tier: a}}}",
            *("{{.name}}", "{{.tag}}", True, "web", "set list.elements[0].tag"),
        ),
    ],
)
def test_a_setting_is_traced_to_this_apps_own_key(generator, name, pin, go, app, expected):
    assert place(own_app(members(generator, name, pin, go=go), live(app))) == expected


@pytest.mark.parametrize(
    ("server", "expected"),
    [("eu", "set merge.generators[1].list.elements[0].tag"), ("us", "set merge.generators[0].clusters.values.tag")],
)
def test_an_override_for_one_cluster_counts_only_there(server, expected):
    merge = (
        "{merge: {mergeKeys: [server], generators: [{clusters: {values: {tag: '2.0'}}}, "
        "{list: {elements: [{server: eu, tag: '2.0'}]}}]}}"
    )
    apps = members(merge, "{{.name}}", "{{ .tag | default .values.tag }}", server="{{.server}}")
    assert place(own_app(apps, live("anything", server=server))) == expected


def test_a_name_that_two_elements_could_give_needs_the_settings_to_agree():
    both = (
        "{matrix: {generators: [{clusters: {}}, {list: {elements: [{app: web, tag: '1'}, {app: api-web, tag: '2'}]}}]}}"
    )
    apps = members(both, "{{.name}}-{{.app}}", "{{.tag}}")
    assert place(own_app(apps, live("eu-api-web", "2"))).endswith("elements[1].tag")
    assert own_app(apps, live("eu-api-web", "3")) is None


def test_an_app_that_no_element_gives_has_none():
    assert own_app(members(TWO, "{{.name}}", "{{.tag}}"), live("worker")) is None


@pytest.mark.parametrize(("generator", "pin"), [("pullRequest", "{{.head_sha}}"), ("plugin", "{{.any.thing}}")])
def test_a_parameter_from_outside_git_has_no_place(generator, pin):
    app = own_app(members(f"{{{generator}: {{}}}}", "web-{{.number}}", pin), live("web-7"))
    assert (spots_of(app, PIN), app.element.outside) == ([], (generator,))


def test_a_template_patch_wins_and_has_its_line():
    patch = "spec:\n  source:\n{{- if .tag }}\n    path: '2.0'\n    targetRevision: '2.0'\n{{- end }}\n"
    [spot] = spots_of(own_app(members(TWO, "{{.name}}", "{{.tag}}", templatePatch=patch), live("web")), PIN)
    assert (spot.steps, spot.text_line) == (("spec", "templatePatch"), 4)


def test_a_map_that_a_template_patch_writes_out_is_traced_to_its_leaf():
    patch = "spec:\n  source:\n    helm:\n      valuesObject:\n        image: {{- .image | toYaml | nindent 10 }}"
    app = own_app(members(ENVS, "{{.path.basename}}", "main", templatePatch=patch), live("dev"))
    assert place(app, ("spec", "source", "helm", "valuesObject", "image", "tag")) == "envs/dev/app.yaml image.tag"


def test_a_template_patch_that_cannot_be_worked_out_leaves_no_place():
    patch = 'spec:\n  source:\n{{ if semverCompare ">1" .tag }}\n    targetRevision: x\n{{ end }}'
    assert spots_of(own_app(members(TWO, "{{.name}}", "{{.tag}}", templatePatch=patch), live("web")), PIN) == []


def test_a_patch_to_a_parameter_changes_the_element_and_one_to_the_template_reaches_all():
    apps = members(TWO, "{{.name}}", "{{.tag}}")
    pin = set_patch(apps[1], apps, {"source": {"targetRevision": "2.1"}})
    assert ([(spot.steps[-2:], spot.value) for spot in pin.values], pin.others) == (
        [(("[web]", "tag"), "2.1")],
        ["web"],
    )
    option = set_patch(apps[1], apps, {"syncPolicy": {"syncOptions": ["Replace=true"]}})
    assert (option.values, option.others) == ([], ["api", "web"])


def test_a_patch_never_puts_a_fixed_value_in_place_of_a_parameter():
    apps = members(TWO, "{{.name}}", "v{{.tag}}")
    assert set_patch(apps[1], apps, {"source": {"targetRevision": "v2.1"}}) is None


def test_a_matrix_past_the_bound_is_refused():
    many = f"{{list: {{elements: {[{'n': number} for number in range(80)]}}}}}"
    with pytest.raises(RefusedError, match="more than 5,000"):
        members(f"{{matrix: {{generators: [{many}, {many}]}}}}", "a", "b")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('{{ .a.b | replace "_" "-" | upper | quote }}', '"X-Y"'),
        ('{{ dig "a" "c" "no" . }} {{ (index . "a").b }} {{ .absent }}', "no x_y <no value>"),
        ("a {{- /* }} */ -}} b", "ab"),
        ("{{ range $i, $e := .list }}{{ $i }}={{ $e }}{{ $.a.b }},{{ end }}", "0=1x_y,1=1.5x_y,2=2.0240101e+07x_y,"),
        ("{{ if .absent }}1{{ else if not .a }}2{{ else }}3{{ end }}", "3"),
        ('{{ $v := "1" }}{{ with .a }}{{ $v = .b }}{{ end }}{{ printf "%s-%v" $v 2 }}', "x_y-2"),
    ],
)
def test_go_templates(text, expected):
    assert fill(text, {"a": {"b": "x_y"}, "list": [1, 1.5, 20240101]}, go=True) == expected


@pytest.mark.parametrize(
    "text",
    [
        "{{ sha256sum .a }}",
        "{{ .a",
        "{{ end }}",
        "{{ indent 999999999 .a }}",
        "{{ range $.list }}" * 12 + "{{ end }}" * 12,
        "{{ " + "(" * 5000 + " }}",
    ],
    ids=range(6),
)
def test_what_cannot_be_worked_out_is_unknown(text):
    assert has_unknown(fill(text, {"a": "b", "list": list(range(50))}, go=True))


_WORDS = ["{{", "}}", "{{- ", " -}}", " ", ".a", ".list", "$", "$x", ":=", "|", "(", ")", '"s"', "3", "."]
_WORDS += [f" {word} " for word in ("if", "else", "end", "range", "with", "index", "printf", "dig", "trunc", "and")]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(_WORDS), max_size=12).map("".join), st.booleans())
def test_any_template_gives_a_text(text, go):
    assert isinstance(fill(f"{{{{{text}}}}}", {"a": "b", "list": [1, {}]}, go=go), str)


VALUES = tree("""
    == values.yaml
    global: {tag: "1"}
    apps:
      - name: web
        tag: "1"
      - name: web-api
        tag: "1"
    byName:
      webApi:
        tag: "1"
""")


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("web-prod", 4, (("apps", "[web]"), False)),
        ("web-prod", 6, None),
        ("web-api-prod", 4, None),
        ("web-api-prod", 9, (("byName", "webApi"), False)),
        ("web-prod", 9, None),
        ("web-prod", 1, (("global", "tag"), True)),
    ],
)
def test_a_key_in_a_parents_values_is_only_its_own_apps(name, line, expected):
    part = part_of(Setting("", VALUES, "values.yaml", line), "Application", name, {"web-prod", "web-api-prod"} - {name})
    assert (part and (part.steps, part.shared)) == expected
