"""The folder of clones, which keeps within its size by dropping the least recently used."""

import hashlib
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError, TooSlowError
from diagnostics.sources.git.cache.folder import CloneFolder, cache_errors
from diagnostics.text.git_addresses import repository_key
from diagnostics.text.quantities import size_in_words

_NAME_LENGTH = 20


class OutgrownError(SourceError):
    """A clone has passed its share of the cache."""


@dataclass(frozen=True)
class CloneCache:
    """It touches nothing in its folder but its own clones."""

    path: Path
    most_bytes: int

    @property
    def most_for_one(self) -> int:
        """So that one repository cannot push out all others."""
        return self.most_bytes // 2

    def folder_of(self, address: str) -> CloneFolder:
        return CloneFolder(self.path / hashlib.sha256(repository_key(address).encode()).hexdigest()[:_NAME_LENGTH])

    def check(self) -> None:
        with cache_errors():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.path).close()

    def outgrown(self) -> OutgrownError:
        return OutgrownError(
            f"The repository takes more than the {size_in_words(self.most_for_one)} that I keep of one.",
            "Raise ARGO_WHY_GIT_CACHE_SIZE: one repository may take half of it.",
        )

    def make_room(self, for_clone: CloneFolder) -> None:
        """A clone that is being written stays. One that is being read is fetched again by its reader."""
        sizes = {folder: folder.size for folder in map(CloneFolder, self.path.glob("[0-9a-f]" * _NAME_LENGTH))}
        excess = sum(sizes.values()) - self.most_bytes
        for folder in sorted(sizes.keys() - {for_clone}, key=lambda each: each.last_used):
            if excess > 0 and folder.git_dir.exists():
                with suppress(TooSlowError):
                    folder.discard(folder.edition, Deadline(0))
                    excess -= sizes[folder]
        if excess > 0:
            raise SourceError(
                "My Git cache is full of repositories that I am still fetching.",
                "Try again, or raise ARGO_WHY_GIT_CACHE_SIZE.",
            )


class SizeGuard:
    """Called while one clone grows: makes room for it, and stops it at its limit."""

    def __init__(self, cache: CloneCache, folder: CloneFolder) -> None:
        self._cache, self._folder = cache, folder
        self._room_made_at = folder.size

    def __call__(self) -> None:
        size = self._folder.size
        if size > self._cache.most_for_one:
            raise self._cache.outgrown()
        # Measuring every clone is too slow for each call.
        if size - self._room_made_at > self._cache.most_bytes // 50:
            self._room_made_at = size
            self._cache.make_room(self._folder)
