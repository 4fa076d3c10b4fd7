"""Two Argo CDs whose apps have the same namespace and name, on a test clock."""

import pytest

from bot.demo.standin.slack import buttons_of, words_of
from diagnostics.sources.multi_instance import combined
from tests.support.conversation import ask, replies
from tests.support.simulated_time import ReplayedFleet, threads

HOME, EU, BOTH = "C0HOME", "C0EU", "C0BOTH"
TYPO, CRASH, WELL = "image_tag_typo", "crash_with_a_password_in_the_log", "healthy"
APART = [{"projects": ["default:*"], "channels": [HOME]}, {"projects": ["eu:default"], "channels": [EU]}]
TOGETHER = [{"projects": ["default"], "channels": [BOTH]}]


class Follower(ReplayedFleet):
    """Keeps another fleet's time."""

    def __init__(self, name, leader):
        self._leader = leader
        super().__init__(name)

    now = property(lambda self: self._leader.now, lambda self, _: None)


class Watchers(list):
    def round(self):
        for watcher in self:
            watcher.round()

    def close(self):
        for watcher in self:
            watcher.close()


@pytest.fixture
def fleets(stack):
    home = ReplayedFleet()
    both = home, Follower("eu", home)
    for fleet in both:
        stack.callback(fleet.closed.set)
    return both


@pytest.fixture
def start(fleets, start_simulation):
    def start_both(teams):
        simulation = start_simulation(combined(fleets), fleets[0], (HOME, EU, BOTH), teams)
        simulation.watcher = Watchers([simulation.watcher, simulation.watching.new_watcher(fleets[1])])
        simulation.passes(seconds=30)
        return simulation

    return start_both


def set_both(fleets, at_home, in_eu):
    for fleet, scenario in zip(fleets, (at_home, in_eu), strict=True):
        fleet.set("shop", scenario)


def first_lines(slack, channel):
    return [words_of(post).partition(" on ")[0] for post in threads(slack, channel)]


def test_namesakes_have_a_thread_and_a_recovery_each(start, fleets, slack):
    simulation = start(TOGETHER)
    set_both(fleets, TYPO, CRASH)
    simulation.passes(minutes=12)
    assert sorted(first_lines(slack, BOTH)) == ["🔴 *eu:shop*", "🔴 *shop*"]
    fleets[1].set("shop", WELL)
    simulation.passes(minutes=3)
    assert sorted(first_lines(slack, BOTH)) == ["🔴 *shop*", "🟢 *eu:shop*"]


def test_a_button_means_one_app_where_the_same_typed_words_do_not(start, fleets, slack):
    start(TOGETHER)
    set_both(fleets, WELL, TYPO)
    choice = ask(slack, "why argocd/shop", channel=BOTH)
    assert choice.labels == ["default:shop", "eu:shop"]
    button = buttons_of(choice.first)[0]
    assert button["value"] == "why argocd/shop"
    assert "🟢 *shop*" in replies(slack, BOTH, lambda: slack.click(choice.first, button)).words


@pytest.mark.parametrize(
    ("subject", "heard"),
    [
        ("eu:shop", ["🔴 *shop*"]),
        ("default:argocd/shop", ["🔴 *eu:shop*"]),
        ("eu:*", ["🔴 *shop*"]),
        ("project:eu:default", ["🔴 *shop*"]),
        ("default:in-cluster", ["🔴 *eu:shop*"]),
        ("project:default", []),
    ],
)
def test_a_mute_reaches_as_far_as_it_says(start, fleets, slack, subject, heard):
    simulation = start(TOGETHER)
    set_both(fleets, TYPO, CRASH)
    muted = ask(slack, f"mute {subject} 2h", channel=BOTH)
    simulation.passes(minutes=12)
    assert first_lines(slack, BOTH)[1:] == heard
    undo = muted.words.partition("`unmute ")[2].partition("`")[0]
    assert "Automatic posts resume" in ask(slack, f"unmute {undo}", channel=BOTH).words


