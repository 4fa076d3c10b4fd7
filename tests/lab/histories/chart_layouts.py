"""Umbrella and library charts, anchors and layered values, with faults other than a tag."""

import shutil
import subprocess
import textwrap

import yaml

from tests.lab.histories.history import bystander, guilty, history, truth
from tests.lab.histories.orders_chart import LIVE, ORDERS, PRODUCTION, RECHARGE, orders_app, orders_chart
from tests.lab.histories.outcomes import own_image, until_it_crashes, until_it_shows, until_the_render_fails
from tests.lab.layout import TOOLS
from tests.lab.manifests import obj
from tests.lab.monorepo import BYSTANDERS
from tests.lab.node.image import Image

UMBRELLA = """\
apiVersion: v2
name: store
description: All of the store
version: 1.0.0
dependencies:
  - name: orders
    version: 0.3.0
    repository: file://../../charts/orders
"""
NESTED = "orders:\n" + textwrap.indent(PRODUCTION.removeprefix("---\n"), "  ")
SIZES = """
x-sizes:
  small: &small
    requests:
      cpu: 50m
      memory: 64Mi
  large: &large
    requests:
      cpu: 500m
      memory: 128Mi

resources:
  <<: *large
  limits:
    memory: 256Mi
"""
LIBRARY = """\
{{/* What every service's pods carry. */}}
{{- define "common.podLabels" -}}
platform: shop
tier: backend
{{- end }}
"""


@history
def secret_name_in_the_global_values_of_an_umbrella_chart(repo):
    file = "stacks/store/values.yaml"
    own = {"stacks/store/Chart.yaml": UMBRELLA, file: f"global:\n  databaseSecret: orders-db\n\n{NESTED}"}
    repo.commit(orders_chart() | own, "Add the store")
    app = repo.app("", repo.source("stacks/store"))
    app.apply(obj("v1", "Secret", "orders-db", stringData={"password": "example"}))
    app.start()
    bystander(repo, (file, *RECHARGE))
    commit = guilty(repo, (file, "orders-db", "orders-postgres"))
    bystander(repo, (file, "global:", "# Shared by all subcharts.\nglobal:"))
    until_it_shows(app, "CreateContainerConfigError")
    return truth(app, commit, file, "orders-postgres")


