"""The revert of a commit in an app's own sources, on real repositories and renders."""

import pytest

from diagnostics.errors import NoEditError
from tests.support.git.planned_edits import CHART, DEPLOYMENT, IMAGE, EditedRepository, manifest

FILE = "web/web.yaml"


@pytest.fixture
def guilty(shop):
    shop.commit({FILE: DEPLOYMENT, "search/web.yaml": DEPLOYMENT})
    commit = shop.commit(shop.swapped(FILE, "1.4.0", "1.4.l") | shop.swapped("search/web.yaml", "1.4.0", "1.4.l"))
    shop.argocd.add("web", shop.source("web"))
    return commit


def test_only_this_apps_change_is_undone_and_the_digest_outlasts_other_commits(shop, guilty):
    read = shop.revert_read(guilty, IMAGE)
    first = shop.preview(read)
    assert first["lines"] == ["`web/web.yaml:11` `containers[web].image`: `shop/web:1.4.l` → `shop/web:1.4.0`"]
    shop.swap(FILE, "        - name: web\n", "        - name: web\n          tty: true\n")
    assert shop.preview(read)["digest"] == first["digest"]
    assert shop.checked(read) == shop.swapped(FILE, "1.4.l", "1.4.0")
    assert shop.checked(read, at=guilty) == {FILE: DEPLOYMENT}


def test_a_commit_that_does_more_or_less_fails_its_check(shop, guilty):
    read = shop.revert_read(guilty, IMAGE)
    for text, reason in (
        (DEPLOYMENT.replace("replicas: 1", "replicas: 0"), "also change `spec.replicas` of `Deployment/web`"),
        (DEPLOYMENT.replace("1.4.0", "1.3.0"), "would not put `containers.web..image`"),
        (DEPLOYMENT + "---\n" + manifest("ConfigMap", "new"), "also change `ConfigMap/new`"),
        ("a: b: c", "could not render"),
    ):
        with pytest.raises(NoEditError, match=reason):
            shop.checked(read, instead={FILE: text})


def test_each_reason_for_no_revert_is_said(shop, guilty):
    read = shop.revert_read(guilty, IMAGE)
    shop.swap(FILE, "replicas: 1", "replicas: 2")
    later = shop.swap(FILE, "1.4.l", "1.4.2")
    shop.swap(FILE, "replicas: 2", "replicas: 3")
    assert shop.preview(read).startswith(f"Commit `{later[:7]}` has changed `containers[web].image` in")
    shop.swap(FILE, "1.4.2", "1.4.0")
    assert shop.preview(read) == f"Commit `{guilty[:7]}` is already undone on `main`."
    assert "none of the files" in shop.preview(shop.revert_read(shop.swap("search/web.yaml", "81", "82")))
    shop.served.git("tag", "v1", guilty)
    for pinned in ("v1", guilty):
        shop.argocd.add("pinned", shop.source("web", targetRevision=pinned))
        assert f"tracks `{pinned[:7]}`, which is no branch" in shop.preview(read, "pinned")
    shop.served.commit({FILE: DEPLOYMENT}, parent="")
    assert "may have been rewritten" in shop.preview(read)


def test_added_deleted_and_renamed_files_go_back_with_their_later_edits(shop):
    settings = manifest("ConfigMap", "settings", "data:\n  a: b\n")
    shop.commit({FILE: DEPLOYMENT, "web/settings.yaml": settings})
    renamed = {FILE: None, "web/app.yaml": DEPLOYMENT.replace("1.4.0", "1.4.l")}
    guilty = shop.commit(renamed | {"web/settings.yaml": None, "web/new.yaml": manifest("Service", "new")})
    shop.swap("web/app.yaml", "replicas: 1", "replicas: 2")
    shop.argocd.add("web", shop.source("web"))
    read = shop.revert_read(guilty, IMAGE)
    deletion, restoration = shop.preview(read)["warnings"]
    assert deletion == "Once it is merged, Argo CD deletes `Service/new`."
    assert restoration.startswith("It brings back text in `web/settings.yaml` and `web/web.yaml`")
    restored = {FILE: DEPLOYMENT.replace("replicas: 1", "replicas: 2"), "web/settings.yaml": settings}
    assert shop.checked(read) == restored | {"web/app.yaml": None, "web/new.yaml": None}


def test_a_file_that_was_renamed_since_is_followed(shop, guilty):
    shop.commit({FILE: None, "web/app.yaml": shop.files[FILE]})
    assert shop.checked(shop.revert_read(guilty, IMAGE)) == {"web/app.yaml": DEPLOYMENT}
    shop.commit({"web/app.yaml": None, "other/web.yaml": shop.files["web/app.yaml"]})
    assert "has deleted or moved `web/web.yaml` since" in shop.preview(shop.revert_read(guilty, IMAGE))


def test_data_is_never_pruned_by_a_revert(shop):
    shop.commit({FILE: DEPLOYMENT})
    guilty = shop.commit(shop.swapped(FILE, "1.4.0", "1.4.l") | {"web/d.yaml": manifest("PersistentVolumeClaim", "db")})
    read = shop.revert_read(guilty, IMAGE)
    shop.argocd.add("web", shop.source("web"))
    assert (
        shop.preview(read) == "Once it is merged, Argo CD would delete `PersistentVolumeClaim/db`, which may hold data."
    )
    shop.argocd.add("web", shop.source("web"), prune=False)
    assert "with any data in it" in shop.preview(read)["warnings"][0]


