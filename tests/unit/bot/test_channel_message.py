"""The channel message is five lines on a phone, and its thread has all that it leaves out."""

import re
import statistics
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.demo.standin.slack import buttons_of, choices_of, words_of
from bot.render import as_json, wording
from bot.render.diagnosis.short_form import short_form
from bot.render.incidents import notes as incident_notes
from bot.render.incidents.message import first_message
from bot.render.terminal import print_diagnosis
from diagnostics.analysis.linking import NAME_NO_FAULT
from diagnostics.model.diagnosis import Cause, Confidence, Evidence, Verdict
from diagnostics.text.asides import aside
from diagnostics.text.words import code
from handlers.incidents.incident import IncidentKind, Note, NoteKind
from tests.support.channel_messages import FORMS, answer, as_seen, incident_view, lengths, with_a_commit
from tests.support.recordings import NAMES, Edit, diagnosed

TROUBLED = ("intervene", "wait")
CAUTION = re.compile(r"Do not |Never |last resort|destroy|could be lost|short outage|probably|seems? to|I see no error")


def sentences_of(text):
    return re.findall(r"(?:`[^`]*`|[^`.])+\.", text)


def bare(text):
    return text.replace("`", "").strip()


@pytest.mark.parametrize("form", FORMS)
def test_it_is_short(form):
    sizes = lengths(form)
    assert statistics.median(sizes.values()) <= 450
    assert {name: size for name, size in sizes.items() if size > 700} == {}


@pytest.mark.parametrize("diagnosis_of", [diagnosed, with_a_commit])
def test_it_holds_the_cause_the_impact_and_what_to_do_and_its_thread_the_rest(diagnosis_of):
    for name, diagnosis in ((name, diagnosis_of(name)) for name in NAMES if diagnosed(name).verdict in TROUBLED):
        channel, thread = map(as_seen, answer(diagnosis))
        title, cause, *_, advice, _ = channel.splitlines()
        lead = diagnosis.causes[0]
        assert len(channel.splitlines()) <= 5, name
        assert bare(diagnosis.impact.removesuffix(".") or diagnosis.state).lower() in title.lower(), name
        assert bare(lead.summary)[-25:] in cause, name
        assert advice.startswith("Do this: ") and bare(wording.advice(lead))[:15] in advice, name
        whole = [wording.explanation(lead), wording.origin(diagnosis, lead), wording.advice(lead), *diagnosis.notes]
        whole += [diagnosis.state, *diagnosis.unseen, *(each.reason for each in diagnosis.withheld)]
        whole += [fix.summary for fix in diagnosis.fixes]
        timeless = (part for part in whole if " UTC" not in part)
        assert [part for part in timeless if bare(part) not in channel and bare(part) not in thread] == [], name


def test_a_warning_or_a_doubt_stays_in_the_channel():
    guarded = 0
    for name in (name for name in NAMES if diagnosed(name).verdict in TROUBLED):
        lead, channel = diagnosed(name).causes[0], as_seen(answer(diagnosed(name))[0])
        cautions = [each for each in sentences_of(f"{lead.detail} {lead.advice}") if CAUTION.search(each)]
        assert [each for each in cautions if bare(each) not in channel] == [], name
        if lead.confidence is not Confidence.CONFIRMED and lead.id not in NAME_NO_FAULT:
            assert re.search("^(Likely|Possible) cause: | probably ", channel.splitlines()[1]), name
        guarded += bool(cautions)
    assert guarded > 30


def test_another_way_takes_its_warning_along():
    channel, thread = map(as_seen, answer(diagnosed("autoscaler_owns_replicas")))
    assert "Do not just sync" in channel
    assert not any(words in channel for words in ("works too", "scales to one pod"))
    assert "works too, but under client-side apply the next sync then scales to one pod" in thread


