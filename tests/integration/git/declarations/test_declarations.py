"""The line and the commit behind a generated app's own setting, on real Git with real Helm and Kustomize."""

import json
from textwrap import indent

import pytest
import yaml

from diagnostics.errors import RefusedError
from diagnostics.model.diagnosis import Culprit
from diagnostics.model.identity import ObjectRef
from diagnostics.model.snapshot import ObjectField, Read, Topic
from diagnostics.sources.tracing.blame.settings.reads import read_deployed_setting, read_faulty_setting
from diagnostics.sources.tracing.declarations.setting_origins import declared_setting
from diagnostics.sources.tracing.edits.declaration_checks import declaration_in
from diagnostics.sources.tracing.edits.placing.application_patches import declared_placement
from tests.support.git.generated_fleet import TRACKING, GeneratedFleet
from tests.support.git.server import GitServer

TAG = ("spec", "source", "helm", "parameters", "[image.tag]", "value")
WEB = """
== web/Chart.yaml
{apiVersion: v2, name: web, version: 1.0.0}
== web/values.yaml
image:
  tag: "1.0"
mode: live
== web/next.yaml
image:
  tag: "9.9"
== web/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  template:
    spec:
      containers:
        - name: web
          image: shop/web:{{ .Values.image.tag }}
          args: [{{ .Values.mode }}]
"""
CHART = "== {0}/Chart.yaml\n{{apiVersion: v2, name: {0}, version: 1.0.0}}\n"


def spec(settings="", path="web"):
    source = f"source:\n  repoURL: REPO\n  path: {path}\n  targetRevision: main\n"
    return (
        "destination: {server: 'https://kubernetes.default.svc', namespace: argocd}\n" + source + indent(settings, "  ")
    )


def tag(value, name="image.tag"):
    return f"helm:\n  parameters:\n    - name: {name}\n      value: {value}\n    - name: mode\n      value: live\n"


def application(name, settings="", path="web"):
    head = f"---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\nspec:\n"
    return head + indent(spec(settings, path), "  ")


def application_set(generator, settings=None):
    head = (
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata:\n  name: fleet\nspec:\n  goTemplate: true\n"
    )
    template = "  template:\n    metadata:\n      name: '{{ .name }}'\n    spec:\n"
    return f"{head}  generators:\n    - {generator}\n{template}" + indent(
        spec(settings or tag("'{{ .tag }}'")), " " * 6
    )


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = GitServer(tmp_path_factory.mktemp("git"))
    yield server
    server.close()


@pytest.fixture
def fleet(server, tmp_path):
    fleet = GeneratedFleet(server, tmp_path)
    fleet.commit(WEB)
    return fleet


def under_root(fleet, listing, *apps):
    fleet.commit(listing)
    fleet.root("apps")
    fleet.deploy("root", *apps)


def generate(fleet, settings):
    fleet.generate("fleet", "web", yaml.safe_load(spec(settings).replace("REPO", fleet.repository.url)))
    fleet.deploy("web")


def by_hand(fleet, manifest):
    fleet.apply(yaml.safe_load(manifest.replace("REPO", fleet.repository.url)))


def blame(fleet):
    web = ObjectRef(cluster="", group="apps", kind="Deployment", namespace="argocd", name="web")
    culprits, suspects = (Culprit(path="image$"),), (ObjectField(object=web),)
    read = Read(topic=Topic.DEPLOYED_SETTING, history_id=0, suspects=suspects, culprits=culprits)
    return read_deployed_setting(fleet.traced("web"), read)


def told(fleet, found):
    """The commit, whether it is confirmed, the file, and the text of the line."""
    origin = found["origin"]
    line = fleet.line(origin["file"], origin["line"], origin["revision"])
    return found["commit"]["revision"], found["confirmed"], origin["file"], line


