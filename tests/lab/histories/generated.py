"""Apps that a parent app or an ApplicationSet declares."""

import json

from tests.lab import clients
from tests.lab.histories.files import IMAGES, OVERLAY, PROD, TAG_TYPO, helm_app, kustomize_app
from tests.lab.histories.history import Truth, bystander, guilty, history, truth
from tests.lab.histories.outcomes import until_it_shows
from tests.lab.monorepo import AUTO, CHART
from tests.lab.node.image import Image

APPLICATION = """\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: NAME
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: NAME
  syncPolicy:
    automated: {}
  source:
    repoURL: ADDRESS
    targetRevision: main
    path: charts/web
    helm:
      valueFiles: [values-prod.yaml]
"""
DATABASE_IS_DOWN = "fatal: dial tcp 192.0.2.7:5432: connect: connection refused"
PARAMETER = "      parameters:\n        - name: image.tag\n          value: TAG\n"


def _application(repo, name, settings):
    return (APPLICATION + settings).replace("NAME", name).replace("ADDRESS", repo.url)


def _parent(repo, files):
    repo.commit(files, "Add the apps")
    parent = repo.app("root", repo.source("apps"))
    parent.create(syncPolicy=AUTO)
    return parent


def _application_set(repo, generator):
    spec = _application(repo, "'{{ .name }}'", PARAMETER.replace("TAG", "'{{ .tag }}'")).partition("spec:\n")[2]
    head = (
        f"apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata:\n  name: {repo.name}\n  namespace: argocd\n"
    )
    template = "  template:\n    metadata:\n      name: '{{ .name }}'\n    spec:\n"
    indented = "".join(f"    {line}" for line in spec.splitlines(keepends=True))
    return f"{head}spec:\n  goTemplate: true\n  generators:\n{generator}{template}{indented}"


def _until_it_holds(app, text):
    app.wait(text, lambda: text in json.dumps(app.argo.get(app.path).json()["spec"]))


@history
def overlay_of_an_app_under_a_parent(repo):
    repo.under_a_parent(app := kustomize_app(repo, IMAGES))
    app.until_healthy()
    commit = guilty(repo, (OVERLAY, *TAG_TYPO))
    app.until_a_pod_fails()
    return truth(app, commit, OVERLAY, "1.4.l")


@history
def values_of_an_app_under_an_application_set(repo):
    repo.under_a_set(app := helm_app(repo))
    app.until_healthy()
    commit = guilty(repo, (PROD, *TAG_TYPO))
    app.until_a_pod_fails()
    return truth(app, commit, PROD, "1.4.l")


@history
def parameter_in_the_parents_manifest(repo):
    app, file = helm_app(repo), "apps/web.yaml"
    parent = _parent(repo, {file: _application(repo, app.name, PARAMETER.replace("TAG", '"1.4.0"'))})
    app.until_healthy()
    commit = guilty(repo, (file, *TAG_TYPO))
    bystander(repo, (file, "  namespace: argocd\n", "  namespace: argocd\n  labels:\n    cost: shop\n"))
    bystander(repo, (PROD, *TAG_TYPO))
    parent.catch_up()
    _until_it_holds(app, "1.4.l")
    app.until_a_pod_fails()
    return truth(app, commit, file, "1.4.l")


@history
def release_by_a_parameter_while_the_database_is_down(repo):
    app, file = helm_app(repo), "apps/web.yaml"
    parent = _parent(repo, {file: _application(repo, app.name, PARAMETER.replace("TAG", '"1.4.0"'))})
    app.until_healthy()
    Image(exit_code=1, logs=[DATABASE_IS_DOWN]).publish(f"registry.example/shop/web:{repo.name}")
    bystander(repo, (file, "1.4.0", repo.name))
    parent.catch_up()
    _until_it_holds(app, f'"{repo.name}"}}')
    until_it_shows(app, "CrashLoopBackOff")
    return Truth(app.name, "", "", None)


@history
def inline_values_in_the_parents_manifest(repo):
    app, file = helm_app(repo), "apps/web.yaml"
    values = '      values: |\n        config:\n          MODE: fast\n        image:\n          tag: "1.4.0"\n'
    parent = _parent(repo, {file: _application(repo, app.name, values)})
    app.until_healthy()
    commit = guilty(repo, (file, *TAG_TYPO))
    bystander(repo, (file, "MODE: fast", "MODE: fast\n          REGION: eu"))
    parent.catch_up()
    _until_it_holds(app, "1.4.l")
    app.until_a_pod_fails()
    return truth(app, commit, file, "1.4.l")


@history
def values_of_a_parent_that_is_a_chart(repo):
    app, file = helm_app(repo), "apps/values.yaml"
    template = _application(repo, "{{ .name }}", PARAMETER.replace("TAG", "{{ .version | quote }}"))
    files = {
        "apps/Chart.yaml": "apiVersion: v2\nname: apps\nversion: 1.0.0\n",
        "apps/templates/apps.yaml": f"{{{{- range .Values.apps }}}}\n---\n{template}{{{{- end }}}}\n",
        file: f'# One item for each app.\napps:\n  - name: {app.name}\n    version: "1.4.0"\n',
    }
    parent = _parent(repo, files)
    app.until_healthy()
    commit = guilty(repo, (file, *TAG_TYPO))
    bystander(repo, (file, "each app.", "each app.\n# Keep them sorted."))
    parent.catch_up()
    _until_it_holds(app, "1.4.l")
    app.until_a_pod_fails()
    return truth(app, commit, file, "1.4.l")


@history
def element_of_a_list_generator(repo):
    app, file, other = helm_app(repo), "apps/set.yaml", repo.app("other", repo.source(CHART))
    items = [(other.name, "'1.4.0' # other"), (app.name, '"1.4.0"')]
    elements = "".join(f"          - name: {name}\n            tag: {tag}\n" for name, tag in items)
    parent = _parent(repo, {file: _application_set(repo, f"    - list:\n        elements:\n{elements}")})
    app.until_healthy()
    commit = guilty(repo, (file, *TAG_TYPO))
    bystander(repo, (file, "'1.4.0' # other", "'1.4.l' # other"))
    parent.catch_up()
    _until_it_holds(app, "1.4.l")
    app.until_a_pod_fails()
    return truth(app, commit, file, '"1.4.l"')


@history
def file_of_a_git_generator(repo):
    app, file = helm_app(repo), "fleet/prod/config.json"
    repo.commit({file: json.dumps({"name": app.name, "owner": "shop", "tag": "1.4.0"}, indent=2)}, "Add production")
    files = "        files:\n          - path: fleet/*/config.json\n"
    generator = f"    - git:\n        repoURL: {repo.url}\n        revision: main\n{files}"
    repo.push()
    clients.kubectl("apply", "-f", "-", stdin=_application_set(repo, generator))
    app.until_healthy()
    commit = guilty(repo, (file, *TAG_TYPO))
    bystander(repo, (file, '"owner": "shop"', '"owner": "shop",\n  "pager": "shop"'))
    app.catch_up()
    clients.kubectl("annotate", "applicationset", repo.name, "argocd.argoproj.io/application-set-refresh=true")
    _until_it_holds(app, "1.4.l")
    app.until_a_pod_fails()
    return truth(app, commit, file, "1.4.l")
