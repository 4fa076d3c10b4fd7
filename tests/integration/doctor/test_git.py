"""The doctor's checks of Git, on real Gitea and the apps of real Argo CD."""

import pytest

from bot.doctor.git import MOST_REPOSITORIES
from tests.lab import gitea
from tests.lab.clients import apply, client, kubectl, wait
from tests.lab.layout import ARGO_URL, CLOSED, GIT_URL
from tests.lab.manifests import obj
from tests.support.doctor import Project
from tests.support.git_hosts.gitea import RealGitea

PART = f"Git `{gitea.PREFIX}`"
DOWN, PRIVATE = f"http://127.0.0.1:{CLOSED}/", f"{GIT_URL}/private/"


@pytest.fixture(scope="module")
def shop(bare_lab, module_name):
    """A project with one more app, whose sources are on Gitea, on hosts that are down or private, and a chart."""
    project, host = Project(), RealGitea(module_name)
    project.grant(project.line("applications, get"))
    addresses = [host.address, host.address.replace(".git", "-gone.git")]
    addresses += [f"{DOWN}shop.git", *(f"{PRIVATE}{index}.git" for index in range(MOST_REPOSITORIES + 1))]
    sources = [{"repoURL": address, "path": "."} for address in addresses]
    sources.append({"repoURL": f"{GIT_URL}/charts", "chart": "shop", "targetRevision": "1.0.0"})
    destination = {"server": "https://kubernetes.default.svc", "namespace": module_name}
    spec = {"project": project.name, "sources": sources, "destination": destination}
    apply(obj("argoproj.io/v1alpha1", "Application", module_name, metadata={"namespace": "argocd"}, spec=spec))
    with client(ARGO_URL, project.token) as api:
        wait("the app", lambda: module_name in api.get("/api/v1/applications").text)
    yield project, host
    host.stop()
    kubectl("delete", "application,appproject", project.name, "--wait=false")


@pytest.fixture
def check(doctor, bare_lab, shop, tmp_path):
    def run(*more, token=shop[1].token, cache=tmp_path / "cache", **changes):
        entry = {"url": gitea.PREFIX, "kind": "gitea", "token_variable": "GIT_TOKEN", "pull_requests": True} | changes
        argo_cd = {name: value for name, value in bare_lab.items() if name.startswith("ARGOCD_")}
        argo_cd["ARGOCD_AUTH_TOKEN"] = shop[0].token
        return doctor({"git": [entry, *more]}, GIT_TOKEN=token, ARGO_WHY_GIT_CACHE=cache, **argo_cd)

    return run


def test_each_entry_and_repository_gets_its_own_verdict_and_nothing_is_written(check, shop, module_name, tmp_path):
    project, host = shop
    before, unused = host.branches(), f"{GIT_URL}/unused/"
    report = check({"url": DOWN}, {"url": PRIVATE}, {"url": unused})
    assert report.has("Git", "ok", "`git` program is version 2.") and report.has("Git", "ok", "keep clones in")
    unlisted = report.only("Git", "WARN")
    assert f"{GIT_URL}/{project.name}/.git" in unlisted and "/charts" not in unlisted and module_name not in unlisted
    assert report.has(PART, "ok", f"The token is accepted, and reads `shop/{module_name}`.")
    assert report.has(PART, "ok", "Its API is Gitea's.") and report.has(PART, "ok", "may push branches and open pull")
    assert "-gone.git` does not exist, or I may not see it" in report.only(PART, "FAIL")
    assert "without TLS" in report.only(PART, "WARN")
    assert "Cannot reach" in report.only(f"Git `{DOWN}`", "FAIL")
    assert ["wants a login" in each for each in report.faults(f"Git `{PRIVATE}`")] == [True] * MOST_REPOSITORIES
    assert "1 more repository" in report.only(f"Git `{PRIVATE}`", "?")
    assert "No app uses" in report.only(f"Git `{unused}`", "WARN")
    assert host.branches() == before and not list(tmp_path.glob("cache/**/HEAD"))


def test_a_token_that_only_reads_and_a_cache_that_is_a_file(check, shop, tmp_path):
    (tmp_path / "file").touch()
    report = check(token=shop[1].reader_token, cache=tmp_path / "file")
    assert report.has(PART, "FAIL", "I cannot open pull requests in", "write access")
    assert "Set ARGO_WHY_GIT_CACHE" in report.only("Git", "FAIL")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"token": "0123456789abcdef" * 2}, ("did not accept my Git token", "a new one")),
        ({"token": None}, ("GIT_TOKEN is not set",)),
        ({"kind": "gitlab"}, ("not from its API", "Check `kind`")),
        ({"kind": "github", "api_url": f"{gitea.GITEA_URL}/api/v1"}, ("not from its API", "Check `kind`")),
    ],
)
def test_a_wrong_token_or_kind(check, changes, words):
    report = check(**changes)
    assert report.has(PART, "FAIL", *words) and not report.has(PART, "ok", "pull requests")


def test_without_entries_git_is_not_mentioned(doctor):
    assert "\nGit" not in doctor({}).text
