"""`argo-why status`, `diff`, `history`, `logs` and `events`: Slack's reports, for a terminal or as JSON."""

import argparse
import json
from collections.abc import Callable
from functools import partial

from bot.cli.command import Subcommand, add_app_argument
from bot.cli.connection import add_connection_arguments, command_line, connected
from bot.cli.reading import logs_plan, read_report, read_status
from bot.render import terminal
from diagnostics.errors import ArgoWhyError
from diagnostics.text.words import code
from diagnostics.views.facts import Facts


def _status(arguments: argparse.Namespace) -> object:
    with connected(arguments) as connection, terminal.progress_line("Listing the apps") as show:
        return read_status(connection, arguments.scope, show)


def _diff(arguments: argparse.Namespace) -> object:
    from diagnostics.reports.diff import report_diff

    return _about_app(arguments, report_diff)


def _history(arguments: argparse.Namespace) -> object:
    from diagnostics.reports.history import report_history

    return _about_app(arguments, report_history)


def _events(arguments: argparse.Namespace) -> object:
    from diagnostics.reports.events import report_events

    return _about_app(arguments, report_events)


def _logs(arguments: argparse.Namespace) -> object:
    container = [f"container/{arguments.container}"] if arguments.container else []
    words = [*arguments.words, *container, *["previous"] * arguments.previous]
    return _about_app(arguments, logs_plan(arguments.app, words))


def _about_app(arguments: argparse.Namespace, plan: Callable[[Facts], object]) -> object:
    with connected(arguments) as connection, terminal.progress_line(f"Looking for {code(arguments.app, 80)}") as show:
        return read_report(connection, arguments.app, plan, show)


def _add_scope(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scope", nargs="?", default="", metavar="SCOPE", help="a project, a cluster, an ApplicationSet or an Argo CD"
    )


def _add_log_arguments(parser: argparse.ArgumentParser) -> None:
    add_app_argument(parser)
    parser.add_argument(
        "words", nargs="*", default=[], metavar="WORD", help="[WORKLOAD] [CONTAINER] [previous | current] [more]"
    )
    parser.add_argument("-c", "--container", metavar="NAME", help="this container")
    parser.add_argument("-p", "--previous", action="store_true", help="the run before the last restart")


def _print_error(error: ArgoWhyError, arguments: argparse.Namespace) -> None:
    from bot.render.plain_reports.as_json import error_as_json

    terminal.print_problem(error)
    if arguments.json:
        terminal.print_verbatim(json.dumps(error_as_json(error), indent=2))


def _subcommand(
    name: str,
    help: str,
    read: Callable[[argparse.Namespace], object],
    add_own_arguments: Callable[[argparse.ArgumentParser], None] = add_app_argument,
) -> Subcommand:
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        add_own_arguments(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")
        add_connection_arguments(parser)

    def run(arguments: argparse.Namespace) -> int:
        from bot.render.plain_reports.as_json import report_as_json
        from bot.render.plain_reports.terminal import print_report

        report = read(arguments)
        if arguments.json:
            terminal.print_verbatim(json.dumps(report_as_json(report), indent=2))
        else:
            print_report(report, partial(command_line, arguments))
        return 0

    return Subcommand(
        name=name,
        help=help,
        description=f"{help[0].upper()}{help[1:]}.",
        epilog="Exit status: 0 answered, whatever the answer says; 2 could not answer or wrong use.",
        add_arguments=add_arguments,
        run=run,
        print_error=_print_error,
        abandons_threads=True,
    )


COMMANDS = (
    _subcommand("status", "list the apps that need a look, by cause", _status, _add_scope),
    _subcommand("logs", "show the log of an app's failing container", _logs, _add_log_arguments),
    _subcommand("events", "show an app's Kubernetes events", _events),
    _subcommand("diff", "show how an app differs from Git", _diff),
    _subcommand("history", "show an app's last deploys", _history),
)
