"""`/argo check`, and the same check in the preview of a sync."""

import json
import re
import threading

import pytest

from bot.demo.standin.slack import buttons_of, words_of
from diagnostics.model.git import GitPrefix
from diagnostics.model.snapshot import Topic
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.tracing.reads import GIT_FETCHERS
from tests.lab.app import App
from tests.lab.clients import token, wait
from tests.lab.histories.files import DEPLOYMENT, kustomize_app
from tests.lab.layout import GIT_URL
from tests.lab.manifests import config_map, deployment, obj
from tests.support.conversation import is_first_step, new_channel
from tests.support.dialogue import Dialogue, is_idle
from tests.support.fix_channel import APPROVER, CHANNEL, DEVELOPER, head, refresh_to_head

PLATFORM = "C0PLATFORM"
MARK = "zq7planted"
NEW_SELECTOR = {"app": "web", "tier": "front"}


def with_a_new_selector(**container):
    web = deployment(spec={"selector": {"matchLabels": NEW_SELECTOR}}, **container)
    web["spec"]["template"]["metadata"]["labels"] = NEW_SELECTOR
    return web


def on_a_branch(app, branch, *objects, **files):
    app.git("checkout", "-qB", branch, "main")
    app.push(*objects, files=files)
    commit = head(app)
    app.git("checkout", "-q", "main")
    return commit


def as_read(post):
    return re.sub(r"Checked [^\n]*? UTC", "", words_of(post))


def written(redis_folder):
    return "".join(path.read_text(errors="replace") for path in redis_folder.rglob("*.aof"))


@pytest.fixture
def redis(durable_redis):
    """Its append-only file has every write, also to keys that have since expired."""
    return durable_redis


@pytest.fixture
def talk(start_bare_bot, slack):
    def start(*projects, **env):
        teams = [
            {"projects": projects[:1], "channels": [new_channel(slack, CHANNEL)], "approvers": [APPROVER]},
            {"projects": projects, "channels": [new_channel(slack, PLATFORM)], "members": [DEVELOPER]},
        ]
        start_bare_bot({"teams": teams, "watch": {"enabled": False}}, **env)
        return Dialogue(slack, CHANNEL)

    return start


def test_a_branch_is_checked_as_it_is_now_and_none_of_its_secrets_is_shown_or_stored(app, talk, slack, tmp_path):
    app.own_project()
    app.deploy_healthy(deployment(), config_map(), project=app.name)
    listed = ListedHost(GitPrefix(url=f"{GIT_URL}/", kind="plain"), None)
    chat = talk(app.name, repositories=Repositories([listed], tmp_path / "git"))
    secrets = [
        obj("v1", "Secret", "db", stringData={"password": f"{MARK}secret"}),
        config_map(**{"redis.conf": f"requirepass {MARK}conf"}),
    ]
    places = {"env": [{"name": "DB_PASSWORD", "value": f"{MARK}env"}], "args": ["--requirepass", f"{MARK}flag"]}
    commit = on_a_branch(app, "fix/selector", with_a_new_selector(**places), *secrets)

    first, thread = chat.command(f"check {app.name} fix/selector").posts
    assert words_of(first).startswith(f"🔴 *{app.name}* on in-cluster at `fix/selector` · *will fail*")
    assert "`spec.selector.matchLabels.tier` of `Deployment/web`" in words_of(first)
    assert re.search(r"is set in `k8s/[^`]+:\d+`", words_of(first))
    assert "field is immutable" in words_of(thread)

    on_a_branch(app, "fix/selector", deployment(**places), *secrets)
    assert "*no fault found*" in chat.say("check fix/selector", under=first).words
    assert "*will fail*" in chat.say(f"check <https://github.com/shop/web/commit/{commit}>", under=first).words
    assert "that it has been pushed" in chat.command(f"check {app.name} no-such-branch").words

    # Errors quote a value or the whole object.
    quoted = deployment(env=[{"name": "A", "value": f"{MARK}both", "valueFrom": {"fieldRef": {"fieldPath": "x"}}}])
    quoted["spec"]["template"]["metadata"]["annotations"] = {"example.com/token": f"{MARK}note"}
    mistyped = deployment(env={"DB_PASSWORD": f"{MARK}map"})
    for objects, files in (
        ([quoted], {}),
        ([mistyped], {}),
        ([], {"db.yaml": f"apiVersion: v1\nkind: Secret\nstringData: {{password: !!int {MARK}tag}}\n"}),
        ([], {"db.json": json.dumps({"apiVersion": "v1", "stringData": {"dsn": f"{MARK}kindless"}})}),
        ([], {"kustomization.yaml": f"secretGenerator:\n- name: db\n  literals: [{MARK}literal]\n"}),
        ([], {"db.yaml": f"apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\ndata: {MARK}scalar\n"}),
        ([], {"db.yaml": f"apiVersion: v1\nkind: Secret\nmetadata: {{name: db}}\ndata:\n  password: *{MARK}\n"}),
    ):
        chat.command(f"check {app.name} {on_a_branch(app, 'other', *objects, **files)}")
    said = json.dumps([(post.text, post.blocks) for post in slack.workspace.posts(CHANNEL)])
    stored = written(tmp_path)
    assert "DB_PASSWORD" in stored
    assert re.findall(f".{{0,80}}{MARK}.{{0,20}}", said + stored) == []


