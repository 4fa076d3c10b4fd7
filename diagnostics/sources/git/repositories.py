"""The listed repositories, and the cache of their clones."""

import hashlib
import threading
from collections.abc import Sequence
from pathlib import Path

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError
from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.listing import ListedHost
from diagnostics.sources.git.program import GitProgram

CACHE_BYTES = 2**30


class Repositories:
    """Gives a clone of each repository that the config lists, and of no other."""

    def __init__(self, hosts: Sequence[ListedHost], cache: Path, most_bytes: int = CACHE_BYTES) -> None:
        self.hosts = sorted(hosts, key=lambda host: len(host.prefix.url), reverse=True)
        self._cache = cache
        self.most_bytes = most_bytes
        self._locks: dict[Path, threading.Lock] = {}

    @property
    def prefixes(self) -> tuple[GitPrefix, ...]:
        """The longest first, which is the one that counts."""
        return tuple(host.prefix for host in self.hosts)

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(secret for host in self.hosts for secret in host.secrets)

    def host_of(self, repository: str) -> ListedHost | None:
        return next((host for host in self.hosts if host.prefix.address_of(repository)), None)

    def open(self, repository: str, deadline: Deadline) -> Clone:
        if (host := self.host_of(repository)) is None:
            raise OutOfReachError("Its repository is not listed under `git` in my config.")
        address = host.prefix.address_of(repository)
        folder = self._cache / hashlib.sha256(address.encode()).hexdigest()[:20]
        clone = Clone(GitProgram(folder, address, host), deadline, self._locks.setdefault(folder, threading.Lock()))
        with clone.fetching:
            if not folder.exists():
                folder.mkdir(parents=True)
                clone.git("init", "--quiet", "--bare", "--template=")
                clone.git("remote", "add", "origin", address)
        return clone
