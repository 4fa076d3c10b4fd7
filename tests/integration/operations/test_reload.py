"""A config file that changes under the running bot."""

import logging
from datetime import timedelta

import pytest
import yaml
from prometheus_client import REGISTRY

from bot.app import config_keeper
from bot.app.service import Service
from bot.config.config_file import ConfigFile
from bot.config.serve_settings import ServeSettings
from bot.demo.standin.workspace import RefusalError, SlackUser
from diagnostics.errors import InputError
from handlers.apps.deploy_history import DeployHistory
from tests.lab.clients import wait
from tests.support.conversation import ask, new_channel
from tests.support.dialogue import Dialogue
from tests.support.fix_channel import APPROVER, CHANNEL, DEVELOPER, OTHER_CHANNEL, FixChannel
from tests.support.mounted_secret import MountedSecret
from tests.support.shop import FAILED, TYPO
from tests.support.simulated_time import ReplayedFleet, threads
from tests.support.watched_team import transcript

TEAM = {"projects": ["default"], "channels": [CHANNEL], "approvers": [APPROVER, "U0SECOND"]}
QUIET = {"watch": {"enabled": False}}
STRANGER = "Neither you nor this channel"


class Fleet(ReplayedFleet):
    """One on which fixes are offered, and none is run."""

    controls = NotImplemented

    def project_labels(self, deadline):
        return {"default": self.labels}


class Bot:
    """The whole bot, with its config in a volume as Kubernetes mounts it."""

    def __init__(self, stack, slack, folder, config):
        self.fleet, self.channel = Fleet(), FixChannel(slack)
        self.fleet.set("checkout", TYPO)
        stack.callback(self.fleet.closed.set)
        self.volume, self.path = MountedSecret(folder, config=yaml.safe_dump(config)), folder / "config"
        file = ConfigFile(str(self.path))
        tokens = {"bot_token": slack.api.bot_token, "app_token": slack.api.app_token}
        settings = ServeSettings(**tokens, slack_api_url=slack.api_url)
        self.keeper = stack.enter_context(Service(self.fleet, settings, file.load(), file))._keeper

    @property
    def config(self):
        return self.keeper.in_force.config

    def change(self, config):
        self.volume.update(config=yaml.safe_dump(config))
        self.checks(2)

    def checks(self, times):
        for _ in range(times):
            self.keeper.check_file()


@pytest.fixture
def start(stack, slack, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, config_keeper.log.name)

    def start(config, every=timedelta(hours=1)):
        monkeypatch.setattr(config_keeper, "CHECK_FILE_EVERY", every)
        return Bot(stack, slack, tmp_path, config)

    return start


def logged(caplog, level):
    return [
        each.getMessage() for each in caplog.records if (each.name, each.levelname) == (config_keeper.log.name, level)
    ]


def metric(name, **labels):
    return REGISTRY.get_sample_value(f"argo_why_config_{name}", labels) or 0


def test_a_swapped_config_map_gives_a_bot_without_channels_its_first_team_and_its_first_post(start, slack):
    bot = start({"teams": [], "watch": {"interval": "1s"}}, every=timedelta(seconds=0.1))
    bot.fleet.set("catalog", FAILED, ago=timedelta(hours=1))
    assert STRANGER in ask(slack, "why checkout", channel=CHANNEL).words
    slack.api.scopes |= {"users:read", "users:read.email"}
    slack.workspace.users["ada@example.com"] = SlackUser(id="U0ADA")
    team = TEAM | {"channels": [f"#{CHANNEL}"], "members": ["ada@example.com"]}
    bot.volume.update(config=yaml.safe_dump({"teams": [team], "watch": {"interval": "1s"}}))
    wait("the reload", lambda: bot.config.teams)
    assert "*checkout*" in ask(slack, "why checkout", user="U0ADA").words

    def posted_a_minute_later():
        bot.fleet.now += timedelta(minutes=1)
        return "catalog" in transcript(slack, CHANNEL)

    wait("an automatic post", posted_a_minute_later, 30)
    assert "muted" in ask(slack, "mute catalog", user="U0ADA").words


