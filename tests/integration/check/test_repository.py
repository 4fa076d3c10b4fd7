"""`check --repo` on a monorepo: which apps it renders, and whom it blames."""

import asyncio
import json
import re
from contextlib import closing

import pytest
from mcp import Client

from bot.cli.connection import Connection
from bot.cli.mcp_tools import mcp_server
from bot.config.schema import AnswersSection
from bot.config.source_settings import live_instance
from tests.lab import clients, shipped
from tests.lab.histories.files import published_chart
from tests.lab.layout import ARGO_URL
from tests.lab.manifests import config_map, config_map_yaml, crd, deployment, obj
from tests.lab.monorepo import AUTO, CHART, Monorepo
from tests.lab.public_chart import chart_yaml
from tests.lab.scenarios.hydrator import deploy_hydrated
from tests.support.command_line import run
from tests.support.proxy import Proxy

INVALID = deployment(spec={"replicas": -1})
ON_MAIN = {"helm", "values", "kustomize", "child", "root", "platform", "tools"}


class Fleet(Monorepo):
    """Its apps are called by their suffixes."""

    def __init__(self, name, folder):
        super().__init__(name)
        self.commit({"platform/a.yaml": config_map("a"), "platform/b.yaml": config_map("b")}, "Add the platform")
        self.commit({"tools/a.yaml": config_map("a"), "tools/web.yaml": deployment(spec={"replicas": 1})}, "Add tools")
        self.child = self.kustomize_app("child")
        self.platform, self.tools = (self.app(each, self.source(each)) for each in ("platform", "tools"))
        own = [
            self.helm_app("helm"),
            self.values_app("values"),
            self.kustomize_app("kustomize"),
            self.platform,
            self.tools,
        ]
        self.git("branch", "staging")
        for suffix, target in (("pinned", self.head), ("staging", "staging")):
            self.app(suffix, self.source("overlays/kustomize", targetRevision=target)).create()
        self.root = self.under_a_parent(self.child)
        for app in own:
            app.create(syncPolicy=AUTO)
        for app in (*own, self.child):
            app.until_healthy()
        self.config = folder / "config.yaml"
        self.config.write_text(json.dumps({"git": [self.git_entry]}))

    def propose(self, files, start="main", removed=()):
        self.git("checkout", "-qB", "proposal", start)
        for path in removed:
            self.git("rm", "-q", path)
        commit = self.commit(files, "Propose a change")
        self.git("checkout", "-q", "main")
        return commit

    def suffix(self, app):
        return app.removeprefix(f"{self.name}-")

    def child_with(self, **source):
        manifest = self.child.manifest(syncPolicy=AUTO)
        manifest["spec"]["source"] = manifest["spec"]["source"] | source
        return {f"apps/{self.child.name}.yaml": manifest}


@pytest.fixture(scope="module")
def repo(module_name, tmp_path_factory):
    return Fleet(module_name, tmp_path_factory.mktemp("fleet"))


@pytest.fixture
def check(repo, capsys):
    """Its result also has the apps that Argo CD was asked to render."""
    proxy = Proxy(ARGO_URL)
    settings = shipped.environment() | {"ARGOCD_SERVER": proxy.address, "XDG_CACHE_HOME": str(repo.config.parent)}

    def check(revision, *words, url=repo.url, git=True, form=("--json",)):
        proxy.paths.clear()
        config = {"ARGO_WHY_CONFIG": str(repo.config)} if git else {}
        ran = run(
            capsys,
            "check",
            *words,
            *(("--repo", url) if url else ()),
            "--revision",
            revision,
            *form,
            **settings | config,
        )
        ran.rendered = {
            repo.suffix(app) for app in re.findall(r"/applications/([\w-]+)/manifests", " ".join(proxy.paths))
        }
        if form:
            ran.apps = {repo.suffix(each["app"]): each for each in ran.json["apps"]}
            ran.passed_over = {repo.suffix(each["app"]): each["reason"] for each in ran.json["passedOver"]}
            ran.found = {
                app: [(each["outlook"], each["id"]) for each in report["findings"]] for app, report in ran.apps.items()
            }
        return ran

    check.proxy, check.settings = proxy, settings
    yield check
    proxy.close()


