"""People by e-mail address and user groups by handle, at Slack's rate limits."""

import pytest

from bot.app.known_people import RENEW_SECONDS, RETRY_SECONDS, TRUSTED_SECONDS, KnownPeople
from bot.config.schema import Config
from bot.demo.standin.workspace import SIBLING_TEAM, RefusalError, SlackUser
from bot.doctor.results import Status
from bot.doctor.slack_directory import check_people
from bot.slack.client import SlackClient
from bot.slack.people import PeopleFinder
from diagnostics.model.doc import Doc
from handlers.storage.best_effort import BestEffortStore
from tests.support.conversation import ask
from tests.support.recorded_bot import ANSWER, WHY, get, start_recorded_bot

ADA = "ada@example.com"
NO_COLLEAGUES = {
    "guest@example.com": SlackUser(id="U0GUEST", is_restricted=True),
    "left@example.com": SlackUser(id="U0LEFT", deleted=True),
    "robot@example.com": SlackUser(id="U0ROBOT", is_bot=True),
    "claimed@example.com": SlackUser(id="U0CLAIMED", is_email_confirmed=False),
    "vendor@example.net": SlackUser(id="U0VENDOR", team_id="T0ELSE"),
}


@pytest.fixture(autouse=True)
def company(slack):
    slack.api.scopes |= {"users:read", "users:read.email"}
    slack.workspace.users |= NO_COLLEAGUES | {ADA: SlackUser(id="U0ADA")}
    slack.workspace.groups["S0SRE"], slack.workspace.handles["S0SRE"] = ["U0PAGED"], "sre"


@pytest.fixture
def client(slack):
    return SlackClient(slack.api.bot_token, slack.api_url).once


class Replica:
    """`KnownPeople` on a test clock."""

    def __init__(self, client, store, *names):
        self.now = 1000.0
        self.people = KnownPeople(PeopleFinder(client, Doc(client.auth_test().data)), store, lambda: self.now)
        self.people.add(names)

    def after(self, seconds=0):
        self.now += seconds
        self.people.renew(lambda: None)
        return self.people.ids


@pytest.fixture
def store():
    return BestEffortStore.embedded()


def errors(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "ERROR"]


def test_names_grant_what_ids_do_and_an_answer_looks_none_up(slack, stack, caplog):
    team = {"projects": ["*"], "members": ["Ada@Example.com", "@ada", *NO_COLLEAGUES], "approvers": ["@SRE"]}
    service = start_recorded_bot(stack, slack, teams=[team])
    look_ups = slack.api.calls["users.lookupByEmail"]
    for user in ("U0ADA", "U0PAGED"):
        assert ANSWER in ask(slack, WHY, user=user).words
    assert "Neither you nor this channel" in ask(slack, WHY, user="U0GUEST").words
    assert slack.api.calls["users.lookupByEmail"] == look_ups == 6
    handle, accounts = errors(caplog)
    assert "`@ada`" in handle and "Name a person by e-mail address or id" in handle
    assert [address for address in NO_COLLEAGUES if address not in accounts] == []
    assert "argo_why_unknown_people 6.0" in get(service, "/metrics").text


def test_two_thousand_addresses_take_a_few_calls_and_meet_no_rate_limit(slack, client, store):
    staff = {f"dev{number}@example.com": f"U0DEV{number}" for number in range(2000)} | {"sibling@example.com": "W0SIB"}
    slack.workspace.users |= {address: SlackUser(id=user) for address, user in staff.items()}
    slack.workspace.users["sibling@example.com"].team_id = SIBLING_TEAM
    finder = PeopleFinder(client, Doc(client.auth_test().data))
    answers = {name: answer for found in finder.find([*staff, *NO_COLLEAGUES]) for name, answer in found.items()}
    assert {name: answer for name, answer in answers.items() if isinstance(answer, str)} == staff
    assert (slack.api.calls["users.list"], slack.api.calls["users.lookupByEmail"], slack.api.refusals) == (11, 2, [])


def test_a_missing_scope_costs_only_the_addresses_and_is_logged_once(slack, client, store, caplog):
    slack.api.scopes.remove("users:read.email")
    replica = Replica(client, store, ADA, "bob@example.com", "@sre")
    assert replica.after() == replica.after(RENEW_SECONDS) == {"@sre": "S0SRE"}
    (error,) = errors(caplog)
    assert f"`{ADA}` and `bob@example.com`" in error and "`users:read.email`" in error
    slack.api.scopes.add("users:read.email")
    assert replica.after(RENEW_SECONDS)[ADA] == "U0ADA"


def test_an_id_outlasts_a_restart_and_a_short_outage_but_not_a_demotion(slack, client, store):
    Replica(client, store, ADA).after()
    slack.api.planned_refusals["users.lookupByEmail"] = [RefusalError("internal_error")] * 2
    restarted = Replica(client, store, ADA)
    assert restarted.people.ids == restarted.after() == {ADA: "U0ADA"}
    assert restarted.after(TRUSTED_SECONDS) == {}
    assert restarted.after(RETRY_SECONDS) == {ADA: "U0ADA"}
    slack.workspace.users[ADA].is_restricted = True
    assert restarted.after(RENEW_SECONDS) == Replica(client, store, ADA).people.ids == {}


def test_a_group_that_takes_a_handle_gets_nothing_by_it(slack, client, store, caplog):
    replica = Replica(client, store, "@sre", "@typo")
    assert replica.after() == {"@sre": "S0SRE"}
    slack.workspace.groups |= {"S0NEW": ["U0NEW"], "S0LATE": ["U0NEW"]}
    slack.workspace.handles |= {"S0SRE": "reliability", "S0NEW": "sre", "S0LATE": "typo"}
    assert replica.after(RENEW_SECONDS) == Replica(client, store, "@sre").after() == {}
    assert "passed from the group `S0SRE` to `S0NEW`" in errors(caplog)[-1]


def test_the_doctor_names_each_that_grants_nothing(slack, client):
    team = {"projects": ["*"], "members": [ADA, "bob@example.com", "guest@example.com"], "approvers": ["@sre", "@sree"]}

    def said(status):
        results = check_people(client, Config.model_validate({"teams": [team]}))
        return [f"{each.text} {each.remedy}" for each in results if each.status is status]

    handle, unknown, guest = said(Status.FAILED)
    assert "`@sree`" in handle and "Did you mean `@sre`?" in handle
    assert "`bob@example.com`" in unknown and "`guest@example.com`" in guest
    by_address, by_handle = said(Status.OK)
    assert ADA in by_address and "`@sre`" in by_handle
    slack.api.scopes.remove("users:read.email")
    assert "`users:read` and `users:read.email`" in said(Status.FAILED)[-1]
