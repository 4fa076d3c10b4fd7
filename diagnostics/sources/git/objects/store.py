"""The trees and blobs of a clone. An object never changes, so those that were read are kept in memory."""

import re
import threading
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from cachetools import LRUCache

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.sources.git.cache.downloads import Downloads
from diagnostics.sources.git.commands.failures import DamagedCloneError
from diagnostics.sources.git.objects.cat_file import ObjectReader
from diagnostics.text.quantities import size_in_words

MEMORY_BYTES = 48 * 2**20
LARGEST_FILE = 4 * 2**20
LARGEST_READ = 32 * 2**20
_TREE_ENTRY = re.compile(rb"([0-7]{5,6}) ([^\0]{1,4096})\0(.{20})", re.DOTALL)
_OVERHEAD = 300
"""What Python needs for an entry, beyond its data."""


class ObjectMemory:
    """The least recently used goes. Shared by all clones, so each key begins with its clone's folder."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: LRUCache[Hashable, tuple[Any, int]] = LRUCache(MEMORY_BYTES, lambda kept: kept[1])

    def get(self, key: Hashable) -> Any:
        with self._lock:
            return self._kept.get(key, (None, 0))[0]

    def put(self, key: Hashable, value: object, size: int = 0) -> None:
        if size < MEMORY_BYTES // 4:
            with self._lock:
                self._kept[key] = value, size + _OVERHEAD


class GitTree(NamedTuple):
    """A folder."""

    id: str
    entries: Mapping[bytes, tuple[bytes, bytes]]
    """The mode and the binary id, by name."""


@dataclass(frozen=True)
class Objects:
    """One call's access to a clone. With all that it asks for in memory, it starts no process."""

    downloads: Downloads
    memory: ObjectMemory
    reader: ObjectReader
    deadline: Deadline

    def tree(self, name: str) -> GitTree:
        key = (self.downloads.folder, "tree", name)
        tree: GitTree | None = self.memory.get(key)
        if tree is None:
            if (found := self.reader.get(name, LARGEST_FILE)) is None:
                raise DamagedCloneError
            if found.content is None:
                raise SourceError("A folder of the repository has too many files for me to list.")
            entries = {entry: (mode, its_id) for mode, entry, its_id in _TREE_ENTRY.findall(found.content)}
            tree = GitTree(found.id, entries)
            self.memory.put(key, tree, found.size + len(entries) * _OVERHEAD)
        return tree

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes | None]:
        """Those that the clone lacks come in one request. None for one that is too large."""
        found: dict[str, bytes | None] = {}
        if lacking := self._load(dict.fromkeys(ids), found):
            self.downloads.blobs(lacking, self.deadline)
            if self._load(lacking, found):
                raise DamagedCloneError
        return found

    def download(self, ids: Iterable[str]) -> None:
        """Only puts them in the clone, so they need not fit in memory."""
        unknown = [each for each in ids if self.memory.get((self.downloads.folder, "blob", each)) is None]
        if lacking := [each for each in unknown if self._blob(each) is False]:
            self.downloads.blobs(lacking, self.deadline)

    def _load(self, ids: Iterable[str], found: dict[str, bytes | None]) -> list[str]:
        """Gives those that the clone lacks."""
        lacking, size = [], sum(len(blob or b"") for blob in found.values())
        for each in ids:
            if (blob := self._blob(each)) is False:
                lacking.append(each)
                continue
            found[each] = blob
            if (size := size + len(blob or b"")) > LARGEST_READ:
                raise SourceError(f"The app's files are larger than the {size_in_words(LARGEST_READ)} that I read.")
        return lacking

    def _blob(self, its_id: str) -> bytes | Literal[False] | None:
        """False for one that the clone lacks."""
        key = (self.downloads.folder, "blob", its_id)
        content: bytes | None = self.memory.get(key)
        if content is None:
            if (found := self.reader.get(its_id, LARGEST_FILE)) is None:
                return False
            if (content := found.content) is not None:
                self.memory.put(key, content, found.size)
        return content
