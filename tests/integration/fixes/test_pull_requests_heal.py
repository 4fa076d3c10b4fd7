"""Each kind of pull request goes from `why` through its button and a merge on real Gitea, and must heal its app."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import pytest

from bot.app.service import Service
from bot.config.git_settings import repositories
from bot.config.schema import Config
from bot.config.source_settings import live_instance
from bot.demo.standin.slack import SlackStandIn
from tests.lab import clients
from tests.lab.gitea_monorepo import GiteaMonorepo
from tests.lab.histories import HISTORIES
from tests.lab.histories.files import DEPLOYMENT, SERVICE, plain_app
from tests.lab.monorepo import AUTO, CHART, OWNER, MonorepoApp
from tests.support.bot_process import socket_mode
from tests.support.fix_channel import APPROVER, application, audit_entries
from tests.support.pull_requests import (
    HEALTHY,
    OPENED,
    PullRequestChannel,
    branches,
    changed_lines,
    git_settings,
    git_variables,
    number_in,
    rendered,
)
from tests.support.redis_server import RedisServer

SETTINGS = """\
# Read when the pod starts.
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    argocd.argoproj.io/sync-wave: "1"  # after the rest
data:
  mode: live
"""


def probe_of_a_first_deploy(repo):
    text = DEPLOYMENT.replace("port: 8080  #", "port: 9090  #").replace(
        "spec:\n", "spec:\n  progressDeadlineSeconds: 5\n", 1
    )
    (app := plain_app(repo, {"web.yaml": text, "service.yaml": SERVICE})).create(syncPolicy=AUTO)
    app.settle("Synced", "Degraded")


def config_in_a_later_wave(repo):
    text = DEPLOYMENT.replace(
        "          ports:", "          envFrom:\n            - configMapRef: {name: settings}\n          ports:"
    )
    (app := plain_app(repo, {"web.yaml": text, "settings.yaml": SETTINGS})).create(syncPolicy=AUTO)
    app.until("CreateContainerConfigError")


def field_that_a_controller_fills_in(repo):
    repo.under_a_parent(app := plain_app(repo, {"settings.yaml": SETTINGS}))
    app.until_healthy()
    app.kubectl("patch", "cm/settings", "--field-manager=ca-injector", "-p", '{"data": {"mode": "issued"}}')
    app.settle("OutOfSync")


def namespace_that_nobody_creates(repo):
    app = plain_app(repo, {"settings.yaml": SETTINGS})
    destination = {"server": "https://kubernetes.default.svc", "namespace": f"{app.name}-new"}
    repo.commit({"apps/web.yaml": app.manifest(destination=destination)}, "Add an app")
    repo.app("root", repo.source("apps")).start()
    app.settle("OutOfSync")
    app.sync()
    app.until_the_sync_fails()


def poll_of_the_generator(repo, channel):
    clients.kubectl("annotate", "applicationset", repo.name, "argocd.argoproj.io/application-set-refresh=true")


def press(fix, when_told):
    def act(repo, channel):
        channel.until(when_told)
        channel.click(channel.card_button(f"fix:{fix}:"))

    return act


@dataclass(frozen=True)
class Case:
    fix: str
    stage: Callable
    lines: list[str]
    """All that the merge may change, without indentation."""
    neighbour: dict | None = None
    """The source of another app, whose render must stay as it is."""
    says: str = ""
    """What the first answer must say besides its button."""
    style: str = "merge"
    rolled_back_first: bool = False
    asks_again: bool = False
    """After that rollback, instead of pressing the first answer's button."""
    afterwards: Callable | None = None


def revert(history, *lines, **more):
    return Case("revert-pr", HISTORIES[history], list(lines), **more)


TAG = '-tag: "1.4.l"', '+tag: "1.4.0"'
RESUME = press("resume-auto-sync", "since its rollback. Resume it.")
STAGING = {"path": CHART, "helm": {"valueFiles": ["values-staging.yaml"]}}
IGNORE_RULE = ["syncOptions:", "- RespectIgnoreDifferences=true", "ignoreDifferences:", "- kind: ConfigMap"]
IGNORE_RULE += ["name: settings", "jsonPointers:", "- /data/mode"]
CASES = {
    "helm-values-under-a-set": revert(
        "values_of_an_app_under_an_application_set", *TAG, neighbour=STAGING, says="rollback would be undone"
    ),
    "values-source": revert(
        "values_source_in_the_same_repository",
        *TAG,
        style="squash",
        rolled_back_first=True,
        asks_again=True,
        afterwards=RESUME,
    ),
    "kustomize": revert(
        "images_entry_that_overrides_the_base",
        '-newTag: "1.4.l"',
        '+newTag: "1.4.0"',
        neighbour={"path": "overlays/staging"},
        style="rebase",
    ),
    "plain-yaml": revert(
        "file_that_another_team_moved_afterwards",
        "-image: registry.example/shop/web:1.4.l",
        "+image: registry.example/shop/web:1.4.0",
        rolled_back_first=True,
        afterwards=RESUME,
    ),
    "parents-manifest": revert("parameter_in_the_parents_manifest", '-value: "1.4.l"', '+value: "1.4.0"'),
    "generators-file": revert(
        "file_of_a_git_generator", '-"tag": "1.4.l"', '+"tag": "1.4.0"', afterwards=poll_of_the_generator
    ),
    "broken-render": revert("resource_that_does_not_exist", "-- ingress.yaml"),
    "probe": Case("patch-pr", probe_of_a_first_deploy, ["-port: 9090  # as above", "+port: 8080  # as above"]),
    "wave": Case(
        "patch-pr",
        config_in_a_later_wave,
        [f'{sign}argocd.argoproj.io/sync-wave: "{wave}"  # after the rest' for sign, wave in (("-", 1), ("+", 0))],
        afterwards=press("terminate", "an older sync is still running"),
    ),
    "ignore-rule": Case("patch-pr", field_that_a_controller_fills_in, [f"+{line}" for line in IGNORE_RULE]),
    "sync-option": Case(
        "patch-pr",
        namespace_that_nobody_creates,
        ["+syncPolicy:", "+syncOptions:", "+- CreateNamespace=true"],
        afterwards=press("sync", "it has no auto-sync. Sync it."),
    ),
}
CHANNELS = {name: f"C0CASE{number:02}" for number, name in enumerate(CASES)}


