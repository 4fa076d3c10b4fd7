"""Generators, nested components, replacements and digests, with faults other than a tag."""

from dataclasses import replace

from tests.lab.histories.billing_manifests import (
    API,
    BASE,
    BILLING_IMAGE,
    EU,
    EU_KUSTOMIZATION,
    FROM_SECRET,
    FROM_SETTINGS,
    NEW_OWNER,
    NEW_RUNBOOK,
    SETTINGS,
    billing_overlay,
)
from tests.lab.histories.history import bystander, edit, guilty, history, truth
from tests.lab.histories.outcomes import own_image, until_it_crashes, until_it_shows
from tests.lab.manifests import obj
from tests.lab.monorepo import BYSTANDERS
from tests.lab.node.image import Image
from tests.lab.node.machine import RESERVED, add_node

COMPONENT = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n"
FOR_EVERY_DEPLOYMENT = "patches:\n- path: patch.yaml\n  target:\n    kind: Deployment\n"
GENERATOR = "configMapGenerator:\n- name: billing-settings\n"
ONE_KEY = """\
        env:
        - name: CURRENCY
          valueFrom:
            configMapKeyRef:
              name: billing-settings
              key: CURRENCY
"""
POOL = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
  annotations:
    pool-owner: platform
spec:
  template:
    spec:
      nodeSelector:
        pool: POOL
      tolerations:
      - key: TAINT
        operator: Exists
"""
REPLACEMENT = """\
- cluster.yaml
replacements:
- source:
    kind: ConfigMap
    name: cluster
    fieldPath: data.gateway
  targets:
  - select:
      kind: Deployment
    fieldPaths:
    - spec.template.spec.containers.[name=api].env.[name=GATEWAY_KEY].valueFrom.secretKeyRef.name
"""
CLUSTER = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: cluster\ndata:\n  zone: a\n  gateway: gateway-eu\n"
SERVICE_PATCH = """\
apiVersion: v1
kind: Service
metadata:
  name: billing
  annotations:
    topology: zone
spec:
  selector:
    app: billing