PARENTS = {
    "plain": (
        "apps/all.yaml",
        "== apps/all.yaml\n" + application("api", tag("'1.0' # api")) + application("web", tag("'1.0' # web")),
    ),
    "kustomize": (
        "apps/kustomization.yaml",
        f"== apps/all.yaml\n{application('api', tag('none'))}{application('web', tag('none'))}"
        "== apps/kustomization.yaml\nresources: [all.yaml]\npatches:\n"
        + "".join(
            f"  - target: {{kind: Application, name: {name}}}\n    patch: |\n      - op: replace\n"
            f"        path: /spec/source/helm/parameters/0/value\n        value: '1.0' # {name}\n"
            for name in ("api", "web")
        ),
    ),
    "list in a chart": (
        "apps/values.yaml",
        CHART.format("apps")
        + "== apps/values.yaml\napps:\n  - name: api\n    tag: '1.0' # api\n  - name: web\n    tag: '1.0' # web\n"
        "== apps/templates/apps.yaml\n{{- range .Values.apps }}\n"
        + application("{{ .name }}", tag("{{ .tag | quote }}"))
        + "{{- end }}",
    ),
    "map in a chart, into a text": (
        "apps/values.yaml",
        CHART.format("apps")
        + "== apps/values.yaml\napps:\n"
        + "".join(f"  {name}:\n    values:\n      image:\n        tag: '1.0' # {name}\n" for name in ("api", "web"))
        + "== apps/templates/apps.yaml\n{{- range $name, $app := .Values.apps }}\n"
        + application("{{ $name }}", "helm:\n  values: |\n    {{- toYaml $app.values | nindent 8 }}\n")
        + "{{- end }}",
    ),
    "text in a chart's template": (
        "apps/values.yaml",
        CHART.format("apps")
        + "== apps/values.yaml\napps:\n  api:\n    tag: '1.0' # api\n  web:\n    tag: '1.0' # web\n"
        "== apps/templates/apps.yaml\n{{- range $name, $app := .Values.apps }}\n"
        + application(
            "{{ $name }}", "helm:\n  values: |\n    mode: live\n    image:\n      tag: {{ $app.tag | quote }}\n"
        )
        + "{{- end }}",
    ),
}


@pytest.mark.parametrize("parent", PARENTS)
def test_the_commit_is_this_apps_among_those_to_the_same_file(fleet, parent):
    file, listing = PARENTS[parent]
    under_root(fleet, listing, "web")
    guilty = fleet.commit("", (file, "'1.0' # web", "'1.l' # web"))
    fleet.commit("", (file, "'1.0' # api", "'1.l' # api"))
    fleet.deploy("root", "web")
    found = blame(fleet)
    commit, confirmed, at, line = told(fleet, found)
    assert (commit, confirmed, at, line[-11:]) == (guilty, True, file, "'1.l' # web")
    assert (found["value"]["before"], "api" in json.dumps(found).replace(fleet.repository.url, "")) == ("1.0", False)


def test_a_later_deploy_of_an_unrelated_setting_is_passed_over(fleet):
    under_root(fleet, "== apps/web.yaml\n" + application("web", tag("'1.0'")), "web")
    guilty = fleet.commit("", ("apps/web.yaml", "'1.0'", "'1.l'"))
    fleet.deploy("root", "web")
    fleet.commit("", ("apps/web.yaml", "live", "fast"))
    fleet.deploy("root", "web")
    assert told(fleet, blame(fleet)) == (guilty, True, "apps/web.yaml", "value: '1.l'")


@pytest.mark.parametrize(
    ("before", "after"),
    [(tag("'1.0'"), tag("'1.0'").replace("live", "fast")), ("", tag("'1.0'")), (tag("'1.0'"), "")],
    ids=["another setting", "the same value as the file's", "back to the file's same value"],
)
def test_a_change_that_left_the_field_as_it_was_is_not_blamed(fleet, before, after):
    under_root(fleet, "== apps/web.yaml\n" + application("web", before), "web")
    fleet.commit("== apps/web.yaml\n" + application("web", after))
    fleet.deploy("root", "web")
    assert blame(fleet) == {}


@pytest.mark.parametrize(
    ("before", "after", "line", "present"),
    [
        ("", tag("'1.l'"), "value: '1.l'", True),
        (tag("'2.0'"), "", "value: '2.0'", False),
        (
            "helm:\n  valuesObject: {image: {tag: '1.0'}}\n",
            "helm:\n  valuesObject:\n    image:\n      tag: '1.l'\n",
            "tag: '1.l'",
            True,
        ),
        (
            "helm:\n  valueFiles: [values.yaml]\n",
            "helm:\n  valueFiles: [values.yaml, next.yaml]\n",
            "valueFiles: [values.yaml, next.yaml]",
            True,
        ),
    ],
    ids=["added", "removed", "valuesObject", "another values file"],
)
def test_each_kind_of_helm_setting(fleet, before, after, line, present):
    under_root(fleet, "== apps/web.yaml\n" + application("web", before), "web")
    guilty = fleet.commit("== apps/web.yaml\n" + application("web", after))
    fleet.deploy("root", "web")
    found = blame(fleet)
    assert (told(fleet, found)[::3], found["origin"]["present"]) == ((guilty, line), present)


