"""`argo-why check`: whether a revision would deploy, before it is synced."""

import argparse
from functools import partial

from bot.cli.command import COULD_NOT, Subcommand, add_format_arguments
from bot.cli.connection import Connection, add_connection_arguments, connected
from bot.render import terminal
from bot.render.check import as_json
from bot.render.check.terminal import print_check
from diagnostics.checks.common.revisions import valid_revision
from diagnostics.errors import ArgoWhyError
from diagnostics.model.check import CheckQuery, CheckRun, Outlook
from diagnostics.reports.check import report_check
from diagnostics.text.words import code
from diagnostics.views.facts import Facts
from handlers.apps.finder import Finder

EXIT_STATUS = {Outlook.WILL_FAIL: 1, Outlook.COULD_NOT_CHECK: COULD_NOT, Outlook.MAY_FAIL: 0, Outlook.NO_FAULT_FOUND: 0}


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("app", metavar="APP", help="[INSTANCE:][NAMESPACE/]NAME, its URL, or a workload's name")
    parser.add_argument("--revision", required=True, metavar="REV", help="a commit, branch, tag or chart's version")
    parser.add_argument("--repo", default="", metavar="URL", help="the repository that has the revision")
    parser.add_argument("--strict", action="store_true", help='exit with 1 for "may fail" too')
    add_format_arguments(parser)
    add_connection_arguments(parser)


def _run(arguments: argparse.Namespace) -> int:
    valid_revision(arguments.revision)
    with connected(arguments, log_excerpts=False) as connection:
        run = _check(arguments, connection)
        if arguments.json:
            terminal.print_verbatim(as_json.check(run))
        else:
            print_check(run)
    return exit_status(run, strict=arguments.strict)


def exit_status(run: CheckRun, *, strict: bool) -> int:
    has_findings = any(report.findings for report in run.reports)
    return EXIT_STATUS[Outlook.WILL_FAIL if strict and has_findings else run.outlook]


def _check(arguments: argparse.Namespace, connection: Connection) -> CheckRun:
    plan = partial(report_check, query=CheckQuery(revision=arguments.revision, repository=arguments.repo))
    deadline = connection.deadline()
    with terminal.progress_line(f"Checking {code(arguments.app, 80)}"):
        snapshot = Finder(connection.instance).find(arguments.app, deadline).collect(plan, deadline)
    return CheckRun(revision=arguments.revision, reports=(plan(Facts(snapshot)),))


def _print_error(error: ArgoWhyError, arguments: argparse.Namespace) -> None:
    terminal.print_problem(error)
    if arguments.json:
        terminal.print_verbatim(as_json.problem(arguments.revision, error))


COMMAND = Subcommand(
    name="check",
    help="say whether a revision would deploy",
    description="Have Argo CD render a revision, and judge it against the live app. It changes nothing.",
    epilog='Exit status: 1 will fail, 2 could not check or wrong use, else 0. --strict makes "may fail" 1 too.',
    add_arguments=_add_arguments,
    run=_run,
    print_error=_print_error,
    abandons_threads=True,
)
