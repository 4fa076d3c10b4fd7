"""What the watcher posts, and what it does not, on a test clock."""

from datetime import timedelta

import pytest

from bot.demo.standin.slack import words_of
from diagnostics.engine import diagnose
from tests.lab.clients import wait
from tests.support.conversation import ask, bot_posts
from tests.support.shop import (
    CLAIM,
    CRASH,
    FAILED,
    GIT_DOWN,
    OPS,
    SHOP,
    TYPO,
    WELL,
    alert,
    only_thread,
    press,
    reminders,
    send,
)
from tests.support.simulated_time import labels_of, replies_to, threads


def test_a_stuck_app_is_posted_once_and_its_recovery_is_an_edit(simulation, fleet, slack):
    fleet.set("checkout", TYPO)
    fleet.set("fine", WELL)
    simulation.passes(minutes=9)
    assert (bot_posts(slack, SHOP), fleet.opened) == ([], [])
    simulation.restart()
    simulation.passes(minutes=2)
    first = only_thread(slack)
    assert "does not exist" in words_of(first)
    assert {"I'm on it", "Snooze 4 h", "Check again"} <= set(labels_of(first))
    assert "Evidence" in replies_to(slack, first)[0]
    simulation.restart()
    simulation.passes(minutes=3)
    fleet.set("checkout", WELL)
    simulation.passes(seconds=45)
    assert "recovered" not in words_of(first)
    simulation.passes(minutes=2)
    assert "*recovered* after 14 min" in words_of(first)
    assert "The cause was: The image" in words_of(first)
    assert (labels_of(first), len(bot_posts(slack, SHOP))) == ([], 2)
    fleet.opened.clear()
    simulation.passes(hours=1)
    fleet.opened.clear()
    simulation.passes(hours=1)
    assert fleet.opened == []


@pytest.mark.parametrize(
    ("scenario", "annotations", "minutes"),
    [(FAILED, {}, 2), (GIT_DOWN, {}, 2), ("finalizer_blocks_the_deletion_of_the_app", {}, 2)]
    + [(TYPO, {"argo-why/stuck-after": value}, minutes) for value, minutes in (("3 min", 3), ("1h", 60), ("soon", 10))],
)
def test_how_long_each_state_may_last(simulation, fleet, slack, scenario, annotations, minutes):
    def just_deleted(body):
        if "deletionTimestamp" in (metadata := body["application"]["metadata"]):
            metadata["deletionTimestamp"] = fleet.now.isoformat()

    fleet.set("shop", scenario, annotations=annotations, edit=just_deleted)
    simulation.passes(seconds=60 * minutes - 5)
    assert (threads(slack, SHOP), fleet.opened) == ([], [])
    simulation.passes(minutes=12 if "finalizer" in scenario else 1)
    assert ("I ignore its annotation" in words_of(only_thread(slack))) == ("soon" in annotations.values())


@pytest.mark.parametrize(
    "scenario", ["nobody_pressed_sync", "edited_by_hand", "deny_window", "sync_was_terminated_during_its_hook", WELL]
)
def test_what_people_sync_by_hand_is_no_incident(simulation, fleet, slack, scenario):
    fleet.set("shop", scenario, project="default")
    simulation.passes(hours=1)
    assert (bot_posts(slack, SHOP), fleet.opened) == ([], [])


def test_a_wait_verdict_posts_nothing_until_its_deadline(simulation, fleet, slack):
    fleet.set("search", "still_within_its_startup_allowance", annotations={"argo-why/stuck-after": "10s"})
    for cause in ("slow-start", "probe-failing"):
        simulation.passes(seconds=2)
        waited_for = diagnose(fleet.apps["search"].collect(None, None)).causes[0]
        simulation.passes(seconds=(waited_for.wait_until - fleet.now).total_seconds() - 1)
        assert (waited_for.id, threads(slack, SHOP)) == (cause, [])
    # Its rollout may take 25 hours, and the gaps between looks grow to 10 minutes.
    assert 150 <= len(fleet.diagnosed) < 165
    simulation.passes(seconds=10)
    assert "step in" in words_of(only_thread(slack))


