"""Teams that share a project and are told apart by labels, at each place that decides who sees or approves what."""

import random
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from diagnostics.engine import diagnose
from diagnostics.errors import SourceError
from diagnostics.model.identity import AppId
from handlers.access import AccessPolicy, Asker, NotAllowedError
from handlers.alerting.mutes import MuteRepository
from handlers.alerting.routing import Routes
from handlers.alerting.settings import WatchSettings
from handlers.answering.answerer import Answerer
from handlers.apps.deploy_history import DeployHistory
from handlers.apps.project_labels import TRUSTED_SECONDS, ProjectLabels, with_labelled_projects
from handlers.apps.reader_view import ReaderView
from handlers.commands.mute_service import MuteService
from handlers.commands.question import Request
from handlers.commands.replies import Notifier, Problem
from handlers.fixes.approvals import Action, Approvals, Click
from handlers.fixes.recheck import Recheck
from handlers.proposals.approvers import Approvers
from handlers.proposals.offers import Offers, plans_in
from handlers.proposals.repository import ProposalRepository
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.records import connect
from handlers.teams import Projects, Team
from tests.support.labels import labelled
from tests.support.recordings import recorded
from tests.support.shop import TYPO, WELL
from tests.support.simulated_time import ReplayedFleet

SHOP = Team(projects=("default",), app_labels={"team": "shop"}, channels=("C0SHOP",), approvers=("U0SHOP",))
SEARCH = Team(projects=("default",), app_labels={"team": "search"}, channels=("C0SEARCH",), approvers=("U0SEARCH",))
OWNER = Team(projects=("default",), channels=("C0OWNER",), approvers=("U0OWNER",))
DATABASES = Team(projects=("default",), app_labels={"tier": "db"}, channels=("C0DB",), approvers=("U0DB",))
SLACK = SimpleNamespace(workspace="T1", reason_for_privacy=lambda _: "", members_now=None)
PLAN = plans_in(diagnose(recorded(TYPO)))[0].but(labels={"team": "shop"})


class Bot:
    def __init__(self, fleet, teams):
        redis, store = connect(""), BestEffortStore.embedded()
        self.fleet, self.ledger, self.mutes = fleet, ProposalRepository(redis), MuteRepository(redis)
        redis.flushall()
        policy, approvers = AccessPolicy(teams, SLACK), Approvers(teams, SLACK, read_only=False)
        offers, muting = Offers(self.ledger, approvers, timedelta(hours=1)), MuteService(fleet, self.mutes, fleet.clock)
        self.answerer = Answerer(fleet, policy, store, cache_seconds=600, offers=offers, muting=muting)
        recheck = Recheck(fleet, DeployHistory(store))
        self.approvals = Approvals(
            ledger=self.ledger, policy=policy, approvers=approvers, recheck=recheck, reporter=Mock(), wake_worker=Mock()
        )

    def ask(self, text, channel="C0SHOP", user="U1"):
        notifier = Mock(Notifier)
        self.answerer.handle(Request(asker=Asker(user=user, workspace="T1", channel=channel), text=text), notifier)
        return notifier.method_calls[0].args[0]

    def press(self, proposal, user):
        asker = Asker(user=user, workspace="T1", channel=proposal.channel)
        click = Click(asker=asker, action=Action.PRESS, tag=proposal.tag, proposal_id=proposal.id, message_ts="1.1")
        self.approvals.click(click, Mock())
        return self.ledger.get(proposal.id)


@pytest.fixture
def bot():
    fleet = ReplayedFleet()
    fleet.set("checkout", TYPO, edit=labelled(team="shop"))
    fleet.set("indexer", TYPO, edit=labelled(team="search"))
    started = Bot(fleet, [SHOP, SEARCH, OWNER.but(delegate_to_labels=True)])
    with closing(started.answerer):
        yield started


