"""Another team changes a field right beside the one at fault."""

from tests.lab.histories.billing_manifests import API, API_SERVICE, FOLDER, billing_folder
from tests.lab.histories.folder_faults import API_FILE, INGRESS, start_with_an_address
from tests.lab.histories.history import bystander, guilty, history, truth
from tests.lab.histories.orders_chart import LIVE, RECHARGE, orders_app
from tests.lab.histories.outcomes import start_without_auto_sync, until_the_sync_is_refused


@history
def number_among_variables_that_must_be_strings(repo):
    start_without_auto_sync(app := orders_app(repo, "extraEnv:\n  - name: MODE\n    value: live\n"))
    commit = guilty(repo, (LIVE, "value: live\n", "value: live\n  - name: WORKERS\n    value: 4\n"))
    bystander(repo, (LIVE, "value: live", "value: real"))
    until_the_sync_is_refused(app)
    return truth(app, commit, LIVE, "value: 4")


@history
def limit_below_the_request(repo):
    start_without_auto_sync(
        app := orders_app(
            repo, "resources:\n  requests:\n    cpu: 10m\n    memory: 64Mi\n  limits:\n    memory: 128Mi\n"
        )
    )
    commit = guilty(repo, (LIVE, "128Mi", "48Mi"))
    bystander(repo, (LIVE, "10m", "20m"))
    until_the_sync_is_refused(app)
    return truth(app, commit, LIVE, "48Mi")


@history
def pod_label_that_the_service_selects(repo):
    (
        app := billing_folder(
            repo,
            api=API.replace("cost-centre: retail", "cost-centre: retail\n        tier: api"),
            service=API_SERVICE + "    tier: api\n",
        )
    ).start()
    commit = guilty(repo, (API_FILE, "tier: api", "tier: backend"))
    bystander(repo, (API_FILE, *RECHARGE))
    app.until_healthy()
    return truth(app, commit, API_FILE, "tier: backend")


@history
def backend_of_a_path_that_a_new_path_pushes_down(repo):
    file = f"{FOLDER}/ingress.yaml"
    app = start_with_an_address(repo)
    commit = guilty(repo, (file, "name: billing\n            port", "name: billing-api\n            port"))
    path = INGRESS.partition("paths:\n")[2].replace("path: /", "path: /docs")
    bystander(repo, (file, "paths:\n", f"paths:\n{path}"))
    app.until_healthy()
    return truth(app, commit, file, "billing-api")


@history
def port_that_a_service_takes_from_under_its_ingress(repo):
    file = f"{FOLDER}/ingress.yaml"
    app = start_with_an_address(repo)
    commit = guilty(repo, (f"{FOLDER}/service.yaml", "port: 80", "port: 8000"))
    path = INGRESS.partition("paths:\n")[2].replace("path: /", "path: /docs").replace("number: 80", "name: http")
    bystander(repo, (file, "number: 80\n", f"number: 80\n{path}"))
    app.until_healthy()
    return truth(app, commit, f"{FOLDER}/service.yaml", "8000")
