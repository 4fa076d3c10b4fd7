"""`history` on real repositories: each deploy shows the commits to this app's files, and nobody else's."""

import json
from datetime import UTC, datetime

import pytest

from bot.render.reports.history import render_history
from diagnostics.deadline import Deadline
from diagnostics.errors import RefusedError, SourceError
from diagnostics.model.doc import Doc
from diagnostics.model.git import GitPrefix
from diagnostics.model.identity import AppId
from diagnostics.model.snapshot import Outcome, Reading, Snapshot, Topic
from diagnostics.reports.history import report_history
from diagnostics.sources.git import commit_graph
from diagnostics.views.facts import Facts
from handlers.commands.question import Question, Verb
from tests.support.git.traced_history import GUILTY, OTHERS, TracedHistory

NOW = datetime.fromtimestamp(1_700_007_200, UTC)
PROD, DEV, BASE, THEIRS = "chart/values-prod.yaml", "chart/values-dev.yaml", "base/web.yaml", "search/app.yaml"
FILES = {
    "chart/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "chart/templates/web.yaml": "kind: ConfigMap\n",
    PROD: "a: 1\n",
    DEV: "a: 1\n",
    "base/kustomization.yaml": "resources: [web.yaml]\n",
    BASE: "kind: ConfigMap\nmetadata: {name: web}\n",
    "overlay/kustomization.yaml": "resources: [../base]\n",
    THEIRS: "a: 1\n",
}
DEPLOYED = "The deployed commit"
NONE = "Changed none of its files."


class DeployedHistory(TracedHistory):
    def __init__(self, server, cache):
        super().__init__(server, cache, FILES)
        self.sources, self.status = [self.source("chart", helm={"valueFiles": ["values-prod.yaml"]})], {"history": []}
        self.listed, self.render_error, self.spec = (GitPrefix(url=server.url),), "", {}

    def ours(self, subject, file=PROD, **how):
        return self.commit({file: f"# {subject}\n{FILES[file]}"}, by=GUILTY, subject=subject, **how)

    def theirs(self, file=THEIRS, **how):
        return self.commit({file: f"a: {len(self.trees)}\n"}, subject="Theirs", **how)

    def record(self, *revisions):
        revisions = [*revisions] or [self.head] * len(self.sources)
        if len(self.sources) > 1:
            return {"sources": self.sources, "revisions": revisions}
        return {"source": self.sources[0], "revision": revisions[0]}

    def deploy(self, *revisions):
        history = self.status["history"]
        history.append({"id": len(history), "deployedAt": "2023-11-14T23:30:00Z"} | self.record(*revisions))

    def get(self, path, query, deadline, redactor=None):
        if path.endswith("/manifests"):
            self.renders.append(query)
            if self.render_error:
                raise RefusedError("Argo CD refused.", message=f"rpc error: code = Unknown desc = {self.render_error}")
            return Doc({"manifests": []})
        if "/projects/" in path:
            return super().get(path, query, deadline)
        spec = {"sources": self.sources} if len(self.sources) > 1 else {"source": self.sources[0]}
        return Doc(
            {"metadata": {"name": "web", "namespace": "argocd"}, "spec": self.spec or spec, "status": self.status}
        )

    def report(self):
        app = AppId(instance="default", namespace="argocd", name="web")
        snapshot = Snapshot(app=app, taken_at=NOW, application=self.get("", {}, Deadline(1)).value, git=self.listed)
        report_history(facts := Facts(snapshot))
        self.readings = tuple(map(self._reading, facts.wanted))
        return report_history(Facts(snapshot.but(readings=self.readings)))

    def rows(self):
        return [[each.subject for each in row.commits] or row.commit or row.remark for row in self.report().deploys]

    def _reading(self, read):
        if read.topic is Topic.COMMIT:
            return Reading(read=read, outcome=Outcome.FOUND, data={"message": DEPLOYED, "author": OTHERS})
        if read.topic is not Topic.APP_COMMITS:
            return Reading(read=read, outcome=Outcome.NOT_ASKED)
        try:
            found = self.read(read.topic, history_id=read.history_id, before=read.before, after=read.after)
        except SourceError as error:
            return Reading(read=read, outcome=Outcome.FAILED, detail=str(error))
        return Reading(read=read, outcome=Outcome.FOUND, data=found.value)


@pytest.fixture
def app(server, tmp_path):
    history = DeployedHistory(server, tmp_path / "cache")
    history.ours("Start")
    history.theirs()
    history.deploy()
    return history


def texts(report):
    messages = render_history(report, Question(verb=Verb.HISTORY, subject="web"), NOW)
    return ["\n".join(b["text"]["text"] for b in each.blocks if b["type"] == "section") for each in messages if each]


def subjects(found):
    return [each.subject for each in found.commits]


def test_each_deploy_shows_its_own_commits_and_nothing_of_other_teams(app):
    release = app.ours("Release <!channel> 1.4.1")
    app.theirs(DEV)
    app.deploy()
    app.theirs()
    app.deploy()
    app.ours("Waiting")
    app.theirs()
    report = app.report()
    assert app.rows() == [NONE, ["Release <!channel> 1.4.1"], ["Start"]]
    assert (subjects(report.undeployed), report.unseen) == (["Waiting"], ())
    [text] = texts(report)
    assert f"/commit/{release}|{release[:7]}> `Release &lt;!channel&gt; 1.4.1` by `{GUILTY}`, 2 h ago" in text
    assert OTHERS not in text
    assert len(app.renders) == 1
    stored = json.dumps([each.data for each in app.readings if each.read.topic is Topic.APP_COMMITS])
    assert "Theirs" not in stored and "@example.com" not in stored


def test_without_a_listed_repository_git_is_not_asked(app, server):
    app.listed = (GitPrefix(url="https://git.example.com/"),)
    assert DEPLOYED in app.rows()[0]
    assert not server.requests


def test_a_merge_shows_the_commit_of_its_branch_unless_it_dropped_it_or_made_the_change(app):
    app.ours("On a branch", on="one")
    app.theirs()
    app.ours("On a branch", merging="one")
    app.deploy()
    branch = app.tips["one"]
    app.ours("Dropped", on="two")
    app.theirs(merging="two")
    app.deploy()
    app.theirs(on="three")
    app.ours("In the merge", merging="three")
    app.deploy()
    assert app.rows()[:2] == [["In the merge"], NONE]
    assert [each.revision for each in app.report().deploys[2].commits] == [branch]


def test_each_deploy_is_read_with_the_settings_that_it_had(app):
    app.ours("Base, before it was used", BASE)
    app.deploy()
    app.sources = [app.source("overlay")]
    app.deploy()
    app.ours("Base", BASE)
    app.theirs(PROD)
    app.deploy()
    base, moved, unused, _ = app.rows()
    assert (base, unused) == (["Base"], NONE)
    assert moved.startswith(f"{NONE} The Application's `source.path`")


def test_a_source_that_is_pinned_gets_none_of_the_branchs_commits(app):
    chart = app.source("chart", helm={"valueFiles": [f"$values/{PROD}"]}, targetRevision=(pin := app.head))
    app.sources, app.status = [chart, app.source(ref="values")], {"history": []}
    app.deploy()
    app.theirs("chart/templates/web.yaml")
    app.ours("Values")
    app.deploy(pin, app.head)
    app.theirs("chart/templates/web.yaml")
    assert app.rows()[0] == ["Values"]
    assert not app.report().undeployed.commits


def test_a_source_that_is_not_listed_keeps_its_deployed_commit(app):
    app.sources = [*app.sources, {"repoURL": "https://git.example.com/more.git", "path": "web"}]
    app.deploy(app.head, "a" * 40)
    report = app.report()
    assert DEPLOYED in report.deploys[0].commit
    assert report.deploys[0].remark.startswith("Changed none of its files that I can read.")
    assert report.unseen == ("Other commits may have changed it too: one of its repositories is not listed.",)


