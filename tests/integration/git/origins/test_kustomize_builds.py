"""Origins and edits of a Kustomize source, against the real `kustomize build`."""

import pytest

from diagnostics.model.doc import Doc
from diagnostics.origins.tools import placement_of
from tests.support.git.kustomize_builds import build, judge_edit, judge_line, scalar_paths
from tests.support.git.kustomize_shop import SHOP
from tests.support.git.source_trees import TreeFiles, app_of, line_of, settings_at

PROD, TEST = app_of(SHOP, "overlays/prod"), app_of(SHOP, "./overlays/test/")
WEB, PROXY = (f"spec template spec containers [{name}]" for name in ("web", "proxy"))
OWN, PATCH = "overlays/prod/kustomization.yaml", "overlays/prod/resources.yaml"


_BUILT = {}


def built(app):
    if id(app) not in _BUILT:
        _BUILT[id(app)] = app, build(app)
    return _BUILT[id(app)][1]


def rendered(app, kind, name=""):
    objects = built(app)
    return objects, next(each for each in objects if each["kind"] == kind and name in each["metadata"]["name"])


def container(name, **fields):
    return {"spec": {"template": {"spec": {"containers": [{"name": name, **fields}]}}}}


@pytest.mark.parametrize(
    ("kind", "path", "line", "literal"),
    [
        ("Deployment", f"{WEB} image", f"{OWN}: newTag: 1.4.0", False),
        ("Deployment", f"{PROXY} image", "base/web.yaml: image: envoy:1.30", False),
        ("Deployment", "spec replicas", f"{OWN}: count: 4", True),
        ("Deployment", f"{WEB} resources limits memory", f"{PATCH}: memory: 256Mi", True),
        ("Deployment", f"{WEB} env [LEVEL] value", f"{PATCH}: value: warn", True),
        ("Deployment", f"{WEB} env [DATABASE] value", f"{OWN}: - database=db.prod", False),
        ("Deployment", f"{WEB} args [1]", "components/tracing/tracing.yaml: value: --trace=on", True),
        ("Deployment", f"{WEB} readinessProbe httpGet port", "base/web.yaml: port: 80 # as above", True),
        ("Deployment", f"{WEB} envFrom [0] configMapRef name", "base/web.yaml: name: settings", False),
        ("Deployment", "spec selector matchLabels stage", f"{OWN}: stage: live", False),
        ("Deployment", "metadata labels team", f"{OWN}: team: payments", False),
        ("Deployment", "metadata namespace", f"{OWN}: namespace: prod", False),
        ("Deployment", "metadata name", f"{OWN}: namePrefix: prod-", False),
        ("Service", "spec ports [0] targetPort", f"{OWN}: targetPort: 8443", True),
        ("Service", "spec ports [1] targetPort", "base/others.yaml: targetPort: 80", True),
        ("Rollout", "spec strategy canary maxSurge", f"{OWN}: maxSurge: 3", True),
        ("ServiceAccount", "metadata annotations owner", "overlays/prod/owner-patch.yaml: owner: platform", True),
        ("ClusterRoleBinding", "subjects [0] namespace", f"{OWN}: namespace: prod", False),
        ("ConfigMap settings", "data SIZE", f"{OWN}: - SIZE=large", True),
        ("ConfigMap settings", "data COLOUR", "base/kustomization.yaml: - COLOUR=blue", True),
        ("ConfigMap settings", "data TIMEOUT", "base/settings.env: TIMEOUT=30s", True),
        ("ConfigMap settings", "data app.conf", "base/conf/nginx.conf: listen 80;", True),
        ("Secret", "data user", f"{OWN}: - user=shop", False),
    ],
)
def test_changing_the_named_line_changes_the_field(kind, path, line, literal):
    objects, manifest = rendered(PROD, *kind.split())
    first = settings_at(PROD, manifest, path)[0]
    assert (line_of(first), first.literal) == (line, literal)
    assert judge_line(PROD, objects, manifest, tuple(path.split())) == "right"


def test_every_written_field_has_a_line():
    lacking = [
        (each["kind"], path) for each in built(PROD) for path in scalar_paths(each) if not settings_at(PROD, each, path)
    ]
    assert lacking == [("Secret", ("type",))]


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        ("spec replicas", ["count: 4", "replicas: 3", "replicas: 1"]),
        (f"{PROXY} image", ["image: envoy:1.30", "newName: mirror.example.com/envoy"]),
        (
            f"{WEB} image",
            ["newTag: 1.4.0", "newName: registry.example.com/shop/web", "newTag: 1.0.0", "image: shop/web:0.1.0"],
        ),
        ("spec selector", ["stage: live", "selector:"]),
        (f"{WEB} livenessProbe", ["livenessProbe: null"]),
        (f"{WEB} env [OLD] value", ["- name: OLD"]),
        ("", ["apiVersion: apps/v1", "apiVersion: apps/v1"]),
    ],
)
def test_what_wins_comes_first(path, lines):
    found = settings_at(PROD, rendered(PROD, "Deployment")[1], path)
    assert [line_of(each).partition(": ")[2] for each in found] == lines
    assert not any(each.literal for each in found[1:])


def test_an_absent_field_belongs_in_the_overlays_patch_and_then_in_the_base():
    found = settings_at(PROD, rendered(PROD, "Deployment")[1], f"{WEB} startupProbe")
    key = "spec.template.spec.containers[web].startupProbe"
    assert [(each.file, each.key, each.present) for each in found] == [
        (PATCH, key, False),
        ("base/web.yaml", key, False),
    ]


