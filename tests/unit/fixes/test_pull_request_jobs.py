"""Opening and following a pull request, with recorded apps, a Git host in memory and a test clock."""

import threading
from datetime import timedelta
from types import SimpleNamespace

import pytest

from bot.demo.recorded import RecordedApp
from bot.demo.standin.block_limits import check_message
from bot.render.block_kit.blocks import Message
from bot.render.fixes import progress
from bot.render.fixes.previews import offer_blocks
from diagnostics.errors import NoEditError, RefusedError, TooSlowError
from diagnostics.fixes.steps.pull_requests import MergeProgress
from diagnostics.model.git import PullRequest
from diagnostics.views.application import Application
from diagnostics.views.pause import PAUSE, Pause
from handlers.apps.deploy_history import DeployHistory
from handlers.delivery import NotDeliveredError
from handlers.fixes import follower, merge_check
from handlers.fixes.jobs import FixJobDispatcher
from handlers.fixes.progress import ProgressReporter
from handlers.fixes.pull_requests import PullRequestRunner
from handlers.fixes.recheck import Recheck
from handlers.fixes.runner import FixRunner
from handlers.fixes.settings import FixSettings
from handlers.proposals.approvers import Approvers
from handlers.proposals.offers import Offer, plans_in
from handlers.proposals.proposal import Person, ProposalStage, now
from handlers.proposals.repository import ProposalRepository
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.records import connect
from handlers.teams import Team
from tests.support.pull_request_offers import TYPO, with_git
from tests.support.recordings import Edit, proposal_for, recorded

LINK = "https://git.example/shop/deploy/pulls/1"
ROLLBACK, REVERT = plans_in(with_git(TYPO).diagnosis())
OWNER = Team(projects=("default",), approvers=("U1",))


class Host:
    """An instance, and its `GitControls`."""

    name, cache_scope, scope = "default", "", NotImplemented
    app_ids = summaries = live = address = get = version = require = send = create = NotImplemented
    in_cluster = patch_in_cluster = NotImplemented

    def __init__(self):
        self.snapshot, self.branches, self.pulls, self.writes = recorded(TYPO), {}, {}, []
        self.progress, self.faults = MergeProgress(), {}

    def open(self, app, deadline):
        return RecordedApp(self.snapshot) if self.snapshot else None

    def application(self):
        return Application(self.snapshot.application) if self.snapshot else None

    def controls(self, *_):
        return self

    git_controls = controls

    def _may_fail(self, name):
        if name in self.faults:
            raise self.faults[name]

    def current_edit(self):
        self._may_fail("edit")
        return REVERT.edit

    def holds_edit(self, branch):
        return self.branches.get(branch)

    def create_branch(self, branch, message):
        self.writes.append("create")
        self.branches[branch] = True

    def check_render(self, branch):
        self._may_fail("render")

    def delete_branch(self, branch):
        self.writes.append("delete")
        del self.branches[branch]

    def pull_request_from(self, branch):
        return self.pulls.get(branch)

    def open_pull_request(self, branch, title, text):
        self._may_fail("open")
        self.writes.append("open")
        self.pulls[branch] = PullRequest(number=1, link=LINK, state="open")

    def pull_request(self, number):
        self._may_fail("read")
        return self.pulls[REVERT.first_branch]

    def announce_merge(self):
        self.writes.append("refresh")

    def merge_progress(self, commit):
        return self.progress

    def end(self, state):
        self.pulls[REVERT.first_branch] = PullRequest(number=1, link=LINK, state=state, merge_commit="a" * 40)


class Thread:
    """An announcer, and the answerer that posts a new diagnosis."""

    def __init__(self):
        self.said, self.is_down = [], False

    def show(self, proposal):
        card = progress.card(proposal, now())
        check_message(card.text, card.blocks)

    def show_result(self, proposal):
        self.said.append(progress.result(proposal).text)

    def show_news(self, proposal, news):
        if self.is_down:
            raise NotDeliveredError("Slack is down.")
        self.said.append(progress.pull_request_news(proposal, news).text)

    def thread_link(self, proposal):
        return ""

    def notifier(self, *_):
        return None

    def handle(self, *_):
        self.said.append("a diagnosis")


