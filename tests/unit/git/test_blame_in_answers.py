"""What an answer says once Git has been read, and that all else stays as it was."""

import copy
import json
from datetime import timedelta

import pytest

from bot.demo.standin.slack import words_of
from bot.render import as_json
from diagnostics.analysis.blame import with_change
from diagnostics.analysis.git_blame import traced_causes
from diagnostics.deadline import Deadline
from diagnostics.engine import explain
from diagnostics.errors import DeniedError, TooSlowError
from diagnostics.model.diagnosis import Culprit
from diagnostics.model.git import GitPrefix, HostKind
from diagnostics.model.snapshot import Topic
from diagnostics.reports.finding import finding_of
from diagnostics.reports.sweep import explain_for_a_sweep
from diagnostics.sources.collector import collect
from diagnostics.views.facts import Facts
from tests.lab.asking import channel_message
from tests.support.channel_messages import answer
from tests.support.recordings import Edit, recorded

SHA = "5b1462f0a739c122bf4beee0b21ba60d02904233"
PAGES = "https://git.example.com/shop"
ORIGIN = {"repository": PAGES, "file": "web/values-prod.yaml", "line": 5, "key": "image.tag", "confirmed": True}
ORIGIN["link"] = f"{PAGES}/src/commit/{SHA}/web/values-prod.yaml#L5"
REQUEST = {"number": 12, "link": f"{PAGES}/pulls/12", "state": "merged"}


def ask(name="image_tag_typo", *, plan=explain, readings=None, confirmed=True, origin=ORIGIN, **commit):
    """The facts and the diagnosis of a recording or a snapshot whose repository is listed."""
    snapshot = recorded(name) if isinstance(name, str) else name
    url = Facts(snapshot).app.authored_sources[0].text("repoURL")
    commit = {
        "repository": url,
        "revision": SHA,
        "subject": "Release 1.4.1 (#12)",
        "author": "Checkout Team",
        "email": "checkout@example.com",
        "date": (snapshot.taken_at - timedelta(minutes=15)).isoformat(),
        "link": f"{PAGES}/commit/{SHA}",
    } | commit
    found = {"commit": commit, "confirmed": confirmed, "origin": origin}
    answers = {Topic.GUILTY_COMMIT: found, Topic.BREAKING_COMMIT: found, Topic.PULL_REQUEST_OF_COMMIT: REQUEST}

    def perform(read):
        if isinstance(answer := (answers | (readings or {})).get(read.topic), Exception):
            raise answer
        return answer

    listed = snapshot.but(git=(GitPrefix(url="/".join(url.split("/")[:3]), kind=HostKind.GITEA),))
    facts = Facts(collect(listed, plan, lambda read, _: lambda: perform(read), Deadline(30)))
    return facts, plan(facts)


def change_in_json(diagnosis):
    return json.loads(as_json.diagnosis(diagnosis))["causes"][0]["change"]


def test_one_line_names_the_author_the_line_the_commit_and_its_pull_request():
    _, diagnosis = ask()
    message, thread = channel_message(diagnosis), words_of(answer(diagnosis)[1])
    line = "Set by `Checkout Team` in `web/values-prod.yaml:5`, `Release 1.4.1`, 15 min ago."
    assert f"{line} <{PAGES}/commit/{SHA}|Commit>\n" in message
    assert (
        "Set by `Checkout Team` in `web/values-prod.yaml:5` (`image.tag`), "
        "`Release 1.4.1` (`5b1462f`, #12), 15 min ago."
    ) in thread
    assert f"<{ORIGIN['link']}|Line> · <{PAGES}/commit/{SHA}|Commit> · <{PAGES}/pulls/12|Pull request>" in thread
    assert "tag in `values-prod.yaml` (`image.tag`), or push" in message
    assert not any(words in message for words in ("It came with", "Last deploy", "robably", "checkout@"))


def test_a_commit_without_a_page_is_named_by_its_hash():
    assert "`Release 1.4.1` (`5b1462f`, #12), 15 min ago." in channel_message(ask(link="")[1])


def test_json_has_the_commit_and_the_line_and_no_address():
    _, diagnosis = ask()
    wanted = {key: ORIGIN[key] for key in ("repository", "file", "line", "key", "confirmed")}
    wanted |= {"revision": SHA, "author": "Checkout Team", "pullRequest": {"number": 12, "link": REQUEST["link"]}}
    assert change_in_json(diagnosis).items() >= wanted.items()
    assert "checkout@" not in as_json.diagnosis(diagnosis)


def test_with_git_off_nothing_is_asked_and_the_new_keys_are_empty():
    facts = Facts(recorded("image_tag_typo"))
    change = change_in_json(explain(facts))
    assert not any(change[key] for key in ("repository", "file", "line", "key", "author", "confirmed", "pullRequest"))
    assert not any(read.topic.traits.through_git for read in facts.asked)


