"""`argo-why mcp`: serves the read-only answers to an agent, over stdio."""

import argparse
from importlib.util import find_spec

from bot.cli.command import Subcommand
from bot.cli.connection import add_connection_arguments, connector
from diagnostics.errors import InputError


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-logs", action="store_true", help="read no pod's log")
    add_connection_arguments(parser)


def _run(arguments: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise InputError(
            "`argo-why mcp` needs the MCP SDK, which is not installed.",
            "Install argo-why with its extra. In its clone: `pipx install --force '.[mcp]'` or "
            "`uv tool install --force '.[mcp]'`.",
        )
    from bot.cli.mcp_tools import mcp_server

    with connector(arguments, log_excerpts=not arguments.no_logs) as connect:
        mcp_server(connect).run("stdio")
    return 0


COMMAND = Subcommand(
    name="mcp",
    help="serve read-only tools to an agent",
    description="Serve read-only tools over the Model Context Protocol, on stdin and stdout. It runs no fix.",
    add_arguments=_add_arguments,
    run=_run,
    abandons_threads=True,
)
