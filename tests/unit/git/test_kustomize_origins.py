"""A Kustomize source's inputs and bounds, and what is said where the build cannot be followed."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from diagnostics.model.doc import Doc
from diagnostics.origins.kustomize.tree.resources import CannotFollowError, matches_whole
from diagnostics.origins.tools import gaps_of, inputs_of, placement_of
from diagnostics.text.yaml.nodes import documents
from diagnostics.text.yaml.values import updated
from tests.support.git.kustomize_shop import SHOP
from tests.support.git.source_trees import TreeFiles, app_of, line_of, settings_at, tree, used_files

IMAGE = "spec template spec containers [web] image"
WAVE = {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": "1"}}}


def deployment(name="web", image="shop/web:1.0.0", replicas=1):
    spec = {"replicas": replicas, "template": {"spec": {"containers": [{"name": "web", "image": image}]}}}
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec}


def overlay(kustomization, **others):
    texts = {"app/kustomization.yaml": kustomization, "app/web.yaml": yaml.safe_dump(deployment())}
    return app_of(TreeFiles(texts | {f"app/{name}.yaml": text for name, text in others.items()}), "app")


def test_inputs_leave_out_siblings_and_what_nothing_names():
    others = {"README.md", "base/unused.yaml", "overlays/prod/notes.md", "overlays/test/kustomization.yaml"}
    app = app_of(SHOP, "overlays/prod")
    assert set(SHOP.texts) - used_files(app) == others | {"components/debug/kustomization.yaml"}
    assert gaps_of(app) == []
    with_debug = app_of(SHOP, {"path": "overlays/prod", "kustomize": {"components": ["../../components/debug"]}})
    assert set(SHOP.texts) - used_files(with_debug) == others


def test_inputs_hold_every_kind_of_reference():
    named = "old.yaml crd.json schema.json config.yaml ops.json one.env v.yaml more.yaml plain by-plugin.yaml"
    files = tree(
        """
        == a/kustomization.yml
        bases: [old.yaml, plain, ../../out]
        crds: [crd.json]
        openapi: {path: schema.json}
        configurations: [config.yaml]
        patchesJson6902: [{path: ops.json}]
        secretGenerator: [{name: a, env: one.env}]
        helmGlobals: {chartHome: ../charts}
        helmCharts: [{name: web, valuesFile: v.yaml, additionalValuesFiles: [more.yaml]}]
        transformers: [../shared]
        == shared/kustomization.yaml
        resources: [patch.yaml]
        == shared/patch.yaml
        {apiVersion: builtin, kind: PatchTransformer, path: by-plugin.yaml}
        == charts/web/Chart.yaml
        == charts/other/Chart.yaml
        == out
        """
    )
    files.texts |= {f"a/{name}": "" for name in named.split()}
    assert set(files.texts) - used_files(app_of(files, "a")) == {"charts/other/Chart.yaml", "out"}


def test_a_level_is_read_in_one_request():
    bases = {f"base{number}/kustomization.yaml": "resources: [web.yaml]" for number in range(50)}
    files = TreeFiles(bases | {"kustomization.yaml": f"resources: {[path.partition('/')[0] for path in bases]}"})
    assert sum(each.path.endswith("web.yaml") for each in inputs_of(app_of(files, "."))) == 50
    assert len(files.reads) == 2


def test_a_missing_base_is_an_input_so_that_the_commit_that_removed_it_counts():
    assert any(each.covers("gone/kustomization.yaml") for each in inputs_of(overlay("resources: [../gone]")))


@pytest.mark.parametrize(
    ("kustomization", "gap"),
    [
        ("resources: ['https://git.example.com/a//b?ref=v1']", "another address"),
        ("components: ['git@git.example.com:a/b']", "another address"),
        ("resources: [web.yaml", "cannot be read"),
        ("generators: [plugin.yaml]", "plugin"),
    ],
)
def test_inputs_say_when_they_may_be_incomplete(kustomization, gap):
    (found,) = gaps_of(overlay(kustomization, plugin="{apiVersion: viaduct.ai/v1, kind: ksops}"))
    assert gap in found


def test_a_cycle_has_inputs_and_no_settings():
    app = overlay("resources: [web.yaml, .]")
    assert (used_files(app), settings_at(app, deployment(), IMAGE)) == (set(app.sources[0].files.texts), [])


@pytest.mark.parametrize(("levels", "gaps"), [(25, 0), (40, 1)])
def test_bases_that_double_at_each_level_are_given_up(levels, gaps):
    texts = {f"{at}/kustomization.yaml": f"resources: [../{at + 1}, ../{at + 1}/]" for at in range(levels)}
    app = app_of(TreeFiles(texts), "0")
    assert (len(gaps_of(app)), settings_at(app, deployment(), IMAGE)) == (gaps, [])


def test_a_selector_that_could_backtrack_is_not_run():
    assert matches_whole("(web|api)-.*", "api-one")
    assert matches_whole("web.*|api.*|jobs.*|mail.*|cache.*", "cache-" + "a" * 50)
    for pattern in ("(a+)+b", "a*" * 20 + "b", "(a|a)" * 40, "["):
        with pytest.raises(CannotFollowError):
            matches_whole(pattern, "a" * 60)


def test_a_value_that_the_files_do_not_explain_has_no_line():
    app = overlay("resources: [web.yaml]\ntransformers: [plugin.yaml]", plugin="{apiVersion: a/v1, kind: Scale}")
    assert settings_at(app, deployment(replicas=7), "spec replicas") == []
    assert [each.literal for each in settings_at(app, deployment(), "spec replicas")] == [False]
    assert placement_of(app, Doc(deployment(replicas=7)), {"spec": {"replicas": 2}}) is None


def test_a_kustomizations_keys_may_be_in_any_case():
    app = overlay("Resources: [web.yaml]\nnameprefix: eu-\nimages:\n- name: shop/web\n  newtag: 2.0.0")
    first = settings_at(app, deployment("eu-web", "shop/web:2.0.0"), IMAGE)[0]
    assert (first.key, first.line) == ("images[shop/web].newtag", 5)


def test_a_crd_is_found_although_other_objects_skip_its_file():
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "a.b"}}
    both = yaml.safe_dump_all([crd | {"metadata": {"name": "c.d"}}, deployment()])
    app = overlay("resources: [crd.yaml, both.yaml]", crd=yaml.safe_dump(crd), both=both)
    assert [settings_at(app, each, "")[0].file for each in (crd, deployment())] == ["app/crd.yaml", "app/both.yaml"]


def test_an_image_updaters_file_wins():
    app = overlay("resources: [web.yaml]", **{".argocd-source-shop": "kustomize:\n  images:\n  - shop/web:2.0.0\n"})
    first = settings_at(app, deployment(image="shop/web:2.0.0"), IMAGE)[0]
    assert line_of(first) == "app/.argocd-source-shop.yaml: - shop/web:2.0.0"
    patch = updated(None, tuple(IMAGE.split()), lambda _: "shop/web:3.0.0")
    edit = placement_of(app, Doc(deployment(image="shop/web:2.0.0")), patch).edit
    assert edit.texts == {"app/.argocd-source-shop.yaml": "kustomize:\n  images:\n  - shop/web:3.0.0\n"}


def test_a_count_in_the_application_is_changed_there():
    source = {"path": "app", "kustomize": {"replicas": [{"name": "web", "count": 2}]}}
    app = app_of(overlay("resources: [web.yaml]").sources[0].files, source)
    placement = placement_of(app, Doc(deployment(replicas=2)), {"spec": {"replicas": 3}})
    assert placement.edit is None
    assert placement.application_patch == {
        "spec": {"source": {"kustomize": {"replicas": [{"name": "web", "count": 3}]}}}
    }


def test_a_variable_leads_to_the_line_that_holds_its_value():
    app = overlay(
        "resources: [job.yaml]\nconfigMapGenerator: [{name: versions, literals: [tag=5.0]}]\n"
        "vars: [{name: TAG, objref: {kind: ConfigMap, name: versions}, fieldref: {fieldpath: data.tag}}]",
        job=yaml.safe_dump(deployment(image="web:$(TAG)")),
    )
    found = settings_at(app, deployment(image="web:5.0"), IMAGE)
    assert [(each.value, each.literal) for each in found] == [("5.0", False), ("web:$(TAG)", False)]


REMOTE = """
resources:
  - https://git.example.com/shop/base?ref=v2