def test_twice_the_learned_time_is_enough(simulation, fleet, slack):
    for number in range(3):

        def took_40_s(body, number=number):
            deploy = body["application"]["status"]["history"][-1]
            deploy |= {"id": number, "deployStartedAt": (fleet.now - timedelta(seconds=40)).isoformat()}

        simulation.passes(minutes=1)
        fleet.set("checkout", WELL, edit=took_40_s)
        simulation.passes(minutes=2)
    fleet.set("checkout", TYPO)
    simulation.passes(seconds=70)
    assert threads(slack, SHOP) == []
    simulation.passes(seconds=60)
    assert only_thread(slack)


@pytest.mark.parametrize(
    ("bad", "good", "expected"), [(20, 100, 0), (100, 70, 0), (20, 20, 1), (200, 100, 1), (300, 300, 1), (150, 900, 1)]
)
def test_an_hour_of_flapping_gives_one_thread_at_most(simulation, fleet, slack, bad, good, expected):
    def degraded(body):
        body["application"]["status"]["health"]["status"] = "Degraded"

    end = fleet.now + timedelta(hours=1)
    while fleet.now < end:
        fleet.set("payments", CRASH, edit=degraded)
        simulation.passes(seconds=bad)
        fleet.set("payments", WELL)
        simulation.passes(seconds=good)
    assert len(threads(slack, SHOP)) <= expected
    assert len(bot_posts(slack, SHOP)) <= 4 * expected
    if bad >= 150:
        assert "It has come back" in words_of(only_thread(slack))
        assert sum("in trouble again" in reply for reply in replies_to(slack, only_thread(slack))) == 1


def test_another_fault_after_a_recovery_is_another_incident(simulation, fleet, slack):
    for scenario in (FAILED, WELL, TYPO):
        fleet.set("checkout", scenario)
        simulation.passes(minutes=12)
    assert ["recovered" in words_of(post) for post in threads(slack, SHOP)] == [True, False]


def test_a_changed_cause_is_one_reply(simulation, fleet, slack):
    for scenario in (TYPO, CRASH, TYPO, CRASH):
        fleet.set("checkout", scenario)
        simulation.passes(minutes=11 if not threads(slack, SHOP) else 2)
    first = only_thread(slack)
    (changed,) = [reply for reply in replies_to(slack, first) if "The cause has changed" in reply]
    assert "keeps crashing" in changed
    assert "keeps crashing" in words_of(first)


@pytest.mark.parametrize("blips", [1, 3])
def test_a_cause_that_shows_for_one_look_is_no_news(simulation, fleet, slack, blips):
    fleet.set("checkout", TYPO)
    simulation.passes(minutes=11)
    for _ in range(blips):
        fleet.diagnosed.clear()
        fleet.set("checkout", CRASH)
        while not fleet.diagnosed:
            simulation.passes(seconds=1)
        fleet.set("checkout", TYPO)
        simulation.passes(minutes=2)
        assert "does not exist" in words_of(only_thread(slack))
    assert len(bot_posts(slack, SHOP)) == 2


def test_reminders_back_off(simulation, fleet, slack):
    fleet.set("catalog", FAILED)
    counts = []
    for minutes in (30, 5, 55, 5, 115, 5):
        simulation.passes(minutes=minutes)
        counts.append(len(reminders(slack)))
    assert counts == [0, 1, 1, 2, 2, 3]
    assert all(post.broadcast and post.thread_ts for post in reminders(slack))


@pytest.mark.parametrize(
    ("label", "shown", "later"), [("I'm on it", "<@U0ONCALL> is on it", 0), ("Snooze 4 h", "Snoozed by <@U0ONCALL>", 1)]
)
def test_the_buttons_stop_the_reminders(simulation, fleet, slack, label, shown, later):
    fleet.set("catalog", FAILED)
    simulation.passes(minutes=3)
    first = only_thread(slack)
    press(slack, first, label, team="T0ELSE")
    slack.workspace.wait_for(lambda: "only people of the workspace" in words_of(bot_posts(slack, SHOP)[-1]))
    press(slack, first, label)
    wait("the edit", lambda: simulation.passes(seconds=1) or shown in words_of(first))
    press(slack, first, "Check again")
    (evidence,) = [post for post in bot_posts(slack, SHOP) if post.thread_ts == first.ts]
    slack.workspace.wait_for(lambda: evidence.edited)
    assert shown in words_of(first)
    simulation.passes(hours=3, minutes=50)
    assert reminders(slack) == []
    simulation.passes(minutes=20)
    assert len(reminders(slack)) == later


