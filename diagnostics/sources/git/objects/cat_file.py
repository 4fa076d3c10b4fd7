"""Reads any number of objects from a clone with one `git cat-file`."""

from contextlib import ExitStack
from typing import NamedTuple, Self

from diagnostics.deadline import Deadline
from diagnostics.sources.git.cache.folder import CloneFolder
from diagnostics.sources.git.commands.failures import DamagedCloneError
from diagnostics.sources.git.commands.program import GitProcess


class GitObject(NamedTuple):
    """A commit, tree or blob."""

    id: str
    size: int
    content: bytes | None
    """None for one beyond the limit."""


class ObjectReader:
    """A context manager, which starts Git only when it is first asked."""

    def __init__(self, folder: CloneFolder, deadline: Deadline) -> None:
        self._folder, self._deadline = folder, deadline
        self._running = ExitStack()
        self._process: GitProcess | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def get(self, name: str, most_bytes: int) -> GitObject | None:
        """None for one that the clone lacks. `name` is an id, perhaps with `^{tree}`."""
        if self._process is None:
            started = GitProcess(self._folder.git_dir, ["cat-file", "--batch"], self._deadline)
            self._process = self._running.enter_context(started)
        process = self._process
        process.send(f"{name}\n".encode())
        header = process.stdout.readline().split()
        if header[1:] == [b"missing"]:
            return None
        if len(header) == 3:
            found, size = header[0].decode(), int(header[2])
            if size > most_bytes:
                self._stop()
                return GitObject(found, size, None)
            if len(content := process.stdout.read(size + 1)) > size:
                return GitObject(found, size, content[:size])
        process.finish()
        raise DamagedCloneError

    def _stop(self) -> None:
        self._running.close()
        self._process = None
