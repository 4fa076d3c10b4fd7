"""Which other apps use an edited file, on a real repository of 500 apps."""

from types import SimpleNamespace

import pytest

from diagnostics.deadline import Deadline
from diagnostics.model.doc import Doc
from diagnostics.model.git import GitPrefix
from diagnostics.model.snapshot import Read, Topic
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.tracing.edits import shared_files
from diagnostics.views.application import Application
from tests.support.git.server import GitServer

APPS = 500
FILES = {
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    "base/web.yaml": "kind: Deployment\n",
    "chart/Chart.yaml": "name: web\n",
    "chart/values.yaml": "",
    "chart/values-eu.yaml": "",
    "chart/values-us.yaml": "",
    "envs/eu.yaml": "",
    "linked/web.yaml": ("120000", "../base/web.yaml"),
    "apps/set.yaml": "kind: ApplicationSet\n",
    "fleet/eu.json": "{}",
} | {
    f"teams/{number}/{name}": text
    for number in range(APPS)
    for name, text in (("kustomization.yaml", f"# {number}\nresources: [own.yaml]\n"), ("own.yaml", f"# {number}\n"))
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    server = GitServer(tmp_path_factory.mktemp("host"))
    (repository := server.repository()).commit(FILES | {"overlay/kustomization.yaml": "resources: [../base]\n"})
    yield server, repository.url
    server.close()


@pytest.fixture
def search(served, tmp_path, monkeypatch):
    monkeypatch.setattr(shared_files, "declarer_of", lambda app: None)
    server, url = served

    def app(name, *sources, project="shop", owner=""):
        meta = {"name": name, "namespace": "argocd", "ownerReferences": [{"kind": "ApplicationSet", "name": owner}]}
        sources = [{"repoURL": url, "targetRevision": "main"} | source for source in sources]
        return {"metadata": meta, "spec": {"project": project, "sources": sources}}

    published = {"repoURL": "https://charts.example", "chart": "web", "helm": {"valueFiles": ["$values/envs/eu.yaml"]}}
    named = [
        app("own", {"path": "chart", "helm": {"valueFiles": ["values-eu.yaml"]}}, owner="fleet"),
        app("us", {"path": "chart", "helm": {"valueFiles": ["values-us.yaml"]}}, owner="fleet"),
        app("overlay", {"path": "overlay", "repoURL": url.removesuffix(".git"), "targetRevision": "HEAD"}),
        app("another-team", {"path": "base"}, project="other"),
        app("decrypted", {"path": "overlay", "plugin": {"name": "vault"}}),
        app("linked", {"path": "linked"}),
        app("pinned", {"path": "base", "targetRevision": "v1"}),
        app("elsewhere", {"path": "base", "repoURL": f"{server.url}/shop/other.git"}),
        app("published", published, {"ref": "values"}),
    ]
    repositories = Repositories([ListedHost(GitPrefix(url=f"{server.url}/"))], tmp_path)

    def run(file, teams=0):
        fleet = [*named, *(app(f"team-{number}", {"path": f"teams/{number}"}) for number in range(teams))]
        tracer = SimpleNamespace(repositories=repositories, client=SimpleNamespace(items=lambda *_: map(Doc, fleet)))
        traced = SimpleNamespace(tracer=tracer, app=Application(named[0]), deadline=Deadline(600))
        return shared_files.sharing_apps(
            traced,
            Read(
                topic=Topic.SHARED_FILES,
                matching=url,
                revision="main",
                files=(file,),
                of_settings=file.startswith(("apps/", "fleet/")),
            ),
        )

    return run


@pytest.mark.parametrize(
    ("file", "names", "may_generate_others"),
    [
        ("chart/values-eu.yaml", [], False),
        ("chart/values.yaml", ["us"], False),
        ("base/web.yaml", ["linked", "overlay", "another-team", "decrypted"], False),
        ("envs/eu.yaml", ["published"], False),
        ("apps/set.yaml", ["us"], False),
        ("fleet/eu.json", [], True),
    ],
)
def test_apps_that_track_the_branch_and_use_the_file_are_found(search, file, names, may_generate_others):
    found = search(file)
    assert sorted(each["name"] for each in found["apps"]) == sorted(names)
    assert [each["name"] for each in found["apps"] if not each["same_project"]] == names[2:3]
    assert (found["total"], found["unchecked"], found["may_generate_others"]) == (len(names), 0, may_generate_others)


def test_500_apps_take_a_few_requests(search, served, monkeypatch):
    monkeypatch.setattr(shared_files, "SEARCH_SECONDS", 300)
    earlier = served[0].fetches
    found = search("chart/values.yaml", APPS)
    assert (found["total"], found["unchecked"]) == (1, 0)
    assert served[0].fetches - earlier < 15


def test_a_search_that_runs_out_of_time_counts_what_it_left(search, monkeypatch):
    monkeypatch.setattr(shared_files, "SEARCH_SECONDS", 0)
    assert search("chart/values.yaml", 20)["unchecked"] == 26
