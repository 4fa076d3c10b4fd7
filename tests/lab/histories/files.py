"""The files that the histories start from, written as people write them."""

import subprocess

from diagnostics.model.base import Json
from tests.lab.layout import GIT_URL, STATE, TOOLS
from tests.lab.monorepo import CHART, Monorepo, MonorepoApp

PROD = f"{CHART}/values-prod.yaml"
VALUES = """\
# Production. Ask in the team's channel before you change this.
replicaCount: 1

cache:
  enabled: false

image:
  # Set by the release job.
  tag: "1.4.0"

resources:
  limits:
    memory: 256Mi
  requests:
    cpu: 10m

config:
  MODE: live
"""
DEPLOYMENT = """\
# The shop's front end.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels:
    tier: front
spec:
  replicas: 1
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: registry.example/shop/web:1.4.0
          env:
            - name: MODE
              value: live
          ports:
            - containerPort: 8080
          readinessProbe:
            httpGet:
              path: /healthz
              port: 8080  # as above
          resources:
            limits:
              memory: 256Mi
"""
SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
"""
OVERLAY = "overlays/prod/kustomization.yaml"
KUSTOMIZATION = """\
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
commonAnnotations:
  owner: checkout
resources:
  - ../../base
"""
IMAGES = """\
images:
  - name: registry.example/shop/worker
    newTag: 1.4.0
  - name: registry.example/shop/web
    newTag: "1.4.0"
"""
TAG_TYPO = '"1.4.0"', '"1.4.l"'
IMAGE_TYPO = "web:1.4.0", "web:1.4.l"


def helm_app(repo: Monorepo, values: str = VALUES, **helm: object) -> MonorepoApp:
    repo.commit({PROD: values, f"{CHART}/values-staging.yaml": VALUES}, "Add the environments")
    return repo.app("", repo.source(CHART, helm={"valueFiles": ["values-prod.yaml"]} | helm))


def kustomize_app(repo: Monorepo, more: str = "", files: dict[str, str] | None = None) -> MonorepoApp:
    own = {"base/deployment.yaml": DEPLOYMENT, "base/service.yaml": SERVICE, OVERLAY: KUSTOMIZATION + more}
    repo.commit(own | {"overlays/staging/kustomization.yaml": KUSTOMIZATION + IMAGES} | (files or {}), "Add overlays")
    return repo.app("", repo.source("overlays/prod"))


def plain_app(repo: Monorepo, files: dict[str, str], **directory: object) -> MonorepoApp:
    repo.commit({f"k8s/{name}": text for name, text in files.items()}, "Add the manifests")
    return repo.app("", repo.source("k8s", **({"directory": directory} if directory else {})))


def published_chart(repo: Monorepo) -> Json:
    """The chart as it is now, in a Helm repository. Gives the source."""
    folder, url = STATE / "helm" / repo.name, f"{GIT_URL}/helm/{repo.name}"
    for command in (["package", repo.folder / CHART, "-d", folder], ["repo", "index", folder, "--url", url]):
        subprocess.run([TOOLS / "bin/helm", *command], check=True, capture_output=True)
    return {"repoURL": url, "chart": "web", "targetRevision": "1.0.0"}
