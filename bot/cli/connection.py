"""What the subcommands that read Argo CD share: the login, the config and the clones."""

import argparse
import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass

from bot.app.log_setup import set_up_logging
from bot.cli.command import secrets_of
from bot.config.environment import Env
from bot.config.git_settings import repositories
from bot.config.loader import load_config
from bot.config.schema import AnswersSection
from bot.config.server_choice import environment_for
from bot.config.source_settings import live_instances
from diagnostics.deadline import Deadline
from diagnostics.sources.git.repositories import Repositories
from diagnostics.sources.instance import Instance
from diagnostics.sources.multi_instance import combined


@dataclass(frozen=True)
class Connection:
    """The Argo CDs and the Git repositories that one run may read."""

    instance: Instance
    answers: AnswersSection
    clones: Repositories | None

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


@contextmanager
def connected(arguments: argparse.Namespace, *, log_excerpts: bool = True) -> Iterator[Connection]:
    """For a subcommand that has called `add_connection_arguments`."""
    config = load_config(os.environ)
    clones = repositories(os.environ, config.git)
    with closing(clones) if clones else nullcontext():
        instances = live_instances(
            chosen_environment(arguments),
            log_excerpts=config.answers.log_excerpts and log_excerpts,
            use_cli_login=True,
            parallel_calls=config.answers.parallel_calls,
            repositories=clones,
            context=arguments.argocd_context,
        )
        set_up_logging(logging.WARNING, lambda: secrets_of(instances), as_json=arguments.json_log)
        yield Connection(combined(instances), config.answers, clones)
