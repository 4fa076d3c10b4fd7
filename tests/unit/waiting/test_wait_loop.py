"""The loop of `wait` on a test clock, with an Argo CD that shows one recording after another."""

import json
from datetime import timedelta
from types import SimpleNamespace

import pytest

from bot.cli import main
from bot.render.waiting.formats import print_result, result_as_json, result_as_markdown
from diagnostics.deadline import Deadline
from diagnostics.errors import LoginRejectedError, SourceError
from diagnostics.fleet.status import summarise
from diagnostics.model.snapshot import Outcome, Topic
from diagnostics.sources.collector import give_up
from diagnostics.views.facts import Facts
from handlers.waiting.app_follower import AppFollower, NoSuchAppError
from handlers.waiting.waiter import FIRST_CONTACT_SECONDS, STEADY_SECONDS, Waiter
from tests.support.recordings import Edit, recorded

MINE = "a" * 40
APP = recorded("healthy").app
DOWN = SourceError("Cannot reach Argo CD.")


def showing(name):
    """That recording, as the app `APP` at the revision `MINE`."""
    edit = Edit(name)
    edit.body = json.loads(json.dumps(edit.body).replace(edit.status["sync"]["revision"], MINE))
    return edit.snapshot().but(app=APP)


class Timeline:
    """From each second on it shows a snapshot, raises an error, or with None lacks the app."""

    name = APP.instance

    def __init__(self, states):
        self.states, self.seconds, self.opened, self.diagnoses, self.lines = states, 0.0, 0, 0, []

    @property
    def state(self):
        state = self.states[max(start for start in self.states if start <= self.seconds)]
        if isinstance(state, Exception):
            raise state
        return state

    def app_ids(self, _):
        return [APP] if self.state else []

    def summaries(self, _):
        return [summarise(APP, Facts(self.state).app)] if self.state else []

    def open(self, app, _):
        self.opened += 1
        snapshot = self.state

        def collect(plan, _):
            plan(facts := Facts(snapshot))
            self.diagnoses += any(read.topic is Topic.TREE for read in facts.asked)
            return give_up(facts, plan, Outcome.NOT_ASKED, "Not recorded.")

        return snapshot and SimpleNamespace(id=app, application=snapshot.application, collect=collect)

    def sleep(self, seconds):
        self.seconds += seconds

    def wait(self, minutes=10, name=APP.name, revision=MINE, **options):
        clock = {"clock": lambda: self.seconds}
        follower = AppFollower(self, name, revision, refresh=False, deadline=lambda: Deadline(60), **clock)
        options |= {"tell": self.lines.append, "sleep": self.sleep}
        return Waiter(follower, timedelta(minutes=minutes), **options, **clock).wait()


def ending(result):
    return result.progress.verdict, result.timed_out


def test_a_healthy_app_is_diagnosed_once_after_it_has_stayed_so():
    timeline = Timeline({0: showing("healthy")})
    assert ending(timeline.wait()) == ("healthy", False)
    assert (timeline.diagnoses, timeline.seconds >= STEADY_SECONDS) == (1, True)


@pytest.mark.parametrize("minutes", [0, 10])
def test_a_healthy_moment_of_a_crashing_app_is_not_enough(minutes):
    timeline = Timeline({0: showing("healthy"), 3: showing("deploy_adds_a_flag_that_the_program_lacks")})
    assert ending(timeline.wait(minutes)) == ("intervene", minutes == 0)


def test_a_fault_that_clears_by_itself_does_not_end_it():
    for name, seconds in (("image_tag_typo", 12), ("deploy_adds_a_flag_that_the_program_lacks", 50)):
        timeline = Timeline({0: showing(name), seconds: showing("healthy")})
        assert ending(timeline.wait()) == ("healthy", False)
        assert any("is not live and healthy" in line for line in timeline.lines)


def test_a_fault_that_comes_and_goes_ends_it():
    crashing, starting = (
        showing("deploy_adds_a_flag_that_the_program_lacks"),
        showing("large_image_is_still_being_pulled"),
    )
    timeline = Timeline({second: starting if second % 40 else crashing for second in range(0, 600, 20)})
    assert ending(timeline.wait()) == ("intervene", False)


