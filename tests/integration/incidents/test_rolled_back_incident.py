"""After a rollback, an incident's message says so for as long as that is true."""

from datetime import timedelta

import pytest

from bot.demo.standin.slack import words_of
from diagnostics.views.pause import PAUSE, Pause
from tests.lab.clients import token
from tests.lab.monorepo import overlay
from tests.support.conversation import new_channel
from tests.support.fix_channel import APPROVER, CHANNEL, Button, FixChannel, bad_release
from tests.support.shop import GIT_DOWN, SHOP, TYPO, WELL, only_thread
from tests.support.simulated_time import labels_of, threads
from tests.support.watched_team import config, thread_saying


def test_from_the_rollback_to_the_revert_and_the_return_of_auto_sync(monorepo, slack, start_bare_bot):
    app = monorepo.kustomize_app()
    app.own_project()
    app.start(project=app.name)
    monorepo.release(overlay("prod", "1.4.l"), "Release 1.4.1")
    app.until_a_pod_fails()
    channel = FixChannel(slack)
    start_bare_bot(config(app.name) | {"answers": {"cache": "0s"}}, ARGOCD_AUTH_TOKEN=token("fixer"))
    post = thread_saying(slack, "1.4.l` does not exist")
    slack.workspace.wait_for(lambda: channel.buttons("fix:rollback"), 60)
    channel.click(Button(post, channel.buttons("fix:rollback")[0].spec))
    assert "is healthy after" in channel.result()

    assert thread_saying(slack, "*was rolled back*", seconds=60) is post
    for words in (words_of(post), channel.ask(f"why {app.name}")):
        assert f"by `approver ({APPROVER})`, and auto-sync is off" in words
        assert "1.4.l` does not exist" in words
        assert "recovered" not in words

    monorepo.release(overlay("prod"), "Revert 1.4.1")
    app.catch_up()
    assert thread_saying(slack, "auto-sync is still off") is post
    channel.run(f"why {app.name}", "resume-auto-sync")
    assert thread_saying(slack, "*recovered*") is post
    assert "auto-sync" not in words_of(post)


def test_a_rollback_made_in_argo_cd(app, slack, start_bare_bot):
    app.own_project()
    bad_release(app, project=app.name)
    new_channel(slack, CHANNEL)
    start_bare_bot(config(app.name))
    post = thread_saying(slack, "1.4.l` does not exist")
    app.argo.post(f"{app.path}/rollback", json={"id": app.status()["history"][0]["id"]}).raise_for_status()
    assert thread_saying(slack, "*was rolled back*") is post
    assert "by `admin`, and auto-sync is off.\nThe cause was: The image" in words_of(post)


def roll_back(fleet, name, ago=timedelta()):
    def rolled_back(body):
        application = body["application"]
        application["spec"].pop("syncPolicy", None)
        application["status"]["sync"] |= {"status": "OutOfSync", "revision": "b" * 40}
        good = application["status"]["history"][-1] | {"deployedAt": (fleet.now - ago).isoformat()}
        application["status"]["history"] = [good, good | {"id": 1, "revision": "b" * 40}, good | {"id": 2}]

    note = Pause(automated={}, revisions=("b" * 40,), seal="", at=fleet.now - ago)
    fleet.set(name, WELL, edit=rolled_back, annotations={PAUSE: note.model_dump_json()})


@pytest.fixture
def first(simulation, fleet, slack):
    """The message of an incident that a rollback has ended."""
    fleet.set("checkout", TYPO)
    simulation.passes(minutes=11)
    roll_back(fleet, "checkout")
    simulation.passes(minutes=2)
    post = only_thread(slack)
    assert "*was rolled back* after 11 min" in words_of(post)
    assert "auto-sync is off" in words_of(post)
    return post


def test_it_moves_on_even_a_day_later_and_then_costs_nothing(simulation, fleet, first):
    fleet.now += timedelta(hours=25)
    fleet.diagnosed.clear()
    simulation.passes(minutes=25)
    assert len(fleet.diagnosed) == 3
    assert labels_of(first) == ["What now?"]
    fleet.set("checkout", WELL)
    simulation.passes(seconds=40)
    assert "*recovered* after 11 min" in words_of(first)
    assert "The cause was: The image" in words_of(first)
    simulation.passes(minutes=11)
    fleet.opened.clear()
    simulation.passes(minutes=30)
    assert fleet.opened == []


def test_the_return_of_the_broken_version_is_no_recovery(simulation, fleet, slack, first):
    fleet.set("checkout", TYPO)
    simulation.passes(minutes=1)
    assert "That rollback is over. Argo CD now reports it as `Progressing`." in words_of(first)
    simulation.passes(minutes=11)
    assert "step in" in words_of(only_thread(slack))


def test_an_app_that_is_deleted_is_no_longer_rolled_back(simulation, fleet, first):
    del fleet.apps["checkout"]
    simulation.passes(minutes=1)
    assert "is gone from Argo CD" in words_of(first)


def test_an_earlier_rollback_is_not_credited_with_ending_an_outage(simulation, fleet, slack, first):
    simulation.passes(minutes=5)
    fleet.set("checkout", GIT_DOWN)
    simulation.passes(minutes=5)
    roll_back(fleet, "checkout", ago=timedelta(minutes=12))
    simulation.passes(minutes=3)
    assert "auto-sync is off" in words_of(first)
    assert "*recovered*" in words_of(threads(slack, SHOP)[1])


def test_a_message_about_several_apps_tells_the_rolled_back_from_the_recovered(start_shop, fleet, slack):
    names = [f"app-{number}" for number in range(5)]
    for name in names:
        fleet.set(name, TYPO, ago=timedelta(hours=1))
    simulation = start_shop()
    simulation.passes(minutes=3)
    for name in names:
        fleet.set(name, WELL)
    roll_back(fleet, "app-0")
    simulation.passes(minutes=3)
    words = words_of(only_thread(slack))
    assert "All 5 apps recovered" not in words
    assert "*Recovered (4):*" in words
    assert "*app-0*: It was rolled back to" in words
    fleet.set("app-0", WELL)
    simulation.passes(minutes=1)
    assert "All 5 apps recovered" in words_of(only_thread(slack))
