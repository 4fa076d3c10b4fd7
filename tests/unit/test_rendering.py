import json

from hypothesis import given
from hypothesis import strategies as st

from bot.demo.standin.block_limits import check_message
from bot.render.answers import render
from bot.render.mrkdwn import clip, escape
from bot.render.notices import private_answer
from diagnostics.diagnosis import Evidence
from diagnostics.engine import diagnose
from diagnostics.words import code
from handlers.questions import Question
from handlers.replies import Answer
from tests.recordings import Edit, recorded

QUESTION = Question(verb="why", subject="a/b")
MARKUP = st.lists(st.sampled_from(["<!channel>", "<a|b>", "`", "```", "&", "*", "x" * 700, " ", "é"])).map("".join)


def messages(diagnosis):
    headline, details = render(Answer(report=diagnosis, question=QUESTION), diagnosis.taken_at)
    return headline, details, private_answer(headline, details, "A reason.", QUESTION)


@given(MARKUP)
def test_foreign_text_stays_text(text):
    edit = Edit("crash_with_a_password_in_the_log").log(f"FATAL {text}")
    edit.readings("commit")[0]["data"].update(message=text, author=text)
    edit.body["application"]["spec"]["destination"]["namespace"] = text
    for message in messages(edit.diagnosis()):
        check_message(message.text, message.blocks)
        assert "<" not in json.dumps([message.text, message.blocks])
        for block in message.blocks:
            words = block.get("text", {}).get("text", "")
            assert words.count("```") % 2 == 0
            assert all(line.count("`") % 2 == 0 for line in words.replace("```", "").splitlines())


@given(MARKUP, st.integers(20, 200))
def test_a_clipped_sentence_is_still_well_formed(text, limit):
    clipped = clip(escape(f"It says {code(text, 5000)}."), limit)
    assert len(clipped) <= limit
    assert clipped.count("`") % 2 == 0
    assert clipped.count("&") == clipped.count(";")


def test_too_many_findings_are_cut_and_counted():
    diagnosis = diagnose(recorded("image_tag_typo"))
    huge = diagnosis.causes[0].model_copy(update={"evidence": (Evidence(source="Log", text="&" * 9000),) * 9})
    _, details, private = messages(diagnosis.model_copy(update={"causes": (huge,) * 300, "unseen": ("A gap.",)}))
    check_message(private.text, private.blocks)
    shown = json.dumps(details.blocks)
    assert f"Cut to fit Slack: {299 - shown.count('*Also*')} more findings" in shown
    assert "A gap." in shown
