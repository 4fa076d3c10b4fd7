"""An incident, a fix and "Check again" all edit one message. The slower edit must not undo the quicker."""

from datetime import timedelta

import pytest

from bot.demo.standin.slack import words_of
from bot.render.block_kit.blocks import Message, section
from bot.render.fixes.previews import PREVIEW
from bot.slack import chat
from bot.slack.client import SlackClient
from bot.slack.fix_announcer import SlackAnnouncer
from bot.slack.incoming import Origin
from bot.slack.message_store import MessageStore
from bot.slack.notifier import SlackNotifier
from diagnostics.engine import diagnose
from handlers.access import Asker
from handlers.commands.question import Question, Verb
from handlers.commands.replies import Answer
from handlers.fixes.progress import ProgressReporter
from handlers.proposals.offers import plans_in
from handlers.proposals.proposal import FixOutcome, Proposal, ProposalStage, now
from handlers.proposals.repository import ProposalRepository
from handlers.storage.best_effort import BestEffortStore
from handlers.storage.redis_client import redis_client
from tests.support.conversation import bot_posts
from tests.support.recordings import recorded
from tests.support.shop import CRASH, SHOP, TYPO, WELL, alert, only_thread, send


@pytest.fixture(params=["on its way to Slack", "on its way back"])
def during_next_edit(request, monkeypatch):
    real = chat.edit

    def arrange(overtake):
        def slow(*arguments):
            monkeypatch.setattr(chat, "edit", real)
            steps = [overtake, lambda: real(*arguments)]
            for step in steps if request.param == "on its way to Slack" else reversed(steps):
                step()

        monkeypatch.setattr(chat, "edit", slow)

    return arrange


@pytest.fixture
def posted(redis):
    return MessageStore(BestEffortStore.at(redis.url))


@pytest.fixture
def announcer(slack, posted):
    return SlackAnnouncer(SlackClient(slack.api.bot_token, slack.api_url), posted)


@pytest.fixture
def first(simulation, fleet, slack):
    fleet.set("checkout", TYPO)
    simulation.passes(minutes=11)
    return only_thread(slack)


@pytest.fixture
def proposal(first, posted):
    """Asked for from the incident's message. A replayed app takes no fix, so its preview is added here."""
    asked = Proposal(
        id="a" * 32,
        plan=plans_in(diagnose(recorded(TYPO)))[0],
        channel=SHOP,
        workspace="T0DEMO",
        asked_by="U0DEVELOPER",
        expires=now() + timedelta(minutes=15),
        stage=ProposalStage.PENDING,
        source_ts=first.ts,
    )
    shown = posted.get(SHOP, first.ts)
    preview = section("Its preview") | {"block_id": PREVIEW + asked.id}
    posted.edited(SHOP, first.ts, Message(shown.text, [*shown.blocks, preview]))
    return asked


def test_a_fix_s_status_does_not_undo_a_recovery(simulation, fleet, first, proposal, announcer, during_next_edit):
    fleet.set("checkout", WELL)
    during_next_edit(lambda: simulation.passes(minutes=3))
    announcer.show(proposal)
    assert "*recovered*" in words_of(first)
    simulation.passes(minutes=3)
    assert "*recovered*" in words_of(first)


def test_an_alert_does_not_undo_a_fix_s_status(simulation, first, proposal, announcer, posted, during_next_edit):
    during_next_edit(lambda: announcer.show(proposal.ended(FixOutcome.REJECTED, "It was rejected.")))
    send(simulation, alert(app="checkout"))
    said = words_of(first)
    assert ("HighErrorRate" in said, "It was rejected." in said, "Its preview" in said) == (True, True, False)
    assert posted.get(SHOP, first.ts).text == first.text


def test_check_again_does_not_undo_an_alert(simulation, slack, first, posted, during_next_edit):
    origin = Origin(asker=Asker(user="U0ONCALL", workspace="T0DEMO", channel=SHOP), replace_ts=first.ts)
    notifier = SlackNotifier(SlackClient(slack.api.bot_token, slack.api_url), origin, posted)
    during_next_edit(lambda: send(simulation, alert(app="checkout")))
    newer = diagnose(recorded(CRASH))
    notifier.answer(Answer(report=newer, question=Question(verb=Verb.WHY, subject="checkout")))
    assert "HighErrorRate" in words_of(first)
    assert newer.app.name in first.text


def test_a_card_does_not_go_back_to_waiting(slack, redis, proposal, announcer, during_next_edit):
    ledger = ProposalRepository(redis_client(redis.url, 5, as_text=True))
    reporter = ProgressReporter(announcer, ledger, answerer=None)
    ledger.offer([proposal.but(source_ts="")])
    waiting = reporter.show(ledger.get(proposal.id))
    card = next(post for post in bot_posts(slack, SHOP) if post.ts == waiting.cards[0])

    def reject():
        reporter.show(ledger.change(proposal.id, lambda p: (p.ended(FixOutcome.REJECTED, "It was rejected."), ())))

    during_next_edit(reject)
    reporter.show(waiting)
    assert "It was rejected." in words_of(card)


@pytest.mark.parametrize("fails", ["before", "during"])
def test_an_edit_is_made_once_when_redis_fails(redis, posted, fails):
    sent = []

    def send_it(message):
        sent.append(message)
        redis.stop()

    if fails == "before":
        redis.stop()
    posted.revise(SHOP, "1.1", lambda _: Message("new", []), send_it)
    assert sent == [Message("new", [])]
