"""A revert in a file that other apps use too undoes this app's part, and says when it reaches further."""

import pytest

from diagnostics.errors import NoEditError
from diagnostics.model.edits import AskedChange
from tests.integration.git.edits.test_settings import (
    HEAD,
    OPTION,
    OWN,
    PATH,
    application_set,
    spec,
    tracked,
    under_a_parent,
    under_a_set,
)
from tests.support.git.planned_edits import DEPLOYMENT, IMAGE, manifest, patch_read

COMMON = "chart/common.yaml"
CHART = "apiVersion: v2\nname: {}\nversion: 1.0.0\n"


def chart(tag, **more):
    template = DEPLOYMENT.replace("1.4.0", f"{{{{ {tag} }}}}")
    return {"chart/Chart.yaml": CHART.format("shop"), "chart/templates/web.yaml": template} | more


def reverted(shop, files, good, bad):
    shop.commit(files | {COMMON: good})
    read = shop.revert_read(shop.commit({COMMON: bad}), IMAGE)
    shop.argocd.add("web", shop.source("chart", helm={"valueFiles": ["common.yaml"]}))
    return shop.checked(read)[COMMON], shop.preview(read)


def test_the_keys_of_a_subchart_that_this_app_turns_off_stay(shop):
    files = chart(".Values.web.tag") | {
        "chart/values.yaml": "search: {enabled: false}\n",
        "chart/charts/search/Chart.yaml": CHART.format("search"),
        "chart/charts/search/templates/all.yaml": manifest("ConfigMap", "search", "data: {{ toJson .Values }}\n"),
    }
    files["chart/Chart.yaml"] += "dependencies: [{name: search, version: 1.0.0, condition: search.enabled}]\n"
    good = "web:\n  tag: 1.4.0\nsearch:\n  shards: 2\n"
    bad = "web:\n  tag: 1.4.l\nsearch:\n  shards: 4 # for the sale\nbilling:\n  replicas: 2\n"
    text, preview = reverted(shop, files, good, bad)
    assert text == bad.replace("1.4.l", "1.4.0")
    assert "search" not in str(preview) and "billing" not in str(preview)


def test_another_apps_entry_in_a_map_of_apps_stays(shop):
    good = "apps:\n  search:\n    tag: 1.4.0\n  web:\n    tag: 1.4.0\n"
    files = chart("(index .Values.apps .Values.own).tag") | {"chart/values.yaml": "own: web\n"}
    text, _ = reverted(shop, files, good, good.replace("1.4.0", "1.4.l"))
    assert text == good.replace("1.4.0", "1.4.l", 1)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("image:\n  tag: 1.4.0\n", "imgae:\n  tag: 1.4.0\n"),
        ("image:\n  tag: 1.4.0\n", "image:\n  tga: 1.4.1\n"),
        ("x-tag: &tag 1.4.0\nimage: {tag: *tag}\n", "x-tag: &tag 1.4.l\nimage: {tag: *tag}\n"),
        ("image: {tag: 1.4.0}\ndb: {user: a}\n", "image: {tag: 1.4.l}\ndb: {user: b}\n"),
    ],
)
def test_a_misspelt_key_an_anchor_and_a_value_that_only_a_file_reads_are_this_apps(shop, good, bad):
    files = chart(".Values.image.tag") | {"chart/values.yaml": "image: {tag: old}\n"}
    if "db" in good:
        body = 'stringData: {conf: {{ tpl (.Files.Get "db.conf") . | quote }} }\n'
        files |= {"chart/db.conf": "{{ .Values.db.user }}", "chart/templates/db.yaml": manifest("Secret", "db", body)}
    assert reverted(shop, files, good, bad)[0] == good