def test_a_long_wait_is_gentle_and_says_little():
    timeline = Timeline({0: showing("large_image_is_still_being_pulled")})
    assert ending(timeline.wait()) == ("wait", True)
    assert (timeline.opened < 150, timeline.diagnoses < 25, len(timeline.lines)) == (True, True, 6)


def test_a_person_has_until_the_timeout_to_promote_a_canary():
    paused = showing("canary_waits_for_a_person")
    assert ending(Timeline({0: paused}).wait()) == ("wait", True)
    assert ending(Timeline({0: paused, 400: showing("healthy")}).wait()) == ("healthy", False)


def test_an_outage_is_waited_out_but_not_an_address_that_never_answered_or_a_token_that_expires():
    busy = showing("large_image_is_still_being_pulled")
    assert ending(Timeline({0: DOWN, 30: busy, 40: DOWN, 500: showing("healthy")}).wait()) == ("healthy", False)
    assert ending(Timeline({0: busy, 40: DOWN}).wait()) == ("unknown", True)
    for states, latest in (({0: DOWN}, FIRST_CONTACT_SECONDS), ({0: busy, 20: LoginRejectedError("Expired.")}, 20)):
        with pytest.raises(SourceError):
            (timeline := Timeline(states)).wait()
        assert latest <= timeline.seconds < latest + 5


def test_an_unknown_app_is_waited_for_only_on_request():
    with pytest.raises(NoSuchAppError, match="--allow-missing"):
        (timeline := Timeline({0: None})).wait()
    assert timeline.seconds == 0
    assert ending(Timeline({0: None, 200: showing("healthy")}).wait(allow_missing=True)) == ("healthy", False)
    assert ending(Timeline({0: None}).wait(allow_missing=True)) == ("unknown", True)


def test_an_app_may_vanish_for_a_moment_as_after_an_outage():
    busy = showing("large_image_is_still_being_pulled")
    assert ending(Timeline({0: busy, 9: DOWN, 100: None, 110: showing("healthy")}).wait()) == ("healthy", False)
    with pytest.raises(NoSuchAppError, match="is gone"):
        (timeline := Timeline({0: busy, 20: None})).wait()
    assert timeline.seconds < 60


def test_a_brief_fault_does_not_count_against_a_like_one_minutes_later():
    failing, busy = showing("image_tag_typo"), showing("large_image_is_still_being_pulled")
    states = {0: failing, 12: busy, 200: failing, 212: showing("healthy")}
    assert ending(Timeline(states).wait()) == ("healthy", False)


def test_another_apps_workload_does_not_stand_in_for_the_app():
    with pytest.raises(NoSuchAppError, match=APP.name):
        Timeline({0: showing("healthy")}).wait(name="web")


@pytest.mark.parametrize(
    ("name", "revision", "title", "words"),
    [
        ("healthy", MINE, "live and healthy after", "pods are ready"),
        ("image_tag_typo", MINE, "step in after", "Do this:"),
        ("image_tag_typo", "b" * 40, "still waiting at the timeout", "may be no fault of the awaited revision"),
    ],
)
def test_each_format_gives_the_outcome_and_its_reason(name, revision, title, words, capsys):
    result = Timeline({0: showing(name)}).wait(1, revision=revision)
    print_result(result)
    for text in (capsys.readouterr().out, result_as_markdown(result)):
        assert title in text.splitlines()[0] and words in text
    body = json.loads(result_as_json(result))
    assert [cause["id"] for cause in body["causes"]] == (["image-not-found"] if "step in" in title else [])
    assert (body["awaited"], body["diagnosis"]["app"]) == (revision, APP.name)


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["--revision", ""], "unset variable"), (["--revision", "HEAD~1"], "no revision"), (["--timeout", "10"], "unit")],
)
def test_wrong_use_is_named_before_anything_is_read(flags, words, capsys):
    assert main(["wait", "shop", "--json", *flags]) == 2
    assert words in json.loads(capsys.readouterr().out)["error"]
