"""Forms of a running Job, a young rollout, an absent field and a self-heal that the lab cannot stage in seconds."""

from functools import partial

import pytest

from diagnostics.sources.argocd.field_diffs import value_at
from diagnostics.sources.argocd.misplaced_fields import usual_parent
from tests.support.recordings import Edit


def job_after(minutes, silent_minutes):
    edit = Edit("long_job_still_working").later(minutes=minutes)
    edit.readings("log")[0]["data"]["written"] = edit.ago(silent_minutes * 60)
    return edit


@pytest.mark.parametrize(
    ("minutes", "silent", "verdict"), [(5, 5, "wait"), (180, 2, "wait"), (180, 20, "intervene"), (1500, 2, "intervene")]
)
def test_a_job_may_run_while_its_log_is_written(minutes, silent, verdict):
    diagnosis = job_after(minutes, silent).diagnosis()
    assert (diagnosis.causes[0].id, diagnosis.verdict) == ("job-running", verdict)
    assert "deadline" not in diagnosis.verdict_reason


def test_a_heartbeat_is_no_progress():
    assert job_after(180, 1).log(*["still here"] * 6).diagnosis().verdict == "intervene"


def test_a_completion_is_progress():
    edit = job_after(180, 60)
    edit.object("Job")["status"]["succeeded"] = 4
    edit.nodes("Pod")[0]["createdAt"] = edit.ago(60)
    assert edit.diagnosis().verdict == "wait"


def test_a_hook_may_run_while_its_log_is_written():
    edit = Edit("hook_still_runs").later(minutes=40).log("copied table 1", "copied table 2")
    del edit.object("Job")["spec"]["activeDeadlineSeconds"]
    assert edit.diagnosis().verdict == "intervene"
    edit.readings("log")[0]["data"]["written"] = edit.ago(20)
    assert edit.diagnosis().verdict == "wait"


@pytest.mark.parametrize(("left_after", "words"), [(1, "Either the cluster does not accept"), (600, "Someone changed")])
def test_a_removal_is_claimed_only_if_the_app_stayed_synced(left_after, words):
    edit = Edit("misplaced_field_in_child_application")
    del edit.readings("diff")[0]["data"]["objects"][0]["changes"][0]["usualParent"]
    edit.status["operationState"]["finishedAt"] = edit.ago(0)
    event = {"lastTimestamp": edit.ago(-left_after), "message": "Updated sync status: Synced -> OutOfSync"}
    cause = edit.answer("app-events", None, [event]).later(minutes=20).first()
    assert words in cause.summary + cause.detail


@pytest.mark.parametrize(("key", "parent"), [("size", "storage"), ("maxSize", "storage"), ("colour", "")])
def test_a_sibling_shows_where_a_field_belongs(key, parent):
    live = {"kind": "Broker", "spec": {"storage": {"size": 1}, "tls": {"enabled": True}}}
    assert usual_parent(partial(value_at, live), ("spec", key)) == parent


def test_a_self_heal_to_a_commit_that_was_never_deployed_may_have_deployed_it():
    edit = Edit("self_heal_undid_a_hand_edit")
    edit.body["application"]["metadata"]["annotations"] = {"argocd.argoproj.io/manifest-generate-paths": "."}
    assert "undid a change" in edit.first().summary
    edit.status["history"][-1]["revision"] = "a" * 40
    assert "either deployed that commit" in edit.first().detail


def test_a_young_rollout_says_what_is_moving():
    edit = Edit("pod_field_is_indented_too_little").lose("diff")
    edit.nodes("Deployment")[0]["health"] = {"status": "Progressing", "message": "Waiting for rollout to finish"}
    target = {key: edit.nodes("Deployment")[0][key] for key in ("group", "version", "kind", "namespace", "name", "uid")}
    cause = edit.answer("object", target, {"kind": "Deployment", "spec": {"replicas": 3}}).first()
    assert cause.id == "deploy-in-progress"
    assert cause.summary == "`Deployment/web` is rolling out: 1 of 3 new pods ready."
    assert cause.wait_until
