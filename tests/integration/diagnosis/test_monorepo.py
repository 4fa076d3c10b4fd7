"""Blame, advice and rollbacks where many teams share one repository, with default settings."""

import json
import re

import pytest

from bot.config.source_settings import live_instance
from bot.render import as_json
from diagnostics.deadline import Deadline
from diagnostics.engine import explain
from diagnostics.reports.finding import finding_of
from diagnostics.reports.history import report_history
from diagnostics.views.facts import Facts
from handlers.apps.finder import Finder
from tests.lab import clients
from tests.lab.layout import has_version
from tests.lab.manifests import WEB
from tests.lab.monorepo import AUTO, BYSTANDERS, CHART, OWNER, Monorepo, overlay
from tests.lab.public_chart import chart_yaml
from tests.support.fix_channel import APPROVER, application, settings

TYPO = {"image": {"tag": "1.4.l"}}
VALUES = f"{CHART}/values-prod.yaml"
HEALTHY = "is healthy after"
sees_pushes = pytest.mark.skipif(not has_version("3.2"), reason="An older Argo CD cannot list the branches anew")


@pytest.fixture
def look(bare_lab, stack):
    instance = live_instance(bare_lab)
    stack.callback(instance.client.close)

    def facts_of(app, plan=explain):
        deadline = Deadline(5)
        return Facts(Finder(instance).find(f"argocd/{app.name}", deadline).collect(plan, deadline))

    return facts_of


@pytest.fixture
def why(look):
    return lambda app: explain(look(app))


@pytest.fixture
def channel(start_fix_bot):
    return start_fix_bot(config={"teams": settings()["teams"], "watch": {"enabled": False}})


def press(channel, app, fix):
    channel.ask(f"why {app.name}")
    channel.approve(channel.card_button(f"fix:{fix}:"))
    return channel.result()


def withheld(diagnosis, fix):
    assert fix not in [each.id for each in diagnosis.fixes]
    return next(each.reason for each in diagnosis.withheld if each.id == fix)


def accused(diagnosis):
    return [team for team in (OWNER, *BYSTANDERS, "Fix a typo") if team in as_json.diagnosis(diagnosis)]


def test_under_an_application_set_it_says_which_value_to_set_back_and_that_ends_the_fault(monorepo, why):
    app = monorepo.values_app()
    monorepo.under_a_set(app)
    app.until_healthy()
    monorepo.release({"envs/prod/values.yaml": TYPO | {"replicaCount": 3}}, "Release 1.4.1")
    app.until_a_pod_fails()
    advice = withheld(why(app), "rollback")
    assert "git revert" not in advice
    assert f"set `containers[web].image` in `Deployment/web` back to `{WEB}`." in advice
    assert f"`{CHART}` in `{monorepo.url}`, with the values file `envs/prod/values.yaml`" in advice

    monorepo.release({"envs/prod/values.yaml": {"image": {"tag": "1.4.0"}, "replicaCount": 3}}, "Set the tag back")
    app.until_healthy()
    assert why(app).verdict == "healthy"


def test_under_a_parent_app_it_names_the_overlay(monorepo, why):
    app = monorepo.kustomize_app()
    monorepo.under_a_parent(app)
    app.until_healthy()
    monorepo.release(overlay("prod", "1.4.l"), "Release 1.4.1")
    app.until_a_pod_fails()
    advice = withheld(why(app), "rollback")
    assert "git revert" not in advice
    assert f"back to `{WEB}`. That comes from `overlays/prod` in `{monorepo.url}`." in advice


def test_three_teams_faults_in_one_deploy_accuse_nobody_and_are_not_one_incident(monorepo, look):
    apps = [monorepo.helm_app("a"), monorepo.kustomize_app("b"), monorepo.values_app("c")]
    for app in apps:
        app.create(syncPolicy=AUTO)
    for app in apps:
        app.until_healthy()
    good = monorepo.head
    monorepo.release({f"{CHART}/values-a.yaml": TYPO}, "Release a")
    monorepo.release(overlay("b", "2.O"), "Release b")
    monorepo.release({"envs/c/values.yaml": {"image": {"tag": "lates"}}}, "Release c")
    commons = []
    for app in apps:
        app.until_a_pod_fails()
        diagnosis = explain(facts := look(app))
        change = diagnosis.causes[0].change
        assert accused(diagnosis) == []
        assert f"`{good[:7]}..{monorepo.head[:7]}`" in change.summary
        assert change.link.endswith(f"/compare/{good}...{monorepo.head}")
        commons += {common.key for common in finding_of(facts, diagnosis).commons}
    assert len(set(commons)) == len(commons)


