"""The reports for a terminal and as JSON, on recordings."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.render.plain_reports.as_json import report_as_json
from bot.render.plain_reports.size_limit import MOST_CHARACTERS, limited_json
from bot.render.plain_reports.terminal import print_report
from diagnostics.reports.diff import report_diff
from diagnostics.reports.events import report_events
from diagnostics.reports.history import report_history
from diagnostics.reports.logs import report_logs
from diagnostics.text.words import shell
from diagnostics.views.facts import Facts
from tests.support.recordings import NAMES, Edit, recorded


@pytest.mark.parametrize("plan", [report_diff, report_events, report_history, report_logs])
def test_each_report_prints_and_is_json(plan, capsys):
    for name in NAMES[::20]:
        report = plan(Facts(recorded(name)))
        print_report(report, shell)
        assert capsys.readouterr().out.startswith(f"{report.app.label} · ")
        assert json.loads(json.dumps(report_as_json(report)))["app"] == report.app.name


def test_a_log_cannot_style_or_rewrite_the_terminal(capsys):
    snapshot = Edit("crash_with_a_password_in_the_log").log("[bold red]a\x1b[2J\x1b]0;title\x07b").snapshot()
    print_report(report_logs(Facts(snapshot)), shell)
    printed = capsys.readouterr().out
    assert "[bold red]a" in printed and "\x1b" not in printed


@given(st.integers(0, 300), st.integers(0, 30), st.sampled_from([1, 100, 300]), st.sampled_from([1, 90_000]))
def test_an_agent_s_answer_is_bounded_and_says_when_it_was_cut(outer, inner, length, summary):
    body = {"verdict": "wait", "summary": "s" * summary, "causes": [{"evidence": ["é" * length] * inner}] * outer}
    text = limited_json(body)
    answer = json.loads(text)
    assert len(text) <= MOST_CHARACTERS and answer["verdict"] == "wait"
    assert bool(answer.pop("truncated", "")) == (answer != body)
