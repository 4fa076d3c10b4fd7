"""`check --comment` on real Argo CD and Gitea."""

import html
import re

import httpx
import yaml

from tests.lab import gitea, shipped
from tests.lab.monorepo import CHART
from tests.support.command_line import run

VALUES = f"{CHART}/values-prod.yaml"
PASSWORD = "orchid-tunnel-41-marble"
SETTINGS = f"config:\n  DB_PASSWORD: {PASSWORD}\n"
RESOURCES = "resources:\n  limits:\n    memory: 1Gi\n  requests:\n    memory: {}\n"


def test_a_pull_request_gets_a_comment_and_a_status_that_turn_with_the_correction(gitea_monorepo, tmp_path, capsys):
    repo, config = gitea_monorepo, tmp_path / "config.yaml"
    app = repo.helm_app()
    app.start()
    config.write_text(yaml.safe_dump({"git": [repo.git_entry | {"pull_requests": False}]}))
    settings = shipped.environment() | {"ARGO_WHY_CONFIG": str(config), "ARGO_WHY_GIT_CACHE": str(tmp_path / "git")}

    def check(revision, *words, token=None):
        own = dict.fromkeys(repo.variables, token or gitea.pipeline_token())
        return run(capsys, "check", *words, "--revision", revision, "--comment", **settings | own)

    def propose(values):
        repo.git("checkout", "-q", "memory")
        commit = repo.commit({VALUES: SETTINGS + values}, "Change the memory")
        repo.git("push", "-q", "origin", "memory")
        repo.git("checkout", "-q", "main")
        return commit

    def shown(commit):
        (comment,), (status,) = repo.comments(number), repo.statuses(commit).values()
        assert status["target_url"] == comment["html_url"]
        assert PASSWORD not in comment["body"]
        return status["status"], repo.as_html(comment["body"])

    repo.git("branch", "memory")
    faulty = propose(RESOURCES.format("2Gi"))
    number = repo.open_pull_request("memory", "Give the web service more memory")
    assert check(faulty, "--repo", repo.url).status == 1
    state, page = shown(faulty)
    assert state == "failure"
    assert words_of(page).startswith(f"🔴 {app.name} will fail at {faulty[:7]}")
    assert "must be less than or equal to memory limit" in words_of(page)
    link = re.search(f'href="([^"]+)#L7"[^>]*><code>{VALUES}:7</code></a>', page)[1]
    file = httpx.get(link.replace("/src/", "/raw/"), auth=("reader", gitea.token("reader")), trust_env=False)
    assert file.text.splitlines()[6] == "    memory: 2Gi"

    corrected = propose(RESOURCES.format("512Mi"))
    assert check(corrected, "--repo", repo.url).status == 0
    state, page = shown(corrected)
    assert state == "success"
    assert words_of(page).startswith(f"🟢 No fault found in {app.name} at {corrected[:7]}")

    late = check(faulty, "--repo", repo.url)
    assert (late.status, "has a newer commit" in late.err, shown(corrected)) == (1, True, (state, page))

    refused = check("memory", app.name, "--markdown", token=gitea.token("reader"))
    assert (refused.status, refused.out[:19], shown(corrected)) == (2, "## 🟢 No fault found", (state, page))
    assert "`write:issue`" in refused.err


def words_of(page):
    return html.unescape(re.sub("<[^>]+>", "", page)).strip()