"""


@history
def literal_of_a_generated_config_map_that_crashes_the_app(repo):
    image = own_image(repo.name)
    api = API.replace(BILLING_IMAGE, image).replace("spec:\n", "spec:\n  strategy:\n    type: Recreate\n", 1)
    literals = "  literals:\n  - LOG_LEVEL=info\n  - TIMEOUT=30s\n  - CURRENCY=EUR\n"
    (app := billing_overlay(repo, GENERATOR + literals, api + FROM_SETTINGS)).start()
    commit = guilty(repo, (EU_KUSTOMIZATION, "TIMEOUT=30s", "TIMEOUT=45"))
    bystander(repo, (EU_KUSTOMIZATION, "LOG_LEVEL=info", "LOG_LEVEL=warn"))
    until_it_crashes(app, image, 'panic: TIMEOUT: time: missing unit in duration "45"')
    return truth(app, commit, EU_KUSTOMIZATION, "TIMEOUT")


@history
def key_renamed_in_a_generators_env_file(repo):
    file = f"{EU}/settings.env"
    files = {file: "# Read at start.\nLOG_LEVEL=info\nCURRENCY=EUR\n"}
    (app := billing_overlay(repo, f"{GENERATOR}  envs:\n  - settings.env\n", API + ONE_KEY, files)).start()
    bystander(repo, (f"{BASE}/deployment.yaml", *NEW_RUNBOOK))
    commit = guilty(repo, (file, "CURRENCY=", "DEFAULT_CURRENCY="))
    bystander(repo, (file, "=info", "=warn"))
    until_it_shows(app, "CreateContainerConfigError")
    return truth(app, commit, file, "DEFAULT_CURRENCY")


@history
def toleration_in_a_component_of_a_component(repo):
    add_node(repo.name)
    file = "components/pool/patch.yaml"
    files = {
        "components/production/kustomization.yaml": f"{COMPONENT}components:\n- ../pool\n",
        "components/pool/kustomization.yaml": COMPONENT + FOR_EVERY_DEPLOYMENT,
        file: POOL.replace("POOL", repo.name).replace("TAINT", RESERVED["key"]),
    }
    (app := billing_overlay(repo, "components:\n- ../../../../components/production\n", files=files)).start()
    commit = guilty(repo, (file, f"key: {RESERVED['key']}", "key: workload-class"))
    bystander(repo, (file, "pool-owner: platform", "pool-owner: compute"))
    until_it_shows(app, "FailedScheduling")
    return truth(app, commit, file, "workload-class")


@history
def secret_name_that_a_replacement_copies(repo):
    file = f"{EU}/cluster.yaml"
    app = billing_overlay(repo, REPLACEMENT, API + FROM_SECRET, {file: CLUSTER})
    app.apply(obj("v1", "Secret", "gateway-eu", stringData={"api-key": "example"}))
    app.start()
    commit = guilty(repo, (file, "gateway-eu", "gateway-eu-west"))
    bystander(repo, (file, "zone: a", "zone: b"))
    bystander(repo, (f"{BASE}/deployment.yaml", "name: gateway", "name: placeholder"))
    until_it_shows(app, "CreateContainerConfigError")
    return truth(app, commit, file, "gateway-eu-west")


@history
def digest_from_a_release_of_many_apps(repo):
    name, old, new = BILLING_IMAGE.partition(":")[0], f"sha256:{'3a' * 32}", f"sha256:{'7c' * 32}"
    Image().publish(f"{name}@{old}")
    Image(exit_code=2, logs=["panic: assignment to entry in nil map"]).publish(f"{name}@{new}")
    images = f"images:\n- digest: {old}\n  name: {name}\n"
    others = {f"services/app-{number}/overlays/eu/kustomization.yaml": images for number in range(30)}
    (app := billing_overlay(repo, images, files=others)).start()
    bystander(repo, (f"{BASE}/deployment.yaml", *NEW_RUNBOOK))
    commit = guilty(repo, *((file, old, new) for file in (*others, EU_KUSTOMIZATION)))
    bystander(repo, (EU_KUSTOMIZATION, *NEW_OWNER))
    until_it_shows(app, "CrashLoopBackOff")
    return truth(app, commit, EU_KUSTOMIZATION, new)


@history
def config_map_dropped_from_the_resources(repo):
    files = {f"{EU}/settings.yaml": SETTINGS}
    (app := billing_overlay(repo, "- settings.yaml\n", API + FROM_SETTINGS, files)).start()
    where_it_stood = truth(app, "", EU_KUSTOMIZATION, "settings.yaml")
    commit = guilty(repo, (EU_KUSTOMIZATION, "- settings.yaml\n", ""))
    bystander(repo, (EU_KUSTOMIZATION, *NEW_OWNER))
    app.catch_up()
    app.settle("Synced")
    # Only a new pod misses it.
    app.kubectl("delete", "pods", "--all", "--wait=false")
    until_it_shows(app, "CreateContainerConfigError")
    return replace(where_it_stood, commit=commit)


@history
def selector_of_a_service_in_a_rebased_branch(repo):
    file = f"{EU}/service.yaml"
    (app := billing_overlay(repo, "patches:\n- path: service.yaml\n", files={file: SERVICE_PATCH})).start()
    repo.git("checkout", "-qb", "labels")
    edit(repo, (file, "app: billing", "app: billing-api"))
    edit(repo, (f"{BASE}/deployment.yaml", *NEW_RUNBOOK), message="Move the runbook")
    repo.git("checkout", "-q", "main")
    bystander(repo, (file, "topology: zone", "topology: region"))
    repo.git("rebase", "-q", "main", "labels", author=BYSTANDERS[2])
    repo.git("checkout", "-qB", "main")
    app.until_healthy()
    return truth(app, repo.git("rev-parse", "HEAD~"), file, "billing-api")
