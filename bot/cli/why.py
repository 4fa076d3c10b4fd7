"""`argo-why why`: diagnoses one app, live or from a saved snapshot."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from bot.cli.command import COULD_NOT, Subcommand, add_app_argument, add_format_arguments
from bot.cli.connection import Connection, add_connection_arguments, connected
from bot.cli.reading import collect
from bot.render import as_json, terminal
from bot.render.markdown.diagnosis import diagnosis_as_markdown, problem_as_markdown
from diagnostics import snapshot_file
from diagnostics.engine import diagnose, explain
from diagnostics.errors import ArgoWhyError, InputError
from diagnostics.model.diagnosis import Verdict
from diagnostics.model.snapshot import Outcome, Reading, Snapshot
from diagnostics.sources.git.cache.downloads import FETCH_SECONDS
from diagnostics.text.words import code

EXIT_STATUS = {Verdict.HEALTHY: 0, Verdict.INTERVENE: 1, Verdict.UNKNOWN: COULD_NOT, Verdict.WAIT: 3}


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add_app_argument(parser, optional=True)
    add_format_arguments(parser)
    parser.add_argument("--save", type=Path, metavar="FILE", help="also save the redacted snapshot")
    parser.add_argument("--from", type=Path, metavar="FILE", dest="saved", help="diagnose a saved snapshot instead")
    parser.add_argument("--no-logs", action="store_true", help="read no pod's log")
    add_connection_arguments(parser)


def _run(arguments: argparse.Namespace) -> int:
    if (arguments.app is None) == (arguments.saved is None):
        raise InputError("Give either an app or `--from FILE`.", "For example: `argo-why why my-app`.")
    if arguments.saved:
        return _answer(snapshot_file.load(arguments.saved), arguments)
    with connected(arguments, log_excerpts=not arguments.no_logs) as connection:
        snapshot, clones = _collect(arguments.app, connection), connection.clones
        status = _answer(snapshot, arguments)
        if clones and sys.stdout.isatty() and any(map(_git_was_too_slow, snapshot.readings)):
            with suppress(KeyboardInterrupt), terminal.progress_line("Fetching from Git for next time. Ctrl-C stops"):
                clones.wait(FETCH_SECONDS)
        return status


def _git_was_too_slow(reading: Reading) -> bool:
    return reading.read.topic.traits.through_git and reading.outcome is Outcome.TIMED_OUT


def _answer(snapshot: Snapshot, arguments: argparse.Namespace) -> int:
    diagnosis = diagnose(snapshot)
    if arguments.json:
        terminal.print_verbatim(as_json.diagnosis(diagnosis))
    elif arguments.markdown:
        terminal.print_verbatim(diagnosis_as_markdown(diagnosis))
    else:
        terminal.print_diagnosis(diagnosis)
    if arguments.save:
        # After the answer, so that a bad path does not cost it.
        try:
            snapshot_file.save(snapshot, arguments.save)
        except InputError as error:
            terminal.print_problem(error)
            return COULD_NOT
    return EXIT_STATUS[diagnosis.verdict]


def _collect(app: str, connection: Connection) -> Snapshot:
    with terminal.progress_line(f"Looking for {code(app, 80)}") as show:
        return collect(connection, app, explain, show)


def _print_error(error: ArgoWhyError, arguments: argparse.Namespace) -> None:
    terminal.print_problem(error)
    if arguments.json:
        terminal.print_verbatim(as_json.problem(arguments.app or "", error))
    elif arguments.markdown:
        terminal.print_verbatim(problem_as_markdown(error))


COMMAND = Subcommand(
    name="why",
    help="diagnose one app",
    description="Diagnose one app. `argo-why APP` does the same.",
    epilog="Exit status: 0 healthy, 1 step in, 2 could not diagnose or wrong use, 3 wait.",
    add_arguments=_add_arguments,
    run=_run,
    print_error=_print_error,
    # At its exit Python would wait for a render that is no longer needed, even after Ctrl-C.
    abandons_threads=True,
)