def test_slow_checks_claim_nothing_and_then_each_gets_the_answer_for_its_own_revision(app, talk, slack, proxy):
    app.own_project()
    app.deploy_healthy(deployment(), project=app.name)
    bad, good = on_a_branch(app, "bad", with_a_new_selector()), on_a_branch(app, "good", deployment(), config_map())
    chat = talk(app.name, ARGOCD_SERVER=proxy.address)

    proxy.stall = "/manifests"
    slack.command(f"check {app.name} {bad}", channel=CHANNEL)
    slack.mention(f"check {app.name} {good}", channel=CHANNEL)
    wait("both first steps", lambda: sum(map(is_first_step, slack.workspace.posts(CHANNEL))) == 2)
    steps = list(filter(is_first_step, slack.workspace.posts(CHANNEL)))
    for step in steps:
        assert not re.search("fail|fault|could not", step.text + words_of(step), re.IGNORECASE)
    proxy.release()
    wait("both answers", is_idle)

    for commit, outlook in ((bad, "*will fail*"), (good, "*no fault found*")):
        (slowly,) = (as_read(step) for step in steps if commit[:7] in step.text)
        assert outlook in slowly
        renders = sum("/manifests" in path for path in proxy.paths)
        assert as_read(chat.command(f"check {app.name} {commit}").first) == slowly
        assert sum("/manifests" in path for path in proxy.paths) == renders
    for branch, commit in (("bad", bad), ("good", good)):
        (slowly,) = (as_read(step) for step in steps if commit[:7] in step.text)
        quickly = chat.command(f"check {app.name} branch {branch}").first
        assert as_read(quickly) == slowly.replace(commit[:7], branch)

    alone = Dialogue(slack, slack.workspace.direct_channel(DEVELOPER))
    assert "*will fail*" in alone.write(f"check {app.name} {bad}", user=DEVELOPER).words


def test_git_gives_the_line_and_no_outlook_is_posted_that_it_could_take_back(
    monorepo, talk, slack, tmp_path, monkeypatch, stack
):
    app, file = kustomize_app(monorepo), "base/deployment.yaml"
    app.own_project()
    app.start(project=app.name)
    monorepo.git("checkout", "-qb", "fix/selector")
    monorepo.commit({file: DEPLOYMENT.replace("app: web", "app: front")}, "Rename the label")
    monorepo.git("checkout", "-q", "main")
    talk(app.name, repositories=monorepo.repositories(tmp_path / "git"))

    def held(topic):
        asked, answers, fetch = threading.Event(), threading.Event(), GIT_FETCHERS.methods[topic]
        stack.callback(answers.set)
        monkeypatch.setitem(
            GIT_FETCHERS.methods, topic, lambda *args: asked.set() or (answers.wait(60) and fetch(*args))
        )
        return asked, answers

    (asked, branch_points), (_, lines) = held(Topic.BRANCH_POINTS), held(Topic.CHANGED_LINES)
    slack.command(f"check {app.name} fix/selector", channel=CHANNEL)
    assert asked.wait(60)
    post = slack.workspace.wait_for(lambda: slack.workspace.posts(CHANNEL))[0]
    # A branch that is only behind would have this finding too.
    with pytest.raises(TimeoutError):
        slack.workspace.wait_for(lambda: "fail" in words_of(post), 1.5)
    assert "*checking*" in words_of(post)

    branch_points.set()
    slack.workspace.wait_for(lambda: "*will fail*" in words_of(post))
    assert "The rest of this answer stands." in words_of(post)
    assert file not in words_of(post)

    lines.set()
    wait("the whole answer", is_idle)
    line = DEPLOYMENT.splitlines().index("      app: web") + 1
    assert f"is set in `{file}:{line}`" in words_of(post)
    assert "Still reading" not in words_of(post)
    assert len(slack.workspace.posts(CHANNEL)) == 2


