"""What the subcommands that read Argo CD share: the login, the config and the clones."""

import argparse
import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass

from bot.app.log_setup import set_up_logging
from bot.cli.command import secrets_of
from bot.config.git_settings import repositories
from bot.config.loader import load_config
from bot.config.schema import AnswersSection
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


@contextmanager
def connected(arguments: argparse.Namespace, *, log_excerpts: bool = True) -> Iterator[Connection]:
    config = load_config(os.environ)
    clones = repositories(os.environ, config.git)
    with closing(clones) if clones else nullcontext():
        instances = live_instances(
            os.environ,
            log_excerpts=config.answers.log_excerpts and log_excerpts,
            use_cli_login=True,
            parallel_calls=config.answers.parallel_calls,
            repositories=clones,
        )
        set_up_logging(logging.WARNING, lambda: secrets_of(instances), as_json=arguments.json_log)
        yield Connection(combined(instances), config.answers, clones)
