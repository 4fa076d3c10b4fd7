"""Which tool a source gets, plain directories, and several sources."""

import pytest

from diagnostics.model.doc import Doc
from diagnostics.origins.common.paths import matches_glob
from diagnostics.origins.common.source_settings import effective_settings
from diagnostics.origins.tools import gaps_of, inputs_of, placement_of, source_type
from tests.support.git.source_trees import TreeFiles, app_of, line_of, settings_at, tree, used_files

PLAIN = tree(
    """
    == shop/README.md
    kind: ConfigMap, name: settings
    == shop/all.yaml
    # Two of one name.
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings, namespace: other}
    data: {colour: red}
    ---
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
    data:
      colour: blue # for now
    == shop/list.json
    {"apiVersion": "v1", "kind": "List", "items": [
      {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "listed"},
       "data": {"colour": "green"}}
    ]}
    == shop/skipped.yml
    # +argocd:skip-file-rendering
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}
    == shop/template.yaml
    kind: ConfigMap
    name: {{ settings }
    == shop/jobs/hook.yaml
    {apiVersion: batch/v1, kind: Job, metadata: {generateName: migrate-}}
    == shopping/all.yaml
    {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: blue}}
    """
)
TOP = {"shop/all.yaml", "shop/list.json", "shop/skipped.yml", "shop/template.yaml"}
WAVE = {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": "1"}}}


def config_map(name, colour, **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, **metadata}, "data": {"colour": colour}}


@pytest.mark.parametrize(
    ("names", "settings", "expected"),
    [
        ("a.yaml sub/Chart.yaml", {}, "Directory"),
        ("Chart.yaml", {}, "Helm"),
        ("Kustomization", {}, "Kustomize"),
        ("Chart.yaml kustomization.yml", {}, "Kustomize"),
        ("Chart.yaml kustomization.yml", {"helm": {"releaseName": "a"}}, "Helm"),
        ("kustomization.yaml", {"directory": {"recurse": True}}, "Directory"),
        ("kustomization.yaml", {"directory": {"recurse": False, "jsonnet": {}}}, "Kustomize"),
        ("Chart.yaml", {"plugin": {}}, "Plugin"),
    ],
)
@pytest.mark.parametrize(("path", "folder"), [(".", ""), ("./a/../shop/", "shop/")])
def test_the_tool_is_the_one_that_argo_cd_picks(names, settings, expected, path, folder):
    app = app_of(TreeFiles({folder + name: "" for name in names.split()}), {"path": path} | settings)
    assert source_type(app, app.sources[0]) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, TOP),
        ({"recurse": True}, TOP | {"shop/jobs/hook.yaml"}),
        ({"recurse": True, "include": "{*.json,jobs/*}"}, {"shop/list.json", "shop/jobs/hook.yaml"}),
        ({"recurse": True, "include": "*.yaml", "exclude": "t?mplate.*"}, {"shop/all.yaml", "shop/jobs/hook.yaml"}),
    ],
)
def test_inputs_are_what_argo_cd_reads(options, expected):
    app = app_of(PLAIN, {"path": "shop/", "directory": options})
    assert (used_files(app), gaps_of(app)) == (expected, [])


def test_a_file_of_another_commit_is_judged_by_its_name():
    inputs = inputs_of(app_of(PLAIN, "shop"))
    names = ("shop/gone.yaml", "shop/Kustomization", "shop/.argocd-source-shop.yaml", "shop/gone.md", "shop/a/b.yaml")
    assert [any(each.covers(name) for each in inputs) for name in names] == [True, True, True, False, False]


@pytest.mark.parametrize("path", ["../shop", "shop/../..", "/shop"])
def test_a_path_out_of_the_repository_gives_nothing(path):
    app = app_of(PLAIN, path)
    assert (inputs_of(app), settings_at(app, config_map("settings", "blue"), "data colour")) == ([], [])


@pytest.mark.parametrize(
    ("manifest", "line"),
    [
        (config_map("settings", "blue"), "shop/all.yaml: colour: blue # for now"),
        (config_map("settings", "blue", namespace="shop"), "shop/all.yaml: colour: blue # for now"),
        (config_map("settings", "red", namespace="other"), "shop/all.yaml: data: {colour: red}"),
        (config_map("listed", "green"), 'shop/list.json: "data": {"colour": "green"}}'),
    ],
)
def test_a_field_is_in_its_own_objects_manifest(manifest, line):
    (found,) = settings_at(app_of(PLAIN, "shop"), manifest, "data colour")
    assert (line_of(found), found.literal) == (line, True)
    assert found.key.endswith("data.colour")


