"""People's own words, through the real answerer."""

import json
import sys
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.standin.block_limits import check_message
from bot.render.notices import help_message, problem_message
from handlers.answering.own_words.sentence import LONGEST_MESSAGE
from handlers.commands.registry import COMMANDS
from handlers.language.lengths import take_lengths
from handlers.teams import Team
from tests.phrasings.listener import CHANNEL, Listener, made_up
from tests.phrasings.scoring import CORPUS, load, score

SEEDED = settings(max_examples=80, derandomize=True, deadline=None, database=None)
WORDS = sorted({word for command in COMMANDS.values() for word in command.cues.words})
NAMES = ["ledger", "orders", "events", "it", "tiles-eu", "tiles", "for", "an hour", "2h", "please", "?", ",", "not"]


@pytest.fixture(scope="module")
def bot():
    fleet = [
        made_up("ledger", cluster="prod-1", workload="bookkeeper", urls=["https://books.example.com/app"]),
        made_up("orders-blue", cluster="prod-1", application_set="shopfronts", urls=["http://*.shop.example.com"]),
        made_up("orders-green", cluster="staging", application_set="shopfronts"),
        made_up("tiles-eu", workload="renderer"),
        made_up("tiles-us", workload="renderer"),
        made_up("user-service"),
        *map(made_up, ("events", "store", "it", "alerts", "restart")),
        made_up("vault", project="secret", workload="keeper", urls=["https://safe.example.com"]),
        made_up("orders-red", project="secret", application_set="shopfronts"),
    ]
    with closing(Listener(fleet, [Team(projects=("default",), channels=(CHANNEL,))])) as listener:
        yield listener


def asked(heard):
    assert heard.told is None
    return " ".join(filter(None, (heard.command, heard.app, *heard.answer_given.question.arguments)))


def buttons(heard):
    message = problem_message(heard.told)
    check_message(message.text, message.blocks)
    return {each["text"]["text"]: each["value"] for block in message.blocks[1:] for each in block["elements"]}


def test_the_corpus():
    result = score(load(CORPUS))
    assert result.unasked_writes == []
    assert len(result.misses) <= result.total // 100, result.misses


def test_the_score_notices_a_miss_and_a_write():
    label = {"text": "mute for 2h", "in_thread": True, "command": "mute", "app": "checkout", "minutes": 120}
    result = score([label, label | {"minutes": 60}, label | {"command": "none"}, label | {"text": "logs"}])
    assert (len(result.misses), len(result.unasked_writes)) == (3, 2)


@pytest.mark.parametrize(
    ("text", "thread", "question"),
    [
        ("why orders prod", "", "why orders-blue"),
        ("what's wrong with orders on the staging cluster", "", "why orders-green"),
        ("tell us why tiles in europe is down", "", "why tiles-eu"),
        ("is the user service ok", "", "why user-service"),
        ("why ledg", "", "why ledger"),
        ("who deployed tiles", "tiles-us", "history tiles-us"),
        ("bookkeeper-7d9c5b6f4-x2k8p is crashing", "", "why ledger"),
        ("show me the logs of bookkeeper-0", "", "logs ledger bookkeeper-0"),
        ("https://books.example.com/app/login?next=1 gives 502", "", "why ledger"),
        ("why de.shop.example.com", "", "why orders-blue"),
        ("what changed in https://cd.example/applications/argocd/ledger?view=tree", "", "history ledger"),
        ("could you roll ledger back to 1.4.0", "", "rollback ledger to 1.4.0"),
        ("any logs from before it crashed?", "ledger", "logs ledger previous"),
        ("logs bookkeeper previous", "ledger", "logs ledger bookkeeper previous"),
        ("logs tiles-ue", "ledger", "logs ledger tiles-ue"),
        ("restart user service", "ledger", "restart user-service"),
        ("is this because of tiles-eu?", "ledger", "why ledger"),
        ("why it", "", "why it"),
        ("why is it down", "ledger", "why ledger"),
        ("what's wrong with events", "ledger", "why events"),
        ("any events?", "ledger", "events ledger"),
        ("show me the events of events", "", "events events"),
        ("show me the logs for events", "", "logs events"),
        ("show events for ledger", "", "events ledger"),
        ("is the store down?", "", "why store"),
        ("please restart restart", "", "restart restart"),
    ],
)
def test_an_app_by_any_of_its_names(bot, text, thread, question):
    assert asked(bot.hear(text, thread)) == question


