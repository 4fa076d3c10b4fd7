"""`argo-why serve`: runs the Slack bot until it gets SIGINT or SIGTERM."""

import argparse
import logging
import os
import signal
import sys
import threading
from contextlib import closing, nullcontext

from bot.app.log_setup import set_up_logging
from bot.cli.command import Subcommand, collect_less_garbage, secrets_of
from bot.config.config_file import ConfigFile
from bot.config.git_settings import repositories
from bot.config.schema import Config
from bot.config.serve_settings import serve_settings
from bot.config.source_settings import live_instances
from bot.render import terminal
from diagnostics.errors import ArgoWhyError
from diagnostics.sources.multi_instance import combined

_SECONDS_BETWEEN_THREAD_SWITCHES = 0.001
"""Sending a request takes several turns, and by default each waits 5 ms for a thread that redacts a large app."""
_LAST_THREADS_SECONDS = 3
log = logging.getLogger(__package__)


def _run(arguments: argparse.Namespace) -> int:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    from bot.app.service import Service

    settings, file = serve_settings(os.environ), ConfigFile.named_in(os.environ)
    config = file.load() if file else Config()
    answers, clones = config.answers, repositories(os.environ, config.git)
    instances = live_instances(
        os.environ,
        log_excerpts=answers.log_excerpts,
        parallel_calls=answers.parallel_calls,
        repositories=clones,
    )
    set_up_logging(logging.INFO, lambda: [*settings.secrets, *secrets_of(instances)], as_json=arguments.json_log)
    for instance in instances:
        instance.warm_up()
    collect_less_garbage()
    sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_SWITCHES)
    service = Service(combined(instances), settings, config, file)
    with closing(clones) if clones else nullcontext(), service:
        # A signal that another thread receives does not end this one's wait.
        while not stop.wait(0.5):
            pass
    status = 1 if service.unfinished else 0
    # At its exit, Python waits without limit for every thread of a pool.
    last_resort = threading.Timer(_LAST_THREADS_SECONDS, os._exit, [status])
    last_resort.daemon = True
    last_resort.start()
    return status


def _print_error(error: ArgoWhyError, arguments: argparse.Namespace) -> None:
    if arguments.json_log:
        log.error("%s", error)
    else:
        terminal.print_problem(error)


COMMAND = Subcommand(name="serve", help="run the Slack bot", run=_run, print_error=_print_error)