def test_a_component_that_another_overlay_also_took_up_stays(shop):
    overlay = "resources: [../../base]\nconfigMapGenerator:\n- name: settings\n  literals:\n  - A=1\n"
    uses = DEPLOYMENT + "          envFrom:\n            - configMapRef: {name: settings}\n"
    overlays = {f"overlays/{name}/kustomization.yaml": overlay for name in ("prod", "test")}
    shop.commit({"base/kustomization.yaml": "resources: [web.yaml]\n", "base/web.yaml": uses} | overlays)
    component = (
        "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nimages:\n- {name: shop/web, newTag: 1.4.l}\n"
    )
    bad = overlay + "  - B=1\ncomponents: [../../next]\n"
    guilty = shop.commit(dict.fromkeys(overlays, bad) | {"next/kustomization.yaml": component})
    shop.swap(own := "overlays/prod/kustomization.yaml", "A=1", "A=2")
    shop.argocd.add("web", shop.source("overlays/prod"))
    assert shop.preview(shop.revert_read(guilty, IMAGE))["warnings"] == []
    assert shop.checked(shop.revert_read(guilty, IMAGE)) == {own: overlay.replace("A=1", "A=2")}


def test_values_in_another_repository_are_reverted_though_the_chart_makes_up_a_key(shop, server):
    values = EditedRepository(server.repository("shop/values.git"), shop.argocd)
    shop.argocd.served[values.served.url] = values.served
    shop.commit(CHART)
    values.commit({"prod.yaml": "image:\n  tag: 1.4.0\nreplicas: 1\n", "test.yaml": "replicas: 1\n"})
    guilty = values.commit(values.swapped("prod.yaml", "1.4.0", "1.4.l") | {"test.yaml": "replicas: 2\n"})
    values.swap("prod.yaml", "replicas: 1", "replicas: 3")
    shop.argocd.add(
        "web", shop.source("chart", helm={"valueFiles": ["$values/prod.yaml"]}), values.source(ref="values")
    )
    assert values.checked(values.revert_read(guilty, IMAGE)) == {"prod.yaml": "image:\n  tag: 1.4.0\nreplicas: 3\n"}


def test_the_commit_that_broke_the_render_is_undone(shop):
    shop.commit({FILE: DEPLOYMENT})
    read = shop.revert_read(shop.swap(FILE, "  name: web", "  name: web: x"))
    shop.argocd.add("web", shop.source("web"))
    assert shop.checked(read) == {FILE: DEPLOYMENT}
    with pytest.raises(NoEditError, match=r"also change `spec\.replicas`"):
        shop.checked(read, instead={FILE: DEPLOYMENT.replace("replicas: 1", "replicas: 0")})
    shop.swap(FILE, "replicas: 1", "replicas: 2")
    assert shop.checked(read) == {FILE: DEPLOYMENT.replace("replicas: 1", "replicas: 2")}


def test_a_values_file_behind_a_symbolic_link_is_edited_where_it_is(shop):
    shop.commit(
        CHART | {"envs/prod.yaml": "image:\n  tag: 1.4.0\n", "chart/prod.yaml": ("120000", "../envs/prod.yaml")}
    )
    guilty = shop.swap("envs/prod.yaml", "1.4.0", "1.4.l")
    shop.argocd.add("web", shop.source("chart", helm={"valueFiles": ["prod.yaml"]}))
    assert shop.preview(shop.revert_read(guilty, IMAGE))["files"] == ["envs/prod.yaml"]


def test_what_a_revert_could_not_mend_is_said_in_its_preview(shop):
    shop.commit({"k/kustomization.yaml": "resources: [web.yaml]\n", "k/web.yaml": DEPLOYMENT})
    read = shop.revert_read(shop.swap("k/web.yaml", "1.4.0", "1.4.l"), IMAGE)
    shop.argocd.add("web", shop.source("k"))
    mode = shop.commit({"k/web.yaml": ("100755", shop.files["k/web.yaml"])})
    assert "a submodule or a file's mode" in shop.preview(shop.revert_read(mode))
    shop.swap("k/kustomization.yaml", "\n", "\nimages: [{name: shop/web, newTag: 1.4.0}]\n")
    assert shop.preview(read) == "A later commit on `main` has already put it right."
    shop.swap("k/kustomization.yaml", "web.yaml", "absent.yaml")
    assert "no longer renders" in shop.preview(read)


def test_another_apps_tag_in_a_shared_list_of_images_stays(shop):
    images = "".join(f"- name: shop/{name}\n  newTag: 1.4.0 # {name}\n" for name in ("search", "web", "web-admin"))
    versions = {
        "next/kustomization.yaml": f"apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nimages:\n{images}"
    }
    shop.commit(
        {"k/kustomization.yaml": "resources: [web.yaml]\ncomponents: [../next]\n", "k/web.yaml": DEPLOYMENT} | versions
    )
    guilty = shop.commit({path: text.replace("1.4.0", "1.4.l") for path, text in versions.items()})
    shop.argocd.add("web", shop.source("k"))
    assert shop.checked(shop.revert_read(guilty, IMAGE)) == shop.swapped(*versions, "1.4.l # web\n", "1.4.0 # web\n")