def test_a_team_finds_only_the_apps_with_its_label_in_its_projects(bot):
    bot.fleet.set("unlabelled", WELL)
    bot.fleet.set("vault", WELL, edit=labelled(team="shop"), project="platform")
    assert bot.ask("why checkout").privacy_reason == ""
    for hidden in ("indexer", "unlabelled", "vault", "indexe"):
        problem = bot.ask(f"why {hidden}")
        assert "I find no app" in problem.cause and not problem.choices
    for question in ("status", "status default", "status in-cluster"):
        answer = bot.ask(question)
        assert (answer.report.total, answer.report.troubled[0].app.name, answer.privacy_reason) == (1, "checkout", "")
    assert bot.ask("status", "C0OWNER").report.total == 3


def test_an_app_that_is_found_by_its_workload_is_judged_by_the_labels_that_it_has_by_then(bot, monkeypatch):
    listed = bot.fleet.summaries(None)
    monkeypatch.setattr(bot.fleet, "summaries", lambda *_, **__: listed)
    assert bot.ask("why web").report.app.name == "checkout"
    bot.fleet.set("checkout", TYPO, edit=labelled(team="search"))
    assert isinstance(bot.ask("why web"), Problem)


def test_what_holds_labels_can_still_be_in_a_set(bot):
    plan, mute = bot.ask("why checkout").offers[0].plan, bot.ask("mute checkout").report.added
    models = [*bot.fleet.summaries(None), *bot.fleet.pulses(None), plan, mute]
    assert len({*models, type(mute).model_validate_json(mute.model_dump_json())}) == len(models)


def test_an_approver_is_a_member_and_gets_a_private_answer_in_another_team_s_channel(bot):
    answer = bot.ask("why checkout", "C0SEARCH", "U0SHOP")
    assert answer.report.app.name == "checkout" and answer.privacy_reason


def test_a_cached_answer_does_not_outlast_the_label(bot):
    bot.ask("why checkout")
    bot.fleet.apps["checkout"].application["metadata"]["labels"] = {"team": "search"}
    assert isinstance(bot.ask("why checkout"), Problem)
    assert bot.ask("why checkout", "C0SEARCH").offers[0].plan.labels == {"team": "search"}
    assert bot.fleet.diagnosed == ["checkout", "checkout"]


@pytest.mark.parametrize(
    ("scenario", "other"),
    [("two_apps_own_one_resource", "cart-other"), ("child_app_is_the_one_that_fails", "cart-child")],
)
@pytest.mark.parametrize("most_opened", [0, 3], ids=["listed", "opened"])
def test_a_neighbour_or_child_is_named_only_if_it_has_the_label_too(bot, monkeypatch, scenario, other, most_opened):
    monkeypatch.setattr("handlers.apps.reader_view._MOST_OPENED", most_opened)
    bot.fleet.set("cart", scenario, edit=labelled(team="shop"))
    for labels, is_named in (({"team": "shop"}, True), ({"team": "search"}, False), ({}, False)):
        bot.fleet.set(other, WELL, edit=labelled(**labels))
        assert (other in bot.ask("why cart").report.model_dump_json()) == is_named


def test_teams_that_differ_only_in_their_labels_share_no_snapshot_of_a_parent(bot):
    bot.fleet.set("cart", "child_app_is_the_one_that_fails")
    audiences = {ReaderView(bot.fleet, bot.fleet.apps["cart"], team.apps, 1).audience for team in (SHOP, SEARCH, OWNER)}
    assert len(audiences) == 3


@pytest.mark.parametrize("subject", ["checkout", "*", "project default", "cluster in-cluster"])
def test_a_mute_covers_and_shows_only_within_the_team_s_label(bot, subject):
    bot.ask(f"mute {subject} 1h")
    (mute,) = bot.mutes.active(bot.fleet.now)
    checkout, indexer = bot.fleet.pulses(None)
    assert (mute.covers(checkout), mute.covers(indexer)) == (True, False)
    assert not mute.covers(SimpleNamespace(app=checkout.app, project="default", cluster="in-cluster"))
    assert [len(bot.ask("mute", each).report.standing) for each in ("C0SHOP", "C0SEARCH", "C0OWNER")] == [1, 0, 1]
    bot.ask(f"mute {subject} 1h", "C0SEARCH")
    bot.ask(f"unmute {subject}", "C0SEARCH")
    assert bot.mutes.active(bot.fleet.now) == [mute]
    assert bot.ask(f"unmute {subject}").report.removed == (mute,)


