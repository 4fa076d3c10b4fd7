"""Answers in two steps, where the watcher has been first or comes between them."""

import threading

import pytest

from bot.demo.standin.slack import words_of
from diagnostics.model.snapshot import RENDERS
from diagnostics.sources import collector
from tests.lab.clients import wait
from tests.support.conversation import ask, bot_posts, is_first_step
from tests.support.shop import SHOP, TYPO, WELL, only_thread, press
from tests.support.simulated_time import labels_of, threads


@pytest.fixture
def hold_renders(fleet, stack):
    """From then on the app's recorded renders arrive only once the returned event is set."""

    def hold(name):
        app, arrived = fleet.apps[name], threading.Event()
        whole = app.collect(None, None)
        stack.callback(arrived.set)
        renders = {each.read: each.data for each in whole.readings if each.read.topic in RENDERS}
        start = whole.but(readings=tuple(each for each in whole.readings if each.read not in renders))

        def collect(plan, deadline):
            def prepare(read, _):
                return lambda: (read not in renders or arrived.wait(30)) and renders.get(read)

            return collector.collect(start, plan, prepare, deadline, limits=collector.TimeLimits(deadline))

        app.collect = collect
        return arrived

    return hold


def first_step(slack):
    return slack.workspace.wait_for(lambda: list(filter(is_first_step, slack.workspace.posts(SHOP))))[0]


def is_blamed(post):
    return "It came with the deploy of" in words_of(post)


def test_status_reuses_what_the_watcher_has_diagnosed_until_asked_to_check_again(simulation, fleet, slack):
    fleet.set("checkout", TYPO)
    simulation.passes(minutes=11)
    only_thread(slack)
    fleet.diagnosed.clear()
    said = ask(slack, "status", channel=SHOP)
    assert "`image-not-found`" in said.words
    assert fleet.diagnosed == []
    press(slack, said.first, "Check again")
    slack.workspace.wait_for(lambda: said.first.edited)
    assert fleet.diagnosed == ["checkout"]


def test_status_lists_the_apps_before_their_causes(simulation, fleet, slack):
    fleet.set("checkout", TYPO)
    app, may_read = fleet.apps["checkout"], threading.Event()
    collect = app.collect
    app.collect = lambda plan, deadline: may_read.wait(30) and collect(plan, deadline)
    slack.command("status", channel=SHOP)
    first = first_step(slack)
    assert "*checkout*" in words_of(first)
    assert "image-not-found" not in words_of(first)
    may_read.set()
    slack.workspace.wait_for(lambda: "`image-not-found`" in words_of(first))
    assert bot_posts(slack, SHOP) == [first]


def test_both_steps_go_into_the_incident_s_thread(simulation, fleet, slack, hold_renders):
    fleet.set("checkout", TYPO)
    simulation.passes(minutes=11)
    incident, arrived = only_thread(slack), hold_renders("checkout")
    slack.command("why checkout", channel=SHOP)
    first = first_step(slack)
    assert first.thread_ts == incident.ts
    arrived.set()
    slack.workspace.wait_for(lambda: is_blamed(first))
    assert threads(slack, SHOP) == [incident]


def test_an_answer_in_two_steps_becomes_its_incident_s_thread(simulation, fleet, slack, hold_renders):
    fleet.set("checkout", TYPO)
    arrived = hold_renders("checkout")
    slack.command("why checkout", channel=SHOP)
    first = first_step(slack)
    arrived.set()
    slack.workspace.wait_for(lambda: is_blamed(first))
    wait("the incident's frame", lambda: simulation.passes(seconds=5) or "I'm on it" in labels_of(first))
    assert threads(slack, SHOP) == [first]
    assert is_blamed(first)


def test_a_late_second_step_does_not_undo_a_newer_answer(simulation, fleet, slack, hold_renders):
    fleet.set("checkout", TYPO)
    arrived = hold_renders("checkout")
    slack.command("why checkout", channel=SHOP)
    first = first_step(slack)
    fleet.set("checkout", WELL)
    press(slack, first, "Check again")
    slack.workspace.wait_for(lambda: words_of(first).startswith("🟢"))
    arrived.set()
    wait("the second step's end", lambda: all(thread.name != "second-step" for thread in threading.enumerate()))
    assert words_of(first).startswith("🟢")