def test_several_repositories_each_show_their_own_revisions(monorepo, look):
    values = Monorepo(f"{monorepo.name}-values")
    app = monorepo.values_app(values_in=values)
    app.start()
    good = [monorepo.head, values.head]
    monorepo.commit({"README.md": "New"}, "Describe the chart")
    values.release({"envs/prod/values.yaml": TYPO}, "Release 1.4.1")
    app.until_a_pod_fails()
    change = explain(look(app)).causes[0].change
    for repository, old in zip((monorepo, values), good, strict=True):
        assert f"`{old[:7]}..{repository.head[:7]}` in `{repository.name}`" in change.summary
    assert len({address for _, address in change.links}) == 2
    newest = report_history(look(app, report_history)).deploys[0].commit
    assert f"`{monorepo.head[:7]}` is `Describe the chart`" in newest
    assert f"`{values.head[:7]}` is `Fix a typo in README.md`" in newest


@pytest.mark.parametrize("own", ["targetRevision", "parameter"])
def test_a_change_to_the_application_itself_is_called_that(monorepo, why, own):
    app = monorepo.app("", monorepo.source(CHART, targetRevision="v1"))
    monorepo.git("tag", "v1")
    monorepo.release({f"{CHART}/Chart.yaml": chart_yaml("1.4.l")}, "Release 1.4.1")
    monorepo.git("tag", "v2")
    monorepo.under_a_set(app)
    app.until_healthy()
    monorepo.release({"notes.txt": ""}, "Add notes")
    tag = {"helm": {"parameters": [{"name": "image.tag", "value": "1.4.l"}]}}
    app.origin |= {"targetRevision": "v2"} if own == "targetRevision" else tag
    monorepo.under_a_set(app)
    app.until_pods("Degraded", 1)
    app.until_a_pod_fails()
    diagnosis = why(app)
    did, undo = {
        "targetRevision": ("changed `targetRevision` from `v1` to `v2`", "set `targetRevision` back to `v1`"),
        "parameter": ("set `helm.parameters[image.tag]` to `1.4.l`", "remove `helm.parameters[image.tag]`"),
    }[own]
    assert re.search(
        f"a change to the Application itself .*, which {re.escape(did)}", diagnosis.causes[0].change.summary
    )
    assert f"{undo}. That is in the template or a generator of the ApplicationSet" in withheld(diagnosis, "rollback")
    assert accused(diagnosis) == []


def test_a_hidden_parameter_is_named_without_its_value_and_must_change_before_auto_sync_resumes(monorepo, channel, why):
    def set_parameters(**values):
        parameters = [{"name": name.replace("_", "."), "value": value} for name, value in values.items()]
        app.create({"helm": {"parameters": parameters}}, **({} if "replicaCount" in values else {"syncPolicy": AUTO}))

    app = monorepo.app("", monorepo.source(CHART))
    set_parameters(config_MODE="Zq7Secret4Xw")
    app.until_healthy()
    monorepo.release({"notes.txt": ""}, "Add notes")
    set_parameters(config_MODE="Zq7Secret5Xw", image_tag="1.4.l")
    app.until_a_pod_fails()
    diagnosis = why(app)
    assert "which changed `helm.parameters[config.MODE]` and set `helm" in diagnosis.causes[0].change.summary
    assert "Zq7Secret" not in as_json.diagnosis(diagnosis)
    assert HEALTHY in press(channel, app, "rollback")

    set_parameters(config_MODE="Zq7Secret5Xw", image_tag="1.4.l", replicaCount="3")
    app.catch_up()
    assert "still has the settings that it was rolled back from" in withheld(why(app), "resume-auto-sync")
    set_parameters(config_MODE="Zq7Secret4Xw", replicaCount="3")
    app.catch_up()
    assert [fix.id for fix in why(app).fixes] == ["resume-auto-sync"]


@sees_pushes
@pytest.mark.parametrize("values_source", [False, True])
def test_a_push_that_cannot_render_is_not_healthy(monorepo, why, values_source):
    app, file = (monorepo.values_app(), "envs/prod/values.yaml") if values_source else (monorepo.helm_app(), VALUES)
    app.start()
    good = monorepo.head
    monorepo.release({file: {"image": {"repository": ""}}}, "Move the image")
    for _ in ("before Argo CD has looked", "and after"):
        diagnosis = why(app)
        cause = diagnosis.causes[0]
        assert (diagnosis.verdict, cause.id, diagnosis.unseen) == ("intervene", "render-failed", ())
        assert "image.repository is needed" in cause.detail
        assert f"`{CHART}` at `main`" in cause.summary
        assert f"It still rendered at `{good[:7]}`" in cause.change.summary
        assert cause.change.link.endswith(f"/compare/{good}...main")
        assert accused(diagnosis) == []
        app.wait("the error", lambda: app.refresh() or app.state()[0] == "Unknown")


