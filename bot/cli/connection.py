"""What the subcommands that read Argo CD share: the login, the config and the clones."""

import argparse
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta

from bot.app.log_setup import set_up_logging
from bot.cli.command import secrets_of
from bot.config.environment import Env
from bot.config.git_settings import repositories
from bot.config.loader import load_config
from bot.config.schema import AnswersSection
from bot.config.server_choice import environment_for
from bot.config.source_settings import live_instances
from diagnostics.analysis.allowance import DEFAULT_DEADLINE
from diagnostics.deadline import Deadline
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.instance import Instance
from diagnostics.sources.live import LiveInstance
from diagnostics.sources.multi_instance import combined
from diagnostics.text.words import shell

CONNECTION_FLAGS = ("--server", "--argocd-context")


@dataclass(frozen=True)
class Connection:
    """The Argo CDs and the Git repositories that one run may read."""

    instance: Instance
    answers: AnswersSection
    clones: Repositories | None
    stuck_after: timedelta = DEFAULT_DEADLINE
    members: tuple[LiveInstance, ...] = ()

    def close(self) -> None:
        """Ends its connections to Argo CD, for a process that goes on. The clones stay open."""
        for member in self.members:
            member.client.close()

    def deadline(self) -> Deadline:
        """A new one, for one answer."""
        return Deadline(self.answers.deadline.total_seconds())


def add_connection_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("which Argo CD", "By default ARGOCD_SERVER, or else the argocd CLI's login.")
    group.add_argument("--server", default="", metavar="ADDRESS", help="use this Argo CD")
    group.add_argument("--argocd-context", default="", metavar="NAME", help="use this login of the argocd CLI")


def chosen_environment(arguments: argparse.Namespace) -> Env:
    """The environment, as the flags of `add_connection_arguments` change it."""
    return environment_for(os.environ, arguments.server, arguments.argocd_context)


def command_line(arguments: argparse.Namespace, *words: str) -> str:
    """Another command to paste, for the same Argo CD."""
    flags = zip(CONNECTION_FLAGS, (arguments.server, arguments.argocd_context), strict=True)
    return shell("argo-why", *words, *(word for flag, value in flags if value for word in (flag, value)))


@contextmanager
def connected(arguments: argparse.Namespace, *, log_excerpts: bool = True) -> Iterator[Connection]:
    """For a subcommand that has called `add_connection_arguments`."""
    with connector(arguments, log_excerpts=log_excerpts) as connect:
        yield connect()


@contextmanager
def connector(arguments: argparse.Namespace, *, log_excerpts: bool = True) -> Iterator[Callable[[], Connection]]:
    """Gives what connects with the login as it is at that time. All its connections share the clones."""
    config = load_config(os.environ)
    clones = repositories(os.environ, config.git)
    latest: list[LiveInstance] = []
    earlier_secrets: set[str] = set()
    set_up_logging(logging.WARNING, lambda: [*earlier_secrets, *secrets_of(latest)], as_json=arguments.json_log)

    def connect() -> Connection:
        instances = live_instances(
            chosen_environment(arguments),
            log_excerpts=config.answers.log_excerpts and log_excerpts,
            use_cli_login=True,
            parallel_calls=config.answers.parallel_calls,
            repositories=clones,
            context=arguments.argocd_context,
        )
        earlier_secrets.update(secrets_of([*latest, *instances]))
        latest[:] = instances
        return Connection(combined(instances), config.answers, clones, config.watch.stuck_after, tuple(instances))

    with closing(clones) if clones else nullcontext():
        yield connect