class Bot:
    def __init__(self, monkeypatch, teams=(OWNER,), **settings):
        self.host, self.thread, self.redis, self.now = Host(), Thread(), connect(""), now() + timedelta(seconds=1)
        self.redis.flushall()
        self.ledger, self.checks = ProposalRepository(self.redis), []
        for module in (follower, merge_check):
            monkeypatch.setattr(module, "now", lambda: self.now)
        parts = {
            "recheck": Recheck(self.host, DeployHistory(BestEffortStore.embedded())),
            "approvers": Approvers(teams, SimpleNamespace(members_now=None), read_only=False),
            "reporter": ProgressReporter(self.thread, self.ledger, self.thread),
            "settings": FixSettings(takeover_after=timedelta(0), **settings),
            "stopping": threading.Event(),
        }
        self.handle = FixJobDispatcher(FixRunner(**parts), PullRequestRunner(**parts, announcer=self.thread))

    def approve(self, plan=REVERT):
        self.ledger.offer([proposal := proposal_for(plan)])
        approved = {"stage": ProposalStage.RUNNING, "approvals": (Person(id="U1"),), "approved_at": now()}
        return self.ledger.change(proposal.id, lambda current: (current.but(**approved), ()))

    def press(self):
        proposal = self.approve()
        assert self.handle(f"run {proposal.id}")
        return self.ledger.get(proposal.id)

    def passes(self, **delta):
        """Runs each job when it is due. Gives what was said meanwhile."""
        end, earlier = self.now + timedelta(**delta), len(self.thread.said)
        while due := self.redis.zrangebyscore("argo-why:fixes:later", 0, end.timestamp(), withscores=True):
            job, moment = due[0]
            self.redis.zrem("argo-why:fixes:later", job)
            self.now += timedelta(seconds=max(0, moment - self.now.timestamp()) + 0.001)
            self.checks.append(self.now)
            # As after a crash, each job is delivered twice.
            assert self.handle(job) and self.handle(job)
        self.now = max(self.now, end)
        return self.thread.said[earlier:]

    @property
    def is_following(self):
        return bool(self.redis.zcard("argo-why:fixes:later"))


@pytest.fixture
def bot(monkeypatch):
    return Bot(monkeypatch)


@pytest.fixture
def merged(bot):
    bot.press()
    assert bot.passes(minutes=1) == []
    bot.host.end("merged")
    assert bot.passes(seconds=20) == [f"⏳ Someone merged <{LINK}|pull request #1>. I am watching `{REVERT.app.name}`."]
    return bot


@pytest.mark.parametrize(
    ("faults", "writes", "outcome", "words"),
    [
        ({}, ["create", "open"], "done", f"Opened {LINK}."),
        ({"edit": NoEditError("The lines have changed.")}, [], "stale", "Nothing ran. The lines have changed."),
        ({"edit": TooSlowError("Git did not answer.")}, [], "refused", "Nothing ran. Git did not answer."),
        ({"render": NoEditError("It would also change `x`.")}, ["create", "delete"], "refused", "also change `x`"),
        (
            {"open": RefusedError("Gitea says no.")},
            ["create", "delete"],
            "refused",
            "open the pull request. Gitea says",
        ),
    ],
)
def test_what_stops_it_leaves_no_branch(bot, faults, writes, outcome, words):
    bot.host.faults = faults
    ended = bot.press()
    assert (bot.host.writes, ended.outcome, ended.restore, bot.is_following) == (writes, outcome, (), not faults)
    assert words in ended.report


@pytest.mark.parametrize(("holds", "writes", "outcome"), [(True, ["open"], "done"), (False, [], "refused")])
def test_a_branch_of_its_name_is_used_only_if_it_holds_the_edit_and_is_never_deleted_otherwise(
    bot, holds, writes, outcome
):
    bot.host.branches[REVERT.first_branch] = holds
    assert (bot.press().outcome, bot.host.writes) == (outcome, writes)


def test_read_only_holds(monkeypatch):
    bot = Bot(monkeypatch, read_only=True)
    assert "read-only" in bot.press().report
    assert bot.host.writes == []


def test_an_app_that_has_healed_gets_none(bot):
    healthy = Edit("healthy")
    healthy.body["application"]["metadata"]["uid"] = REVERT.basis.uid
    bot.host.snapshot = healthy.snapshot()
    assert bot.press().report == "Nothing ran. The app has become healthy without it."


def test_it_neither_waits_for_a_rollback_nor_holds_one_up(bot):
    waiting = bot.approve()
    rollback = bot.approve(ROLLBACK)
    assert bot.handle(f"run {waiting.id}")
    assert bot.host.writes == ["create", "open"]
    assert bot.ledger.has_the_app(rollback)


def test_each_button_outlives_the_press_of_the_other(bot):
    proposals = [bot.approve(ROLLBACK), bot.approve()]
    answer = Message("", [block for each in proposals for block in offer_blocks(Offer(each.plan, each))])
    for pressed, other in (proposals, proposals[::-1]):
        buttons = [block["accessory"] for block in progress.with_status(answer, pressed).blocks if "accessory" in block]
        assert [button["value"] for button in buttons] == [other.id]


