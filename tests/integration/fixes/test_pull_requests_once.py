"""One edit gets one pull request on real Gitea, through crashes, rival presses and branches that others have made."""

import base64
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.demo.standin.slack import buttons_of, words_of
from tests.lab import clients, gitea
from tests.lab.gitea_monorepo import GiteaMonorepo
from tests.lab.histories.files import IMAGE_TYPO, kustomize_app
from tests.lab.histories.history import edit, guilty
from tests.lab.layout import CERT, GITEA_URL
from tests.support.fix_channel import APPROVER, GROUP_APPROVER, audit_entries
from tests.support.proxy import Proxy, act_at
from tests.support.pull_requests import (
    OPENED,
    PullRequestChannel,
    branches,
    changed_lines,
    git_settings,
    git_variables,
    number_in,
)

BASE = "base/deployment.yaml"
CLOSED = "without merging it"
# On Gitea the branch takes three writes, and the pull request is the fourth.
MOMENTS = [("sending", 0), ("sent", 1), ("sent", 2), ("sending", 3), ("sent", 4)]


@pytest.fixture(scope="module")
def broken(module_name):
    """A bad image in a base that two more apps use, one of them of another team."""
    app = kustomize_app(repo := GiteaMonorepo(module_name))
    app.start()
    app.own_project()
    repo.app("staging", repo.source("overlays/staging")).create()
    repo.app("secret", repo.source("base")).create(project=app.name)
    guilty(repo, (BASE, *IMAGE_TYPO))
    app.until_a_pod_fails()
    return app


@pytest.fixture
def repo(broken):
    """Each test begins with no open pull request."""
    yield broken.monorepo
    for each in broken.monorepo.pull_requests("open"):
        broken.monorepo.close(each["number"])


@pytest.fixture
def host(bare_lab, stack):
    started = Proxy(GITEA_URL)
    stack.callback(started.close)
    return started


@pytest.fixture
def start_replica(start_process, host, tmp_path):
    def start(account="bot"):
        config = git_settings(api_url=f"https://{host.address}/api/v1", ca_file=str(CERT))
        config["teams"][0]["projects"] = ["default"]
        return start_process(config, **git_variables(tmp_path / "clones"), ARGOCD_AUTH_TOKEN=clients.token(account))

    return start


@pytest.mark.slow
def test_killed_before_and_after_each_write(broken, repo, slack, host, start_replica, redis):
    """With a token that may only read Argo CD. Each replica that takes over is the next to be killed."""
    process, channel = start_replica(), PullRequestChannel(slack)
    earlier, main = len(repo.pull_requests()), repo.head
    for count, moment in enumerate(MOMENTS, 1):
        button = channel.offer(broken.name, "revert-pr")
        host.writes.clear()
        killed = act_at(host, moment, process.kill)
        channel.click(button)
        assert killed.wait(90), channel.words
        process = start_replica()
        assert OPENED in channel.result(), channel.words

        (opened,) = repo.pull_requests("open")
        assert (opened["number"], len(repo.pull_requests())) == (number_in(channel.result()), earlier + count)
        repo.git("fetch", "-q", "origin", opened["head"]["ref"])
        assert [line[0] + line[-5:] for line in changed_lines(repo, main, "FETCH_HEAD")] == ["-1.4.l", "+1.4.0"]
        assert not [name for name in branches(repo) if name.endswith(".start")]
        # After one was closed, a new approval opens a new one.
        repo.close(opened["number"])
        channel.until(CLOSED)
    assert repo.git("ls-remote", "origin", "main").split()[0] == main
    assert f"⛔ Someone closed <{opened['html_url']}|its pull request>" in channel.ask("audit")
    assert [entry["news"] for entry in audit_entries(redis) if entry["event"] == "ended"] == ["", "closed"] * count


def test_rival_presses_find_one_pull_request_and_a_rollback_stays_possible(broken, repo, slack, start_replica, redis):
    start_replica("fixer")
    channel, earlier = PullRequestChannel(slack), len(repo.pull_requests())
    buttons = [channel.offer(broken.name, "revert-pr") for _ in range(3)]
    assert channel.offered() == ["rollback", "revert-pr"]
    assert f"It may also change `{broken.name}-staging` and 1 other app, which use the same file." in channel.words
    assert "secret" not in channel.words

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(channel.click, buttons[:2], (APPROVER, GROUP_APPROVER)))

    def results(number):
        found = [words_of(post) for post in slack.workspace.posts(channel.channel) if post.text.startswith("<@")]
        return found if len(found) == number else None

    first, second = sorted(slack.workspace.wait_for(lambda: results(2), 120), key=lambda text: OPENED not in text)
    assert OPENED in first
    assert "waiting for its merge already" in second
    (opened,) = repo.pull_requests("open")
    assert number_in(first) == number_in(second) == number_in(channel.refusal(buttons[0], APPROVER)) == opened["number"]
    assert f"`{broken.name}-staging` and 1 other app" in opened["body"]
    assert "secret" not in opened["body"]
    assert not redis.client.keys("argo-why:fixing:*")

    # Someone adds to its branch, so the bot no longer vouches for it.
    with gitea.api() as api:
        body = {"branch": opened["head"]["ref"], "content": base64.b64encode(b"more\n").decode()}
        api.post(f"/repos/{gitea.ORGANIZATION}/{repo.name}/contents/extra.txt", json=body).raise_for_status()
    channel.click(buttons[2])
    assert "holds something other than this change" in slack.workspace.wait_for(lambda: results(3), 120)[-1]
    assert len(repo.pull_requests()) == earlier + 1
    assert any("rollback" in each["action_id"] for each in buttons_of(buttons[0].post))


def test_a_change_to_the_edited_line_makes_the_button_stale_and_then_conflicts(
    broken, repo, slack, host, start_replica
):
    start_replica()
    channel = PullRequestChannel(slack)
    button = channel.offer(broken.name, "revert-pr")
    edit(repo, (BASE, "web:1.4.l", "web:1.4.7"))
    repo.push()
    try:
        channel.click(button)
        assert "Nothing ran" in channel.result()
        channel.until("`revert-pr`: ")
        assert host.writes == []
    finally:
        repo.git("reset", "-q", "--hard", "HEAD~")
        repo.git("push", "-q", "--force", "origin", "main")