@pytest.mark.parametrize(
    ("confirmed", "words"), [(False, "Probably set by `Checkout Team` in"), (True, "`Checkout Team`, probably in")]
)
def test_what_no_render_confirmed_is_probable(confirmed, words):
    message = channel_message(ask(confirmed=confirmed, origin=ORIGIN | {"confirmed": False})[1])
    assert words in message
    assert "tag in Git" in message


def test_a_commits_text_stays_text():
    message = channel_message(ask(author="<!channel> `x`", subject="*<https://example.com|go>*")[1])
    assert "`&lt;!channel&gt; 'x'`" in message
    assert "<https://example.com|" not in message


def test_a_line_without_a_commit():
    _, diagnosis = ask(readings={Topic.GUILTY_COMMIT: {"origin": ORIGIN}})
    assert "`image.tag` is set in `web/values-prod.yaml:5`." in channel_message(diagnosis)
    assert (change_in_json(diagnosis)["line"], change_in_json(diagnosis)["author"]) == (5, "")


def test_a_repository_that_cannot_be_read_adds_one_sentence_and_changes_no_cause():
    _, diagnosis = ask(readings={Topic.GUILTY_COMMIT: DeniedError("The Git host refuses my token.")})
    without = explain(Facts(recorded("image_tag_typo")))
    assert diagnosis.unseen == (
        *without.unseen,
        "Could not read the app's files in Git. The Git host refuses my token.",
    )
    assert (diagnosis.causes, diagnosis.fixes, diagnosis.verdict) == (without.causes, without.fixes, without.verdict)


def test_a_slow_host_api_costs_only_the_pull_request():
    _, diagnosis = ask(readings={Topic.PULL_REQUEST_OF_COMMIT: TooSlowError("No answer came.")})
    assert (change_in_json(diagnosis)["revision"], change_in_json(diagnosis)["pullRequest"]) == (SHA, None)


@pytest.mark.parametrize(
    "name",
    ["image_tag_typo", "deployment_selector_changed", "dry_source_does_not_render", "hydrated_commit_is_refused"],
)
def test_git_changes_neither_an_incident_nor_another_fix(name):
    facts, diagnosis = ask(name)
    plain = Facts(recorded(name))
    traced, untraced = finding_of(facts, diagnosis), finding_of(plain, explain(plain))
    assert diagnosis.causes[0].change.commit.revision == SHA
    assert (traced.commons, traced.plans) == (untraced.commons, untraced.plans)


def test_a_cause_in_a_child_app_is_traced_in_that_app():
    facts, diagnosis = ask("child_app_is_the_one_that_fails", readings={Topic.ORIGIN: [{"origin": ORIGIN}]})
    assert diagnosis.causes[0].origin.line == 5
    assert {read.app for read in facts.asked if read.topic is Topic.ORIGIN} == {diagnosis.causes[0].app}


def test_a_field_that_the_fault_does_not_point_to_is_traced_along_with_the_lesser_suspects():
    container = "spec.template.spec.containers[web]"
    paths = [f"{container}.readinessProbe.periodSeconds", f"{container}.image"]
    facts = Facts(recorded("image_tag_typo").but(git=ask()[0].snapshot.git))
    [change] = [each for each in facts.snapshot.readings if each.read.topic is Topic.CHANGE]
    data = copy.deepcopy(change.data)
    data["objects"][0]["changes"].append({"path": paths[0], "live": "10", "desired": "5"})
    facts = Facts(facts.snapshot.but(readings=(*facts.snapshot.readings, change.but(data=data))))
    culprits = Culprit(path="Probe"), Culprit(path="image$", sure=False)
    cause = explain(facts, with_git=False).causes[0].but(change=None, culprits=culprits)
    traced_causes(facts, [with_change(facts, cause)])
    assert [each.path for read in facts.wanted for each in read.suspects] == paths


def test_a_renamed_folder_gives_its_commit_and_the_line_of_the_applications_path():
    edit = Edit("path_absent")
    edit.body["application"]["metadata"]["labels"] = {"app.kubernetes.io/instance": "root"}
    declared = ORIGIN | {"file": "apps/web.yaml", "line": 12, "key": "spec.source.path"}
    moved = ORIGIN | {"file": "overlays/prod", "line": 0, "key": "", "present": False}
    _, diagnosis = ask(edit.snapshot(), origin=moved, readings={Topic.FAULTY_SETTING: {"origin": declared}})
    message = channel_message(diagnosis)
    assert "Broken by `Checkout Team`, who removed or moved `overlays/prod`" in message
    assert "or restore the folder in Git. `path` is set in `apps/web.yaml:12`." in message


def test_the_sweep_reads_no_git():
    facts, _ = ask(plan=explain_for_a_sweep)
    assert not any(read.topic.traits.through_git for read in facts.asked)