def test_a_failed_sync_has_its_commits_and_a_synced_app_waits_for_none(app):
    app.ours("Refused")
    app.status["operationState"] = {"phase": "Failed", "operation": {"sync": {}}, "syncResult": app.record()}
    app.ours("A comment")
    assert app.rows()[0] == ["Refused"]
    assert subjects(app.report().undeployed) == ["A comment"]
    app.status["sync"] = {"status": "Synced", "revision": app.head}
    assert not app.report().undeployed.commits


def test_a_rollback_says_so_and_leaves_its_commit_undeployed(app):
    good = app.head
    app.ours("Bad")
    app.deploy()
    app.deploy(good)
    report = app.report()
    assert (report.deploys[0].repeat.kind, report.deploys[0].remark, report.deploys[0].commits) == ("rollback", "", ())
    assert (subjects(report.undeployed), report.unseen) == (["Bad"], ())


@pytest.mark.parametrize(("vanished", "why"), [(True, "no longer has"), (False, "does not follow")])
def test_a_force_push_costs_only_its_own_deploys(app, vanished, why):
    app.ours("Dropped", on="old")
    app.deploy("b" * 40 if vanished else app.tips["old"])
    app.ours("Rewritten")
    app.deploy()
    app.ours("Later")
    app.deploy()
    later, rewritten, *_ = app.rows()
    assert later == ["Later"] and DEPLOYED in rewritten
    [sentence] = app.report().unseen
    assert why in sentence


def test_the_oldest_commit_of_a_shallow_host_is_not_the_apps(app):
    app.theirs()
    app.deploy()
    (app.served.folder / "shallow").write_text(f"{app.head}\n")
    app.status["history"].pop(0)
    assert app.rows() == ["The oldest deploy on record."]


def test_with_git_down_the_rows_are_argo_cds(app, server):
    server.answer = lambda _: (503, b"", {})
    report = app.report()
    assert DEPLOYED in report.deploys[0].commit
    [sentence] = report.unseen
    assert "HTTP 503" in sentence


def test_nothing_is_listed_of_a_repository_that_argo_cd_may_not_read_for_the_app(app):
    app.render_error = "`helm template .` failed exit status 1: Error: parse error at (web/templates/web.yaml:1)"
    assert app.rows() == [["Start"]]
    app.render_error = "failed to list refs: authentication required"
    report = app.report()
    assert DEPLOYED in report.deploys[0].commit and not report.deploys[0].commits
    assert len(report.unseen) == 1


def test_a_hydrated_app_shows_the_commits_of_its_dry_source(app):
    dry, app.sources, app.status = app.sources[0], [app.source("out", targetRevision="hydrated")], {"history": []}
    app.spec = {"sourceHydrator": {"drySource": dry, "syncSource": {"path": "out", "targetBranch": "hydrated"}}}
    for subject in ("One", "Two"):
        app.deploy(app.commit({"out/hydrator.metadata": json.dumps({"drySha": app.ours(subject)})}, on="hydrated"))
    assert app.rows() == [["Two"], ["One"]]


def test_many_commits_and_a_long_history_are_bounded(app, monkeypatch):
    app.theirs()
    app.deploy()
    app.theirs()
    app.deploy()
    for number in range(12):
        app.ours(f"Change {number}")
    app.deploy()
    monkeypatch.setattr(commit_graph, "MOST_COMMITS", 13)
    report = app.report()
    channel, thread = texts(report)
    assert "Change 9`" in channel and "Change 8`" not in channel and "and 9 more commits" in channel
    assert "Change 2`" in thread and "and 2 more commits" in thread
    assert report.deploys[1].remark == NONE and DEPLOYED in report.deploys[2].commit
    assert report.unseen == ("I cannot list the commits of every deploy: too many commits have been made since.",)
