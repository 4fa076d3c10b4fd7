"""`argo-why wait`: follows one revision until it is live and healthy."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from bot.cli import why
from bot.cli.command import Subcommand, add_format_arguments
from bot.cli.connection import add_connection_arguments, connected
from bot.render import terminal
from bot.render.waiting.formats import print_result, result_as_json, result_as_markdown
from diagnostics.errors import InputError
from diagnostics.text.words import code, span
from diagnostics.waiting.model import checked_revision
from handlers.durations import parse_duration
from handlers.waiting.app_follower import AppFollower
from handlers.waiting.waiter import Waiter


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("app", metavar="APP", help="[INSTANCE:][NAMESPACE/]NAME, or its URL")
    parser.add_argument(
        "--revision", metavar="REV", help="a commit, tag, branch or chart version (default: the newest)"
    )
    parser.add_argument("--timeout", default="10m", metavar="DURATION", help="how long to wait (default: 10m)")
    parser.add_argument("--refresh", action="store_true", help="have Argo CD look at the source now")
    parser.add_argument("--allow-missing", action="store_true", help="also wait for the app to be created")
    add_format_arguments(parser)
    add_connection_arguments(parser)


def _run(arguments: argparse.Namespace) -> int:
    revision = "" if arguments.revision is None else checked_revision(arguments.revision)
    try:
        timeout = parse_duration(arguments.timeout)
    except ValueError as error:
        raise InputError(f"The timeout {code(arguments.timeout, 80)} is wrong: {error}.") from error
    with connected(arguments) as connection, _progress(f"Looking for {code(arguments.app, 80)}") as tell:
        follower = AppFollower(
            connection.instance, arguments.app, revision, refresh=arguments.refresh, deadline=connection.deadline
        )
        result = Waiter(follower, timeout, tell=tell, allow_missing=arguments.allow_missing).wait()
    if arguments.json:
        terminal.print_verbatim(result_as_json(result))
    elif arguments.markdown:
        terminal.print_verbatim(result_as_markdown(result))
    else:
        print_result(result)
    return why.EXIT_STATUS[result.progress.verdict]


@contextmanager
def _progress(first: str) -> Iterator[Callable[[str], None]]:
    """A spinner on a terminal, and otherwise a line for each new state."""
    screen, began = terminal.Screen(stderr=True), time.monotonic()
    with terminal.progress_line(first) as show:
        if sys.stderr.isatty():
            yield show
        else:
            yield lambda line: screen.say(f"[{span(timedelta(seconds=time.monotonic() - began))}] {line}")


COMMAND = Subcommand(
    name="wait",
    help="wait until a revision is live and healthy",
    description="Follow one revision until it is live and healthy. It ends early on a fault that time will not fix.",
    epilog="Exit status: 0 live and healthy, 1 step in, 2 could not tell or wrong use, 3 still waiting at the timeout.",
    add_arguments=_add_arguments,
    run=_run,
    print_error=why.COMMAND.print_error,
    abandons_threads=True,
)