def test_a_question_that_comes_first_is_the_thread(simulation, fleet, slack):
    fleet.set("checkout", TYPO)
    answer = ask(slack, "why checkout", 2, channel=SHOP).first
    wait("its buttons", lambda: simulation.passes(seconds=1) or "I'm on it" in labels_of(answer))
    simulation.passes(minutes=15)
    fleet.set("checkout", WELL)
    simulation.passes(minutes=2)
    assert only_thread(slack) is answer
    assert "recovered" in words_of(answer)


def test_a_question_that_comes_second_goes_into_the_thread(simulation, fleet, slack):
    fleet.set("catalog", FAILED)
    simulation.passes(minutes=3)
    said = ask(slack, "why catalog", 3, channel=SHOP)
    first = only_thread(slack)
    assert [(post.thread_ts, bool(post.only_for)) for post in said.posts] == [
        (first.ts, False),
        ("", True),
        (first.ts, False),
    ]
    assert "hook `Job/migrate` failed" in words_of(said.posts[1])
    assert f"/archives/{SHOP}/p{first.ts.replace('.', '')}|" in words_of(said.posts[1])


def test_the_sweep_finds_a_failing_claim_a_few_apps_at_a_time(start_shop, fleet, slack):
    simulation = start_shop(sweep_apps=2)
    simulation.passes(seconds=30)
    fleet.set("plain", WELL)
    for number in range(5):
        fleet.set(f"db-{number}", CLAIM)
    simulation.passes(seconds=29)
    assert (len(fleet.opened), threads(slack, SHOP)) == (2, [])
    simulation.passes(minutes=8)
    assert "plain" not in fleet.opened
    assert ["Argo CD says Synced and Healthy" in words_of(post) for post in threads(slack, SHOP)] == [True] * 5
    fleet.set("db-0", WELL)
    simulation.passes(minutes=11)
    assert sum("recovered" in words_of(post) for post in threads(slack, SHOP)) == 1


def test_without_argo_cd_it_says_so_once_and_announces_no_recovery(simulation, fleet, slack):
    fleet.set("catalog", FAILED)
    simulation.passes(minutes=3)
    fleet.down = True
    simulation.passes(minutes=1)
    assert bot_posts(slack, OPS) == []
    simulation.passes(minutes=20)
    simulation.restart()
    simulation.passes(hours=2)
    (blind,) = bot_posts(slack, OPS)
    assert "I cannot reach Argo CD" in words_of(blind)
    assert ("recovered" in words_of(only_thread(slack)), reminders(slack)) == (False, [])
    fleet.down = False
    fleet.set("catalog", WELL)
    simulation.passes(minutes=3)
    assert "again, after 2 h" in words_of(blind)
    assert "recovered" in words_of(only_thread(slack))


@pytest.mark.parametrize("outcome", ["gone", "unreadable", "missing"])
def test_only_a_healthy_app_has_recovered(simulation, fleet, slack, outcome):
    def blind(body):
        for reading in body["readings"]:
            reading |= {"outcome": "timed-out", "data": None}

    fleet.set("catalog", FAILED)
    simulation.passes(minutes=3)
    if outcome == "gone":
        del fleet.apps["catalog"]
    elif outcome == "unreadable":
        fleet.set("catalog", WELL, edit=blind)
    else:
        fleet.set(
            "catalog",
            "nobody_pressed_sync",
            edit=lambda body: body["application"]["status"]["health"].update(status="Missing"),
        )
    simulation.passes(minutes=15)
    words = {"gone": "is gone from Argo CD", "unreadable": "step in", "missing": "is Missing now"}[outcome]
    assert words in words_of(only_thread(slack))


def test_everything_that_is_stored_has_a_format_and_an_end(simulation, fleet, redis):
    fleet.set("catalog", FAILED)
    send(simulation, alert(argocd_app="catalog"), seconds=300)
    lasting = {key.decode() for key in redis.client.scan_iter() if redis.client.ttl(key) < 0}
    assert lasting <= {f"argo-why:{name}:{part}" for name in ("looks", "posts", "fixes") for part in ("jobs", "later")}
    for kind in ("incident", "track", "finding", "alert", "about"):
        assert redis.client.get(redis.client.keys(f"argo-why:{kind}:*")[0]).startswith(b'{"format":1,')