@history
def bump_of_a_packed_dependency_that_needs_a_new_service_account(repo):
    chart, store = "stacks/store/Chart.yaml", repo.folder / "stacks/store"

    def vendor(version, account):
        draft = repo.folder / ".git/draft"
        for path, text in orders_chart(".git/draft").items():
            (repo.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (repo.folder / path).write_text(text.replace("Name: default", f"Name: {account}"))
        shutil.rmtree(store / "charts", ignore_errors=True)
        command = [TOOLS / "bin/helm", "package", draft, "--version", version, "-d", store / "charts"]
        subprocess.run(command, check=True, capture_output=True)

    vendor("0.3.0", "default")
    remote = UMBRELLA.replace("file://../../charts/orders", '""')
    repo.commit({chart: remote, "stacks/store/values.yaml": NESTED}, "Add the store")
    (app := repo.app("", repo.source("stacks/store"))).start()
    bystander(repo, ("stacks/store/values.yaml", *RECHARGE))
    vendor("0.4.0", "orders")
    commit = repo.commit({chart: remote.replace("0.3.0", "0.4.0")}, "Update Helm release orders to v0.4.0")
    bystander(repo, (chart, "All of the store", "The whole store"))
    until_it_shows(app, "FailedCreate")
    return truth(app, commit, chart, "0.4.0")


@history
def cpu_request_behind_an_anchor(repo):
    (app := orders_app(repo, SIZES)).start()
    commit = guilty(repo, (LIVE, "cpu: 500m", "cpu: 7500"))
    bystander(repo, (LIVE, "cpu: 50m", "cpu: 60m"))
    bystander(repo, (LIVE, "memory: 128Mi", "memory: 160Mi"))
    until_it_shows(app, "FailedScheduling")
    return truth(app, commit, LIVE, "cpu: 7500")


@history
def service_account_in_the_second_of_three_values_files(repo):
    layers = {
        "environments/common.yaml": "serviceAccountName: default\nreplicaCount: 1\n",
        LIVE: f"{PRODUCTION}serviceAccountName: orders\n",
        "environments/production/eu-west.yaml": "podLabels:\n  region: eu\n",
    }
    repo.commit(orders_chart() | layers, "Add the orders service")
    app = repo.app("", repo.source(ORDERS, helm={"valueFiles": [f"/{path}" for path in layers]}))
    app.apply(obj("v1", "ServiceAccount", "orders"))
    app.start()
    bystander(repo, ("environments/common.yaml", "Name: default", "Name: restricted"))
    commit = guilty(repo, (LIVE, "Name: orders", "Name: orders-irsa"))
    bystander(repo, ("environments/production/eu-west.yaml", "region: eu", "region: eu-west"), (LIVE, *RECHARGE))
    until_it_shows(app, "FailedCreate")
    return truth(app, commit, LIVE, "orders-irsa")


@history
def required_value_under_a_new_name(repo):
    (app := orders_app(repo)).start()
    bystander(repo, (f"{ORDERS}/templates/deployment.yaml", "spec:\n", "spec:\n  revisionHistoryLimit: 3\n"))
    commit = guilty(repo, (LIVE, "  host:", "  hostname:"))
    bystander(repo, (LIVE, *RECHARGE))
    until_the_render_fails(app)
    return truth(app, commit, LIVE, "hostname:")


@history
def library_chart_that_reads_a_value_that_the_app_lacks(repo):
    file, files = "charts/common/templates/_labels.tpl", orders_chart()
    files[f"{ORDERS}/Chart.yaml"] += "dependencies:\n- name: common\n  version: 1.x\n  repository: file://../common\n"
    workload, anchor = f"{ORDERS}/templates/deployment.yaml", "        {{- with .Values.podLabels }}\n"
    files[workload] = files[workload].replace(
        anchor, '        {{- include "common.podLabels" . | nindent 8 }}\n' + anchor
    )
    library = {"charts/common/Chart.yaml": "apiVersion: v2\nname: common\ntype: library\nversion: 1.0.0\n"}
    repo.commit(files | library | {file: LIBRARY, LIVE: PRODUCTION}, "Add the orders service")
    (app := repo.app("", repo.source(ORDERS, helm={"valueFiles": [f"../../{LIVE}"]}))).start()
    bystander(repo, (LIVE, *RECHARGE))
    commit = guilty(repo, (file, "tier: backend\n", "tier: backend\nmesh: {{ .Values.mesh.mode }}\n"))
    bystander(repo, (file, "platform: shop", "platform: store"))
    until_the_render_fails(app)
    return truth(app, commit, file, "mesh.mode")


@history
def image_of_a_helm_hook(repo):
    image = Image(exit_code=0).publish("registry.example/orders/migrations:41")
    (app := orders_app(repo, f"migrations:\n  enabled: true\n  image: {image}\n")).start()
    commit = guilty(repo, (LIVE, "migrations:41", "migrations:42"))
    bystander(repo, (LIVE, *RECHARGE))
    app.catch_up()
    app.until("ImagePullBackOff", events=False)
    return truth(app, commit, LIVE, "migrations:42")


@history
def storage_class_of_a_new_volume(repo):
    (app := orders_app(repo, "replicaCount: 1\n")).start()
    persistence = "persistence:\n  enabled: true\n  size: 5Gi\n  storageClass: gp3-encrypted\n"
    commit = guilty(repo, (LIVE, "replicaCount: 1\n", f"replicaCount: 1\n{persistence}"))
    bystander(repo, (LIVE, "size: 5Gi", "size: 8Gi"))
    until_it_shows(app, "ProvisioningFailed")
    app.until("FailedScheduling")
    return truth(app, commit, LIVE, "gp3-encrypted")


@history
def variable_that_crashes_the_app_and_a_reformatting_afterwards(repo):
    image = own_image(repo.name)
    variables = "extraEnv:\n  - {name: LOG_LEVEL, value: info}\n  - {name: POOL_SIZE, value: '20'}\n"
    more = f"strategy: Recreate\nimage:\n  repository: {image.partition(':')[0]}\n{variables}"
    (app := orders_app(repo, more)).start()
    commit = guilty(repo, (LIVE, "'20'", "'20,40'"))
    repo.commit({LIVE: yaml.safe_load((repo.folder / LIVE).read_text())}, "Format all YAML", BYSTANDERS[2])
    until_it_crashes(app, image, 'fatal: POOL_SIZE: strconv.Atoi: parsing "20,40": invalid syntax')
    return truth(app, commit, LIVE, "20,40")
