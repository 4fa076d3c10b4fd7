"""Chooses the client for a repository's host."""

from collections.abc import Callable

from diagnostics.errors import OutOfReachError
from diagnostics.model.git import HostKind
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.api import HostApi
from diagnostics.sources.git_hosts.gitea import GiteaRepository
from diagnostics.sources.git_hosts.github import GitHubRepository
from diagnostics.sources.git_hosts.gitlab import GitLabRepository

_CLIENTS: dict[HostKind, Callable[[ListedHost, str], HostApi]] = {
    HostKind.GITHUB: GitHubRepository,
    HostKind.GITLAB: GitLabRepository,
    HostKind.GITEA: GiteaRepository,
}


def host_api(host: ListedHost, address: str) -> HostApi | None:
    """None for a plain host. It makes no request, and connections are shared, so there is no need to keep it."""
    if (client := _CLIENTS.get(host.prefix.kind)) is None:
        return None
    if not (listed := host.prefix.address_of(address)):
        raise OutOfReachError("Its repository is not listed under `git` in my config.")
    return client(host, listed)
