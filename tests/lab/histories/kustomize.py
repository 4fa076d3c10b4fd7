"""Overlays, bases, components and patches."""

from tests.lab.histories.files import IMAGE_TYPO, IMAGES, OVERLAY, TAG_TYPO, kustomize_app
from tests.lab.histories.history import bystander, guilty, history, truth

BASE = "base/deployment.yaml"
LIMITS = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  template:
    spec:
      containers:
        - name: web
          resources:
            limits:
              memory: 512Mi
"""
INLINE = """\
patches:
  - target:
      kind: Deployment
    patch: |-
      - op: replace
        path: /spec/replicas
        value: 1
      - op: replace
        path: /spec/template/spec/containers/0/image
        value: registry.example/shop/web:1.4.0
"""


@history
def images_entry_that_overrides_the_base(repo):
    (app := kustomize_app(repo, IMAGES)).start()
    commit = guilty(repo, (OVERLAY, *TAG_TYPO))
    bystander(repo, (BASE, *IMAGE_TYPO))
    bystander(repo, ("overlays/staging/kustomization.yaml", *TAG_TYPO))
    app.until_a_pod_fails()
    return truth(app, commit, OVERLAY, "1.4.l")


@history
def image_in_the_base_under_a_name_prefix(repo):
    (app := kustomize_app(repo, "namePrefix: prod-\n")).start()
    bystander(repo, (OVERLAY, "owner: checkout", "owner: shop"))
    commit = guilty(repo, (BASE, *IMAGE_TYPO))
    bystander(repo, (BASE, "tier: front", "tier: front\n    cost: shop"))
    app.until_a_pod_fails()
    return truth(app, commit, BASE, "1.4.l")


@history
def limit_in_a_components_patch(repo):
    patch = "components/small/limits.yaml"
    component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches:\n  - path: limits.yaml\n"
    files = {patch: LIMITS, "components/small/kustomization.yaml": component}
    (app := kustomize_app(repo, "components:\n  - ../../components/small\n", files)).start()
    commit = guilty(repo, (patch, "512Mi", "16Mi"))
    bystander(repo, (BASE, "256Mi", "16Mi"))
    app.until_a_pod_fails()
    return truth(app, commit, patch, "16Mi")


@history
def image_in_an_inline_json_patch(repo):
    (app := kustomize_app(repo, INLINE)).start()
    commit = guilty(repo, (OVERLAY, *IMAGE_TYPO))
    bystander(repo, (OVERLAY, "owner: checkout", "owner: checkout\n  pager: shop"))
    app.until_a_pod_fails()
    return truth(app, commit, OVERLAY, "1.4.l")


@history
def resource_that_does_not_exist(repo):
    (app := kustomize_app(repo)).start()
    commit = guilty(repo, (OVERLAY, "  - ../../base\n", "  - ../../base\n  - ingress.yaml\n"))
    bystander(repo, (BASE, "tier: front", "tier: edge"))
    repo.push()
    app.refresh()
    app.until("ComparisonError", events=False)
    return truth(app, commit, OVERLAY, "ingress.yaml")
