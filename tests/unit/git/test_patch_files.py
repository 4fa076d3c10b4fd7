"""An answer's patch names its real file, and an edit of an app's settings is withheld where data may go."""

import json
from datetime import timedelta

import pytest

from bot.render import as_json
from bot.render.answers import render
from diagnostics.engine import diagnose, explain
from diagnostics.model.diagnosis import Change
from diagnostics.model.git import GitCommit, GitPrefix
from diagnostics.model.snapshot import Outcome, Reading, Topic
from diagnostics.views.edits import EditOffer, patch_preview, revert_preview
from diagnostics.views.facts import Facts
from handlers.commands.question import Question
from handlers.commands.replies import Answer
from tests.lab.layout import GIT_URL
from tests.support.recordings import recorded

PROBE, VALUES = "readiness_on_the_wrong_port", "probe:\n  port: 8080\n"
LINK = "https://git.example.com/shop/values/blob/main/prod.yaml#L4"


def listed(name, url=f"{GIT_URL}/"):
    return recorded(name).but(git=(GitPrefix(url=url),))


def wanted(snapshot):
    explain(facts := Facts(snapshot))
    return [read for read in facts.wanted if read.topic is Topic.PATCH_PLACES]


def answered(snapshot, read, data, outcome=Outcome.FOUND):
    return snapshot.but(readings=(*snapshot.readings, Reading(read=read, outcome=outcome, data=data)))


def test_slack_and_json_give_the_file_its_link_and_the_charts_value():
    snapshot = listed(PROBE)
    repository = Facts(snapshot).app.sources[0].text("repoURL")
    origin = {"repository": repository, "file": "prod.yaml", "line": 4, "link": LINK}
    diagnosis = diagnose(answered(snapshot, *wanted(snapshot), [{"origin": origin, "text": VALUES, "others": 2}]))
    [patch] = json.loads(as_json.diagnosis(diagnosis))["causes"][0]["patches"]
    assert (
        patch["where"] == "Merge this into `prod.yaml`, near line 4. Keep what is there. That changes 2 other apps too."
    )
    assert (patch["file"], patch["line"], patch["fileLink"], patch["yaml"]) == ("prod.yaml", 4, LINK, VALUES)
    _, details = render(Answer(report=diagnosis, question=Question(verb="why", subject="a")), snapshot.taken_at)
    assert LINK in (shown := json.dumps(details.blocks)) and "probe:\\n  port: 8080" in shown


@pytest.mark.parametrize(("data", "outcome"), [([{}], Outcome.FOUND), (None, Outcome.PENDING), (None, Outcome.FAILED)])
def test_a_patch_stays_as_it_was_until_its_file_is_known(data, outcome):
    snapshot = listed(PROBE)
    patches = diagnose(answered(snapshot, *wanted(snapshot), data, outcome)).causes[0].patches
    assert patches == diagnose(recorded(PROBE)).causes[0].patches != ()


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("project_forbids_the_kind", f"{GIT_URL}/"),
        ("health_check_crashes", f"{GIT_URL}/"),
        ("namespace_absent", f"{GIT_URL}/"),
        (PROBE, "https://git.example.com/"),
    ],
)
def test_git_is_not_asked_about_a_patch_that_cannot_be_in_it(name, url):
    snapshot = listed(name, url)
    cause = diagnose(snapshot).causes[0]
    assert cause.patches and wanted(snapshot) == [] and patch_preview(Facts(snapshot), cause) == EditOffer()


@pytest.mark.parametrize(("hours", "is_offered"), [(-1, False), (1, True)])
def test_settings_are_not_reverted_under_prune_if_a_claim_came_after_the_commit(hours, is_offered):
    snapshot = listed(PROBE)
    application, claim = json.loads(json.dumps(snapshot.application)), {"kind": "PersistentVolumeClaim", "name": "db"}
    application["spec"]["syncPolicy"] = {"automated": {"prune": True}}
    application["status"]["resources"].append(claim)
    tree = {"nodes": [claim | {"createdAt": snapshot.taken_at.isoformat()}]}
    readings = tuple(each.but(data=tree) if each.read.topic is Topic.TREE else each for each in snapshot.readings)
    date = snapshot.taken_at + timedelta(hours=hours)
    commit = GitCommit(repository=f"{GIT_URL}/apps", revision="c" * 40, subject="", author="", date=date)
    cause = (
        diagnose(snapshot).causes[0].but(change=Change(summary="", revision="", commit=commit, setting="source.path"))
    )
    snapshot = snapshot.but(application=application, readings=readings)
    asked = revert_preview(Facts(snapshot), cause)
    assert asked.pending and asked.read.of_settings
    preview = {"repository": "", "branch": "main", "files": [], "lines": [], "digest": "d", "of_settings": True}
    offer = revert_preview(Facts(answered(snapshot, asked.read, {"preview": preview})), cause)
    assert "The app prunes" in offer.preview.warnings[0] if is_offered else "PersistentVolumeClaim/db" in offer.reason