def test_a_pending_fix_follows_the_approvers_the_project_s_labels_and_read_only(start):
    bot = start({"teams": [TEAM]} | QUIET)
    bot.channel.click(bot.channel.button("why checkout", "rollback"), DEVELOPER)
    approve = bot.channel.card_button("approve")
    bot.change({"teams": [TEAM | {"approvers": ["U0SECOND"]}]} | QUIET)
    assert "You may not approve" in bot.channel.refusal(approve, APPROVER)
    bot.change({"teams": [TEAM], "fixes": {"read_only": True}} | QUIET)
    assert "read-only" in bot.channel.refusal(approve, APPROVER)
    bot.fleet.labels = {"team": "shop"}
    bot.change({"teams": [TEAM | {"project_labels": {"team": "shop"}}]} | QUIET)
    assert bot.config.teams[0].projects == ("default:default",)
    bot.fleet.labels = {"team": "search"}
    assert "No approvers are set" in bot.channel.refusal(approve, APPROVER)


def test_a_bad_file_leaves_the_last_good_config_in_force_and_is_logged_once(start, slack, caplog):
    good = {"answers": {"cache": "0s"}, "teams": [TEAM | {"projects": ["default-and-more"]}]}
    bot = start(good)
    whole, before, refused = bot.path.read_text(), bot.config, metric("reloads_total", outcome="refused")
    faults = {
        "": "holds no settings",
        whole[: whole.index("teams")]: "would open every app to everyone",
        whole[: whole.index("-and-more")]: "seems to be cut off",
        whole.replace("channels", "chanels"): "Did you mean `channels`?",
        whole.replace("default-", "eu:"): "names no Argo CD of mine",
        whole + "watch: {trial_channel: '#nowhere'}\n": "I see no such channel",
        "[" * 5000: "nested too deeply",
        None: "Cannot read",
    }
    for number, (text, words) in enumerate(faults.items(), 1):
        bot.path.unlink()
        if text is not None:
            bot.path.write_text(text)
        bot.checks(4)
        assert len(logged(caplog, "ERROR")) == number and words in logged(caplog, "ERROR")[-1]
        assert bot.config is before and metric("last_reload_successful") == 0
    assert metric("reloads_total", outcome="refused") == refused + len(faults)
    assert STRANGER in ask(slack, "why checkout").words
    bot.path.write_text(whole)
    bot.checks(2)
    assert metric("last_reload_successful") == 1


def test_a_file_that_is_still_being_written_is_not_taken(start):
    bot = start(QUIET | {"teams": []})
    lines = ["teams:\n- projects: [default]\n", f"  channels: [{CHANNEL}]\n", "  app_labels: {team: shop}\n"]
    for written in range(1, 4):
        bot.path.write_text("".join(lines[:written]))
        bot.checks(1)
        assert bot.config.teams == ()
    bot.checks(1)
    assert bot.config.teams[0].app_labels == {"team": "shop"}


def test_a_setting_that_needs_a_restart_is_named_and_holds_up_no_other(start, caplog):
    bot = start(QUIET)
    watch = {"enabled": False, "interval": "5s", "stuck_after": "3m"}
    bot.change({"teams": [TEAM], "answers": {"log_excerpts": False}, "watch": watch})
    assert logged(caplog, "WARNING") == [
        "These keep their old values until I am restarted: `answers.log_excerpts` and `watch.interval`."
    ]
    assert metric("settings_awaiting_restart") == 2 and bot.config.access
    assert (bot.config.watch.interval.seconds, bot.config.watch.stuck_after.seconds) == (30, 180)


def test_a_reload_keeps_a_name_s_channel_and_tries_again_after_a_fault_of_slack_s(start, slack, monkeypatch):
    bot = start({"teams": [TEAM | {"channels": ["#c0shop"]}]} | QUIET)
    slack.workspace.channels[CHANNEL].name = "renamed"
    new_channel(slack, "C0TAKER", is_member=True)
    slack.workspace.channels["C0TAKER"].name = "c0shop"
    slack.api.planned_refusals["conversations.list"] = [RefusalError("internal_error")]
    bot.change({"teams": [TEAM | {"channels": ["#c0shop", "#c0other"]}]} | QUIET)
    bot.checks(2)
    assert bot.config.teams[0].channels == (CHANNEL,)
    monkeypatch.setattr(config_keeper, "_RETRY_SECONDS", 0)
    bot.checks(1)
    assert bot.config.teams[0].channels == (CHANNEL, OTHER_CHANNEL)


