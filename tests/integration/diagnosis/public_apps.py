"""Unmodified public charts and example apps raise no alarm. They are not in the repository, so CI does not run this.

It installs an ingress class and spare volumes, so give it a lab of its own:
PUBLIC_APPS=folder-of-apps .venv/bin/python -m pytest -s tests/integration/diagnosis/public_apps.py
"""

import json
import os
import re
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from bot.config.source_settings import live_instance
from tests.lab import clients, shipped
from tests.lab.asking import channel_message
from tests.lab.manifests import obj
from tests.lab.monorepo import AUTO
from tests.support.direct_diagnosis import why
from tests.support.public_stand_ins import publish_images_of, stand_in_for_the_cloud

VERSION = re.compile(r"(?<=:)v\d$|(?<=[:v])\d[\d.]*\d")
FOLDERS = sorted(path for path in Path(os.environ["PUBLIC_APPS"]).iterdir() if path.is_dir())


def publish_images(app):
    rendered = app.argo.get(f"{app.path}/manifests", params={"revision": app.git("rev-parse", "HEAD")})
    return publish_images_of(map(json.loads, rendered.raise_for_status().json()["manifests"]))


def prepare_the_cluster(app):
    """What these apps expect to find: an ingress controller's class, and volumes for their claims."""
    app.apply(obj("networking.k8s.io/v1", "IngressClass", "nginx", spec={"controller": "k8s.io/ingress-nginx"}))
    disk = {"capacity": {"storage": "50Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}}
    app.apply(obj("v1", "PersistentVolume", app.name, spec=disk))


def release_new_versions(app, images):
    """Raises each image's version, wherever the files spell it."""
    versions = {found[0] for image in images if (found := VERSION.search(image.partition("@")[0]))}
    for file in filter(Path.is_file, (app.repo / "k8s").rglob("*")):
        with suppress(UnicodeDecodeError):
            text = file.read_text()
            for version in versions:
                text = re.sub(rf"(?<![\d.]){re.escape(version)}(?![\d.])", f"{version}1", text)
            file.write_text(text)
    app.git("commit", "-qam", "Release", "--allow-empty")


def answers_until_healthy(instance, app):
    answers = []

    def is_healthy():
        stand_in_for_the_cloud(app)
        app.refresh()
        answers.append(why(instance, app.name))
        return app.state() == ("Synced", "Healthy", "Succeeded") and answers[-1].verdict != "wait"

    clients.wait("a healthy app", is_healthy, 400)
    return answers


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_no_alarm_from_the_first_deploy_through_a_rollout(app, folder):
    instance = live_instance(shipped.environment())
    prepare_the_cluster(app)
    # With its neighbours, one of which may be its base.
    shutil.copytree(folder.parent, app.repo / "k8s")
    app.origin["path"] = f"k8s/{folder.name}"
    app.git("add", "-A")
    app.git("commit", "-qm", "Add the app")
    app.create()
    images = publish_images(app)
    app.create(syncPolicy=AUTO)
    answers = answers_until_healthy(instance, app)
    first_deploy = answers[-1]

    app.git("checkout", "-qb", "next")
    release_new_versions(app, images)
    publish_images(app)
    app.git("push", "-q", ".", "next:main")
    answers += answers_until_healthy(instance, app)

    changed = first_deploy.images != answers[-1].images
    print(folder.name, Counter(str(each.verdict) for each in answers), f"new images: {changed}")
    print(channel_message(answers[-1]))
    alarms = [each for each in answers if each.verdict not in ("healthy", "wait")]
    print(*dict.fromkeys(map(channel_message, alarms)), sep="\n")
    assert len(alarms) == 0
    assert (first_deploy.verdict, answers[-1].verdict) == ("healthy", "healthy")
