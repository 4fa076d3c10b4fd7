"""Runs the `git` program: with none of the machine's own settings, and never beyond a deadline."""

import os
import re
import selectors
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Self, cast

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError, SourceError, TooSlowError
from diagnostics.text.quantities import size_in_words

OLDEST_GIT = (2, 32)
"""The first to take its settings from the environment alone."""
MOST_OUTPUT = 32 * 2**20
_MOST_STDERR = 2**16
_POLL_SECONDS = 0.2
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
    "maintenance.auto": "false",
    # Git's defaults suit a workstation, not a pod with 512 MiB.
    "core.deltaBaseCacheLimit": "32m",
    "core.packedGitLimit": "128m",
    "core.packedGitWindowSize": "16m",
    "core.bigFileThreshold": "8m",
    "pack.threads": "1",
    "pack.windowMemory": "32m",
}
_VARIABLES = {
    "HOME": os.devnull,  # Or curl would read ~/.netrc.
    "LC_ALL": "C",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_NO_LAZY_FETCH": "1",
}
Guard = Callable[[], object]
"""Called while Git runs. It stops Git by raising a SourceError."""


class GitFailedError(SourceError):
    """Git ended with an error. Its words are not redacted, and so are no part of the message."""

    def __init__(self, status: int, stderr: str) -> None:
        super().__init__(f"Git ended with status {status}.")
        self.status = status
        self.stderr = stderr


class GitProcess:
    """One running `git` with its helpers, as a context manager that leaves none of them behind.

    Without a `remote.origin.url` among its settings it can reach no host.
    """

    def __init__(
        self,
        folder: Path | None,
        arguments: Sequence[str],
        deadline: Deadline,
        settings: Mapping[str, str] | None = None,
        guard: Guard = lambda: None,
    ) -> None:
        self._deadline, self._guard = deadline, guard
        self._stderr = b""
        self._stopped_by: SourceError | None = None
        self._check()
        try:
            self._process = subprocess.Popen(
                ["git", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=_environment(folder, settings or {}),
                cwd="/",
                start_new_session=True,
            )
        except FileNotFoundError as error:
            raise OutOfReachError("The `git` program is not installed.", "Install it, on my PATH.") from error
        except OSError as error:
            raise SourceError(f"Cannot start `git`: {error.strerror}.") from error
        self._stdin, self.stdout = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._watchdog = threading.Thread(target=self._watch, name="git-watchdog", daemon=True)
        self._watchdog.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process.returncode is None:
            self._kill()
            self._reap()

    def send(self, data: bytes, *, last: bool = False) -> None:
        # If Git has ended, `finish` says why.
        with suppress(BrokenPipeError):
            self._stdin.write(data)
            self._stdin.close() if last else self._stdin.flush()

    def finish(self) -> None:
        """Waits for its end, and raises if it failed or was stopped."""
        status = self._reap()
        if self._stopped_by:
            raise self._stopped_by
        if status:
            raise GitFailedError(status, self._stderr.decode(errors="replace"))

    def _check(self) -> None:
        if not self._deadline.remaining:
            raise TooSlowError(f"Git did not answer within {self._deadline}.")
        self._guard()

    def _watch(self) -> None:
        """Ends when every process of the group has closed stderr."""
        with cast(IO[bytes], self._process.stderr) as stderr, selectors.PollSelector() as selector:
            selector.register(stderr, selectors.EVENT_READ)
            while True:
                if selector.select(min(_POLL_SECONDS, self._deadline.remaining)):
                    if not (chunk := os.read(stderr.fileno(), _MOST_STDERR)):
                        return
                    self._stderr = (self._stderr + chunk)[:_MOST_STDERR]
                try:
                    self._check()
                except SourceError as error:
                    self._stopped_by = error
                    self._kill()
                    return

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def _reap(self) -> int:
        with suppress(BrokenPipeError):
            self._stdin.close()
        self._watchdog.join()
        self.stdout.close()
        status = self._process.wait()
        # In a container the bot is process 1, and inherits the helpers of a Git that was killed.
        with suppress(ChildProcessError):
            while status < 0:
                os.waitpid(-self._process.pid, 0)
        return status


def run_git(
    folder: Path | None,
    arguments: Sequence[str],
    deadline: Deadline,
    *,
    stdin: bytes = b"",
    settings: Mapping[str, str] | None = None,
    guard: Guard = lambda: None,
) -> bytes:
    """For a command that reads all its input before it prints much."""
    with GitProcess(folder, arguments, deadline, settings, guard) as process:
        process.send(stdin, last=True)
        output = process.stdout.read(MOST_OUTPUT + 1)
        if len(output) > MOST_OUTPUT:
            raise SourceError(f"Git's answer is larger than the {size_in_words(MOST_OUTPUT)} that I read.")
        process.finish()
        return output


@cache
def git_version() -> str:
    """Raises OutOfReachError where there is no Git, or one that is too old."""
    found = re.search(rb"(\d+)\.(\d+)[\d.]*", run_git(None, ["version"], Deadline(30)))
    if not found or (int(found[1]), int(found[2])) < OLDEST_GIT:
        raise OutOfReachError("The `git` program is too old.", "Install version {}.{} or newer.".format(*OLDEST_GIT))
    return found[0].decode().rstrip(".")


def _environment(folder: Path | None, settings: Mapping[str, str]) -> dict[str, str]:
    """Settings go in here, since a process's arguments are public and a file would last."""
    every = _SETTINGS | dict(settings)
    variables = _VARIABLES | {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_DIR": str(folder or os.devnull),
        "GIT_ALLOW_PROTOCOL": "http:https" if "remote.origin.url" in settings else "none",
        "GIT_CONFIG_COUNT": str(len(every)),
    }
    for index, (key, value) in enumerate(every.items()):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables
