"""`argo-why check`: whether a revision would deploy, before it is synced."""

import argparse

from bot.cli.command import COULD_NOT, Subcommand, add_app_argument, add_format_arguments
from bot.cli.comment_arguments import add_comment_arguments
from bot.cli.connection import add_connection_arguments, connected
from bot.cli.reading import read_check
from bot.render import terminal
from diagnostics.errors import ArgoWhyError
from diagnostics.model.check import CheckRequest, CheckRun, Outlook

EXIT_STATUS = {Outlook.WILL_FAIL: 1, Outlook.COULD_NOT_CHECK: COULD_NOT, Outlook.MAY_FAIL: 0, Outlook.NO_FAULT_FOUND: 0}


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add_app_argument(parser, optional=True)
    parser.add_argument("--revision", required=True, metavar="REV", help="a commit, branch, tag or chart's version")
    parser.add_argument(
        "--repo", default="", metavar="URL", help="its repository; without APP, check all that it changes"
    )
    parser.add_argument(
        "--base", default="", metavar="BRANCH", help="without APP: the branch that it is for, if not the default one"
    )
    parser.add_argument("--strict", action="store_true", help='exit with 1 for "may fail" too')
    add_format_arguments(parser)
    add_comment_arguments(parser)
    add_connection_arguments(parser)


def _run(arguments: argparse.Namespace) -> int:
    from bot.cli.check_comment import with_comment

    return with_comment(_answer, arguments)


def _answer(arguments: argparse.Namespace) -> tuple[CheckRun, int]:
    from bot.render.check import as_json
    from bot.render.check.terminal import print_check
    from bot.render.markdown.check import check_as_markdown
    from handlers.checking.requests import valid_request

    request = valid_request(
        CheckRequest(
            revision=arguments.revision, app=arguments.app or "", repository=arguments.repo, base=arguments.base
        )
    )
    with connected(arguments, log_excerpts=False) as connection, terminal.progress_line("Looking for apps") as show:
        run = read_check(connection, request, show)
    if arguments.json:
        terminal.print_verbatim(as_json.check(run))
    elif arguments.markdown:
        terminal.print_verbatim(check_as_markdown(run, strict=arguments.strict))
    else:
        print_check(run)
    return run, exit_status(run, strict=arguments.strict)


def exit_status(run: CheckRun, *, strict: bool) -> int:
    has_findings = any(report.findings for report in run.reports)
    return EXIT_STATUS[Outlook.WILL_FAIL if strict and has_findings else run.outlook]


def _print_error(error: ArgoWhyError, arguments: argparse.Namespace) -> None:
    from bot.render.check import as_json
    from bot.render.markdown.check import check_problem_as_markdown

    terminal.print_problem(error)
    if arguments.json:
        terminal.print_verbatim(as_json.problem(arguments.revision, error))
    elif arguments.markdown:
        terminal.print_verbatim(check_problem_as_markdown(arguments.revision, error))


COMMAND = Subcommand(
    name="check",
    help="say whether a revision would deploy",
    description="Have Argo CD render a revision, and judge it against the live apps. It changes nothing.",
    epilog='Exit status: 1 will fail, 2 could not check or wrong use, else 0. --strict makes "may fail" 1 too.',
    add_arguments=_add_arguments,
    run=_run,
    print_error=_print_error,
    abandons_threads=True,
)
