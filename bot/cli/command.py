"""What a subcommand declares, and what several of them share."""

import argparse
import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.render import terminal
from diagnostics.errors import ArgoWhyError
from diagnostics.sources.live import LiveInstance

COULD_NOT = 2
"""The exit status after any error."""
APP_HELP = "[INSTANCE:][NAMESPACE/]NAME, its URL, or a workload's name"
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


@dataclass(frozen=True, kw_only=True)
class Subcommand:
    """One subcommand of `argo-why`."""

    name: str
    help: str
    """Its line in `argo-why --help`."""
    run: Callable[[argparse.Namespace], int]
    """Returns the exit status."""
    description: str | None = None
    epilog: str | None = None
    add_arguments: Callable[[argparse.ArgumentParser], None] = lambda _: None
    print_error: Callable[[ArgoWhyError, argparse.Namespace], None] = lambda error, _: terminal.print_problem(error)
    uses_log_format: bool = True
    """Whether the configured log format applies, so that a wrong one is an error."""
    abandons_threads: bool = False
    """Whether the process exits without waiting for its other threads."""


def add_app_argument(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument("app", nargs="?" if optional else None, metavar="APP", help=APP_HELP)


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    formats = parser.add_mutually_exclusive_group()
    formats.add_argument("--json", action="store_true", help="print JSON")
    formats.add_argument("--markdown", action="store_true", help="print Markdown for GitHub, GitLab or Gitea")


def secrets_of(instances: Sequence[LiveInstance]) -> list[str]:
    """The credentials to mask in the log."""
    return [secret for instance in instances for secret in instance.secrets]


def collect_less_garbage() -> None:
    """Python's garbage collector would go through every imported module several times while a large app is parsed."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
