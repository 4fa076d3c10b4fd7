"""`status` tells a deploy and a choice from trouble."""

from datetime import timedelta

import pytest

from bot.demo.standin.block_limits import check_message
from bot.demo.standin.slack import choices_of, words_of
from bot.render.reports.status import render_status
from diagnostics.deadline import Deadline
from diagnostics.fleet.status import Attention, report_status, summarise
from diagnostics.reports.brief import explain_briefly
from diagnostics.views.application import Application
from diagnostics.views.facts import Facts
from handlers.commands.question import Question
from handlers.commands.status import MOST_DIAGNOSED, with_causes
from tests.support.conversation import ask
from tests.support.recordings import Edit, recorded
from tests.support.shop import SHOP, TYPO

TROUBLED, DEPLOYING, WAITING = Attention
STUCK_AFTER = timedelta(minutes=10)


def listed(snapshot, copies=1):
    summary = summarise(snapshot.app, Application(snapshot.application))
    apps = [summary.but(app=summary.app.but(name=f"app-{number:04}")) for number in range(copies)]
    return report_status("", apps, snapshot.taken_at, STUCK_AFTER)


def diagnosed(snapshot, copies=1):
    diagnosis = explain_briefly(Facts(snapshot))
    return with_causes(listed(snapshot, copies), lambda _: diagnosis, Deadline(30))


def places(snapshot):
    """By Argo CD's list alone, and with its diagnosis."""
    return [next((place for place, _ in each(snapshot).listed), None) for each in (listed, diagnosed)]


def shown(report):
    messages = [each for each in render_status(report, Question(verb="status"), report.taken_at) if each]
    for message in messages:
        check_message(message.text, message.blocks)
    return messages


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("healthy", [None, None]),
        ("hook_still_runs", [DEPLOYING, DEPLOYING]),
        ("fine_min_ready_seconds_not_over", [DEPLOYING, DEPLOYING]),
        ("image_tag_typo", [DEPLOYING, TROUBLED]),
        ("migration_fails", [TROUBLED, TROUBLED]),
        ("nobody_pressed_sync", [WAITING, WAITING]),
        ("edited_by_hand", [WAITING, TROUBLED]),
        ("canary_waits_for_a_person", [WAITING, WAITING]),
        ("deny_window", [DEPLOYING, WAITING]),
        ("fine_claim_awaits_a_workload_scaled_to_zero", [DEPLOYING, None]),
    ],
)
def test_where_an_app_is_listed(name, expected):
    assert places(recorded(name)) == expected


@pytest.mark.parametrize(("hours", "place"), [(1, DEPLOYING), (3, TROUBLED)])
def test_past_the_threshold_only_its_own_deadline_keeps_it_deploying(hours, place):
    assert places(Edit("fine_min_ready_seconds_not_over").later(hours=hours).snapshot()) == [TROUBLED, place]


def test_a_new_app_is_deploying_until_argo_cd_is_late_to_compare_it():
    edit = Edit("healthy")
    edit.status.clear()
    assert [app.troubles for app in listed(edit.snapshot()).deploying] == [("Not compared yet",)]
    assert listed(edit.later(minutes=11).snapshot()).troubled


def test_a_deploy_is_called_fine_only_once_it_is_diagnosed():
    [first], [whole] = (shown(each(recorded("hook_still_runs"))) for each in (listed, diagnosed))
    assert words_of(first).startswith("*No trouble seen so far* · 1 app\n🟡 *1 deploying* (not diagnosed) · *app-0000*")
    assert words_of(whole).startswith("*Nothing needs a look* · 1 app\n🟡 *1 deploying* · *app-0000* (")
    assert choices_of(whole)[-1]["value"] == "why argocd/app-0000"


@pytest.mark.parametrize("name", ["migration_fails", "hook_still_runs", "nobody_pressed_sync"])
def test_a_large_fleet_is_short_and_says_like_things_once(name):
    report = diagnosed(recorded(name), 2000)
    explained = [app for _, app in report.listed if app.cause]
    assert len(explained) == MOST_DIAGNOSED
    channel, thread = map(words_of, shown(report))
    assert len(channel) < 450
    assert "1,970" in channel or "1,967 more" in channel
    assert thread.count(explained[0].cause_summary) == (name != "hook_still_runs")


def test_a_muted_app_is_marked_and_comes_last(simulation, fleet, slack):
    for name in ("cart", "checkout"):
        fleet.set(name, TYPO)
    ask(slack, "mute cart 1h", channel=SHOP)
    assert "*checkout* and *cart* (🔕 muted)" in ask(slack, "status", 2, channel=SHOP).words
