"""One clone's place in the cache, and the locks by which threads and processes share it."""

import fcntl
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from diagnostics.deadline import Deadline
from diagnostics.errors import TooSlowError
from diagnostics.sources.git.commands.failures import unusable_cache
from diagnostics.sources.git.commands.program import Guard, run_git

Lock = Literal["writing", "history", "upkeep"]
"""Reading takes none. All that write share `writing`, and what removes files has it alone."""
_POLL_SECONDS = 0.02
_LEFTOVERS = ("new-*", "old-*", "clone.git/**/tmp_*", "clone.git/**/*.lock", "clone.git/objects/pack/*.keep")


@dataclass(frozen=True)
class CloneFolder:
    """Holds `clone.git`, and beside it the few small files that outlast it."""

    path: Path

    @property
    def git_dir(self) -> Path:
        return self.path / "clone.git"

    @property
    def packs(self) -> Path:
        return self.git_dir / "objects/pack"

    @property
    def edition(self) -> str:
        """Tells a clone from the one that replaces it. Empty where there is none."""
        return self.note("clone.git/edition")

    @property
    def size(self) -> int:
        total = 0
        for parent, _, names in os.walk(self.path):
            for name in names:
                with suppress(OSError):
                    total += Path(parent, name).lstat().st_size
        return total

    @property
    def last_used(self) -> float:
        with suppress(OSError):
            return self.path.stat().st_mtime
        return 0

    def mark_used(self) -> None:
        with suppress(OSError):
            os.utime(self.path)

    def note(self, name: str, younger_than: float = float("inf")) -> str:
        with suppress(OSError):
            if time.time() - (self.path / name).stat().st_mtime < younger_than:
                return (self.path / name).read_text(errors="replace")
        return ""

    def write_note(self, name: str, text: str) -> None:
        with cache_errors():
            (self.path / name).write_text(text)

    @contextmanager
    def locked(
        self, name: Lock, deadline: Deadline, guard: Guard = lambda: None, *, shared: bool = False
    ) -> Iterator[None]:
        """Raises TooSlowError if it stays taken. The lock of a process that dies is free at once."""
        with cache_errors():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.mkdir(mode=0o700, exist_ok=True)
            file = (self.path / f"{name}.lock").open("a+")
        with file:
            while not _try_lock(file.fileno(), shared=shared):
                if not deadline.remaining:
                    raise TooSlowError(f"An earlier fetch of this repository did not end within {deadline}.")
                guard()
                time.sleep(_POLL_SECONDS)
            yield

    def create(self, deadline: Deadline) -> None:
        """Unless it exists. It appears whole or not at all. Needs the lock `writing`."""
        if self.git_dir.exists():
            return
        edition = uuid.uuid4().hex
        new = self.path / f"new-{edition}"
        run_git(new, ["init", "--quiet", "--bare", "--template="], deadline)
        self.write_note(f"{new.name}/edition", edition)
        try:
            new.rename(self.git_dir)
        except OSError:
            shutil.rmtree(new, ignore_errors=True)  # Another was first.

    def discard(self, edition: str, deadline: Deadline) -> None:
        """Removes the clone, unless it has been replaced already."""
        if self.edition != edition:
            return
        with self.locked("writing", deadline), cache_errors():
            if self.edition == edition:
                with suppress(FileNotFoundError):
                    self.git_dir.rename(self.path / f"old-{uuid.uuid4().hex}")
                self._remove_leftovers()

    def sweep(self) -> None:
        """Removes what a Git that was killed has left, unless another is at work."""
        with suppress(TooSlowError), self.locked("writing", Deadline(0)), cache_errors():
            self._remove_leftovers()

    def _remove_leftovers(self) -> None:
        for found in [found for pattern in _LEFTOVERS for found in self.path.glob(pattern)]:
            shutil.rmtree(found, ignore_errors=True) if found.is_dir() else found.unlink(missing_ok=True)


@contextmanager
def cache_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unusable_cache(error.strerror or type(error).__name__) from error


def _try_lock(descriptor: int, *, shared: bool) -> bool:
    with cache_errors(), suppress(BlockingIOError):
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        return True
    return False
