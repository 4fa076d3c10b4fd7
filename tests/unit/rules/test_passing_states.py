"""What a normal deploy passes through is no reason to step in."""

from datetime import timedelta

import pytest

from tests.support.recordings import Edit, recorded


def degraded_for(seconds, message=""):
    edit = Edit("healthy")
    since = (recorded("healthy").taken_at - timedelta(seconds=seconds)).isoformat()
    edit.body["application"]["status"]["health"] = {"status": "Degraded", "lastTransitionTime": since}
    if message:
        tree = next(each["data"] for each in edit.body["readings"] if each["read"]["topic"] == "tree")
        kind = {"group": "apiextensions.k8s.io", "version": "v1", "kind": "CustomResourceDefinition"}
        state = {"uid": "1", "createdAt": since, "health": {"status": "Degraded", "message": message}}
        tree["nodes"].append(kind | {"name": "routes.example.com"} | state)
    return edit.diagnosis().verdict


@pytest.mark.parametrize(
    ("seconds", "message", "verdict"),
    [
        (10, "CRD is not established", "wait"),
        (90, "CRD is not established", "intervene"),
        (10, "CRD names have not been accepted: the plural is in use", "intervene"),
        (5, "", "wait"),
        (30, "", "intervene"),
    ],
)
def test_only_a_new_one_with_no_error_gets_time(seconds, message, verdict):
    assert degraded_for(seconds, message) == verdict


def test_a_sync_that_ends_between_two_reads_is_no_unstable_render():
    edit = Edit("chart_generates_new_certificates_each_render")
    status = edit.body["application"]["status"]
    status["reconciledAt"] = status["operationState"]["finishedAt"]
    events = [{"lastTimestamp": status["reconciledAt"], "message": "Updated sync status: OutOfSync -> Synced"}]
    others = [each for each in edit.body["readings"] if each["read"]["topic"] != "app-events"]
    edit.body["readings"] = [*others, {"read": {"topic": "app-events"}, "outcome": "found", "data": events}]
    assert "render-unstable" not in [cause.id for cause in edit.diagnosis().causes]
    events.append(events[0] | {"message": "Updated sync status: Synced -> OutOfSync"})
    assert edit.first().id == "render-unstable"


def syncing(message="", **more):
    edit = Edit("healthy")
    del edit.status["operationState"]["finishedAt"]
    edit.status["operationState"] |= {"phase": "Running", "message": message, "startedAt": edit.ago(5), **more}
    return edit


@pytest.mark.parametrize(
    ("message", "detail"),
    [
        ("", ""),
        ("waiting for deletion of hook batch/Job/migrate", "The sync waits for `Job/migrate` to be deleted."),
        (
            "waiting for healthy state of /Service/api and 2 more resources",
            "The sync waits for `Service/api` and 2 more objects to become healthy.",
        ),
    ],
)
def test_a_normal_sync_is_in_progress_until_it_is_late(message, detail):
    edit = syncing(message)
    assert (edit.first().id, edit.first().detail, edit.diagnosis().verdict) == ("deploy-in-progress", detail, "wait")
    assert (edit.later(minutes=11).first().id, edit.diagnosis().verdict) == ("unexplained", "intervene")


@pytest.mark.parametrize("state", [{"retryCount": 1}, {"phase": "Terminating"}])
def test_a_sync_that_is_retried_or_terminated_is_no_normal_deploy(state):
    assert syncing(**state).first().id == "unexplained"


def test_a_new_app_is_in_progress_before_argo_cd_has_looked_at_it():
    edit = Edit("healthy")
    edit.status.clear()
    edit.body["readings"] = []
    edit.answer("tree", None, {"nodes": []})
    assert (edit.first().id, edit.diagnosis().verdict) == ("deploy-in-progress", "wait")
    assert edit.later(minutes=11).diagnosis().verdict == "intervene"