def test_a_guess_is_said_to_be_one(bot):
    assert bot.hear("why legder").answer_given.remarks == ("I took `legder` to mean `ledger`.",)
    assert bot.hear("why won't ledger deploy").answer_given.remarks == ()
    assert "no app named `pay-api`" in bot.hear("what's wrong with pay-api", "ledger").answer_given.remarks[0]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("what changed in orders?", ["history argocd/orders-blue", "history argocd/orders-green"]),
        ("why shopfronts", ["why argocd/orders-blue", "why argocd/orders-green"]),
        ("is shopfronts healthy now", ["why argocd/orders-blue", "why argocd/orders-green"]),
        ("logs of renderer-0", ["logs argocd/tiles-eu renderer-0", "logs argocd/tiles-us renderer-0"]),
        ("why is ledger in staging down", ["why argocd/ledger"]),
        ("why tiles-uk", ["why argocd/tiles-us", "why argocd/tiles-eu"]),
        ("who deployed shopfronts", ["history argocd/orders-blue", "history argocd/orders-green"]),
        ("why ledger tiles-eu", ["why argocd/ledger", "why argocd/tiles-eu"]),
        ("purple monkey dishwasher", ["status", "help"]),
        ("why is it down", ["status"]),
    ],
)
def test_what_is_unclear_gets_buttons(bot, text, values):
    assert sorted(buttons(bot.hear(text)).values()) == sorted(values)


@pytest.mark.parametrize(
    ("hidden", "absent"),
    [("vault", "vbult"), ("valt", "vblt"), ("keeper-0", "kxxper-0"), ("safe.example.com", "sxfe.example.com")],
)
@pytest.mark.parametrize("form", ["why {}", "what's wrong with {}?", "please mute {} for an hour"])
def test_a_hidden_app_looks_like_an_absent_one(bot, form, hidden, absent):
    one, other = (json.dumps(problem_message(bot.hear(form.format(name)).told).blocks) for name in (hidden, absent))
    assert one.replace(hidden, absent) == other


@pytest.mark.parametrize(
    ("text", "thread", "lists"),
    [
        ("why ledger", "", []),
        ("ledger", "", []),
        ("why is ledger stuck?", "", []),
        ("logs ledger bookkeeper previous", "", []),
        ("fix ledger rollback", "", []),
        ("rollback ledger to 1.4.0", "", []),
        ("is it fixed now?", "ledger", []),
        ("thanks!", "", []),
        ("why legder", "", ["short"]),
        ("what's wrong with ledger", "", ["short"]),
    ],
)
def test_apps_are_listed_only_when_needed(bot, text, thread, lists):
    assert bot.hear(text, thread).told is None
    assert bot.instance.lists == lists


def test_a_name_that_is_close_to_an_apps_needs_no_full_list(bot):
    assert bot.hear("why ledger22").told.remedy == "Did you mean one of these?"
    assert bot.instance.lists == ["short"]


@pytest.mark.parametrize("text", ["why legder", "what's wrong with ledger", "thanks", "mtue ledger"])
def test_a_button_is_never_guessed_at(bot, text):
    heard = bot.hear(text, "ledger", exact=True)
    assert heard.told and not heard.command


@pytest.mark.parametrize(
    ("text", "thread", "label"),
    [
        ("mtue ledger", "", "Mute ledger"),
        ("mute legder 90m", "", "Mute ledger for 90 min"),
        ("mute ledger?", "", "Mute ledger"),
        ("should I mute this for two hours?", "ledger", "Mute ledger for 2 h"),
        ("silence books.example.com for an hour", "", "Mute ledger for 1 h"),
        ("tiles-eu is flapping, mute it", "ledger", "Mute tiles-eu"),
        ("mute the alerts for an hour", "ledger", "Mute alerts for 1 h"),
        ("mute it until tomorrow", "ledger", "Mute ledger"),
        ("please mute staging for a day", "", "Mute staging for 24 h"),
        ("unmtue", "ledger", "Unmute ledger"),
    ],
)
def test_a_doubtful_change_takes_a_button(bot, text, thread, label):
    heard = bot.hear(text, thread)
    assert heard.writes == []
    assert len(bot.hear(buttons(heard)[label], thread, exact=True).writes) == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mute ledger 2", "`2` is no length of time"),
        ("mute orders for an hour", "I have changed nothing"),
        ("mute all apps", "I have changed nothing"),
        ("mute it for a year", "I have changed nothing"),
        ("mute it for 90 days", "30 days at most"),
    ],
)
def test_a_mute_that_is_not_made_says_so(bot, text, words):
    heard = bot.hear(text, "ledger")
    assert words in heard.told.cause and heard.writes == []


