"""Blame with real Argo CD: a pull request on Gitea, the count of renders, and the source hydrator."""

import pytest

from diagnostics.deadline import Deadline
from diagnostics.sources.tracing.common.source_repos import source_repos
from tests.lab.asking import channel_message
from tests.lab.clients import wait
from tests.lab.histories.scoring import as_answer, reader
from tests.lab.layout import has_version
from tests.lab.manifests import WEB, deployment
from tests.lab.monorepo import BYSTANDERS, OWNER, overlay
from tests.lab.scenarios import hydrator
from tests.support.direct_diagnosis import why


def test_a_merged_pull_request_is_named_with_its_author_within_eight_renders(gitea_monorepo, tmp_path, monkeypatch):
    repo = gitea_monorepo
    app = repo.kustomize_app()
    app.start()
    repo.git("checkout", "-qb", "release")
    guilty = repo.commit(overlay("prod", "1.4.l"), "Release 1.4.1")
    repo.unrelated_commits()
    repo.git("checkout", "-q", "main")
    repo.commit({"base/deployment.yaml": deployment(env=[{"name": "LOG", "value": "info"}])}, "Log less", BYSTANDERS[0])
    number = repo.open_pull_request("release", "Release 1.4.1")
    head = repo.merge(number)
    app.until_a_pod_fails()

    instance, paths = reader(tmp_path), []
    instance.repositories, get = repo.repositories(tmp_path), instance.client.get
    monkeypatch.setattr(instance.client, "get", lambda path, *a, **kw: paths.append(path) or get(path, *a, **kw))
    change = as_answer(why(instance, app.name))["causes"][0]["change"]
    assert (change["revision"], change["author"], change["confirmed"]) == (guilty, OWNER, True)
    assert change["pullRequest"]["number"] == number
    assert change["fileLink"].endswith(f"/{head}/overlays/prod/kustomization.yaml#L{change['line']}")
    assert sum(path.endswith("/manifests") for path in paths) <= 8


def test_a_projects_repositories_are_read_from_argo_cd(app, tmp_path):
    client, patterns = reader(tmp_path).client, ["https://git.example.com/shop/*"]
    assert source_repos(client, app.name, Deadline(30)) == []
    app.own_project(sourceRepos=patterns)
    wait("the project", lambda: source_repos(client, app.name, Deadline(30)) == patterns)


def test_a_hydrated_app_is_blamed_in_its_dry_source(app, tmp_path):
    if not has_version(hydrator.SINCE):
        pytest.skip("This Argo CD has an older hydrator.")
    app.push(deployment())
    hydrator.deploy_hydrated(app)
    app.push(deployment(image=f"{WEB}-typo"), message="Release")
    guilty = app.git("rev-parse", "main")
    app.push(deployment(image=f"{WEB}-typo"), files={"README.md": "The shop\n"}, message="Describe it")
    hydrator.hydrate(app)
    hydrator.sync(app)
    app.until_pods("Degraded", 1)
    app.settle("Synced", "Progressing", "Succeeded")
    diagnosis = why(reader(tmp_path), app.name)
    change = as_answer(diagnosis)["causes"][0]["change"]
    assert (change["revision"], change["file"]) == (guilty, "k8s/deployment-web.json")
    assert "Set by `Example Author` in `k8s/deployment-web.json:" in channel_message(diagnosis)
