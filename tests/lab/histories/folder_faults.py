"""Routes, schedules, waves and conflicts in folders of plain manifests."""

from dataclasses import replace

from tests.lab.histories.billing_manifests import (
    API,
    API_SERVICE,
    BILLING_IMAGE,
    FOLDER,
    FROM_SECRET,
    FROM_SETTINGS,
    NEW_RUNBOOK,
    SETTINGS,
    billing_folder,
)
from tests.lab.histories.history import bystander, edit, guilty, history, truth
from tests.lab.histories.orders_chart import RECHARGE
from tests.lab.histories.outcomes import start_without_auto_sync, until_it_shows, until_the_sync_is_refused
from tests.lab.layout import FaultMissedError
from tests.lab.manifests import obj
from tests.lab.monorepo import AUTO, BYSTANDERS

API_FILE = f"{FOLDER}/api.yaml"
INGRESS = """\
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: billing
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 1m
spec:
  rules:
  - host: billing.example.com
    http:
      paths:
      - path: /
        pathType: Prefix
        backend:
          service:
            name: billing
            port:
              number: 80
"""
CRON_JOB = f"""\
apiVersion: batch/v1
kind: CronJob
metadata:
  name: invoices
spec:
  schedule: "0 3 29 2 *"
  successfulJobsHistoryLimit: 3
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: invoices
            image: {BILLING_IMAGE}
"""


def start_with_an_address(repo):
    app = billing_folder(repo, api=API, service=API_SERVICE, ingress=INGRESS)
    app.create(syncPolicy=AUTO)
    app.set_status("ingress/billing", {"loadBalancer": {"ingress": [{"ip": "192.0.2.10"}]}})
    app.until_healthy()
    return app


@history
def backend_port_of_an_ingress_on_a_shallow_host(repo):
    file = f"{FOLDER}/ingress.yaml"
    app = start_with_an_address(repo)
    oldest = repo.head
    commit = guilty(repo, (file, "number: 80", "number: 8080"))
    bystander(repo, (file, "size: 1m", "size: 8m"))
    bystander(repo, (f"{FOLDER}/service.yaml", *RECHARGE))
    app.until_healthy()
    (repo.folder / ".git/shallow").write_text(f"{oldest}\n")
    return truth(app, commit, file, "8080")


@history
def schedule_that_the_cluster_refuses(repo):
    file = f"{FOLDER}/invoices.yaml"
    start_without_auto_sync(app := billing_folder(repo, invoices=CRON_JOB))
    bystander(repo, (file, "Limit: 3", "Limit: 2"))
    commit = guilty(repo, (file, "0 3 29 2 *", "0 24 * * *"))
    bystander(repo, (file, "Limit: 2", "Limit: 1"))
    until_the_sync_is_refused(app)
    return truth(app, commit, file, "schedule")


@history
def new_config_map_in_a_later_wave(repo):
    file = f"{FOLDER}/settings.yaml"
    (app := billing_folder(repo, api=API)).start()
    late = SETTINGS.replace("data:\n  CUR", '  annotations:\n    argocd.argoproj.io/sync-wave: "1"\ndata:\n  CUR')
    commit = repo.release({file: late, API_FILE: API + FROM_SETTINGS}, "Move the settings to a ConfigMap")
    bystander(repo, (file, "info", "warn"), (API_FILE, *NEW_RUNBOOK))
    app.catch_up()
    for sign in ("waiting for healthy state", "CreateContainerConfigError"):
        app.until(sign, "configmap/billing-settings created", events=False)
    # Between waves Argo CD allows its cache 2 s. If that lags more, it goes by the Deployment's earlier health.
    app.refresh()
    if app.kubectl("get", "configmap/billing-settings", "--ignore-not-found"):
        raise FaultMissedError("the sync went on to the later wave")
    return truth(app, commit, file, "sync-wave")


@history
def secret_key_from_the_resolution_of_a_conflict(repo):
    app = billing_folder(repo, api=API + FROM_SECRET)
    app.apply(
        obj("v1", "Secret", "gateway", stringData=dict.fromkeys(("api-key", "api-key-v2", "live-key"), "example"))
    )
    app.start()
    repo.git("checkout", "-qb", "rotate")
    edit(repo, (API_FILE, "api-key", "api-key-v2"), by=BYSTANDERS[0], message="Rotate the key")
    repo.git("checkout", "-q", "main")
    edit(repo, (API_FILE, "api-key", "live-key"), by=BYSTANDERS[1], message="Use the live key")
    repo.git("merge", "-q", "--no-commit", "-s", "ours", "rotate")
    commit = edit(repo, (API_FILE, "live-key", "live-key-v2"), message="Merge branch 'rotate'")
    bystander(repo, (API_FILE, *NEW_RUNBOOK))
    until_it_shows(app, "CreateContainerConfigError")
    return truth(app, commit, API_FILE, "live-key-v2")


@history
def two_faults_from_two_commits(repo):
    volume = "      volumes:\n      - name: settings\n        configMap:\n          name: billing-settings\n"
    worker = (
        API.replace(": billing\n", ": mailer\n") + "        resources:\n          limits:\n            memory: 128Mi\n"
    )
    file = f"{FOLDER}/mailer.yaml"
    (app := billing_folder(repo, api=API + volume, mailer=worker, settings=SETTINGS)).start()
    first = guilty(repo, (API_FILE, "billing-settings", "billing-config"))
    second = edit(repo, (file, "128Mi", "12Mi"))
    bystander(repo, (API_FILE, *NEW_RUNBOOK), (file, *NEW_RUNBOOK))
    until_it_shows(app, "FailedMount")
    app.until("CrashLoopBackOff", "OOMKilled", events=False)
    other = truth(app, second, file, "12Mi")
    return replace(truth(app, first, API_FILE, "billing-config"), other=(other.commit, other.file, other.line))
