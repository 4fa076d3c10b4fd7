"""The manual's CI jobs: a shell runs their scripts, and the product reads the commands and the config."""

import os
import re
import subprocess

import pytest
import yaml
from markdown_it import MarkdownIt

from bot.cli import _parsed
from bot.config.git_settings import repositories
from bot.config.loader import load_config
from bot.config.source_settings import argo_connection
from diagnostics.sources.git_hosts.addresses import api_root, repository_name
from diagnostics.sources.git_hosts.clients import comment_api
from tests.lab.layout import PROJECT

COMMIT = "c0ffee1" + "0" * 33
GITHUB_EXPRESSIONS = {
    "github.server_url": "https://github.com",
    "github.repository": "example/deploy",
    "github.token": "git-token",
    "github.event.number": "12",
    "secrets.ARGOCD_AUTH_TOKEN": "argo-token",
}
"""All that a job may use. None holds text that a pull request's author chooses."""
GITLAB_VARIABLES = {
    "CI_PROJECT_URL": "https://code.example/gitlab/example/deploy",
    "CI_API_V4_URL": "https://code.example/gitlab/api/v4",
    "CI_COMMIT_SHA": COMMIT,
    "CI_MERGE_REQUEST_IID": "12",
    "GITLAB_TOKEN": "git-token",
    "ARGOCD_AUTH_TOKEN": "argo-token",
}
RECORDERS = """
pip() { :; }
pipx() { printf '%s\\0' "$@" > pipx; }
argo-why() { printf '%s\\0' "$@" > argo-why; }
"""


def block_with(key):
    page = (PROJECT / "docs/pipelines.md").read_text(encoding="utf-8")
    blocks = (yaml.safe_load(each.content) for each in MarkdownIt().parse(page) if each.info == "yaml")
    (found,) = (each for each in blocks if key in each)
    return found


def github_job(name):
    """Its scripts, each with its variables."""
    workflow = block_with("jobs")
    for step in workflow["jobs"][name]["steps"]:
        assert step.keys() <= {"run", "env"} and "${{" not in step["run"]
        variables = {
            key: re.sub(r"\$\{\{ (\S+) }}", lambda found: GITHUB_EXPRESSIONS[found[1]], value)
            for key, value in (workflow["env"] | step.get("env", {})).items()
        }
        yield step["run"], variables | {"GITHUB_SHA": COMMIT}


def gitlab_job(name):
    pipeline = block_with(".argo-why")
    own = pipeline[f"argo-why-{name}"]
    job = pipeline[own["extends"]] | own
    yield "\n".join([*job["before_script"], *job["script"]]), GITLAB_VARIABLES | job["variables"]


@pytest.mark.parametrize("name", ["check", "wait"])
@pytest.mark.parametrize(
    ("job", "api"), [(github_job, "https://api.github.com"), (gitlab_job, GITLAB_VARIABLES["CI_API_V4_URL"])]
)
def test_a_job_gives_a_command_and_a_config_that_the_product_takes(job, api, name, tmp_path):
    for script, variables in job(name):
        env = variables | {"ARGO_WHY_CONFIG": str(tmp_path / variables["ARGO_WHY_CONFIG"].rpartition("/")[2])}
        subprocess.run(["bash", "-euc", RECORDERS + script], cwd=tmp_path, env=env | {"PATH": os.defpath}, check=True)
    installed, words = ((tmp_path / each).read_text().split("\0")[:-1] for each in ("pipx", "argo-why"))
    assert installed == ["install", env["ARGO_WHY_SOURCE"]]

    arguments = _parsed(words)
    assert (arguments.command.name, arguments.revision) == (name, COMMIT)
    assert argo_connection(env).token == "argo-token"
    listed = repositories(env, load_config(env).git)
    assert listed.secrets == ("git-token",)
    if name == "check":
        assert (arguments.comment, arguments.pull_request) == (True, 12)
        host = listed.host_of(arguments.repo)
        assert comment_api(host, arguments.repo)
        assert (api_root(host, arguments.repo), repository_name(host, arguments.repo)) == (api, ["example", "deploy"])


def test_no_job_checks_a_fork_or_has_more_rights_than_the_manual_lists():
    workflow = block_with("jobs")
    check = workflow["jobs"]["check"]
    # YAML 1.1 reads the key `on` as true.
    assert workflow[True].keys() == {"pull_request", "push"}
    assert check["if"] == "github.event.pull_request.head.repo.full_name == github.repository"
    rights = re.findall(r"`([a-z-]+): (read|write)`", (PROJECT / "docs/git.md").read_text(encoding="utf-8"))
    assert check["permissions"] == dict(rights)
    from_a_fork = {"if": "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID != $CI_MERGE_REQUEST_PROJECT_ID", "when": "never"}
    assert block_with(".argo-why")["argo-why-check"]["rules"][0] == from_a_fork