def test_the_marks_of_an_aside_reach_no_output_and_no_foreign_text_can_make_one():
    assert [name for name in NAMES if "\\u001" in as_json.diagnosis(diagnosed(name))] == []
    cause = Cause(id="x", summary="It fails.", detail=code(aside("Hide me.")), advice=f"Act. {aside('Or wait.')} Sync.")
    assert (cause.advice, cause.asides) == ("Act. Or wait. Sync.", ("Or wait.",))
    assert short_form(cause.but(advice=f"{cause.advice} {aside('Later.')}")).advice == "Act. Sync."


@pytest.mark.parametrize("diagnosis_of", [diagnosed, with_a_commit])
def test_a_value_is_said_once(diagnosis_of):
    channel = as_seen(answer(diagnosis_of("image_tag_typo"))[0])
    assert [channel.count(value) for value in ("registry.example/shop/web", "1.4.l", "1.4.0")] == [1, 1, 1]


def test_a_value_to_paste_stays_whole():
    old, new = "`registry.example/web:1`", "`registry.example/web:2`"
    short = short_form(Cause(id="x", summary=f"{new} fails.", detail=f"It was {old}.", advice=f"Set it to {old}."))
    assert (short.explanation, short.advice) == ("It was `1`.", f"Set it to {old}.")


def test_a_long_error_is_quoted_from_a_later_context_and_whole_in_the_thread():
    channel, thread = map(as_seen, answer(with_a_commit("provider_cannot_create_an_app_whose_path_is_absent")))
    assert re.search("It says …[^\n]*teams/returns: app path does not exist", channel)
    assert "create failed: cannot create" in thread and "create failed" not in channel


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("image_tag_typo", ["Roll back", "Events"]),
        ("crash_with_a_password_in_the_log", ["Logs"]),
        ("nobody_pressed_sync", ["Sync", "Diff"]),
        ("branch_was_renamed", []),
        ("deny_window", ["Check again"]),
    ],
)
def test_the_buttons_that_help_are_shown_and_the_rest_are_in_the_menu(name, shown):
    message, _ = answer(diagnosed(name))
    labels = [each["text"]["text"] for each in choices_of(message)]
    assert len(buttons_of(message)) == len(shown) and all(map(str.startswith, labels, shown))
    assert {"Check again", "Diff", "History", "All fixes", "Open in Argo CD"} <= set(labels)
    assert len(set(labels)) == len(labels)


def test_check_again_is_shown_when_the_bot_cannot_tell():
    diagnosis = Edit("healthy").lose("tree").diagnosis()
    assert diagnosis.verdict is Verdict.UNKNOWN
    assert buttons_of(answer(diagnosis)[0])[0]["text"]["text"] == "Check again"


def test_a_third_fix_is_pointed_to():
    diagnosis = diagnosed("edited_by_hand")
    message, _ = answer(diagnosis.but(fixes=(*diagnosis.fixes, *diagnosed("image_tag_typo").fixes)))
    assert sum(each["action_id"].startswith("fix:") for each in buttons_of(message)) == 2
    assert "1 more fix under All fixes" in words_of(message)


def eight_alike(in_children):
    diagnosis = diagnosed("newer_commit_is_about_something_else")
    lead = diagnosis.causes[0]

    def like(name):
        summary, evidence = lead.summary.replace("web:", f"{name}:"), (Evidence(source=name, text=f"{name} failed"),)
        if in_children:
            child = diagnosis.app.but(name=name)
            return lead.but(summary=f"In the child app `{name}`: {summary}", app=child, evidence=evidence)
        ref = lead.workloads[0].but(name=name)
        return lead.but(summary=summary, resource=ref, workloads=(ref,), evidence=evidence)

    return diagnosis.but(causes=tuple(like(f"part{number}") for number in range(8)))


@pytest.mark.parametrize("in_children", [False, True])
def test_like_findings_are_said_once_with_what_they_hit(in_children, capsys):
    diagnosis = eight_alike(in_children)
    channel, thread = map(as_seen, answer(diagnosis))
    print_diagnosis(diagnosis)
    terminal = capsys.readouterr().out
    assert re.search(r"The same goes for \S*part1, \S*part2, \S*part3 and 4 more\.", channel)
    assert "other finding" not in channel
    assert [text.count("does not exist, so") for text in (channel, thread, terminal)] == [1, 0, 1]
    assert all(f"shop/part{number}:typo" in text for number in range(1, 8) for text in (thread, terminal))
    assert all(f"part{number} failed" in terminal for number in range(8))


