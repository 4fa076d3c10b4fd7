"""When an answer offers a pull request, and what its preview and its text say."""

import json

import pytest

from bot.render.fixes.previews import offer_blocks
from diagnostics.analysis.hidden_apps import named_apps, without_apps
from diagnostics.engine import diagnose
from diagnostics.fixes import selection
from diagnostics.fixes.plan import FixPlan
from diagnostics.reports.fixes import report_fixes
from diagnostics.views.edits import patch_preview
from diagnostics.views.facts import Facts
from handlers.proposals.offers import Offer
from tests.support.pull_request_offers import NO_OTHERS, TYPO, git_answers, with_git
from tests.support.recordings import Edit, render_every_answer

PROBE = "readiness_on_the_wrong_port"


def ids(diagnosis):
    return [fix.id for fix in diagnosis.fixes], [each.id for each in diagnosis.withheld]


def entry(name, *, same_project):
    return {
        "group": "argoproj.io",
        "kind": "Application",
        "namespace": "argocd",
        "name": name,
        "same_project": same_project,
    }


@pytest.mark.parametrize(
    ("answers", "offered", "withheld"),
    [
        ({}, ["rollback", "revert-pr"], []),
        ({"pull_requests": False}, ["rollback"], []),
        ({"repository": "https://other.example/deploy"}, ["rollback"], []),
        ({"guilty_commit": "pending"}, ["rollback"], []),
        ({"guilty_commit": "failed"}, ["rollback"], []),
        ({"revert": "pending"}, ["rollback"], []),
        ({"shared_files": "pending"}, ["rollback"], []),
        ({"confirmed": False}, ["rollback"], ["revert-pr"]),
        ({"revert": "timed-out"}, ["rollback"], ["revert-pr"]),
        ({"refused": "A later commit changed that line."}, ["rollback"], ["revert-pr"]),
    ],
    ids=str,
)
def test_a_revert_is_offered_only_for_a_confirmed_commit_and_never_costs_the_rollback(answers, offered, withheld):
    edit = with_git(TYPO, **answers)
    assert ids(edit.diagnosis()) == (offered, withheld)
    render_every_answer(edit.snapshot())


def test_fix_says_nothing_of_pull_requests_while_git_is_being_read():
    report = report_fixes(Facts(with_git(TYPO, guilty_commit="pending").snapshot()))
    assert not [each for each in (*report.helpful, *report.others, *report.withheld) if each.id.endswith("-pr")]


def test_it_is_counted_apart_from_the_fixes_in_argo_cd(monkeypatch):
    monkeypatch.setattr(selection, "MOST_HELPFUL", 1)
    assert ids(with_git(TYPO).diagnosis())[0] == ["rollback", "revert-pr"]


def test_an_app_under_an_application_set_gets_it_in_place_of_a_rollback():
    edit = Edit(TYPO)
    edit.body["application"]["metadata"]["ownerReferences"] = [{"kind": "ApplicationSet", "name": "fleet"}]
    edit.body["application"]["spec"]["syncPolicy"] = {"automated": {}}
    git_answers()(edit)
    assert ids(edit.diagnosis()) == (["revert-pr"], ["rollback"])


def test_a_patch_is_offered_and_its_plan_survives_redis():
    (plan,) = with_git(PROBE).diagnosis().fixes
    assert (plan.id, plan.label, plan.risk) == ("patch-pr", "Open patch PR", "confirm")
    assert FixPlan.model_validate_json(plan.model_dump_json()) == plan
    assert "By hand" not in json.dumps(offer_blocks(Offer(plan, obstacle="I am set to read-only.")))


def test_a_patch_that_is_no_fix_is_never_proposed_and_keeps_no_other_from_it():
    edit = with_git(PROBE)
    facts, cause = Facts(edit.snapshot()), edit.first()
    (patch,) = cause.patches
    no_fix = patch.but(text="metadata: {}", purpose="It only makes Argo CD notice.")
    assert patch_preview(facts, cause.but(patches=(no_fix,))).read is None
    assert patch_preview(facts, cause.but(patches=(patch, no_fix))).preview


def test_apps_that_the_reader_may_not_see_are_counted_and_the_text_names_none_of_another_project():
    apps = [entry("staging", same_project=True), entry("payroll", same_project=False)]
    snapshot = with_git(TYPO, shared=NO_OTHERS | {"apps": apps, "total": 2}).snapshot()
    assert ("argocd", "payroll") in named_apps(snapshot)
    whole, shown = (diagnose(each).fixes[-1] for each in (snapshot, without_apps(snapshot, {("argocd", "payroll")})))
    assert whole.warnings[0] == "It may also change `staging` and `payroll`, which use the same file."
    assert shown.warnings[0] == "It may also change `staging` and 1 other app, which use the same file."
    assert whole.steps[1].wording.sharing == shown.warnings[0]
    assert shown.does_the_same_as(whole)


def test_another_projects_app_is_taken_out_of_the_cause_too():
    shared = NO_OTHERS | {"apps": [entry("1.4.l", same_project=False)], "total": 1}
    plan = with_git(TYPO, shared=shared).diagnosis().fixes[-1]
    assert "[hidden]" in plan.steps[1].wording.cause
    assert "1.4.l" not in plan.steps[1].wording.model_dump_json()


@pytest.mark.parametrize(
    ("answers", "words"),
    [
        ({"shared_files": "timed-out"}, "I could not tell whether it changes other apps too."),
        ({"shared": NO_OTHERS | {"unchecked": 40}}, "I could not check whether 40 more apps may use the same file."),
    ],
)
def test_a_search_for_other_apps_that_was_cut_short_says_so(answers, words):
    assert with_git(TYPO, **answers).diagnosis().fixes[-1].warnings[0] == words


@pytest.mark.parametrize("suspected", [False, True])
def test_a_revert_says_when_its_commit_is_only_suspected(suspected):
    [revert] = [fix for fix in with_git(TYPO, suspected=suspected).diagnosis().fixes if fix.id == "revert-pr"]
    assert ("That commit is only suspected of the fault." in revert.warnings) == suspected
