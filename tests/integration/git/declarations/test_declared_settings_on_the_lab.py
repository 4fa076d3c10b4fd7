"""A pin and a chart version that a real parent and a real ApplicationSet declare, from the question to the line."""

import pytest
import yaml

from tests.lab import clients
from tests.lab.asking import channel_message
from tests.lab.histories.files import PROD, TAG_TYPO, helm_app, published_chart
from tests.lab.histories.history import bystander, edit, guilty
from tests.lab.histories.scoring import reader
from tests.lab.manifests import obj
from tests.lab.monorepo import AUTO
from tests.lab.resource_tree import until_the_tree_catches_up
from tests.support.direct_diagnosis import why


@pytest.fixture
def ask(bare_lab, tmp_path):
    return lambda app: why(reader(tmp_path), app.name)


def until_it_follows(app, target):
    app.wait(target, lambda: app.argo.get(app.path).json()["spec"]["source"]["targetRevision"] == target)


def test_the_commit_that_moved_a_pin_is_named_and_not_the_one_behind_it(monorepo, ask):
    app, file = helm_app(monorepo), f"apps/{monorepo.name}.yaml"
    monorepo.git("tag", "release-1")
    app.sources[0]["targetRevision"] = "release-1"
    parent = monorepo.under_a_parent(app)
    app.until_healthy()
    bystander(monorepo, (PROD, *TAG_TYPO))
    monorepo.git("tag", "release-2")
    moved = guilty(monorepo, (file, "release-1", "release-2"))
    parent.catch_up()
    until_it_follows(app, "release-2")
    app.until_a_pod_fails()
    until_the_tree_catches_up(app.name)

    diagnosis = ask(app)
    change, origin = diagnosis.causes[0].change, diagnosis.causes[0].origin
    assert (change.commit.revision, change.commit_confirmed) == (moved, True)
    assert (monorepo.folder / origin.file).read_text().splitlines()[
        origin.line - 1
    ].strip() == "targetRevision: release-2"
    assert "It was `release-1`" in channel_message(diagnosis)


def test_an_absent_chart_version_in_a_generators_file(monorepo, ask):
    source, file = published_chart(monorepo), "fleet/web.yaml"
    app = monorepo.app("", source)
    monorepo.commit({file: f"name: {app.name}\nversion: 1.0.0\n"}, "Add the app")
    spec = app.manifest(syncPolicy=AUTO)["spec"]
    template = {"metadata": {"name": "{{name}}"}, "spec": spec | {"source": source | {"targetRevision": "{{version}}"}}}
    generator = {"git": {"repoURL": monorepo.url, "revision": "HEAD", "files": [{"path": "fleet/*.yaml"}]}}
    body = {"metadata": {"namespace": "argocd"}, "spec": {"generators": [generator], "template": template}}
    clients.apply(obj("argoproj.io/v1alpha1", "ApplicationSet", monorepo.name, **body))
    app.until_healthy()
    commit = edit(monorepo, (file, "1.0.0", "1.0.9"))
    bystander(monorepo, (file, "name:", "owner: shop\nname:"))
    clients.kubectl("annotate", "applicationset", monorepo.name, "argocd.argoproj.io/application-set-refresh=true")
    until_it_follows(app, "1.0.9")
    app.wait("the error", lambda: "ComparisonError" in yaml.safe_dump(app.argo.get(app.path).json()["status"]))

    diagnosis = ask(app)
    cause = diagnosis.causes[0]
    assert (cause.id, cause.change.commit.revision) == ("revision-not-found", commit)
    assert "Probably set by `Checkout Team` in `fleet/web.yaml:3` (`version`)" in channel_message(diagnosis)