def place(report):
    change = report["findings"][0]["change"]
    return change["file"], change["line"]


def test_a_base_s_fault_is_found_in_each_overlay_and_no_other_app_is_rendered(repo, check):
    ran = check(repo.propose({"base/deployment.yaml": INVALID}))
    assert (ran.status, ran.rendered) == (1, {"kustomize", "child"})
    assert ran.found == {app: [("will-fail", "invalid-manifest")] for app in ran.rendered}
    assert place(ran.apps["child"]) == ("base/deployment.yaml", 6)
    same, elsewhere = dict.fromkeys(ON_MAIN - ran.rendered, "same-files"), ("pinned", "staging")
    assert ran.passed_over == same | dict.fromkeys(elsewhere, "other-revision")


def test_a_values_source_is_found_under_another_spelling_and_its_token_is_not_shown(repo, check):
    repo.propose({"envs/values/values.yaml": "# Ours\nreplicaCount: -2\n"})
    url = repo.url.removesuffix("/.git").replace("://", "://ci:glpat-orchid41@").replace(repo.name, repo.name.upper())
    ran = check("proposal", url=url)
    assert (ran.status, ran.rendered, place(ran.apps["values"])) == (1, {"values"}, ("envs/values/values.yaml", 2))
    assert "orchid41" not in ran.out + ran.err


def test_one_app_has_the_line_of_its_render_error_in_a_terminal(repo, check):
    revision = repo.propose({f"{CHART}/templates/extra.yaml": "# Extra\n{{ .Values.absent.key }}\n"})
    ran = check(revision[:8], f"{repo.name}-helm", url="", form=())
    assert (ran.status, ran.rendered) == (1, {"helm"})
    assert f"`{CHART}/templates/extra.yaml:2`" in ran.out


def test_an_agent_gets_the_same_apps_and_lines(repo, check):
    revision = repo.propose({"tools/web.yaml": INVALID})
    clones = repo.repositories(repo.config.parent / "agent")
    instance = live_instance(check.settings, repositories=clones)
    server = mcp_server(lambda: Connection(instance, AnswersSection(), clones))

    async def ask(**arguments):
        async with Client(server) as client:
            return json.loads((await client.call_tool("check", {"revision": revision, **arguments})).content[0].text)

    with closing(clones):
        answers = [asyncio.run(ask(repository=repo.url)), asyncio.run(ask(app=repo.tools.name))]
    assert [[place(app) for app in each["apps"]] for each in answers] == [[("tools/web.yaml", 6)]] * 2


def test_it_waits_for_a_read_that_an_answer_in_slack_would_give_up(repo, check):
    check.proxy.delay["resource-tree"] = AnswersSection().deadline.total_seconds() + 0.5
    assert check(repo.propose({"tools/web.yaml": INVALID})).found == {"tools": [("will-fail", "invalid-manifest")]}


def test_an_app_that_cannot_be_read_is_no_pass_and_hides_no_other(repo, check):
    check.proxy.before = lambda method, path: f"{repo.name}-child" not in path
    ran = check(repo.propose({"base/deployment.yaml": deployment(args=["--new"])}))
    assert (ran.status, ran.found) == (2, {"kustomize": []})
    assert [each["app"] for each in ran.json["unchecked"]] == [repo.child.name]


def test_a_change_to_no_app_renders_none_and_without_git_all_on_the_branch(repo, check):
    revision = repo.propose({"README.md": "Read me\n"})
    with_git, without = check(revision), check(revision, git=False, form=())
    assert (with_git.status, with_git.rendered, with_git.json["outlook"]) == (0, set(), "no-fault-found")
    assert (without.status, without.rendered) == (0, ON_MAIN)
    assert "Git is not configured" in without.out and "no object of 7 apps" in without.out


def test_without_git_an_unknown_revision_is_said_once_and_an_unknown_base_is_named(repo, check):
    ran = check("no-such-branch", git=False, form=())
    assert (ran.status, ran.out.count("does not exist"), "7 could not be checked" in ran.out) == (2, 1, True)
    assert "No app follows `mian`." in check("main", "--base", "mian", git=False).json["notes"]