namePrefix: eu-
images:
  - name: shop/web
    newName: mirror/web
    newTag: 2.0.0
"""


def test_an_overlay_of_a_remote_base_is_followed_as_far_as_it_can_be_seen():
    app, manifest = overlay(REMOTE), deployment("eu-web", "mirror/web:2.0.0")
    assert [(each.line, each.literal) for each in settings_at(app, manifest, IMAGE)] == [(8, False), (7, False)]
    assert [(each.line, each.literal) for each in settings_at(app, manifest, "spec replicas")] == [(3, False)]
    assert settings_at(app, deployment("web"), "spec replicas") == []
    (entry,) = yaml.safe_load(placement_of(app, Doc(manifest), WAVE).edit.texts["app/kustomization.yaml"])["patches"]
    assert entry["target"] == {"kind": "Deployment", "name": "web"}


@pytest.mark.parametrize("values", ["valuesFile: values.yaml", "valuesInline: {image: {tag: 1.0.0}}"])
def test_a_field_of_an_inflated_chart_leads_to_its_values(values):
    chart = f"helmCharts:\n- name: web\n  repo: https://charts.example.com\n  releaseName: web\n  {values}\n"
    first = settings_at(overlay(chart, values="image:\n  tag: 1.0.0\n"), deployment(), IMAGE)[0]
    assert first.key.endswith("image.tag")
    assert "tag: 1.0.0" in line_of(first)


LEAVES = [
    (path, root.index, steps[:depth])
    for path, text in SHOP.texts.items()
    if path.endswith(".yaml")
    for root in documents(text)
    for steps, _ in root.leaves()
    for depth in (len(steps), len(steps) - 1)
]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(LEAVES), st.sampled_from([None, 7, True, "", "*", "/-1", "a\n[", [], [[]], [None], {}, {"a": 1}])
)
def test_a_value_of_any_type_anywhere_raises_nothing_and_is_never_named_for_another(leaf, odd):
    path, index, steps = leaf
    values = [root.value for root in documents(SHOP.texts[path])]
    values[index] = updated(values[index], steps, lambda _: odd)
    app = app_of(TreeFiles(SHOP.texts | {path: yaml.safe_dump_all(values)}), "overlays/prod")
    manifest = updated(deployment("prod-web", replicas=4), ("metadata", "namespace"), lambda _: "prod")
    assert inputs_of(app)
    assert all(each.value == 4 for each in settings_at(app, manifest, "spec replicas") if each.literal)
    placement = placement_of(app, Doc(manifest), WAVE)
    assert placement is None or all(path.startswith("overlays/prod/") for path in placement.edit.texts)
