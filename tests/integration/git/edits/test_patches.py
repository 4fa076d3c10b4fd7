"""Where a patch to a rendered object belongs, and the edit that makes it."""

import pytest

from diagnostics.errors import NoEditError
from tests.support.git.planned_edits import CHART, DEPLOYMENT, PORT, WEB, manifest, patch_read

SETTINGS = WEB.neighbour("ConfigMap", "settings")


def wave(target, number):
    return target, {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": str(number)}}}


def test_one_line_of_a_manifest_changes_and_nothing_else_passes_the_check(shop):
    shop.commit({"web/web.yaml": DEPLOYMENT})
    shop.argocd.add("web", shop.source("web"))
    read, right = patch_read(PORT), DEPLOYMENT.replace("81", "80")
    assert shop.place(read)[0] == "web/web.yaml"
    assert shop.checked(read) == {"web/web.yaml": right}
    for text, reason in ((right.replace("path: /", "path: /x"), "also change"), (right.replace("80", "82"), "not set")):
        with pytest.raises(NoEditError, match=reason):
            shop.checked(read, instead={"web/web.yaml": text})
    shop.commit({"web/web.yaml": right})
    assert shop.preview(read) == "Git already holds that change."


def test_a_chart_takes_it_as_its_own_value_in_the_apps_values_file(shop):
    first = shop.commit(CHART | {"chart/prod.yaml": "# prod\nreplicas: 2\n"})
    shop.argocd.add("web", shop.source("chart", helm={"valueFiles": ["prod.yaml"]}))
    read = patch_read(PORT)
    assert shop.place(read)[::2] == ("chart/prod.yaml", "probe:\n  port: 80\n")
    digest = shop.preview(read)["digest"]
    shop.swap("chart/prod.yaml", "replicas: 2", "replicas: 3")
    assert shop.preview(read)["digest"] == digest
    assert shop.checked(read, at=first) == {"chart/prod.yaml": "# prod\nreplicas: 2\nprobe:\n  port: 80\n"}


def test_two_patches_go_into_one_overlay_and_its_shared_base_stays(shop):
    base = {
        "base/kustomization.yaml": "resources: [all.yaml]\n",
        "base/all.yaml": f"{DEPLOYMENT}---\n{manifest('ConfigMap', 'settings')}",
    }
    shop.commit(base | {f"{name}/kustomization.yaml": "# own\nresources:\n- ../base\n" for name in ("prod", "test")})
    shop.argocd.add("web", shop.source("prod"))
    texts = shop.checked(patch_read(wave(WEB, 1), wave(SETTINGS, -1)))
    assert all(path.startswith("prod/") for path in texts)
    assert texts["prod/kustomization.yaml"].startswith("# own\nresources:\n- ../base\n")


def test_no_part_is_made_where_another_cannot_be(shop):
    shop.commit({"web/web.yaml": DEPLOYMENT})
    shop.argocd.add("web", shop.source("web"))
    own = WEB.but(group="argoproj.io", kind="Application", namespace="argocd")
    retry = own, {"spec": {"syncPolicy": {"retry": {"limit": 5}}}}
    assert "found in no listed repository" in shop.preview(patch_read(wave(WEB, 1), retry))
    assert shop.preview(patch_read(wave(WEB, 1), wave(SETTINGS, 0))) == "Git no longer holds `ConfigMap/settings`."