def test_a_change_for_another_branch_is_checked_against_that_branch_s_apps(repo, check):
    ran = check(repo.propose({"base/service.yaml": "kind: [\n"}, "staging"), "--base", "staging")
    assert (ran.rendered, ran.found) == ({"staging"}, {"staging": [("will-fail", "render-failed")]})


@pytest.mark.parametrize(
    ("revision", "url", "words", "error"),
    [
        ("main", "https://git.example/none.git", (), "No app deploys from"),
        ("no-such-branch", None, (), "has no single commit, branch or tag `no-such-branch`"),
        ("main", None, ("--base", "mian"), "has no single commit, branch or tag `mian`"),
        ("main", None, ("--base=--all",), "is not a revision"),
        ("main", None, ("shop", "--base", "main"), "Leave out the app"),
        ("main", "", (), "Give an app, or a repository"),
    ],
)
def test_what_cannot_be_checked_is_no_pass(repo, check, revision, url, words, error):
    ran = check(revision, *words, url=repo.url if url is None else url)
    assert (ran.status, ran.json["outlook"], ran.rendered) == (2, "could-not-check", set())
    assert error in ran.json["error"]


def test_a_child_is_checked_at_the_revision_that_its_parent_gives_it(repo, check):
    repo.git("tag", "v2.0.0", repo.propose({"base/deployment.yaml": INVALID}))
    ran = check(repo.propose(repo.child_with(targetRevision="v2.0.0")))
    assert ran.found == {"root": [], "child": [("will-fail", "invalid-manifest")]}
    assert (ran.apps["child"]["revisions"], ran.apps["root"]["notChecked"]) == (["v2.0.0"], [])
    assert "child" not in ran.passed_over


def test_a_child_s_new_chart_is_checked_with_the_values_of_the_same_commit(monorepo, check):
    chart, values = published_chart(monorepo), "envs/prod/values.yaml"
    needy = config_map_yaml('{{ required "region is required" .Values.region }}')
    version = chart_yaml().replace("1.0.0", "2.0.0")
    monorepo.commit({values: {}, f"{CHART}/templates/region.yaml": needy, f"{CHART}/Chart.yaml": version}, "Release")
    published_chart(monorepo)
    child = monorepo.app("app", chart | {"helm": {"valueFiles": [f"$values/{values}"]}}, monorepo.source(ref="values"))
    parent = monorepo.under_a_parent(child)
    child.until_healthy()
    child.sources[0]["targetRevision"] = "2.0.0"
    monorepo.git("checkout", "-qb", "proposal")
    bumped = monorepo.commit({f"apps/{child.name}.yaml": child.manifest(syncPolicy=AUTO)}, "Upgrade")
    whole = monorepo.commit({values: {"region": "eu"}}, "Set the region")
    monorepo.git("checkout", "-q", "main")
    for words in ((), (parent.name,)):
        found = [check(each, *words, url=monorepo.url).found[child.name] for each in (bumped, whole)]
        assert found == [[("will-fail", "render-failed")], []]


def test_a_child_s_other_settings_are_not_checked_and_may_excuse_it(repo, check):
    moved = repo.child_with(path="overlays/kustomize")
    ran = check(repo.propose(moved, removed=["overlays/child/kustomization.yaml"]))
    assert (ran.status, ran.found) == (0, {"root": [], "child": [("may-fail", "path-not-found")]})
    assert f"`Application/{repo.child.name}` would deploy" in ran.apps["root"]["notChecked"][0]
    assert "child" not in check(repo.propose(moved)).passed_over


