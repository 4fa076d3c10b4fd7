"""Crashes, while other teams change other settings of the same program."""

from tests.lab.histories.billing_manifests import API, BILLING_IMAGE, FOLDER, FROM_SETTINGS, SETTINGS, billing_folder
from tests.lab.histories.folder_faults import API_FILE
from tests.lab.histories.history import bystander, guilty, history, truth
from tests.lab.histories.orders_chart import LIVE, ORDERS, PRODUCTION, orders_chart
from tests.lab.histories.outcomes import own_image, until_it_crashes, until_it_shows
from tests.lab.node.image import Image

CONFIG = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
"""
MOUNT = """\
          volumeMounts:
            - {name: config, mountPath: /etc/orders}
      volumes:
        - name: config
          configMap: {name: orders}
"""
CHECKSUM = """\
      annotations:
        checksum/config: {{ include (print $.Template.BasePath "/config.yaml") . | sha256sum }}
"""
SETTINGS_FILE = f"{FOLDER}/settings.yaml"


def _recreated(image):
    return API.replace(BILLING_IMAGE, image).replace("spec:\n", "spec:\n  strategy:\n    type: Recreate\n", 1)


@history
def config_file_that_crashes_the_app_beside_a_harmless_release(repo):
    image, files, workload = own_image(repo.name), orders_chart(), f"{ORDERS}/templates/deployment.yaml"
    released = Image().publish(image.replace("2.8.1", "2.8.2"))
    pod = files[workload].replace("    metadata:\n", f"    metadata:\n{CHECKSUM}")
    files |= {workload: pod.partition("      {{- if .Values.persistence")[0] + MOUNT}
    config = "config:\n  cache:\n    eviction_policy: lru\n    max_entries: 500\n"
    values = f"{PRODUCTION}strategy: Recreate\nimage:\n  repository: {image.partition(':')[0]}\n  tag: 2.8.1\n{config}"
    repo.commit(files | {f"{ORDERS}/templates/config.yaml": CONFIG, LIVE: values}, "Add the orders service")
    (app := repo.app("", repo.source(ORDERS, helm={"valueFiles": [f"../../{LIVE}"]}))).start()
    commit = guilty(repo, (LIVE, "policy: lru", "policy: oldest"))
    bystander(repo, (LIVE, "max_entries: 500", "max_entries: 800"))
    bystander(repo, (LIVE, "2.8.1", "2.8.2"))
    until_it_crashes(app, released, 'fatal: cache.eviction_policy: unknown policy "oldest"')
    return truth(app, commit, LIVE, "oldest")


@history
def flag_among_arguments_that_another_team_edits(repo):
    image = own_image(repo.name)
    (
        app := billing_folder(
            repo, api=_recreated(image) + "        args:\n        - --port=8080\n        - --workers=2\n"
        )
    ).start()
    commit = guilty(repo, (API_FILE, "        - --workers", "        - --enable-tracing\n        - --workers"))
    bystander(repo, (API_FILE, "workers=2", "workers=4"))
    until_it_crashes(app, image, "Error: unknown flag: --enable-tracing")
    return truth(app, commit, API_FILE, "tracing")


@history
def release_that_needs_a_new_variable_while_another_changes(repo):
    image = own_image(repo.name)
    Image(exit_code=1, logs=["Error: environment variable TAX_REGION is not set"]).publish(
        image.replace("2.8.1", "2.9.0")
    )
    (app := billing_folder(repo, api=_recreated(image) + FROM_SETTINGS, settings=SETTINGS)).start()
    commit = guilty(repo, (API_FILE, "2.8.1", "2.9.0"))
    bystander(repo, (SETTINGS_FILE, "info", "warn"))
    until_it_shows(app, "CrashLoopBackOff")
    return truth(app, commit, API_FILE, "2.9.0")