@sees_pushes
def test_a_commit_to_the_readme_is_no_change_to_a_chart_with_tests(monorepo, why):
    app = monorepo.helm_app()
    app.start()
    monorepo.unrelated_commits()
    monorepo.slow_down(0.5)
    diagnosis = why(app)
    assert (diagnosis.verdict, diagnosis.causes, diagnosis.unseen) == ("healthy", (), ())


@sees_pushes
def test_a_push_is_seen_where_sources_has_one_item(monorepo, why):
    app = monorepo.helm_app()
    app.start(sources=app.sources)
    monorepo.release({VALUES: {"replicaCount": 3}}, "Scale up")
    assert why(app).causes[0].id == "stale-revision"


@sees_pushes
@pytest.mark.parametrize("unstable", [False, pytest.param(True, marks=pytest.mark.serial)])
def test_a_chart_rolls_back_at_the_first_press_and_resumes_only_once_the_fault_is_gone(
    monorepo, channel, why, unstable
):
    values = {"alwaysRestart": unstable}
    app = monorepo.helm_app(values=values)
    app.start()
    monorepo.release({f"{CHART}/Chart.yaml": chart_yaml("1.4.l")}, "Release 1.4.1")
    app.until_a_pod_fails()
    if not unstable:
        monorepo.unrelated_commits()
    assert HEALTHY in press(channel, app, "rollback")
    assert app.kubectl("get", "deployment/web", "-ojsonpath={..image}") == WEB

    for files in ({"README.md": "Newer"}, {VALUES: values | {"replicaCount": 3}}):
        monorepo.commit(files, "Leave the fault as it is")
        app.catch_up()
        diagnosis = why(app)
        assert diagnosis.fixes == ()
        assert "Git still holds what the app was rolled back from" in withheld(diagnosis, "resume-auto-sync")
        lead = diagnosis.causes[0]
        assert lead.summary == f"It was rolled back to `1.4.0` by `approver ({APPROVER})`, and auto-sync is off."
        assert "web:1.4.l" in lead.detail
        assert f"back to `{WEB}`" in lead.advice

    monorepo.release({f"{CHART}/Chart.yaml": chart_yaml()}, "Set the version back")
    unseen = why(app)
    assert "Git still holds" not in as_json.diagnosis(unseen)
    assert [fix.id for fix in unseen.fixes] == ["refresh"]
    app.catch_up()
    assert HEALTHY in press(channel, app, "resume-auto-sync")
    assert application(app)["spec"]["syncPolicy"] == AUTO


@pytest.mark.serial
def test_a_value_made_up_at_each_render_does_not_let_a_fault_back_in(monorepo, channel, why):
    """The fault is in free text, so nothing is blamed, and the annotation `rollme` differs at every commit."""
    app = monorepo.helm_app(values={"alwaysRestart": True})
    app.start()
    monorepo.release({VALUES: {"alwaysRestart": True, "config": {"MODE": "a wrong mode"}}}, "Change the mode")
    app.until_healthy()
    channel.approve(channel.button(f"rollback {app.name}", "rollback"))
    assert HEALTHY in channel.result()
    for mode in ("a wrong mode", "another mode"):
        monorepo.release(
            {VALUES: {"alwaysRestart": True, "config": {"MODE": mode}, "unused": mode}}, "Touch the values"
        )
        app.catch_up()
        assert "could deploy the fault again" in withheld(why(app), "resume-auto-sync")
    monorepo.release({VALUES: {"alwaysRestart": True}}, "Set the mode back")
    app.catch_up()
    assert "resume-auto-sync" in [fix.id for fix in why(app).fixes]


def test_after_a_rollback_by_hand_an_unrelated_commit_brings_no_offer_to_sync_the_fault(monorepo, why):
    app = monorepo.helm_app()
    app.create()
    app.sync()
    app.until_healthy()
    monorepo.release({VALUES: TYPO}, "Release 1.4.1")
    app.catch_up()
    app.sync()
    app.until_a_pod_fails()
    clients.wait("the rollback", lambda: app.argo.post(f"{app.path}/rollback", json={"id": 0}).raise_for_status())
    app.settle("OutOfSync", "Healthy", "Succeeded")
    monorepo.unrelated_commits()
    app.catch_up()
    answer = json.loads(as_json.diagnosis(why(app)))
    assert re.match("It was rolled back to `.{7}` by `admin`", answer["causes"][0]["summary"])
    assert answer["fixes"] == []

    monorepo.release({VALUES: {"image": {"tag": app.image(port=8081).rpartition(":")[2]}}}, "Correct the tag")
    app.catch_up()
    assert [fix.id for fix in why(app).fixes] == ["sync"]
