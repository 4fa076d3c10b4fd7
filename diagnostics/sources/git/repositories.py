"""The listed repositories, and the cache of their clones."""

import threading
from collections.abc import Sequence
from pathlib import Path

from cachetools import LRUCache

from diagnostics.deadline import Deadline
from diagnostics.errors import OutOfReachError
from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.cache.downloads import Downloads
from diagnostics.sources.git.cache.eviction import CloneCache
from diagnostics.sources.git.clone import Clone
from diagnostics.sources.git.commands.jobs import HostJobs
from diagnostics.sources.git.commands.remote import GitRemote
from diagnostics.sources.git.objects.store import ObjectMemory
from diagnostics.text.git_addresses import repository_key

CACHE_BYTES = 2**30
PARALLEL_FETCHES = 4
"""For each listed host, so that one that hangs holds up no other."""


class Repositories:
    """Gives a clone of each repository that the config lists, and of no other."""

    def __init__(self, hosts: Sequence[ListedHost], cache: Path, most_bytes: int = CACHE_BYTES) -> None:
        self.hosts = sorted(hosts, key=lambda host: len(repository_key(host.prefix.url)), reverse=True)
        self.cache = CloneCache(cache.absolute(), most_bytes)
        self._memory = ObjectMemory()
        self._work = {host.prefix: (HostJobs(), threading.Semaphore(PARALLEL_FETCHES)) for host in hosts}
        self._remotes: LRUCache[str, GitRemote] = LRUCache(1000)
        self._lock = threading.Lock()

    @property
    def prefixes(self) -> tuple[GitPrefix, ...]:
        """The longest first, which is the one that counts."""
        return tuple(host.prefix for host in self.hosts)

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(secret for host in self.hosts for secret in host.secrets)

    def host_of(self, repository: str) -> ListedHost | None:
        return next((host for host in self.hosts if host.prefix.address_of(repository)), None)

    def same(self, one: str, other: str) -> bool:
        """Whether two addresses name one listed repository."""
        host = self.host_of(one)
        return bool(host and len({repository_key(host.prefix.address_of(each)) for each in (one, other)}) == 1)

    def open(self, repository: str, deadline: Deadline) -> Clone:
        """Nothing is fetched until the clone is asked for it."""
        if (host := self.host_of(repository)) is None:
            raise OutOfReachError("Its repository is not listed under `git` in my config.")
        address = host.prefix.address_of(repository)
        with self._lock:
            remote = self._remotes.setdefault(address, GitRemote(host, address))
        folder = self.cache.folder_of(address)
        folder.mark_used()
        return Clone(Downloads(remote, folder, self.cache, *self._work[host.prefix]), self._memory, deadline)

    def check_cache(self) -> None:
        """Raises SourceError unless its folder can be made and written to."""
        self.cache.check()

    def wait(self, seconds: float) -> bool:
        """Whether all fetches and upkeep have ended."""
        return all(jobs.wait(seconds) for jobs, _ in self._work.values())

    def close(self) -> None:
        """Stops what is still being fetched. Git runs in a session of its own, and would outlive the bot."""
        for jobs, _ in self._work.values():
            jobs.close()