OVERRIDES = {
    "namePrefix": "eu-",
    "images": ["registry.example.com/shop/web:2.0.0", "envoy=*:1.31"],
    "replicas": [{"name": "web", "count": "6"}],
    "commonLabels": {"zone": "a"},
    "components": ["../../components/debug"],
    "patches": [
        {
            "target": {"kind": "Deployment"},
            "patch": "- {op: replace, path: /spec/replicas, value: 9}\n- {op: add, path: /spec/paused, value: true}",
        }
    ],
}
OVERRIDDEN = app_of(SHOP, {"path": "overlays/prod", "kustomize": OVERRIDES})


@pytest.mark.parametrize(
    ("path", "where"),
    [
        (f"{WEB} image", "images [0]"),
        (f"{PROXY} image", "images [1]"),
        ("spec replicas", "replicas [0] count"),
        ("spec paused", "patches [0] patch [1] value"),
        ("spec selector matchLabels zone", "commonLabels zone"),
        ("metadata name", "namePrefix"),
    ],
)
def test_the_applications_settings_win(path, where):
    first = settings_at(OVERRIDDEN, rendered(OVERRIDDEN, "Deployment")[1], path)[0]
    assert (first.file, first.in_application) == ("", ("spec", "source", "kustomize", *where.split()))


def test_an_overlays_count_wins_over_the_applications_patch_and_its_component_is_followed():
    options = {key: OVERRIDES[key] for key in ("patches", "components")}
    app = app_of(SHOP, {"path": "overlays/prod", "kustomize": options})
    manifest = rendered(app, "Deployment")[1]
    assert line_of(settings_at(app, manifest, "spec replicas")[0]) == f"{OWN}: count: 4"
    assert settings_at(app, manifest, "metadata annotations debug")[0].file == "components/debug/kustomization.yaml"


WAVE = {"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": "1"}}}
STARTUP = {"startupProbe": {"periodSeconds": 10}}
TEST_OWN = "overlays/test/kustomization.yaml"


@pytest.mark.parametrize(
    ("app", "kind", "patch", "files", "added"),
    [
        (PROD, "Deployment", {"spec": {"replicas": 5}}, [OWN], 0),
        (PROD, "Deployment", container("web", image="registry.example.com/shop/web:1.5.0"), [OWN], 0),
        (PROD, "Deployment", container("proxy", image="mirror.example.com/envoy:1.31"), ["base/web.yaml"], 0),
        (PROD, "Deployment", container("web", resources={"limits": {"memory": "1Gi"}}), [PATCH], 0),
        (PROD, "Deployment", container("web", readinessProbe={"httpGet": {"port": 81}}), ["base/web.yaml"], 0),
        (PROD, "Deployment", container("web", **STARTUP), [PATCH], 2),
        (PROD, "Deployment", container("proxy", **STARTUP), [PATCH], 3),
        (PROD, "Deployment", WAVE | {"spec": {"replicas": 2}}, [OWN, PATCH], 2),
        (PROD, "Deployment", {"metadata": {"labels": {"team": "search"}}}, None, 0),
        (PROD, "Service", WAVE, [OWN], 2),
        (PROD, "Rollout", {"spec": {"strategy": {"canary": {"maxSurge": 1}}}}, [OWN], 0),
        (PROD, "PodDisruptionBudget", WAVE, ["overlays/prod/budget.yaml"], 2),
        (PROD, "ConfigMap settings", {"data": {"SIZE": "huge"}}, [OWN], 0),
        (PROD, "ConfigMap settings", {"data": {"TIMEOUT": "9s"}}, ["base/settings.env"], 0),
        (PROD, "ClusterRoleBinding", WAVE, [OWN], 7),
        (TEST, "Deployment", WAVE, [TEST_OWN], 8),
        (TEST, "Deployment", container("web", env=[{"name": "NEW", "value": "1"}]), [TEST_OWN], 14),
        (TEST, "Deployment", container("proxy", **STARTUP), [TEST_OWN], 12),
        (TEST, "Deployment", container("web", args=["--quiet"]), [TEST_OWN], 11),
        (TEST, "Deployment", container("web", livenessProbe=None), ["base/web.yaml"], -2),
        (TEST, "Rollout", container("worker", **STARTUP), [TEST_OWN], 12),
    ],
)
def test_an_edit_changes_the_patchs_fields_alone(app, kind, patch, files, added):
    objects, manifest = rendered(app, *kind.split())
    placement = placement_of(app, Doc(manifest), patch)
    if files is None:
        assert placement is None, "a label that all objects share cannot be changed for one"
        return
    texts = placement.edit.texts
    assert sorted(texts) == files
    assert sum(text.count("\n") - SHOP.texts[file].count("\n") for file, text in texts.items()) == added
    assert judge_edit(app, objects, manifest, patch) == "right"


def test_files_as_windows_saves_them_give_the_same_lines_and_stay_so():
    saved = {
        path: "\ufeff" + text.replace("\n", "\r\n").rstrip() for path, text in SHOP.texts.items() if "yaml" in path
    }
    app = app_of(TreeFiles(SHOP.texts | saved), "overlays/prod")
    objects, manifest = rendered(app, "Service")
    for path in scalar_paths(manifest):
        lines = ([(each.file, each.line) for each in settings_at(one, manifest, path)] for one in (app, PROD))
        assert next(lines) == next(lines)
    text = placement_of(app, Doc(manifest), WAVE).edit.texts[OWN]
    assert text.count("\n") == text.count("\r\n")
    assert judge_edit(app, objects, manifest, WAVE) == "right"