def test_a_mute_does_not_guess_between_namesakes_nor_reach_another_team(start, fleets, slack):
    simulation = start([*APART, *TOGETHER])
    set_both(fleets, TYPO, CRASH)
    assert "`default:argocd/shop` and `eu:argocd/shop`" in ask(slack, "mute shop", channel=BOTH).words
    assert "muted the cluster" in ask(slack, "mute in-cluster 2h", channel=EU).words
    assert "Nothing is muted" in ask(slack, "mute", channel=HOME).words
    simulation.passes(minutes=12)
    assert (first_lines(slack, BOTH), len(threads(slack, EU))) == (["🔴 *shop*"], 1)


def test_an_outage_is_told_to_the_teams_of_that_argo_cd_alone(start, fleets, slack):
    simulation = start(APART)
    set_both(fleets, TYPO, WELL)
    fleets[1].down = True
    simulation.passes(minutes=12)
    assert "I cannot reach Argo CD `eu`" in words_of(threads(slack, EU)[0])
    assert first_lines(slack, HOME) == ["🔴 *shop*"]
    assert "`eu`" not in ask(slack, "status", channel=HOME).words
    fleets[1].down = False
    simulation.passes(minutes=1)
    assert "I can reach Argo CD `eu` again" in words_of(threads(slack, EU)[0])


def test_the_status_of_an_argo_cd_that_is_down_is_that_it_is_down(start, fleets, slack):
    start(TOGETHER)
    set_both(fleets, WELL, WELL)
    fleets[1].down = True
    assert ask(slack, "status eu", channel=BOTH).words.startswith("Cannot reach Argo CD")


def fire(simulation, **labels):
    alert = {"status": "firing", "labels": {"alertname": "Errors", **labels}}
    simulation.http.post("/alertmanager", json={"alerts": [alert]}).raise_for_status()


@pytest.mark.parametrize(
    "labels",
    [{"argocd_app": "eu:shop"}, {"argocd_app": "shop", "argocd_instance": "eu"}, {"app": "shop", "cluster": "eu"}],
)
def test_an_alert_names_its_argo_cd(start, fleets, slack, labels):
    simulation = start(APART)
    set_both(fleets, WELL, WELL)
    fire(simulation, **labels)
    simulation.passes(seconds=30)
    assert "*eu:shop*" in words_of(threads(slack, EU)[0])
    assert not threads(slack, HOME)


@pytest.mark.parametrize(
    ("labels", "eu_is_down", "why"),
    [
        ({}, False, "It fits 2 apps. To name one, give it the label `argocd_instance`."),
        ({}, True, "I could not look into it."),
        ({"argocd_instance": "us"}, False, "I find no app"),
    ],
)
def test_an_alert_is_given_to_no_namesake_by_a_guess(start, fleets, slack, labels, eu_is_down, why):
    simulation = start(TOGETHER)
    set_both(fleets, WELL, WELL)
    fleets[1].down = eu_is_down
    fire(simulation, argocd_app="shop", **labels)
    simulation.passes(seconds=90)
    assert why in words_of(threads(slack, BOTH)[0])


def test_a_notification_names_its_argo_cd(start, fleets, slack):
    simulation = start(APART)
    set_both(fleets, CRASH, CRASH)
    body = {"app": "shop", "namespace": "argocd"}
    assert simulation.http.post("/argocd", json=body | {"instance": "e u"}).status_code == 400
    simulation.http.post("/argocd", json=body | {"instance": "eu"}).raise_for_status()
    simulation.passes(seconds=30)
    assert (first_lines(slack, EU), threads(slack, HOME)) == (["🔴 *eu:shop*"], [])


@pytest.mark.parametrize("question", ["history shop", "mute shop"])
def test_a_channel_hears_of_no_outage_of_an_argo_cd_that_only_the_asker_has(start, fleets, slack, question):
    start([team | {"members": ["U0BOTH"]} for team in APART])
    set_both(fleets, TYPO, WELL)
    fleets[1].down = True
    public, private = (ask(slack, question, channel=channel, user="U0BOTH") for channel in (HOME, ""))
    assert not public.private and "`eu`" not in public.words
    assert private.private and "`eu`" in private.words
