"""Folders of plain manifests."""

from tests.lab.histories.files import DEPLOYMENT, IMAGE_TYPO, SERVICE, plain_app
from tests.lab.histories.history import bystander, guilty, history, truth
from tests.lab.monorepo import BYSTANDERS


@history
def second_of_two_deployments_in_one_file(repo):
    worker = DEPLOYMENT.replace(": web\n", ": worker\n").replace("web:1.4.0", "web:1.4.0 # worker")
    (app := plain_app(repo, {"all.yaml": f"---\n{SERVICE}---\n{DEPLOYMENT}---\n{worker}"})).start()
    commit = guilty(repo, ("k8s/all.yaml", "1.4.0 # worker", "1.4.l # worker"))
    bystander(repo, ("k8s/all.yaml", "tier: front", "tier: front\n    cost: shop"))
    app.until_a_pod_fails()
    return truth(app, commit, "k8s/all.yaml", "1.4.l")


@history
def file_that_another_team_moved_afterwards(repo):
    (app := plain_app(repo, {"web.yaml": DEPLOYMENT}, recurse=True)).start()
    commit = guilty(repo, ("k8s/web.yaml", *IMAGE_TYPO))
    (repo.folder / "k8s/front").mkdir()
    repo.git("mv", "k8s/web.yaml", "k8s/front/deployment.yaml")
    repo.commit({}, "Sort the manifests", BYSTANDERS[0])
    app.until_a_pod_fails()
    return truth(app, commit, "k8s/front/deployment.yaml", "1.4.l")


@history
def probe_on_the_wrong_port(repo):
    impatient = DEPLOYMENT.replace("  replicas: 1\n", "  replicas: 1\n  progressDeadlineSeconds: 5\n")
    (app := plain_app(repo, {"web.yaml": impatient, "service.yaml": SERVICE})).start()
    commit = guilty(repo, ("k8s/web.yaml", "8080  # as above", "8081  # as above"))
    bystander(repo, ("k8s/web.yaml", "value: live", "value: real"))
    app.catch_up()
    app.settle("Synced", "Degraded", "Succeeded")
    return truth(app, commit, "k8s/web.yaml", "8081")


@history
def selector_that_the_cluster_refuses_to_change(repo):
    (app := plain_app(repo, {"web.yaml": DEPLOYMENT}, recurse=True)).create()
    app.sync()
    app.until_healthy()
    selector = ("k8s/web.yaml", "matchLabels:\n", "matchLabels:\n      track: stable # new\n")
    commit = guilty(repo, selector, ("k8s/web.yaml", "        app: web\n", "        app: web\n        track: stable\n"))
    bystander(repo, ("k8s/web.yaml", "tier: front", "tier: edge"))
    app.catch_up()
    app.sync()
    app.until_the_sync_fails()
    return truth(app, commit, "k8s/web.yaml", "# new")
