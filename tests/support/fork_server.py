"""python -m tests.support.fork_server: imports the bot once, and forks an `argo-why serve` at each request.

Requests and replies are lines of JSON. `forked_bots.py` is its client.
"""

import json
import os
import signal
import sys
from pathlib import Path

import bot.app.service  # noqa: F401  `serve` would import it only when it runs.
from bot.cli import main


def reply(value):
    os.write(1, f"{json.dumps(value)}\n".encode())


def exit_status(pid):
    ended, status = os.waitpid(pid, os.WNOHANG)
    return os.waitstatus_to_exitcode(status) if ended else None


def serve(env, log):
    os.environ.clear()
    os.environ.update(env)
    with Path(os.devnull).open() as nothing, Path(log).open("a") as output:
        for number, file in enumerate((nothing, output, output)):
            os.dup2(file.fileno(), number)
    sys.argv[1:] = ["serve"]
    return main()


if __name__ == "__main__":
    # After a Ctrl-C the tests still ask how their bots ended. Each bot sets its own handler.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for request in map(json.loads, sys.stdin):
        if "poll" in request:
            reply(exit_status(request["poll"]))
        elif child := os.fork():
            reply(child)
        else:
            sys.exit(serve(**request))
