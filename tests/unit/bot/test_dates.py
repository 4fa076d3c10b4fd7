"""Times reach Slack as date tokens, and everything else as plain UTC."""

import json
import re
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.render.block_kit.blocks import Message, button, confirmation, context, section
from bot.render.block_kit.dates import with_date_tokens
from bot.render.block_kit.mrkdwn import clip, escape, link, plain, preformatted
from bot.render.diagnosis.message import render_diagnosis
from diagnostics.engine import diagnose
from diagnostics.model.diagnosis import Diagnosis
from diagnostics.text.words import clock, code
from handlers.commands.question import Question
from tests.support.recordings import recorded

NOW = datetime(2026, 12, 31, 23, 50, tzinfo=UTC)
TIME = clock(NOW, NOW)
MOMENTS = st.integers(0, 2**36).map(lambda seconds: datetime.fromtimestamp(seconds, timezone(timedelta(hours=-9))))


def stamps(text):
    return [int(each) for each in re.findall(r"<!date\^(\d+)\^", text)]


@pytest.mark.parametrize(
    ("ahead", "read_after", "token"),
    [
        (5, 0, "<!date^1798761300^{time}|23:55 UTC>"),
        (20, 0, "<!date^1798762200^{time}|00:10 UTC>"),
        (600, 0, "<!date^1798797000^{time} {date_short_pretty}|01 Jan 09:50 UTC>"),
        (5, 24, "<!date^1798761300^{time} {date_short_pretty}|31 Dec 23:55 UTC>"),
    ],
)
def test_the_day_is_said_when_it_is_far_from_the_rendering(ahead, read_after, token):
    sentence = f"(until {clock(NOW + timedelta(minutes=ahead), NOW)})."
    assert with_date_tokens(sentence, NOW + timedelta(hours=read_after)) == f"(until {token})."


@given(MOMENTS, MOMENTS, MOMENTS)
def test_a_token_names_its_moment_whenever_it_is_written_and_rendered(moment, written, rendered):
    shown = with_date_tokens(f"`a` {clock(moment, written)} `b` {clock(moment, moment)}", rendered)
    assert stamps(shown) == [int(moment.replace(second=0, microsecond=0).timestamp())] * 2
    assert with_date_tokens(shown, written) == shown


@pytest.mark.parametrize(
    "text",
    [
        escape(code(f"failed ` at {TIME}")),
        preformatted(f"one\n``` {TIME}\n", 200),
        f"```\nnever closed\n{TIME}",
        plain(f"alert at {TIME}"),
        link("https://example.com", TIME),
        "Stored by an earlier release, with no day: 13:45 UTC today.",
        "25:61 UTC on 2026-13-45",
    ],
)
def test_what_the_bot_did_not_write_as_a_time_is_left_alone(text):
    assert section(text)["text"]["text"] == text


def test_only_mrkdwn_gets_tokens():
    pressed = button(TIME, "a", confirm=confirmation(TIME, TIME, "Yes", "No"))
    message = Message(TIME, [section(preformatted("x", 50), TIME, accessory=pressed), context(TIME)])
    assert stamps(message.text + json.dumps(message.blocks)) == [NOW.timestamp()] * 3
    assert json.dumps(message.blocks).count(TIME) == 3


def test_no_cut_halves_a_token_or_a_link():
    text = with_date_tokens(f"Until {TIME}, `a` {link('https://example.com', 'b')} and {TIME} and so on.", NOW)
    cuts = [clip(text, limit) for limit in range(12, len(text))]
    assert {(each.count("<"), each.count(">")) for each in cuts} == {(0, 0), (1, 1), (2, 2), (3, 3)}
    assert len(section(f"{TIME} " * 500)["text"]["text"]) <= 3000


def test_a_stored_diagnosis_holds_plain_utc_and_gives_the_same_moment_a_day_later():
    stored = diagnose(recorded("deny_window")).model_dump_json()
    assert " UTC" in stored and "<!date" not in stored
    diagnosis = Diagnosis.model_validate_json(stored)
    messages = render_diagnosis(diagnosis, Question(verb="why", subject="a"), diagnosis.taken_at + timedelta(days=1))
    opens = diagnosis.causes[0].wait_until.replace(second=0, microsecond=0)
    assert opens.timestamp() in stamps(json.dumps([each.blocks for each in messages if each]))
