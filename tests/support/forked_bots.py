"""Starts `argo-why serve` as a fork of a process that has imported it. The imports are most of a start's CPU time."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle

from tests.support.bot_process import clean_env

_SERVERS = 2
"""Forks share their parent's hash seed, which real replicas do not. So bots that start in a row have different ones."""
_POLL_SECONDS = 0.05


class _ForkServer:
    def __init__(self):
        command, pipe = [sys.executable, "-m", "tests.support.fork_server"], subprocess.PIPE
        self.process = subprocess.Popen(command, env=clean_env(), stdin=pipe, stdout=pipe, text=True)
        self._lock = threading.Lock()

    def ask(self, **request):
        with self._lock:
            print(json.dumps(request), file=self.process.stdin, flush=True)
            return json.loads(self.process.stdout.readline())


class _Fork:
    """What the tests use of `subprocess.Popen`."""

    def __init__(self, server, env, log):
        self._server, self.returncode = server, None
        self.pid = server.ask(env=env, log=log.name)
        self._lock = threading.Lock()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()

    def poll(self):
        with self._lock:
            if self.returncode is None:
                self.returncode = self._server.ask(poll=self.pid)
            return self.returncode

    def wait(self, timeout=float("inf")):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("argo-why serve", timeout)
            time.sleep(_POLL_SECONDS)
        return self.returncode

    def send_signal(self, number):
        # The id stays this process's until `poll` has seen it end.
        with self._lock, suppress(ProcessLookupError):
            if self.returncode is None:
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@contextmanager
def forking():
    """Gives a `launch` for `bot_process.serving`."""
    servers, turns = [], cycle(range(_SERVERS))

    @cache
    def server(_turn):
        servers.append(started := _ForkServer())
        return started

    try:
        yield lambda env, log: _Fork(server(next(turns)), env, log)
    finally:
        for each in servers:
            each.process.communicate()