def test_the_audit_log_shows_a_fix_to_the_team_that_had_the_app_then(bot):
    assert bot.press(bot.ask("why checkout").offers[0].proposal, "U0SHOP").stage == "running"
    bot.fleet.set("checkout", TYPO, edit=labelled(team="search"))
    assert [len(bot.ask("audit", each).report.stories) for each in ("C0SHOP", "C0SEARCH", "C0OWNER")] == [1, 0, 1]


@pytest.mark.parametrize(
    ("labels", "outcome"), [({"team": "shop", "version": "2"}, None), ({"team": "search"}, "stale"), ({}, "stale")]
)
def test_a_label_that_changes_the_team_after_the_offer_ends_the_fix(bot, labels, outcome):
    proposal = bot.ask("why checkout").offers[0].proposal
    bot.fleet.apps["checkout"].application["metadata"]["labels"] = labels
    pressed = bot.press(proposal, "U0SHOP")
    assert (pressed.outcome, len(pressed.approvals)) == (outcome, outcome is None)


def test_another_label_team_s_approver_can_only_ask(bot):
    pressed = bot.press(bot.ask("why checkout").offers[0].proposal, "U0SEARCH")
    assert (pressed.stage, pressed.approvals, pressed.approvers) == ("pending", (), ("U0SHOP", "U0OWNER"))


BY_PROJECT = OWNER.but(projects=("*",), project_labels={"owner": "platform"})
DELEGATING = OWNER.but(delegate_to_labels=True)
BOTH = {"team": "shop", "tier": "db"}


@pytest.mark.parametrize(
    ("others", "labels", "approvers", "channel"),
    [
        ([SEARCH], {"team": "shop"}, ("U0SHOP",), "C0SHOP"),
        ([SEARCH], {}, (), "C0OPS"),
        ([OWNER], {"team": "shop"}, ("U0OWNER",), "C0OWNER"),
        ([OWNER.but(approvers=(), channels=())], {"team": "shop"}, (), "C0SHOP"),
        ([OWNER.but(projects=("*",))], {"team": "shop"}, ("U0OWNER",), "C0SHOP"),
        ([DELEGATING], {"team": "shop"}, ("U0SHOP", "U0OWNER"), "C0SHOP"),
        ([DELEGATING, OWNER.but(approvers=("U0TWO",))], {"team": "shop"}, ("U0OWNER", "U0TWO"), "C0OWNER"),
        ([DATABASES], BOTH, (), "C0OPS"),
        ([DATABASES, DELEGATING], BOTH, ("U0OWNER",), "C0OWNER"),
        ([DATABASES], BOTH | {"tier": "[hidden]"}, (), "C0OPS"),
        ([DATABASES.but(app_labels=BOTH)], BOTH, ("U0SHOP", "U0DB"), "C0SHOP"),
        ([BY_PROJECT], {"team": "shop"}, (), "C0OPS"),
        ([with_labelled_projects(BY_PROJECT, {"default:other": {}})], {"team": "shop"}, (), "C0OPS"),
        ([with_labelled_projects(BY_PROJECT, {"default:default": {}})], {"team": "shop"}, ("U0SHOP",), "C0SHOP"),
        (
            [with_labelled_projects(BY_PROJECT, {"default:default": {"owner": "platform"}})],
            {"team": "shop"},
            ("U0OWNER",),
            "C0OWNER",
        ),
    ],
)
def test_who_approves_and_who_gets_the_post(others, labels, approvers, channel):
    teams, app = [SHOP, *others], SimpleNamespace(app=PLAN.app, project="default", cluster="prod", labels=labels)
    assert Approvers(teams, SLACK, read_only=False).of(PLAN.but(labels=labels)) == approvers
    routes = Routes(teams, WatchSettings(fallback_channel="C0OPS"))
    assert routes.channel(app) == channel
    assert channel == "C0SHOP" or routes.channel(app, wish="C0SHOP") == channel