@pytest.mark.parametrize("is_direct", [True, False])
@pytest.mark.parametrize("channels", [[CHANNEL], [CHANNEL, OTHER_CHANNEL]])
def test_a_fix_from_a_private_answer_moves_to_no_channel_with_guests(start, slack, channels, is_direct):
    start({"teams": [TEAM | {"channels": channels, "members": [DEVELOPER]}]} | QUIET)
    slack.workspace.channels[CHANNEL].is_ext_shared = True
    private = Dialogue(slack, slack.workspace.direct_channel(DEVELOPER) if is_direct else CHANNEL)
    answer = private.command("rollback checkout", user=DEVELOPER)
    private.press(answer.first, answer.labels[0], user=DEVELOPER)
    assert not threads(slack, CHANNEL)
    expected = f"I go on in <#{OTHER_CHANNEL}>" if OTHER_CHANNEL in channels else "no approver could"
    assert expected in transcript(slack, private.channel)


OWNER = "- projects: [shared]\n  channels: [C0OWNER]\n"
BY_APP = "- projects: [shared]\n  channels: [C0APP]\n  app_labels:\n    team: shop\n    env: dev\n"
BY_PROJECT = "- project_labels: {team: shop}\n  channels: [C0PROJECT]\n  projects: [shop-*]\n"


def reloaded(folder, old, new):
    (folder / "config").write_text(f"teams:\n{old}")
    file = ConfigFile(str(folder / "config"))
    return file.parse(f"teams:\n{new}", file.load())


def without_last(lines, text):
    return "".join(text.splitlines(keepends=True)[:-lines])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OWNER + BY_APP, OWNER + without_last(1, BY_APP)),
        (OWNER + BY_APP, OWNER + without_last(3, BY_APP)),
        (BY_APP + OWNER, without_last(3, BY_APP)),
        (BY_APP, without_last(3, BY_APP).replace("C0APP", "C0APP, C0NEW")),
        (BY_APP, BY_APP + without_last(3, BY_APP).replace("C0APP", "C0NEW")),
        (BY_PROJECT, without_last(1, BY_PROJECT)),
        (OWNER + "fixes: {read_only: true}\n...\n", OWNER),
    ],
)
def test_a_file_that_may_have_lost_its_last_lines_widens_nothing_unless_it_marks_its_end(tmp_path, old, new):
    with pytest.raises(InputError, match="cut off"):
        reloaded(tmp_path, old, new)
    assert reloaded(tmp_path, old, new + "...\n").teams


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (OWNER + BY_APP, OWNER),
        (BY_APP + OWNER, BY_APP + OWNER + "  members: [U0NEW]\n"),
        (BY_APP, BY_APP + BY_APP.replace("shop", "search")),
        (BY_APP, BY_APP + OWNER.replace("shared", "other")),
        (BY_APP, without_last(3, BY_APP) + "watch: {}\n"),
    ],
)
def test_other_changes_at_the_end_of_the_file_need_no_mark(tmp_path, old, new):
    assert reloaded(tmp_path, old, new).teams


def test_the_watcher_waits_for_a_deploy_to_settle_as_long_as_the_config_in_force_says(start_shop, fleet, monkeypatch):
    noted = []
    monkeypatch.setattr(DeployHistory, "note_settled", lambda _, state, took: noted.append(state.app.name))
    simulation = start_shop(calm_after="9m")
    fleet.set("catalog", "healthy")
    simulation.passes(minutes=2)
    assert not noted
    in_force = simulation.watching._settings._source
    watch = in_force.config.watch.but(calm_after=timedelta(minutes=1))
    in_force.config = in_force.config.model_copy(update={"watch": watch})
    simulation.passes(minutes=1)
    assert noted == ["catalog"]