@dataclass
class Story:
    repo: GiteaMonorepo
    channel: PullRequestChannel
    preview: str
    state: tuple
    lines: list[str]
    renders: list


def heal(name, repo_name, channel):
    case, repo = CASES[name], GiteaMonorepo(repo_name)
    case.stage(repo)
    others = [repo.app("other", repo.source(**case.neighbour))] if case.neighbour else []
    for other in others:
        other.create()
    renders = [*map(rendered, others)]
    button = channel.offer(repo.name, case.fix, "Roll back to" if case.rolled_back_first else case.says)
    preview = channel.words
    if case.rolled_back_first:
        channel.click(channel.card_button("fix:rollback:"))
        channel.until("is healthy after")
    if case.asks_again:
        button = channel.offer(repo.name, case.fix)
        assert "It was rolled back" in channel.words
        assert f"Set by `{OWNER}`" in channel.words
    # A busy repository moves on between the preview and the press.
    before = repo.commit({"README.md": "Moved on\n"}, "Fix a typo")
    repo.push()
    channel.click(button)
    channel.until(OPENED, 240)
    assert repo.git("ls-remote", "origin", "main").split()[0] == before
    after = repo.merge(number_in(channel.words), case.style)
    channel.until("Someone merged", 240)
    if case.afterwards:
        case.afterwards(repo, channel)
    channel.until(HEALTHY, 300)
    lines = [line[0] + line[1:].strip() for line in changed_lines(repo, before, after)]
    app = MonorepoApp(repo.name, repo, (repo.source(),))
    if case.rolled_back_first:
        app.wait("auto-sync", lambda: "automated" in application(app)["spec"]["syncPolicy"])
    state = app.state()
    return Story(repo, channel, preview, state, lines, [*renders, *map(rendered, others)])


@pytest.fixture(scope="module")
def shared_redis():
    server = RedisServer()
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def stories(request, bare_lab, module_name, shared_redis, tmp_path_factory):
    """Side by side and with one bot, since most of the time goes to waiting."""
    wanted = {getattr(item, "callspec", None) and item.callspec.params.get("name") for item in request.session.items}
    config = Config.model_validate(git_settings(CHANNELS.values()))
    env = bare_lab | git_variables(tmp_path_factory.mktemp("clones")) | {"ARGOCD_AUTH_TOKEN": clients.token("fixer")}
    instance = live_instance(env | {"KUBECONFIG": ""}, repositories=repositories(env, config.git))
    with ExitStack() as running:
        slack = running.enter_context(SlackStandIn())
        channels = {name: PullRequestChannel(slack, channel) for name, channel in CHANNELS.items()}
        running.callback(instance.client.close)
        running.enter_context(Service(instance, socket_mode(slack, shared_redis), config))
        pool = running.enter_context(ThreadPoolExecutor(6))
        yield {
            name: pool.submit(heal, name, f"{module_name}-{number:02}", channels[name])
            for number, name in enumerate(CASES)
            if name in wanted
        }


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_the_merge_heals_the_app_and_changes_nothing_else(stories, name):
    story = stories[name].result()
    assert story.state[:2] == ("Synced", "Healthy")
    assert story.lines == CASES[name].lines
    assert story.renders[:1] == story.renders[1:]
    assert "may also change" not in story.preview
    assert [story.channel.times_told(text) for text in (OPENED, "Someone merged", HEALTHY)] == [1, 1, 1]
    assert len(story.repo.pull_requests()) == 1


@pytest.mark.parametrize("name", ["helm-values-under-a-set"])
def test_a_bad_tag_under_an_application_set_is_told_from_its_preview_to_the_audit_log(stories, shared_redis, name):
    story = stories[name].result()
    assert "rollback would be undone by the ApplicationSet" in story.preview
    for words in ("Open revert PR", f"`main` of `shop/{story.repo.name}`", "values-prod.yaml", "until someone merges"):
        assert words in story.preview

    (opened,) = story.repo.pull_requests()
    assert branches(story.repo) == [opened["head"]["label"], "main"]
    assert opened["head"]["label"].startswith(f"argo-why/{story.repo.name}-")
    for words in (
        "web:1.4.l` does not exist",
        f"({APPROVER})",
        f"({story.channel.slack.url}/archives/{story.channel.channel}/p",
    ):
        assert words in opened["body"]

    entries = [entry for entry in audit_entries(shared_redis) if entry["app"]["name"] == story.repo.name]
    events = [entry["news"] or entry["event"] for entry in entries]
    assert events == ["approved", "sending", "sent", "sending", "sent", "ended", "merged", "healthy"]
    assert {entry["pull_request"] for entry in entries[-3:]} == {opened["html_url"]}
