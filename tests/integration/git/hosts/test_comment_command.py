"""`check --comment` against the stand-ins for GitHub and GitLab, with an Argo CD that refuses the token."""

import argparse
import json

import pytest
import yaml

from bot.cli import check
from diagnostics.model.check import CheckRun
from tests.lab.serving import Handler, serve
from tests.support.command_line import run
from tests.support.git_hosts.comment_contract import new_pull, red
from tests.support.git_hosts.descriptions import GITHUB_EDITIONS, github_description, gitlab_description
from tests.support.git_hosts.github import GitHubStandIn
from tests.support.git_hosts.gitlab import GitLabStandIn

pytestmark = pytest.mark.xdist_group("host-apis")
ARGO_TOKEN = "orchid-tunnel-41-marble"


@pytest.fixture(params=["github", "gitlab"])
def host(request):
    on_github = request.param == "github"
    edition = next(iter(GITHUB_EDITIONS))
    made = GitHubStandIn(github_description(edition)) if on_github else GitLabStandIn(gitlab_description())
    yield made
    made.stop()


@pytest.fixture
def argo_cd():
    """It refuses the token, and quotes it."""

    class Refuse(Handler):
        def do_GET(self):
            server.calls += 1
            said = {"code": 16} | dict.fromkeys(("error", "message"), f"no session for {ARGO_TOKEN}")
            self.reply(401, json.dumps(said).encode(), {"Content-Type": "application/json"})

    server = serve(0, Refuse, tls=False)
    server.calls, server.name = 0, f"127.0.0.1:{server.server_port}"
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def command(capsys, tmp_path, host, argo_cd):
    def command(*words, entry=None, **settings):
        listed = {"url": host.address.removesuffix(".git"), "kind": host.kind, "token_variable": "GIT_TOKEN"}
        (tmp_path / "config.yaml").write_text(yaml.safe_dump({"git": [entry or listed]}))
        usual = {
            "ARGO_WHY_CONFIG": str(tmp_path / "config.yaml"),
            "ARGO_WHY_GIT_CACHE": str(tmp_path),
            "GIT_TOKEN": host.commenting_token,
            "ARGOCD_SERVER": f"http://{argo_cd.name}",
            "ARGOCD_AUTH_TOKEN": ARGO_TOKEN,
        }
        return run(capsys, "check", *words, **usual | settings)

    return command


@pytest.fixture
def answers(monkeypatch):
    """Puts a given exit status, or an error, in the place of the check. It keeps what was asked."""
    given = argparse.Namespace(status=0, asked=None)

    def answer(arguments):
        if isinstance(given.status, Exception):
            raise given.status
        given.asked = arguments
        print("The answer")
        return CheckRun(revision=arguments.revision), given.status

    monkeypatch.setattr(check, "_answer", answer)
    return given


def test_could_not_check_is_red_and_each_app_and_argo_cd_has_its_own_comment(command, host, argo_cd):
    branch, head, number = new_pull(host)
    repo, name = ("--repo", host.address.replace("://", "://ci:job-token-41@")), f"argo-why/check/{argo_cd.name}"
    for words, settings in (
        (repo, {}),
        (repo, {}),
        (repo, {"ARGOCD_SERVER": f"http://{argo_cd.name}/staging"}),
        (("shop",), {}),
        (("shop", "--comment-name", "Prod"), {}),
    ):
        ran = command(*words, "--revision", branch, "--comment", "--json", **settings)
        assert (ran.status, ran.json["outlook"]) == (2, "could-not-check")
    names = [name, f"{name}/staging", f"{name}/shop", "argo-why/check/prod"]
    assert host.read_statuses(head) == dict.fromkeys(names, red(host, "error"))
    texts = host.read_comments(number)
    assert [each.splitlines()[0] for each in texts] == [f"<!-- {each} -->" for each in names]
    assert all("could not be checked" in each and "token was not accepted" in each for each in texts)
    assert not any(secret in str(texts) for secret in (ARGO_TOKEN, "job-token-41", host.commenting_token))


def test_a_wrong_set_up_is_refused_before_any_request(command, host, argo_cd):
    words = "--repo", host.address, "--revision", "main"
    for more, settings, said in (
        (["--comment"], {"ARGO_WHY_CONFIG": ""}, "my config lists none"),
        (["--comment"], {"entry": {"url": f"{host.origin}/other/"}}, "List the repository under `git`"),
        (["--comment"], {"entry": {"url": host.address}}, "A `plain` host takes no comment"),
        (["--comment"], {"entry": {"url": host.address, "kind": host.kind}}, "A comment needs a token"),
        (["--comment"], {"GIT_TOKEN": ""}, "GIT_TOKEN is not set"),
        (["--comment"], {"ARGOCD_AUTH_TOKEN": ""}, "ARGOCD_AUTH_TOKEN is not set"),
        (["--comment", "--revision", "a..b"], {}, "is not a revision"),
        (["--pull-request", "1"], {}, "need `--comment`"),
        (["--comment", "--pull-request", ""], {}, "a pull request's number"),
        (["--comment", "--comment-name", "a -->"], {}, "letters, digits"),
    ):
        ran = command(*words, *more, **settings)
        assert (ran.status, said in ran.err) == (2, True), ran.err
    assert (host.calls, argo_cd.calls) == ([], 0)


def test_the_status_follows_the_exit_status_and_a_crash_is_red(command, host, answers):
    _, head, number = new_pull(host)
    for given, status, state in ((1, 1, red(host)), (0, 0, "success"), (KeyError("inner"), 2, red(host, "error"))):
        answers.status = given
        assert command("--repo", host.address, "--revision", head, "--comment").status == status
        assert list(host.read_statuses(head).values()) == [state]
    (text,) = host.read_comments(number)
    assert "internal error" in text and "inner" not in text


def test_the_answer_is_printed_though_it_cannot_be_posted(command, host, answers):
    _, head, _ = new_pull(host)
    for revision, token, said in (
        (head, host.reader_token, "My token needs"),
        (head, "expired", "did not accept my token"),
        ("main", host.commenting_token, "No open pull request"),
    ):
        for answers.status, status in ((0, 2), (1, 1)):
            ran = command("--repo", host.address, "--revision", revision, "--comment", GIT_TOKEN=token)
            assert (ran.status, ran.out, said in ran.err) == (status, "The answer\n", True), ran.err
    assert (host.comments, host.statuses) == ([], {})


def test_the_pull_request_gives_the_commit_and_the_base_to_check(command, host, answers):
    branch, head, number = new_pull(host)
    host.pulls[number - 1].base = "production"
    words = "--repo", host.address, "--revision", branch, "--comment"
    assert command(*words).status == 0
    assert (answers.asked.revision, answers.asked.base) == (head, "production")

    second, answers.asked = host.open_from(branch), None
    assert "Choose one with `--pull-request N`" in command(*words).err and not answers.asked
    before = host.read_comments(number)
    assert command(*words, "--base", "main").status == 0
    assert (host.read_comments(number), len(host.read_comments(second))) == (before, 1)
