"""What a benchmark puts on the lab, and takes away again."""

import json
import secrets
import shutil
from contextlib import contextmanager

from redis import Redis

from tests.lab import clients
from tests.lab.app import App
from tests.lab.layout import REDIS
from tests.lab.manifests import obj

APPLICATIONS, NAMESPACES = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications", "/api/v1/namespaces"
CRASH = 'FATAL: password authentication failed for user "shop"'


def bot_settings(server, folder, database, config):
    """For a bot that has the Argo CD at `server`, and an emptied database of the lab's Redis."""
    url = f"redis://127.0.0.1:{REDIS}/{database}"
    Redis.from_url(url).flushdb()
    (folder / "config.yaml").write_text(json.dumps(config))
    own = {"ARGOCD_SERVER": server, "REDIS_URL": url, "ARGO_WHY_CONFIG": folder / "config.yaml"}
    return clients.environment() | own


def crashing_image(app):
    return app.image(exit_code=1, logs=["connecting to db:5432", CRASH, "shutting down"])


@contextmanager
def temporary_apps(*roles):
    """Empty apps with names that no other run has."""
    run = secrets.token_hex(2)
    apps = [App(f"bench-{run}-{role}") for role in roles]
    try:
        yield apps
    finally:
        _remove(f"bench-{run}-")
        for app in apps:
            shutil.rmtree(app.repo)


def copies_of(app, number):
    """Apps that sync its repository by themselves, each to a namespace of its own. Gives their names."""
    names = [f"{app.name}-{each:03}" for each in range(number)]
    with clients.kube() as kube:
        for name in names:
            manifest = app.manifest(syncPolicy={"automated": {}})
            manifest["metadata"]["name"] = manifest["spec"]["destination"]["namespace"] = name
            kube.post(NAMESPACES, json=obj("v1", "Namespace", name)).raise_for_status()
            kube.post(APPLICATIONS, json=manifest).raise_for_status()
    return names


def _remove(prefix):
    with clients.kube() as kube:
        for collection in (APPLICATIONS, NAMESPACES):
            for item in kube.get(collection).json()["items"]:
                if (name := item["metadata"]["name"]).startswith(prefix):
                    kube.delete(f"{collection}/{name}")
                    if collection == NAMESPACES:
                        _empty(kube, name)


def _empty(kube, namespace):
    """A namespace's own deletion would keep the lab busy for much longer."""
    at_once = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
    for api, kinds in {"apis/apps/v1": "deployments replicasets", "api/v1": "pods configmaps events"}.items():
        for kind in kinds.split():
            kube.delete(f"/{api}/namespaces/{namespace}/{kind}", params=at_once)
