"""Edits to an Application that a parent or an ApplicationSet declares beside others."""

import textwrap

import pytest
import yaml

from diagnostics.errors import NoEditError
from diagnostics.model.edits import AskedChange
from tests.support.git.planned_edits import CHART, DEPLOYMENT, PORT, WEB, patch_read
from tests.support.git.rendering_argocd import IN_CLUSTER

PATH = AskedChange(text="spec.source.path")
OWN = WEB.but(group="argoproj.io", kind="Application", namespace="argocd")
OPTION = {"syncPolicy": {"syncOptions": ["CreateNamespace=true"]}}
HEAD = "apiVersion: argoproj.io/v1alpha1\nkind: {}\nmetadata:\n  name: {}\n  namespace: argocd\nspec:\n"


def spec(shop, path, indent="  "):
    lines = [
        "project: default",
        f"destination: {{server: '{IN_CLUSTER}', namespace: shop}}",
        f"source:\n  repoURL: {shop.served.url}\n  targetRevision: main\n  path: {path}",
        "syncPolicy:\n  automated: {prune: true}",
    ]
    return "".join(f"{indent}{line}\n" for line in "\n".join(lines).split("\n"))


def tracked(kind, name):
    return {"annotations": {"argocd.argoproj.io/tracking-id": f"root:argoproj.io/{kind}:argocd/{name}"}}


def under_a_parent(shop):
    shop.argocd.add("root", shop.source("apps"))
    shop.argocd.add("web", shop.source("web/v2"), metadata=tracked("Application", "web"))


def under_a_set(shop, text, *, in_git):
    live = yaml.safe_load(text)
    live["metadata"] |= {"uid": "1"} | (tracked("ApplicationSet", "shop") if in_git else {})
    shop.argocd.sets["shop"] = live
    if in_git:
        shop.argocd.add("root", shop.source("apps"))
    owner = {"kind": "ApplicationSet", "name": "shop", "uid": "1"}
    shop.argocd.add("web", shop.source("web/v2"), metadata={"ownerReferences": [owner]})


def application_set(shop, generator):
    template = "  template:\n    metadata:\n      name: '{{app}}'\n    spec:\n" + spec(
        shop, "'{{app}}/{{release}}'", " " * 6
    )
    return HEAD.format("ApplicationSet", "shop") + f"  generators:\n{generator}{template}"


def test_only_this_apps_document_in_the_parent_is_reverted_or_patched(shop):
    good = "---\n".join(HEAD.format("Application", name) + spec(shop, f"{name}/v1") for name in ("search", "web"))
    shop.commit({"apps/all.yaml": good, "web/v2/web.yaml": DEPLOYMENT})
    guilty = shop.commit({"apps/all.yaml": good.replace("/v1\n", "/v2\n")})
    under_a_parent(shop)
    read = shop.revert_read(guilty, PATH, of_settings=True)
    assert shop.checked(read) == shop.swapped("apps/all.yaml", "web/v2", "web/v1")
    preview = shop.preview(read)
    assert preview["of_settings"] and "cannot render the app" in preview["warnings"][0] and "search" not in str(preview)
    with pytest.raises(NoEditError, match="declared beside this app") as refusal:
        shop.checked(read, instead={"apps/all.yaml": good})
    assert "search" not in str(refusal.value)
    patched = shop.files["apps/all.yaml"] + "    syncOptions:\n      - CreateNamespace=true\n"
    assert shop.checked(patch_read((OWN, {"spec": OPTION}))) == {"apps/all.yaml": patched}


def test_the_commit_that_created_the_app_is_not_reverted(shop):
    shop.commit({"apps/search.yaml": HEAD.format("Application", "search") + spec(shop, "search")})
    guilty = shop.commit({"apps/web.yaml": HEAD.format("Application", "web") + spec(shop, "web/v2")})
    under_a_parent(shop)
    assert "a revert would delete it" in shop.preview(shop.revert_read(guilty, of_settings=True))


def test_only_this_apps_element_of_a_list_generator_is_reverted_and_a_patch_goes_into_the_template(shop):
    elements = "".join(f"          - app: {name}\n            release: v1\n" for name in ("search", "web"))
    good = application_set(shop, f"    - list:\n        elements:\n{elements}")
    shop.commit({"apps/set.yaml": good})
    guilty = shop.commit({"apps/set.yaml": good.replace("release: v1", "release: v2")})
    shop.swap("apps/set.yaml", "elements:\n", "elements:\n          - app: docs\n            release: v2\n")
    under_a_set(shop, shop.files["apps/set.yaml"], in_git=True)
    expected = shop.swapped("apps/set.yaml", "web\n            release: v2", "web\n            release: v1")
    assert shop.checked(shop.revert_read(guilty, PATH, of_settings=True)) == expected
    read = patch_read((OWN.but(kind="ApplicationSet", name="shop"), {"spec": {"template": {"spec": OPTION}}}))
    added = "        syncOptions:\n          - CreateNamespace=true\n"
    assert shop.checked(read) == {"apps/set.yaml": shop.files["apps/set.yaml"] + added}


def test_a_generators_file_is_reverted_and_the_preview_says_what_is_not_checked(shop):
    files = {f"envs/{name}.json": f'{{\n  "app": "{name}",\n  "release": "v1"\n}}\n' for name in ("search", "web")}
    shop.commit(files)
    guilty = shop.commit({path: text.replace("v1", "v2") for path, text in files.items()})
    generator = f"    - git: {{repoURL: '{shop.served.url}', revision: main, files: [{{path: envs/*.json}}]}}\n"
    under_a_set(shop, application_set(shop, generator), in_git=False)
    read = shop.revert_read(guilty, PATH, of_settings=True)
    assert shop.checked(read) == {"envs/web.json": files["envs/web.json"]}
    assert "cannot render a generator's file" in shop.preview(read)["warnings"][0]


def test_a_shared_template_is_reverted_for_all_that_it_changed(shop):
    good = application_set(
        shop, "    - list:\n        elements: [{app: search, release: v2}, {app: web, release: v2}]\n"
    )
    shop.commit({"apps/set.yaml": good.replace("{{release}}", "v1")})
    guilty = shop.commit({"apps/set.yaml": good})
    under_a_set(shop, good, in_git=True)
    assert shop.checked(shop.revert_read(guilty, PATH, of_settings=True)) == shop.swapped(
        "apps/set.yaml", "{{release}}", "v1"
    )


def test_a_charts_value_goes_into_the_inline_values_and_their_secret_is_not_shown(shop):
    values = "db:\n  dsn: hunter2 # own\nprobe:\n  port: 81\n"
    helm = f"path: chart\n    helm:\n      values: |\n{textwrap.indent(values, ' ' * 8)}"
    declared = HEAD.format("Application", "web") + spec(shop, "chart").replace("path: chart\n", helm)
    shop.commit(CHART | {"apps/web.yaml": declared})
    shop.argocd.add("root", shop.source("apps"))
    shop.argocd.add("web", shop.source("chart", helm={"values": values}), metadata=tracked("Application", "web"))
    read = patch_read(PORT)
    assert shop.place(read)[::2] == ("apps/web.yaml", "probe:\n  port: 80\n")
    assert shop.checked(read) == shop.swapped("apps/web.yaml", "port: 81", "port: 80")
    assert "hunter2" not in str(shop.preview(read))
