"""Foreign text stays text in a pull request and in its commit's message."""

import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from diagnostics.fixes.steps.markdown import JOINER, inert
from diagnostics.fixes.steps.pull_request_text import PullRequestText
from diagnostics.fixes.steps.step import Signature
from diagnostics.text.words import code

THREAD = "https://example.slack.com/archives/C1/p1?thread_ts=1.2&cid=C1"
PIECES = (
    *("@all", "@shop/owners", "closes #1", "Fixes shop/web#12", "resolves !3", "fix GH-4", "Closes SHOP-5", "fixes: "),
    *("closes https://git.example/shop/web/-/issues/6", "\n/merge", "\r/approve", "\n\nSigned-off-by: x"),
    *("[skip ci]", "[ci skip]", "[no ci]", "[skip actions]", "***NO_CI***", "skip-checks: true"),
    *("<img src=x>", "<!--", "[a](https://x.example)", "![a](x)", "https://x.example", "www.x.example", "**", "&#64;a"),
    *("`", "``", "```", "\\", " ", "\u202e", "\u200b", "\x00", "@", "#", "1", "["),
)
ACTS = re.compile(
    r"(?<![a-z0-9])@\w|[#!]\d|\bGH-\d|/issues/\d|\b(close|fixe)s:? +`?SHOP-\d|^\s*/|^Signed-off-by|^skip-checks"
    r"|\[(skip|ci|no) (ci|skip|actions)\]|NO_CI\*|[\x00\u202e\u200b]",
    re.IGNORECASE | re.MULTILINE,
)
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


def body_of(text, approvers="ops (U1)"):
    return text.body(Signature(mark="0123abcd", approvers=approvers, at=datetime.now(UTC)))


@given(hostile, st.booleans())
def test_nothing_in_it_acts_or_becomes_markup(foreign, quoted):
    sentence = f"It says {code(foreign)}{code(foreign)}." if quoted else f"It says {foreign}"
    text = PullRequestText(subject=foreign, cause=sentence, change=sentence, checked=sentence, thread=THREAD)
    body = body_of(text, foreign)
    assert not ACTS.search(f"{body}\nx{text.commit_message}")
    blocks = MarkdownIt("commonmark").parse(body)
    inline = [child for block in blocks for child in block.children or ()]
    assert {block.type for block in blocks} == {"paragraph_open", "inline", "paragraph_close"}
    assert [each.attrs["href"] for each in inline if each.type == "link_open"] == [THREAD]
    assert [each.type for each in inline].count("strong_open") == 4
    assert not {each.type for each in inline} & {"html_inline", "image", "em_open"}
    assert not any(re.search(r"://|\bwww\.", each.content) for each in inline if each.type == "text")


@pytest.mark.parametrize("text", ["registry.example/web@sha256:0f", "spec.containers[web].image", "fixed in 1.4.0"])
def test_ordinary_values_can_still_be_copied(text):
    assert inert(text) == text


def test_a_thread_link_that_could_end_its_markup_is_left_out():
    text = PullRequestText(subject="a", cause="b", change="c", checked="d", thread="https://x.example/a) @all (")
    assert "in Slack." in body_of(text)
    assert JOINER not in body_of(text)