def test_a_kustomize_image_of_the_application(fleet):
    fleet.commit(
        "== base/kustomization.yaml\nresources: [web.yaml]\n== base/web.yaml\n"
        + fleet.texts["web/templates/web.yaml"]
        .replace("{{ .Values.image.tag }}", "0.1")
        .replace("{{ .Values.mode }}", "live")
    )
    images = "kustomize:\n  images:\n    - shop/api:1.0\n    - shop/web:1.0\n"
    under_root(fleet, "== apps/web.yaml\n" + application("web", images, "base"), "web")
    guilty = fleet.commit("", ("apps/web.yaml", "web:1.0", "web:1.l"))
    fleet.commit("", ("apps/web.yaml", "api:1.0", "api:1.l"))
    fleet.deploy("root", "web")
    assert told(fleet, blame(fleet)) == (guilty, True, "apps/web.yaml", "- shop/web:1.l")


def test_of_a_moved_pin_it_is_the_commit_that_moved_it(fleet):
    good = fleet.head
    under_root(fleet, "== apps/web.yaml\n" + application("web").replace("main", good), "web")
    bad = fleet.commit("", ("web/values.yaml", "1.0", "1.l"))
    guilty = fleet.commit("", ("apps/web.yaml", good, bad))
    fleet.deploy("root", "web")
    assert told(fleet, blame(fleet)) == (guilty, True, "apps/web.yaml", f"targetRevision: {bad}")


def test_a_renamed_folder_is_not_blamed_for_a_later_change_in_it(fleet):
    under_root(fleet, "== apps/web.yaml\n" + application("web"), "web")
    fleet.commit(WEB.replace("== web/", "== shop/"), ("apps/web.yaml", "path: web", "path: shop"))
    fleet.commit("", ("shop/values.yaml", "1.0", "1.l"))
    fleet.deploy("root", "web")
    assert blame(fleet) == {}


def test_a_value_that_a_grandparent_sets(fleet):
    middle = CHART.format("team") + "== team/values.yaml\nrelease: none\n== team/templates/web.yaml\n"
    middle += application("web", tag("{{ .Values.release | quote }}"))
    under_root(fleet, middle + "== apps/team.yaml\n" + application("team", tag("r1", "release"), "team"), "team", "web")
    guilty = fleet.commit("", ("apps/team.yaml", "r1", "rl"))
    fleet.commit("", ("team/values.yaml", "none", "rl"))
    fleet.deploy("root", "team", "web")
    assert told(fleet, blame(fleet)) == (guilty, True, "apps/team.yaml", "value: rl")
    assert declared_setting(fleet.traced("web"), TAG).setting.file == "apps/team.yaml"
    assert declaration_in(fleet.traced("web"), fleet.repository.url, guilty).app.id.name == "team"


def test_a_parent_whose_history_no_longer_reaches_back(fleet):
    under_root(fleet, "== apps/web.yaml\n" + application("web", tag("'1.0'")), "web")
    guilty = fleet.commit("", ("apps/web.yaml", "'1.0'", "'1.l'"))
    fleet.commit("", ("apps/web.yaml", "live", "fast"))
    fleet.deploy("root", "web")
    del fleet.objects["Application", "root"]["status"]["history"][0]
    assert told(fleet, blame(fleet))[0] == guilty


def test_a_value_that_was_set_on_the_live_application_has_no_commit(fleet):
    under_root(fleet, "== apps/web.yaml\n" + application("web", tag("'1.0'")), "web")
    fleet.objects["Application", "web"]["spec"] = yaml.safe_load(
        spec(tag("'1.l'")).replace("REPO", fleet.repository.url)
    )
    fleet.deploy("web")
    found = blame(fleet)
    assert ("commit" in found, found["origin"]["file"]) == (False, "")
    assert "set on the live Application" in found["origin"]["outside"]


@pytest.mark.parametrize(
    "listed", [None, {"requiresPruning": True}, {}], ids=["unlisted", "to be pruned", "not rendered"]
)
def test_an_annotation_alone_makes_no_parent(fleet, listed):
    under_root(fleet, "== apps/api.yaml\n" + application("api", tag("'1.0'")))
    by_hand(fleet, application("web", tag("'1.0'")))
    fleet.objects["Application", "web"]["metadata"]["annotations"] = {
        TRACKING: "root:argoproj.io/Application:argocd/web"
    }
    entry = {"group": "argoproj.io", "kind": "Application", "namespace": "argocd", "name": "web"}
    fleet.objects["Application", "root"]["status"]["resources"] += [] if listed is None else [entry | listed]
    assert declared_setting(fleet.traced("web"), TAG) is None