def test_a_second_fix_waits_for_its_turn_and_then_links_the_first_without_following_it(bot):
    first, second = bot.approve(), bot.approve()
    assert bot.ledger.take_turn(first)
    assert not bot.handle(f"run {second.id}")
    assert bot.handle(f"run {first.id}") and bot.handle(f"run {second.id}")
    assert bot.host.writes == ["create", "open"]
    assert f"already, in <{LINK}|pull request #1>" in bot.thread.said[-1]
    bot.host.end("closed")
    assert len(bot.passes(minutes=5)) == 1
    assert not bot.is_following
    # Someone has reopened it.
    bot.host.end("open")
    assert bot.press().following


def test_the_gaps_grow_and_following_ends(bot, monkeypatch):
    monkeypatch.setattr(follower, "FOLLOW_FOR", timedelta(hours=3))
    bot.press()
    bot.host.faults["read"] = TooSlowError("Gitea did not answer.")
    (said,) = bot.passes(hours=4)
    assert "have stopped following it" in said
    gaps = [
        round((later - earlier).total_seconds()) for earlier, later in zip(bot.checks, bot.checks[1:], strict=False)
    ]
    assert (gaps, gaps[0], gaps[-1], bot.is_following) == (sorted(gaps), 2, 300, False)


def test_news_that_slack_did_not_take_is_told_later_and_logged_once(bot):
    bot.press()
    bot.host.end("closed")
    bot.thread.is_down = True
    assert bot.passes(minutes=1) == []
    bot.thread.is_down = False
    (said,) = bot.passes(minutes=5)
    assert "without merging it" in said
    assert [entry.news for entry in bot.ledger.audit.newest_first("", lambda entry: entry.news)] == ["closed"]


def test_healthy_counts_only_once_the_merge_is_live(merged):
    merged.host.snapshot = recorded("healthy")
    assert merged.passes(minutes=5) == []
    merged.host.progress = MergeProgress(reached=True, synced=True)
    (said,) = merged.passes(minutes=5)
    assert said.startswith("<@U1> 🟢")
    assert (merged.is_following, merged.host.writes) == (False, ["create", "open", "refresh"])


def test_a_fault_that_outlasts_the_merge_gets_a_new_diagnosis(merged):
    merged.host.progress = MergeProgress(reached=True, synced=True)
    assert merged.passes(seconds=100) == []
    said, diagnosis = merged.passes(minutes=5)
    assert ("still not in order" in said, diagnosis, merged.is_following) == (True, "a diagnosis", False)


def paused():
    edit = Edit("nobody_pressed_sync")
    note = Pause(automated={}, revisions=(), seal="", at=now()).model_dump_json()
    edit.body["application"]["metadata"]["annotations"] = {PAUSE: note}
    return edit.snapshot()


@pytest.mark.parametrize(
    ("snapshot", "arrival", "words"),
    [
        (recorded("nobody_pressed_sync"), MergeProgress(reached=True), "it has no auto-sync. Sync it."),
        (paused(), MergeProgress(reached=True), "since its rollback. Resume it."),
        (recorded("fix_is_in_git_but_the_old_sync_still_waits"), MergeProgress(reached=True), "Terminate that one."),
        (recorded(TYPO), MergeProgress(), "has not picked the change up"),
    ],
    ids=["manual", "paused", "blocked", "unseen"],
)
def test_a_merge_that_is_not_synced_says_once_what_is_left_and_is_followed_on(merged, snapshot, arrival, words):
    merged.host.snapshot, merged.host.progress = snapshot, arrival
    said, diagnosis = merged.passes(hours=1)
    assert (words in said, diagnosis) == (True, "a diagnosis")
    merged.host.snapshot, merged.host.progress = recorded("healthy"), MergeProgress(reached=True, synced=True)
    assert "🟢" in merged.passes(minutes=10)[0]


def test_following_ends_with_the_app(merged):
    merged.host.snapshot = None
    assert "no longer exists" in merged.passes(minutes=1)[0]
    assert not merged.is_following


def test_an_approval_does_not_outlast_its_approver_s_place_in_the_config(monkeypatch):
    bot = Bot(monkeypatch, [OWNER.but(approvers=("U2",))])
    ended = bot.press()
    assert (bot.host.writes, ended.report) == ([], "Nothing ran. Someone who approved it is no longer an approver.")


@pytest.mark.parametrize(("team", "outcome"), [("shop", "done"), ("search", "stale")])
def test_a_label_that_changes_between_approval_and_run_stops_it_if_it_changes_the_team(monkeypatch, team, outcome):
    bot = Bot(monkeypatch, [OWNER.but(app_labels={"team": "shop"})])
    proposal = bot.approve(REVERT.but(labels={"team": "shop", "version": "1"}))
    application = bot.host.snapshot.application
    metadata = application["metadata"] | {"labels": {"team": team, "version": "2"}}
    bot.host.snapshot = bot.host.snapshot.but(application=application | {"metadata": metadata})
    assert bot.handle(f"run {proposal.id}")
    assert (bot.ledger.get(proposal.id).outcome, bool(bot.host.writes)) == (outcome, outcome == "done")
