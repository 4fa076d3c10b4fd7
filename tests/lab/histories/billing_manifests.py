"""The manifests of a billing service, for plain folders and Kustomize bases."""

from tests.lab.monorepo import Monorepo, MonorepoApp
from tests.lab.node.image import Image

BILLING_IMAGE = "registry.example/billing/api:5.2.0"
API = f"""\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
  annotations:
    runbook: https://wiki.example.com/billing
spec:
  selector:
    matchLabels:
      app: billing
  template:
    metadata:
      labels:
        app: billing
        cost-centre: retail
    spec:
      containers:
      - name: api
        image: {BILLING_IMAGE}
        ports:
        - name: http
          containerPort: 8080
"""
API_SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: billing
  labels:
    cost-centre: retail
spec:
  ports:
  - name: http
    port: 80
    targetPort: http
  selector:
    app: billing
"""
SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: billing-settings
data:
  CURRENCY: EUR
  LOG_LEVEL: info
"""
FROM_SETTINGS = "        envFrom:\n        - configMapRef:\n            name: billing-settings\n"
FROM_SECRET = """\
        env:
        - name: GATEWAY_KEY
          valueFrom:
            secretKeyRef:
              name: gateway
              key: api-key
"""
BASE, EU = "services/billing/base", "services/billing/overlays/eu"
EU_KUSTOMIZATION = f"{EU}/kustomization.yaml"
FOLDER = "clusters/eu/billing"
NEW_RUNBOOK = "wiki.example.com", "docs.example.com"
NEW_OWNER = "owner: payments", "owner: finance"


def billing_overlay(repo: Monorepo, more: str = "", api: str = API, files: dict[str, str] | None = None) -> MonorepoApp:
    Image().publish(BILLING_IMAGE)
    own = {
        f"{BASE}/kustomization.yaml": "resources:\n- deployment.yaml\n- service.yaml\n",
        f"{BASE}/deployment.yaml": api,
        f"{BASE}/service.yaml": API_SERVICE,
        EU_KUSTOMIZATION: f"labels:\n- pairs:\n    owner: payments\nresources:\n- ../../base\n{more}",
    }
    repo.commit(own | (files or {}), "Add the billing service")
    return repo.app("", repo.source(EU))


def billing_folder(repo: Monorepo, **files: str) -> MonorepoApp:
    Image().publish(BILLING_IMAGE)
    repo.commit({f"{FOLDER}/{name}.yaml": text for name, text in files.items()}, "Add the billing service")
    return repo.app("", repo.source(FOLDER))