def test_a_parent_is_found_by_its_label_from_another_namespace(fleet):
    under_root(
        fleet,
        "== apps/web.yaml\n"
        + application("web", tag("'1.0'")).replace("  name: web", "  name: web\n  namespace: shop"),
    )
    fleet.objects["Application", "web"]["metadata"] |= {
        "annotations": {},
        "labels": {"app.kubernetes.io/instance": "root"},
    }
    assert declared_setting(fleet.traced("web"), TAG).setting.file == "apps/web.yaml"


def test_an_error_of_the_parent_says_nothing_of_it(fleet):
    under_root(fleet, "== apps/web.yaml\n" + application("web", tag("'1.0'")))
    fleet.objects["Application", "root"]["spec"]["source"]["path"] = "secret-plans"
    with pytest.raises(RefusedError) as raised:
        declared_setting(fleet.traced("web"), TAG)
    assert "secret-plans" not in f"{raised.value} {raised.value.message}"


@pytest.mark.parametrize("deleted_later", [False, True])
def test_a_wrong_path_is_blamed_only_if_it_was_wrong_from_the_start(fleet, deleted_later):
    under_root(fleet, "== apps/web.yaml\n" + application("web"), "web")
    moved = fleet.commit(
        WEB.replace("== web/", "== shop/") * deleted_later, ("apps/web.yaml", "path: web", "path: shop")
    )
    fleet.repository.commit({"shop": None})
    fleet.deploy("root")
    found = read_faulty_setting(
        fleet.traced("web"), Read(topic=Topic.FAULTY_SETTING, setting=("spec", "source", "path"))
    )
    assert (found.get("commit", {}).get("revision"), found["origin"]["key"]) == (
        None if deleted_later else moved,
        "spec.source.path",
    )


def test_of_two_changed_settings_the_one_that_the_render_error_names(fleet):
    under_root(
        fleet, "== apps/web.yaml\n" + application("web", tag("'1.0'") + "  valueFiles:\n    - values.yaml\n"), "web"
    )
    guilty = fleet.commit("", ("apps/web.yaml", "- values.yaml", "- values.yaml\n        - absent.yaml"))
    fleet.commit("", ("apps/web.yaml", "live", "fast"))
    fleet.deploy("root")
    with pytest.raises(RefusedError) as raised:
        fleet.deploy("web")
    status = fleet.objects["Application", "web"]["status"]
    status |= {
        "history": status["history"][:1],
        "conditions": [{"type": "ComparisonError", "message": raised.value.message}],
    }
    found = read_faulty_setting(fleet.traced("web"), Read(topic=Topic.FAULTY_SETTING))
    assert told(fleet, found) == (guilty, True, "apps/web.yaml", "- absent.yaml")


ELEMENTS = "list:\n        elements:\n" + "".join(
    f"          - name: {name}\n            tag: '1.0' # {name}\n" for name in ("api", "web")
)
FILES = "git: {repoURL: 'REPO', revision: HEAD, files: [{path: 'fleet/*.yaml'}]}"
ITEMS = "== fleet/apps.yaml\n- name: api\n  tag: '1.0' # api\n- name: web\n  tag: '1.0' # web\n"


@pytest.mark.parametrize(
    ("listing", "file", "confirmed"),
    [
        ("== apps/set.yaml\n" + application_set(ELEMENTS), "apps/set.yaml", True),
        (ITEMS + "== apps/set.yaml\n" + application_set(FILES), "fleet/apps.yaml", False),
    ],
    ids=["list", "file"],
)
def test_an_application_set_in_a_parent(fleet, listing, file, confirmed):
    under_root(fleet, listing)
    generate(fleet, tag("'1.0'"))
    guilty = fleet.commit("", (file, "'1.0' # web", "'1.l' # web"))
    fleet.commit("", (file, "'1.0' # api", "'1.l' # api"))
    fleet.commit("", ("apps/set.yaml", "live", "fast"))
    fleet.deploy("root")
    generate(fleet, tag("'1.l'").replace("live", "fast"))
    assert told(fleet, blame(fleet)) == (guilty, confirmed, file, "tag: '1.l' # web")
    parts = declaration_in(fleet.traced("web"), fleet.repository.url, guilty).own_parts(guilty)
    assert [(part.file, part.steps[-1]) for part in parts if not part.shared] == [(file, "[web]")]


