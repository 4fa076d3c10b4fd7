"""The command line: one module for each subcommand, and the list of them.

Every subcommand's module is loaded at each start. So each imports Slack's and Flask's code only when it runs.
"""

import argparse
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from bot.app.log_setup import set_up_logging, wants_json
from bot.cli import causes, check, completion, demo, doctor, mcp, reports, serve, wait, why
from bot.cli.command import COULD_NOT, Subcommand, collect_less_garbage
from bot.cli.shorthand import meant_subcommand, no_such_subcommand, spelled_out
from diagnostics.errors import ArgoWhyError
from diagnostics.text.words import sentences

SUBCOMMANDS = (
    why.COMMAND,
    *reports.COMMANDS,
    check.COMMAND,
    wait.COMMAND,
    causes.COMMAND,
    mcp.COMMAND,
    serve.COMMAND,
    doctor.COMMAND,
    demo.COMMAND,
    completion.COMMAND,
)
log = logging.getLogger(__name__)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parsed(sys.argv[1:] if argv is None else argv)
    command: Subcommand = arguments.command
    if argv is None and command.abandons_threads:
        collect_less_garbage()
    status = _run(command, arguments)
    if argv is None and command.abandons_threads and threading.active_count() > 1:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    return status


def _run(command: Subcommand, arguments: argparse.Namespace) -> int:
    set_up_logging(logging.WARNING)
    try:
        arguments.json_log = command.uses_log_format and wants_json(os.environ)
        set_up_logging(logging.WARNING, as_json=arguments.json_log)
        return command.run(arguments)
    except ArgoWhyError as error:
        if arguments.hint:
            # In place, since its class may add the apps to choose from.
            error.remedy = sentences(error.remedy, arguments.hint)
        command.print_error(error, arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:
        # Python's own exit status for a crash, 1, would read as "intervene".
        cause = f"argo-why failed with the internal error `{type(error).__name__}`."
        log.error("%s", error)
        command.print_error(ArgoWhyError(cause, "Please report this, with the command that you ran."), arguments)
    return COULD_NOT


def _parsed(argv: Sequence[str]) -> argparse.Namespace:
    parser, names = _parser(), [command.name for command in SUBCOMMANDS]
    completion.complete_if_asked(parser)
    words, taken_for_app = spelled_out(argv, names)
    arguments, rest = parser.parse_known_args(words)
    if taken_for_app and rest and not rest[0].startswith("-"):
        parser.error(no_such_subcommand(taken_for_app, names))
    arguments.hint = meant_subcommand(taken_for_app, names)
    if rest:
        parser.error(sentences(f"unrecognized arguments: {' '.join(rest)}", arguments.hint))
    return arguments


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="argo-why",
        description="Names the root cause of a stuck Argo CD deploy.",
        epilog="`argo-why APP` is short for `argo-why why APP`.",
    )
    parser.add_argument("--version", action="version", version=f"argo-why {version('argo-why')}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in SUBCOMMANDS:
        own = subparsers.add_parser(
            command.name, help=command.help, description=command.description, epilog=command.epilog
        )
        command.add_arguments(own)
        own.set_defaults(command=command, json_log=False)
    return parser
