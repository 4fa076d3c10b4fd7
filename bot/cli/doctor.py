"""`argo-why doctor`: checks the set-up."""

import argparse

from bot.cli.command import Subcommand
from bot.cli.connection import add_connection_arguments, chosen_environment


def _run(arguments: argparse.Namespace) -> int:
    from bot.doctor import run_doctor

    has_flag = bool(arguments.server or arguments.argocd_context)
    return run_doctor(chosen_environment(arguments), command_line_only=has_flag, context=arguments.argocd_context)


COMMAND = Subcommand(
    name="doctor",
    help="check the set-up",
    description="Check each connection, permission, channel and setting that `serve` would use. "
    "Without Slack's variables, or with one of the flags, check only what the command line needs.",
    epilog="Exit status: 0 nothing failed, 1 something did.",
    add_arguments=add_connection_arguments,
    run=_run,
    # It reports a wrong format itself, beside its other results.
    uses_log_format=False,
)
