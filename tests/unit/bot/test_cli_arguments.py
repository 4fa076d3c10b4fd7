"""The shorthand, mistyped subcommands, completion, and what a start imports."""

import subprocess
import sys

import pytest

from bot.cli.shorthand import spelled_out
from tests.lab.layout import PROJECT
from tests.support.bot_process import clean_env
from tests.support.command_line import run, save_logins
from tests.support.doctor import Report


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("shop --json", "why shop --json"),
        ("--json shop", "why --json shop"),
        ("why status", "why status"),
        ("--server a.example status shop", "status --server a.example shop"),
        ("--argocd-context demo shop", "why --argocd-context demo shop"),
        ("--help shop", "--help shop"),
        ("", ""),
    ],
)
def test_an_app_alone_means_why(typed, meant):
    assert spelled_out(typed.split(), ("why", "status", "demo"))[0] == meant.split()


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("histroy shop", "`histroy` is not a command. Did you mean `history`?"),
        ("rollback shop", "`rollback` is not a command. There are `why`, "),
        ("stauts", "I took `stauts` for an app. Did you mean `argo-why status`?"),
        ("help", "Did you mean `argo-why --help`?"),
        ("shop --jsno", "unrecognized arguments: --jsno"),
        ("logs shop a b c", "I take one workload and one container"),
    ],
)
def test_a_slip_gets_a_helpful_error(capsys, typed, words):
    ran = run(capsys, *typed.split())
    assert (ran.status, ran.out) == (2, "") and words in ran.err


def test_a_report_s_error_is_json_too(capsys):
    ran = run(capsys, "events", "shop", "--json")
    assert ran.status == 2 and "argocd login" in ran.json["error"]


def test_mcp_without_its_sdk_says_how_to_install_it(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    ran = run(capsys, "mcp")
    assert (ran.status, ran.out) == (2, "") and "'.[mcp]'" in ran.err


def test_doctor_with_nothing_set_asks_only_for_a_login(capsys):
    ran = run(capsys, "doctor")
    report = Report(ran.status, ran.out)
    assert "`argocd login`" in report.only("Argo CD", "FAIL")
    assert "SLACK_BOT_TOKEN" in report.only("Slack", "?")
    assert ran.status == 1 and "1 failure, in Argo CD." in ran.out


def test_bash_completes_commands_and_contexts(capsys, tmp_path):
    (tmp_path / "argo-why").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m bot "$@"\n')
    (tmp_path / "argo-why").chmod(0o755)
    env = clean_env(PYTHONPATH=PROJECT, **save_logins(tmp_path, prod=("a.example", "a"), staging=("b.example", "b")))
    env["PATH"] = f"{tmp_path}:{env['PATH']}"
    script = (
        run(capsys, "completion", "bash").out
        + """
        for COMP_LINE in "argo-why hi" "argo-why diff --argocd-context st" "argo-why wait shop --ref"; do
            COMP_POINT=${#COMP_LINE}
            $(complete -p argo-why | sed -E 's/.* -F ([^ ]+) .*/\\1/') argo-why
            echo "${COMPREPLY[@]}"
        done
    """
    )
    done = subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["history", "staging", "--refresh"]


def test_a_start_imports_nothing_that_only_another_subcommand_needs():
    program = "import sys, bot.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], cwd=PROJECT, capture_output=True, text=True).stdout.split()
    heavy = {"mcp", "argcomplete", "redis", "flask", "slack_sdk", "handlers.commands", "bot.render.plain_reports"}
    heavy |= {"diagnostics.checks", "bot.render.check", "handlers.checking"}
    assert "bot.cli" in loaded and heavy.intersection(loaded) == set()
