"""`--markdown`, read back by a Markdown parser."""

import re

from hypothesis import given

from bot.render.markdown.diagnosis import cause_as_markdown
from diagnostics.model.diagnosis import Cause, Evidence
from diagnostics.text.words import code
from tests.support.command_line import run
from tests.support.markdown import PARSER, foreign, shape
from tests.support.recordings import RECORDED, diagnosed


def cause_with(text):
    evidence = (Evidence(source=text, text=text),)
    return Cause(id="crash-loop", summary=f"It says {code(text)}.", detail=text, advice=text, evidence=evidence)


@given(foreign)
def test_foreign_text_adds_no_markup_mention_or_quick_action(text):
    written = cause_as_markdown(cause_with(text))
    assert shape(written) == shape(cause_as_markdown(cause_with("plain")))
    assert not re.search(r"^(/|>>>)", written, re.MULTILINE)
    prose = " ".join(token.content for token in PARSER.parse(written) if token.type == "inline")
    assert not re.search(r"(?<![a-z0-9])@all|#12", prose)


def test_a_patch_can_be_pasted_as_it_is(capsys):
    ran = run(capsys, "why", "--from", str(RECORDED / "namespace_absent.json"), "--markdown")
    patches = [token.content for token in PARSER.parse(ran.out) if token.info == "yaml"]
    assert patches == [patch.to_paste for patch in diagnosed("namespace_absent").causes[0].patches] != []
    assert ran.status == 1 and ran.out.startswith("## 🔴")


def test_an_error_is_markdown_too_and_two_formats_are_refused(capsys):
    ran = run(capsys, "why", "shop", "--markdown")
    assert ran.status == 2 and ran.out.startswith("## ⚪ I can't tell\n\nI have no login")
    assert "not allowed with" in run(capsys, "why", "shop", "--markdown", "--json").err