def test_a_sync_that_will_fail_says_so_wherever_it_is_approved_and_still_runs(app, talk, tmp_path):
    app.own_project()
    app.deploy_healthy(deployment(), project=app.name)
    app.push(with_a_new_selector())
    refresh_to_head(app)
    app.settle("OutOfSync")
    chat, warning = talk(app.name, ARGOCD_AUTH_TOKEN=token("fixer")), "The check says that this sync will fail."

    asked = chat.command(f"sync {app.name}").first
    assert "*This sync will fail.*" in words_of(asked)
    assert warning in buttons_of(asked)[0]["confirm"]["text"]["text"]

    answer = chat.command(f"why {app.name}").first
    label = buttons_of(answer)[0]["text"]["text"]
    preview = chat.press(answer, label, user=DEVELOPER).first
    assert preview.only_for == DEVELOPER
    previewed = words_of(preview)
    (card,) = (post for post in chat.press(preview, label, user=DEVELOPER).posts if "please approve" in post.text)
    for words in (words_of(asked), previewed, words_of(card)):
        assert f"*{warning}*\n• Git changes `spec.selector.matchLabels.tier` of `Deployment/web`" in words

    chat.press(card, "Approve", user=APPROVER)
    app.until_the_sync_fails()
    records = [
        line for line in written(tmp_path).splitlines() if line.startswith('{"format":') and '"approvals"' in line
    ]
    assert {"offered", "pending", "running"} <= {json.loads(each)["stage"] for each in records}
    assert not any('"check"' in each or "will-fail" in each for each in records)


def test_a_check_names_no_app_that_its_readers_may_not_see(app, talk, slack):
    hidden = App(f"{app.name}-secret")
    for each in (app, hidden):
        each.own_project()
    hidden.deploy_healthy(config_map("shared"), project=hidden.name, destination=app.manifest()["spec"]["destination"])
    app.deploy_healthy(config_map(), project=app.name)
    shop, platform = talk(app.name, hidden.name), Dialogue(slack, PLATFORM)
    claiming = on_a_branch(app, "claim", config_map(), config_map("shared"))
    adopting = on_a_branch(app, "adopt", config_map(), config_map("shared"), hidden.manifest(project=hidden.name))
    only_a_parent = on_a_branch(app, "parent", hidden.manifest(project=hidden.name))

    assert f"This app and `{hidden.name}` both claim" in platform.command(f"check {app.name} {claiming}").words
    assert f"`Application/{hidden.name}`" in platform.command(f"check {app.name} {adopting}").words
    for commit in (claiming, adopting):
        assert "another app, which you may not see, both claim" in shop.command(f"check {app.name} {commit}").words
    said = shop.command(f"check {app.name} {only_a_parent}").words
    assert "*could not be checked*\nIt has child apps that you may not see." in said
    assert "no manifests" not in said

    # A card is for the whole channel, also when someone who sees more asked for it.
    app.git("merge", "-q", claiming)
    refresh_to_head(app)
    app.until("SharedResourceWarning")
    answer = shop.command(f"sync {app.name}", user=DEVELOPER).first
    card = shop.press(answer, buttons_of(answer)[0]["text"]["text"], user=DEVELOPER).words
    assert "this sync may fail.*\n• This app and another app, which you may not see, both claim" in card
    assert "I find no app" in shop.command(f"check {hidden.name} main").words
    assert hidden.name not in json.dumps([post.blocks for post in slack.workspace.posts(CHANNEL) if not post.only_for])