def test_asking_what_is_muted_in_a_thread_lists_the_mutes(bot):
    heard = bot.hear("what's muted?", "ledger")
    assert heard.writes == [] and heard.answer_given.report.standing


@pytest.mark.parametrize(
    ("words", "minutes"),
    [
        ("half an hour", 30),
        ("a half hour", 30),
        ("an hour and a half", 90),
        ("one and a half hours", 90),
        ("three quarters of an hour", 45),
        ("a couple of hours", 120),
        ("twenty five minutes", 25),
        ("forty-five mins", 45),
        ("1h30", 90),
        ("1.5 hrs", 90),
        ("2 hours and 15 minutes", 135),
        ("an hour or two", 120),
        ("2 more days", 2880),
    ],
)
def test_lengths_of_time(bot, words, minutes):
    assert bot.hear(f"mute it for {words}", "ledger").writes == [("mute", "ledger", minutes)]


@SEEDED
@given(st.lists(st.sampled_from(["a", "half", "and", "999999999", "0", "weeks", "hour", "of", "2h", "twenty", "1.5"])))
def test_any_length_is_read_without_an_error(words):
    assert all(length >= timedelta() for length in take_lengths("".join(f"{word} " for word in words))[1])


@SEEDED
@given(
    st.lists(st.sampled_from(WORDS) | st.sampled_from(NAMES) | st.text(max_size=6), max_size=9),
    st.sampled_from(["", "ledger"]),
)
def test_any_words_get_a_reply(bot, words, thread):
    heard = bot.hear(" ".join(words), thread)
    assert heard.command or "internal error" not in heard.told.cause


@SEEDED
@given(st.lists(st.sampled_from([*NAMES, "alerts", "this", "mtue", "muted", "unmuted", "silenced", "off", "can you"])))
def test_no_write_without_a_verb_for_it(bot, words):
    assert bot.hear(" ".join(words[:8]), "ledger").writes == []


@SEEDED
@given(
    st.sampled_from(["don't", "never", "why did you", "should I", "did anyone", "I might", "how do I", "if you", "no"]),
    st.sampled_from(["mute", "unmute", "silence", "snooze", "turn off the alerts for", "resume alerts for"]),
    st.sampled_from(["it", "ledger", "this for an hour", "ledger 2h please"]),
    st.sampled_from(["{}", "{}?", "ok, {}", "it is noisy but {}", "{}, thanks"]),
)
def test_no_write_from_a_negation_or_a_question(bot, doubt, verb, what, frame):
    assert bot.hear(frame.format(f"{doubt} {verb} {what}"), "ledger").writes == []


@pytest.mark.parametrize("piece", ["why ", "ledgr ", "mute it for 1h ", "a-", "1 ", "what is ", "orders in the ", ":a"])
def test_the_work_on_a_long_message_is_bounded(bot, piece):
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    sys.setprofile(count)
    try:
        heard = bot.hear((piece * LONGEST_MESSAGE)[:LONGEST_MESSAGE])
    finally:
        sys.setprofile(None)
    assert heard.command or "internal error" not in heard.told.cause
    assert calls < 2_000_000


def test_a_longer_message_is_refused(bot):
    assert "at most" in bot.hear("why " * LONGEST_MESSAGE).told.cause


def test_the_help_names_every_command_and_fits_a_phone():
    text = json.dumps(help_message().blocks, ensure_ascii=False)
    assert [
        word for word in COMMANDS if word != "help" and f"{word}`" not in text and f"/argo {word} " not in text
    ] == []
    assert len(text) < 1000