def test_findings_of_one_kind_with_other_words_are_each_told():
    diagnosis = eight_alike(in_children=False)
    other = diagnosis.causes[1].but(detail="Its registry is new.")
    assert "Its registry is new." in as_seen(answer(diagnosis.but(causes=(diagnosis.causes[0], other)))[1])


def test_a_duplicate_object_does_not_turn_a_normal_deploy_into_a_fault():
    edit = Edit("still_within_its_startup_allowance")
    edit.condition("RepeatedResourceWarning", "Resource /ConfigMap/shop/flags appeared 2 times among resources.")
    diagnosis = edit.diagnosis()
    assert (diagnosis.verdict, [cause.id for cause in diagnosis.causes]) == (
        "wait",
        ["slow-start", "duplicate-resource"],
    )


def test_a_patch_that_fixes_nothing_says_so_and_is_not_announced():
    channel, thread = map(as_seen, answer(diagnosed("cloud_refuses_a_value")))
    assert "to paste" not in channel and "The change to make" not in thread
    assert "This is no fix" in thread
    assert "YAML to paste follows" in as_seen(answer(diagnosed("health_check_crashes"))[0])


def test_a_field_that_the_cluster_drops_gets_no_patch_that_would_hide_it():
    assert diagnosed("pod_field_is_indented_too_little").causes[0].patches == ()


def test_no_missing_value_is_shown_as_a_word_of_the_program():
    garbled = re.compile(r"(?:Git|cluster|live): +None\b|become nothing|\bhas \?\.")
    messages = {name: filter(None, answer(diagnosed(name))) for name in NAMES}
    assert [name for name in NAMES if garbled.search("\n".join(map(as_seen, messages[name])))] == []


def test_a_reminder_says_what_to_do():
    view = incident_view(diagnosed("crash_with_a_password_in_the_log"))
    reminder = as_seen(incident_notes.reply(view, Note(topic=NoteKind.REMINDER)))
    assert all(words in reminder for words in ("still in trouble", "password authentication failed", "Do this: Make"))


@pytest.mark.parametrize(("kind", "causes"), [(IncidentKind.APPS, 1), (IncidentKind.DIGEST, 30)])
def test_a_post_about_many_apps_is_short_too(kind, causes):
    view = incident_view(diagnosed("git_host_is_down"))
    (one,) = view.incident.members
    members = tuple(one.but(app=one.app.but(name=f"checkout-{n}"), cause=f"cause-{n % causes}") for n in range(200))
    post = first_message(replace(view, incident=view.incident.but(kind=kind, members=members, words="are down")))
    assert len(as_seen(post)) <= 700
    assert "200 apps" in as_seen(post) and "/argo status lists more" in as_seen(post)


def test_an_answer_from_the_cache_says_its_age():
    now = diagnosed("quota").taken_at
    assert wording.age(now - timedelta(seconds=9), now).startswith("checked 9 s ago, ")
    assert "ago" not in wording.age(now, now)


def test_a_rollback_that_works_is_not_shown_as_an_emergency():
    waiting = next(each for each in map(diagnosed, NAMES) if each.state == "OutOfSync" and _only_needs_a_sync(each))
    rolled_back = waiting.but(rollback="It was rolled back to `1.4.0`.")
    assert wording.verdict(rolled_back) == ("⏪", "healthy for now, with a step left")
    failing = diagnosed("image_tag_typo").causes
    for other in (waiting, rolled_back.but(state="Degraded for 2 min"), rolled_back.but(causes=failing)):
        assert wording.verdict(other) == ("🔴", "step in")


def _only_needs_a_sync(diagnosis):
    return [cause.id for cause in diagnosis.causes] == ["manual-sync-needed"]
