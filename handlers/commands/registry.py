"""The list of commands. To add one, write a module here that defines `COMMAND`, and name it in `_MODULES`."""

from importlib import import_module

from handlers.commands.command import Command

_MODULES = (
    "why",
    "status",
    "logs",
    "events",
    "diff",
    "history",
    "check",
    "help",
    "fix",
    "rollback",
    "sync",
    "restart",
    "audit",
    "mute",
    "unmute",
)
_DECLARED: list[Command] = [import_module(f"{__package__}.{name}").COMMAND for name in _MODULES]

COMMANDS: dict[str, Command] = {command.verb: command for command in _DECLARED}
"""By word, in the order of the help."""
PLANS = {command.verb: command.plan for command in _DECLARED if command.plan}
"""The pure function behind each command about one app."""


def cued_commands() -> dict[str, Command]:
    """Those that any sentence can ask for."""
    return {word: command for word, command in COMMANDS.items() if not command.is_everyday_word}