def test_a_line_of_the_values_text_in_a_template(fleet):
    values = "helm:\n  values: |\n    mode: {{ .name }}\n    image:\n      tag: '1.0'\n"
    under_root(fleet, "== apps/set.yaml\n" + application_set(ELEMENTS, values))
    generate(fleet, values.replace("{{ .name }}", "web"))
    guilty = fleet.commit("", ("apps/set.yaml", "'1.0'\n", "'1.l'\n"))
    fleet.deploy("root")
    generate(fleet, values.replace("{{ .name }}", "web").replace("1.0", "1.l"))
    assert told(fleet, blame(fleet)) == (guilty, True, "apps/set.yaml", "tag: '1.l'")


def test_a_generators_file_of_a_set_that_was_applied_by_hand_though_git_has_moved_on(fleet):
    fleet.commit(ITEMS)
    by_hand(fleet, application_set(FILES))
    generate(fleet, tag("'1.0'"))
    guilty = fleet.commit("", ("fleet/apps.yaml", "'1.0' # web", "'1.l' # web"))
    generate(fleet, tag("'1.l'"))
    fleet.commit("", ("fleet/apps.yaml", "'1.l' # web", "'1.1' # web"))
    assert told(fleet, blame(fleet)) == (guilty, False, "fleet/apps.yaml", "tag: '1.l' # web")
    mode = declared_setting(fleet.traced("web"), (*TAG[:-2], "[mode]", "value"))
    assert mode.outside == "It is set in the ApplicationSet `fleet`, which I found in no listed repository."


def test_an_old_commit_is_not_blamed_when_the_set_has_begun_to_use_its_value(fleet):
    fleet.commit(ITEMS)
    fleet.commit("", ("fleet/apps.yaml", "'1.0' # web", "'1.l' # web"))
    fleet.commit("== README.md\nFleet")
    generate(fleet, tag("'1.0'"))
    by_hand(fleet, application_set(FILES))
    written = [{"time": "2030-01-01T00:00:00Z", "fieldsV1": {"f:spec": {"f:template": {}}}}]
    fleet.objects["ApplicationSet", "fleet"]["metadata"]["managedFields"] = written
    generate(fleet, tag("'1.l'"))
    found = blame(fleet)
    assert ("commit" in found, found["origin"]["file"]) == (False, "fleet/apps.yaml")


def test_a_parameter_of_a_pull_request_is_said_not_to_be_in_git(fleet):
    by_hand(fleet, application_set("pullRequest: {}", tag("'{{ .head_sha }}'")).replace(".name", ".branch"))
    generate(fleet, tag("abc"))
    said = declared_setting(fleet.traced("web"), TAG).outside
    assert said == "It comes from the pull request generator of the ApplicationSet `fleet`, and is not in Git."


def added_lines(fleet, found):
    [(file, text)] = found.placement.edit.texts.items()
    return file, [line.strip() for line in text.splitlines() if line not in fleet.texts[file].splitlines()]


def test_a_patch_goes_into_the_template_and_names_the_apps_that_it_reaches(fleet):
    under_root(fleet, "== apps/set.yaml\n" + application_set(ELEMENTS))
    generate(fleet, tag("'1.0'"))
    found = declared_placement(fleet.traced("web"), {"spec": {"syncPolicy": {"syncOptions": ["Replace=true"]}}})
    assert added_lines(fleet, found) == ("apps/set.yaml", ["syncPolicy:", "syncOptions:", "- Replace=true"])
    assert (found.branch, found.parent_app.id.name, [each.name for each in found.others]) == ("main", "root", ["api"])


def test_a_patch_to_inline_values_shows_none_of_the_others(fleet):
    values = "password: hunter2-hunter2\nmode: live\n"
    under_root(fleet, "== apps/web.yaml\n" + application("web", "helm:\n  values: |\n" + indent(values, "    ")))
    patch = {"spec": {"source": {"helm": {"values": values.replace("live", "fast")}}}}
    found = declared_placement(fleet.traced("web"), patch)
    assert added_lines(fleet, found) == ("apps/web.yaml", ["mode: fast"])
    assert found.placement.text == "helm:\n  values:\n    mode: fast\n"


def test_a_patch_to_one_of_several_sources_changes_that_one(fleet):
    sources = (
        "  sources:\n    - {repoURL: 'REPO', targetRevision: main, ref: values}\n    - repoURL: REPO\n      path: web\n"
    )
    under_root(fleet, "== apps/web.yaml\n" + application("web").partition("  source:")[0] + sources)
    patch = {"spec": {"sources": [{}, {"helm": {"valuesObject": {"mode": "fast"}}}]}}
    [text] = declared_placement(fleet.traced("web"), patch).placement.edit.texts.values()
    assert [each.get("helm") for each in yaml.safe_load(text)["spec"]["sources"]] == [
        None,
        {"valuesObject": {"mode": "fast"}},
    ]