def test_a_label_brings_no_destructive_fix_and_no_restart_of_argo_cd():
    bold = SHOP.but(projects=("*",), destructive_fixes=True, approvers=("U1", "U2"))

    def obstacle(*teams, **fields):
        return Approvers(teams, SLACK, read_only=False).obstacle(PLAN.but(**fields))

    assert obstacle(bold, risk="destructive") == ""
    assert "Destructive fixes are off" in obstacle(bold, DELEGATING, risk="destructive")
    assert obstacle(bold, DELEGATING.but(destructive_fixes=True), risk="destructive") == ""
    assert "No approvers are set for all projects" in obstacle(bold, affects_all=True)
    assert "fit more than one team" in obstacle(bold, DATABASES, labels=BOTH)


def test_a_post_names_no_neighbour_of_a_project_that_labels_divide():
    routes = Routes([SHOP, SEARCH], WatchSettings(fallback_channel="C0OPS"))
    assert routes.visible_in("C0SHOP", "default:default") == SHOP.apps
    assert routes.visible_in("C0OPS", "default:default").is_empty
    assert "default:other" in routes.visible_in("C0OPS", "default:other")


def test_an_incident_stays_while_the_project_s_labels_are_unknown_and_no_longer():
    def keeps(labels):
        routes = Routes([with_labelled_projects(BY_PROJECT, labels), SEARCH], WatchSettings(fallback_channel="C0OPS"))
        return routes.channels_that_keep("default:default", {"team": "shop"})

    assert (keeps({}), keeps({"default:default": {}})) == (["C0OPS", "C0OWNER"], ["C0OPS"])


def test_a_project_s_labels_count_within_the_team_s_projects_and_only_while_they_are_known():
    class Fleet(ReplayedFleet):
        def project_labels(self, deadline):
            if self.down:
                raise SourceError("Cannot reach Argo CD.")
            return {"shop": {"owner": "platform"}, "shop-2": {"owner": "other"}, "pay": {"owner": "platform"}}

    fleet, now = Fleet(), [0]
    labels, team = ProjectLabels(fleet, lambda: now[0]), BY_PROJECT.but(projects=("shop*",))

    def granted():
        labels.read()
        return AccessPolicy([labels.resolve(team)], SLACK).grant(Asker(user="U1", workspace="T1", channel="C0OWNER"))

    assert granted().to_channel == Projects(("default:shop",))
    assert not labels.is_due
    fleet.down, now[0] = True, TRUSTED_SECONDS
    assert labels.is_due
    assert granted().to_channel == Projects(("default:shop",))
    now[0] += 1
    with pytest.raises(NotAllowedError, match="no project with your team's labels"):
        granted()


def test_a_set_that_includes_another_shows_every_app_that_the_other_does():
    chance = random.Random(17)
    patterns = ["a", "ab", "a*", "a?", "*", "eu:a", "eu:*", "e?:a*", "e*:a*", "[ab]"]
    selectors = [{}, {}, {"t": "1"}, {"t": "2"}, {"t": "1", "u": "1"}]
    apps = [
        SimpleNamespace(app=AppId(instance=home, namespace="n", name="x"), project=project, labels=labels)
        for home in ("eu", "us", "east")
        for project in ("a", "ab", "abc", "b")
        for labels in selectors[1:]
    ]

    def some():
        teams = (Team(projects=(chance.choice(patterns),), app_labels=chance.choice(selectors)) for _ in range(2))
        return Projects.of(teams)

    pairs = [(wide, narrow) for _ in range(400) if (wide := some()).includes(narrow := some())]
    assert len(pairs) > 20
    assert [(wide, narrow) for wide, narrow in pairs if any(narrow.shows(a) > wide.shows(a) for a in apps)] == []