def test_what_no_manifest_holds_has_no_line_and_an_absent_field_has_its_place():
    app, labelled = app_of(PLAIN, "shop"), config_map("settings", "blue", labels={"tracked": "shop"})
    assert settings_at(app, config_map("settings", "blue", namespace="third"), "data colour") == []
    assert settings_at(app, labelled, "metadata labels tracked") == []
    (absent,) = settings_at(app, labelled, "data size")
    assert (line_of(absent), absent.key, absent.present) == ("shop/all.yaml: data:", "data.size", False)


def test_a_hook_is_found_by_the_start_of_its_name():
    hook = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"generateName": "migrate-"}}
    app = app_of(PLAIN, {"path": "shop", "directory": {"recurse": True}})
    assert settings_at(app, hook, "")[0].file == "shop/jobs/hook.yaml"


def test_a_patch_goes_into_the_objects_own_document():
    placement = placement_of(app_of(PLAIN, "shop"), Doc(config_map("settings", "blue")), WAVE)
    added = "  name: settings\n  annotations:\n    argocd.argoproj.io/sync-wave: '1'\n"
    expected = PLAIN.texts["shop/all.yaml"].replace("  name: settings\n", added)
    assert placement.edit.texts["shop/all.yaml"].replace('"', "'") == expected
    assert "blue" not in placement.text


def test_the_last_source_wins():
    manifest = config_map("settings", "blue")
    for first, last in (("shop", "shopping"), ("shopping", "shop")):
        app = app_of(PLAIN, first, {"ref": "values"}, last)
        assert [each.file for each in settings_at(app, manifest, "data colour")] == [f"{last}/all.yaml"]
        assert [*placement_of(app, Doc(manifest), WAVE).edit.texts] == [f"{last}/all.yaml"]
        assert used_files(app) == TOP | {"shopping/all.yaml"}


def test_a_later_plugin_wins_only_where_argo_cd_warns_of_a_repeated_object():
    sources, manifest = ("shop", {"path": "shopping", "plugin": {}}), config_map("settings", "blue")
    message = "Resource /ConfigMap/shop/settings appeared 2 times among application resources."
    warned = {"conditions": [{"type": "RepeatedResourceWarning", "message": message}]}
    assert settings_at(app_of(PLAIN, *sources), manifest, "data colour")
    assert not settings_at(app_of(PLAIN, *sources, status=warned), manifest, "data colour")


def test_a_discovered_plugin_has_inputs_and_no_settings():
    files = TreeFiles(PLAIN.texts | dict.fromkeys(("lib/a/b.cue", "vendor/c", "else/d"), ""))
    metadata = {"annotations": {"argocd.argoproj.io/manifest-generate-paths": "../lib/*/b.cue; /vendor;../../x"}}
    app = app_of(files, "shopping", metadata=metadata, status={"sourceType": "Plugin"})
    assert used_files(app) == {"shopping/all.yaml", "lib/a/b.cue", "vendor/c"}
    assert settings_at(app, config_map("settings", "blue"), "data colour") == []
    assert gaps_of(app) == ["a plugin may read any file"]


def test_jsonnet_has_its_folder_and_its_libraries():
    files = TreeFiles(dict.fromkeys(("app/main.jsonnet", "app/sub/a.libsonnet", "vendor/b.libsonnet", "c"), ""))
    app = app_of(files, {"path": "app", "directory": {"jsonnet": {"libs": ["vendor"]}}})
    assert (used_files(app), gaps_of(app)) == (set(files.texts) - {"c"}, ["Jsonnet may import any file"])


@pytest.mark.parametrize(("namespace", "name"), [("argocd", "shop"), ("team", "team_shop")])
def test_the_apps_own_override_file_wins(namespace, name):
    files = tree(
        f"""
        == app/.argocd-source.yaml
        path: elsewhere
        kustomize: {{images: [a:2], namePrefix: all-, nameSuffix: null}}
        == app/.argocd-source-{name}.yaml
        kustomize: {{images: [a:3]}}
        == app/.argocd-source-other.yaml
        kustomize: {{images: [a:4]}}
        """
    )
    source = {"path": "app", "kustomize": {"images": ["a:1", "b:1"], "namespace": "x", "nameSuffix": "-y"}}
    metadata = {"name": "shop", "namespace": namespace}
    app = app_of(files, source, metadata=metadata, status={"controllerNamespace": "argocd"})
    settings = effective_settings(app, app.sources[0])
    assert settings.doc.value == {
        "path": "app",
        "kustomize": {"images": ["a:3"], "namespace": "x", "namePrefix": "all-"},
    }
    places = [settings.place("kustomize", key).setting().file for key in ("images", "namePrefix", "namespace")]
    assert places == [f"app/.argocd-source-{name}.yaml", "app/.argocd-source.yaml", ""]


def test_a_glob_with_too_many_choices_is_not_expanded():
    assert matches_glob("{a,b}" * 60, "c") is None