def test_an_object_of_a_base_that_this_overlay_deletes_stays(shop):
    search = DEPLOYMENT.replace("web", "search")
    deletion = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: search}\n$patch: delete\n"
    overlay = {"k/kustomization.yaml": "resources: [../base]\npatches: [{path: no.yaml}]\n", "k/no.yaml": deletion}
    good = f"{search}---\n{DEPLOYMENT}"
    shop.commit(overlay | {"base/kustomization.yaml": "resources: [all.yaml]\n", "base/all.yaml": good})
    read = shop.revert_read(shop.commit({"base/all.yaml": good.replace("1.4.0", "1.4.l")}), IMAGE)
    shop.argocd.add("web", shop.source("k"))
    assert shop.checked(read) == {"base/all.yaml": good.replace("1.4.0", "1.4.l", 1)}
    assert "search" not in str(shop.preview(read))


def test_a_narrowed_revert_that_leaves_a_change_of_this_app_fails_its_check(shop):
    files = chart(".Values.tag")
    files["chart/templates/web.yaml"] = files["chart/templates/web.yaml"].replace(": 1 #", ": {{ .Values.pods }} #")
    reverted(shop, files, "tag: 1.4.0\npods: 1\nother: 1\n", "tag: 1.4.l\npods: 2\nother: 2\n")
    read = shop.revert_read(shop.served.git("rev-parse", "main"), IMAGE)
    with pytest.raises(NoEditError, match=r"would not put `spec\.replicas`"):
        shop.checked(read, instead={COMMON: "tag: 1.4.0\npods: 2\nother: 2\n"})


def parent_chart(shop, values):
    body = HEAD.format("Application", "{{ $name }}") + spec(shop, "web/{{ $app.release | default $.Values.all }}")
    template = f"{{{{- range $name, $app := .Values.apps }}}}\n---\n{body}{{{{- end }}}}\n"
    shop.commit({"apps/Chart.yaml": CHART.format("apps"), "apps/templates/all.yaml": template} | values)


def test_a_parents_shared_value_says_that_it_reaches_other_apps(shop):
    apps = "apps: {web: {on: 1}, search: {on: 1}, billing: {on: 1}}\n"
    parent_chart(shop, {"apps/values.yaml": f"all: v1\n{apps}"})
    guilty = shop.swap("apps/values.yaml", "v1", "v2")
    under_a_parent(shop)
    preview = shop.preview(shop.revert_read(guilty, PATH, of_settings=True))
    assert "the settings of 2 other apps" in preview["warnings"][0]
    assert "search" not in str(preview)
    shop.argocd.add("root", shop.source("apps"))
    field = AskedChange(target=OWN, text="spec.source.path")
    assert (
        "3 Applications that this app declares" in shop.preview(shop.revert_read(guilty, field), "root")["warnings"][0]
    )


def test_a_parents_value_for_another_app_stays_though_it_changed_no_render(shop):
    files = {"apps/values.yaml": "apps: {search: {release: v1}}\n"}
    parent_chart(shop, files | {"apps/prod.yaml": "apps:\n  search: {release: v7}\n  web: {release: v1}\n"})
    guilty = shop.commit(shop.swapped("apps/values.yaml", "v1", "v2") | shop.swapped("apps/prod.yaml", "v1", "v2"))
    shop.argocd.add("root", shop.source("apps", helm={"valueFiles": ["prod.yaml"]}))
    shop.argocd.add("web", shop.source("web/v2"), metadata=tracked("Application", "web"))
    read = shop.revert_read(guilty, PATH, of_settings=True)
    assert list(shop.checked(read)) == ["apps/prod.yaml"]
    assert "search" not in str(shop.preview(read))


def test_a_patch_to_a_template_says_that_it_reaches_other_apps(shop):
    generator = "    - list:\n        elements: [{app: search, release: v2}, {app: web, release: v2}]\n"
    shop.commit({"apps/set.yaml": application_set(shop, generator)})
    under_a_set(shop, shop.files["apps/set.yaml"], in_git=True)
    read = patch_read((OWN.but(kind="ApplicationSet", name="shop"), {"spec": {"template": {"spec": OPTION}}}))
    assert "the settings of 1 other app" in shop.preview(read)["warnings"][0]