@pytest.mark.parametrize("lacked", ["config-missing", "namespace-missing", "kind-not-installed"])
def test_what_another_app_gains_in_the_same_commit_only_may_fail(repo, check, lacked):
    group, namespace = f"{repo.name}.example.com", f"{repo.name}-new"
    needing, needed = {
        "config-missing": (
            {"tools/web.yaml": deployment(envFrom=[{"configMapRef": {"name": "shared"}}])},
            obj("v1", "ConfigMap", "shared", metadata={"namespace": repo.tools.name}),
        ),
        "namespace-missing": (
            {"tools/new.yaml": obj("v1", "ConfigMap", "new", metadata={"namespace": namespace})},
            obj("v1", "Namespace", namespace),
        ),
        "kind-not-installed": ({"tools/new.yaml": obj(f"{group}/v1", "Queue", "orders")}, crd(group, "Queue")),
    }[lacked]
    assert check(repo.propose(needing)).found == {"tools": [("will-fail", lacked)]}
    ran = check(repo.propose(needing | {"platform/new.yaml": needed}), "--strict")
    assert (ran.status, ran.found) == (1, {"tools": [("may-fail", lacked)], "platform": []})
    assert f"Sync `{repo.platform.name}` first" in ran.apps["tools"]["findings"][0]["doubt"]


def test_an_object_may_move_between_apps(repo, check):
    taken = {"tools/b.yaml": obj("v1", "ConfigMap", "b", metadata={"namespace": repo.platform.name})}
    assert check(repo.propose(taken)).found == {"tools": [("may-fail", "shared-resource")]}
    ran = check(repo.propose(taken, removed=["platform/b.yaml"]))
    assert ran.found == {"tools": [], "platform": []}
    assert "takes `ConfigMap/b` over" in ran.json["notes"][0]


def test_a_new_folder_of_an_application_set_is_named(repo, check):
    folders = [{"path": "teams/*"}, {"path": "teams/old", "exclude": True}]
    template = {"metadata": {"name": f"{repo.name}-{{{{path.basename}}}}"}, "spec": repo.tools.manifest()["spec"]}
    spec = {
        "generators": [{"git": {"repoURL": repo.url, "revision": "main", "directories": folders}}],
        "template": template,
    }
    clients.apply(obj("argoproj.io/v1alpha1", "ApplicationSet", repo.name, metadata={"namespace": "argocd"}, spec=spec))
    ran = check(repo.propose({f"teams/{team}/k8s/a.yaml": config_map() for team in ("new", "old")}))
    assert ran.json["notes"] == [
        f"`ApplicationSet/{repo.name}` may generate an app from `teams/new`. A new app cannot be checked."
    ]


def test_a_branch_that_is_behind_is_not_blamed_for_what_its_base_has_changed(repo, check):
    """It began before a Deployment got its selector, and before the child left a tag that no longer deploys."""
    repo.git("tag", "v1.0.0", repo.propose({"base/deployment.yaml": INVALID}))
    old, new = deployment("api", spec={"replicas": 0}), deployment("api", spec={"replicas": 0})
    old["spec"]["selector"]["matchLabels"]["tier"] = old["spec"]["template"]["metadata"]["labels"]["tier"] = "a"
    start = repo.propose({"tools/api.yaml": old} | repo.child_with(targetRevision="v1.0.0"))
    since = {"tools/api.yaml": new, "tools/newer.yaml": config_map("newer"), "platform/c.yaml": config_map("c")}
    repo.git("merge", "-q", "--ff-only", repo.propose(since | repo.child_with(), start))
    repo.tools.until_healthy()
    repo.root.catch_up()
    revision = repo.propose({"tools/a.yaml": config_map("a", mode="b"), "apps/note.yaml": config_map("note")}, start)
    ran = check(revision)
    assert (ran.status, ran.found, ran.rendered) == (0, {"tools": [], "root": []}, {"tools", "root"})
    assert [each["object"] for each in ran.apps["tools"]["changes"]] == ["ConfigMap/a"]
    assert "rebase" in ran.apps["tools"]["notChecked"][0]
    assert check(revision, repo.tools.name).found == {"tools": []}
    assert check(revision, repo.tools.name, git=False).found == {"tools": [("will-fail", "immutable-field")]}


def test_a_hydrator_app_is_found_by_its_dry_source(app, repo, check):
    app.push(deployment(spec={"replicas": 1}))
    deploy_hydrated(app)
    app.git("checkout", "-qb", "proposal")
    app.push(INVALID)
    app.git("checkout", "-q", "main")
    ran = check("proposal", url=app.origin["repoURL"])
    assert ran.found == {app.name: [("will-fail", "invalid-manifest")]}
    assert place(ran.apps[app.name])[0].startswith(app.origin["path"])
