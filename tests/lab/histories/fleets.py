"""A parent of parents, and a matrix generator."""

import json
import textwrap

from tests.lab.histories.history import bystander, guilty, history, truth
from tests.lab.histories.orders_chart import ORDERS, RECHARGE, orders_chart
from tests.lab.histories.outcomes import until_it_shows
from tests.lab.monorepo import AUTO

TEAM_VALUES = """\
environment: production
applications:
  - name: NAME
    helmValues:
      podLabels:
        cost-centre: retail
      database:
        host: orders.db.example.com
      resources:
        requests:
          cpu: 10m
          memory: 400Mi
"""
MATRIX = """\
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: NAME
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - git:
              repoURL: ADDRESS
              revision: main
              directories:
                - path: services/*
          - list:
              elements:
                - cluster: NAME
                  account: default
                  centre: retail
  template:
    metadata:
      name: '{{ .cluster }}-{{ .path.basename }}'
"""
TEMPLATED_VALUES = """\
    helm:
      valuesObject:
        database:
          host: '{{ .path.basename }}.db.example.com'
        podLabels:
          cost-centre: '{{ .centre }}'
        serviceAccountName: '{{ .account }}'
"""


def _spec(repo, namespace, path):
    return f"""\
spec:
  project: default
  syncPolicy:
    automated:
      prune: true
  destination:
    server: https://kubernetes.default.svc
    namespace: {namespace}
  source:
    repoURL: {repo.url}
    targetRevision: main
    path: {path}
"""


def _application(repo, name, path):
    head = f"apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: {name}\n  namespace: argocd\n"
    return head + _spec(repo, name, path)


def _root(repo, files):
    repo.commit(files, "Declare the apps")
    root = repo.app("root", repo.source("bootstrap"))
    root.create(syncPolicy=AUTO)
    return root


def _until_declared(app, text):
    app.wait(text, lambda: text in json.dumps(app.argo.get(app.path).json()["spec"]))


@history
def memory_request_that_a_parent_of_parents_hands_down(repo):
    file = "charts/app-config/values.yaml"
    app, team = repo.app("", repo.source(ORDERS)), repo.app("team", repo.source("charts/app-config"))
    values = "    helm:\n      values: |\n        {{- toYaml .helmValues | nindent 8 }}\n"
    child = _application(repo, "{{ .name }}", ORDERS) + values
    files = {
        "bootstrap/team.yaml": _application(repo, team.name, "charts/app-config"),
        "charts/app-config/Chart.yaml": "apiVersion: v2\nname: app-config\nversion: 1.0.0\n",
        "charts/app-config/templates/apps.yaml": "{{- range .Values.applications }}\n---\n" + child + "{{- end }}\n",
        file: TEAM_VALUES.replace("NAME", app.name),
    }
    _root(repo, orders_chart() | files)
    app.until_healthy()
    bystander(repo, (file, *RECHARGE))
    commit = guilty(repo, (file, "400Mi", "40000Gi"))
    bystander(repo, (file, "cpu: 10m", "cpu: 20m"))
    team.catch_up()
    _until_declared(app, "40000Gi")
    until_it_shows(app, "FailedScheduling")
    return truth(app, commit, file, "40000Gi")


@history
def service_account_in_an_element_of_a_matrix(repo):
    file, app = "bootstrap/services.yaml", repo.app("orders", repo.source("services/orders"))
    spec = _spec(repo, "'{{ .cluster }}-{{ .path.basename }}'", "'{{ .path.path }}'") + TEMPLATED_VALUES
    text = MATRIX.replace("NAME", repo.name).replace("ADDRESS", repo.url) + textwrap.indent(spec, "    ")
    root = _root(repo, orders_chart("services/orders") | {file: text})
    app.until_healthy()
    commit = guilty(repo, (file, "account: default", "account: workload"))
    bystander(repo, (file, "centre: retail", "centre: online"))
    root.catch_up()
    _until_declared(app, "workload")
    until_it_shows(app, "FailedCreate")
    return truth(app, commit, file, "account: workload")
