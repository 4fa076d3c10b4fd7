"""`argo-why completion`: prints the script that makes a shell complete `argo-why`, and answers that script."""

import argparse
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from bot.cli.command import Subcommand
from bot.cli.connection import connected
from bot.config.argocd_login import context_names
from bot.render import terminal
from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError
from diagnostics.model.identity import told_apart
from diagnostics.rules import CAUSES

_SECONDS_FOR_APPS = 2


def complete_if_asked(parser: argparse.ArgumentParser) -> None:
    """Exits if it is the shell that asks."""
    if "_ARGCOMPLETE" in os.environ:
        import argcomplete

        logging.disable()
        # It takes any function, though its annotation asks for its own class.
        argcomplete.autocomplete(parser, always_complete_options=False, default_completer=cast(Any, _values))


def _values(prefix: str, action: argparse.Action, parsed_args: argparse.Namespace, **_: Any) -> list[str]:
    from argcomplete.completers import FilesCompleter

    if action.type is Path:
        return list(FilesCompleter()(prefix))
    with suppress(ArgoWhyError):
        if action.dest == "argocd_context":
            return context_names(os.environ)
        if action.dest == "app":
            with connected(parsed_args) as connection:
                apps = connection.instance.app_ids(Deadline(_SECONDS_FOR_APPS))
            return told_apart(apps, brief=True)
    return list(CAUSES) if action.dest == "id" else []


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def _run(arguments: argparse.Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    terminal.print_verbatim(shellcode(["argo-why"], use_defaults=False, shell=arguments.shell))
    return 0


COMMAND = Subcommand(
    name="completion",
    help="print a shell's completion script",
    epilog='For bash or zsh: eval "$(argo-why completion bash)". For fish: argo-why completion fish | source',
    add_arguments=_add_arguments,
    run=_run,
)
