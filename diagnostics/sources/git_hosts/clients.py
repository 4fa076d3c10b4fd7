"""Chooses the client for a repository's host."""

from collections.abc import Callable

from diagnostics.errors import OutOfReachError
from diagnostics.model.git import HostKind
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.api import HostApi
from diagnostics.sources.git_hosts.comment_api import CommentApi, GiteaComments, GitHubComments, GitLabComments
from diagnostics.sources.git_hosts.gitea import GiteaRepository
from diagnostics.sources.git_hosts.github import GitHubRepository
from diagnostics.sources.git_hosts.gitlab import GitLabRepository
from diagnostics.text.words import code

_CLIENTS: dict[HostKind, Callable[[ListedHost, str], HostApi]] = {
    HostKind.GITHUB: GitHubRepository,
    HostKind.GITLAB: GitLabRepository,
    HostKind.GITEA: GiteaRepository,
}
_COMMENT_CLIENTS: dict[HostKind, Callable[[ListedHost, str], CommentApi]] = {
    HostKind.GITHUB: GitHubComments,
    HostKind.GITLAB: GitLabComments,
    HostKind.GITEA: GiteaComments,
}


def host_api(host: ListedHost, address: str) -> HostApi | None:
    """None for a plain host. It makes no request, and connections are shared, so there is no need to keep it."""
    if (client := _CLIENTS.get(host.prefix.kind)) is None:
        return None
    return client(host, _listed(host, address))


def comment_api(host: ListedHost, address: str) -> CommentApi:
    """Raises OutOfReachError for an entry that could not comment. It makes no request."""
    entry = f"the entry {code(host.prefix.url)} under `git` in my config"
    if (client := _COMMENT_CLIENTS.get(host.prefix.kind)) is None:
        raise OutOfReachError("A `plain` host takes no comment.", f"Give {entry} a `kind`.")
    if not host.credentials:
        raise OutOfReachError("A comment needs a token.", f"Give {entry} a `token_variable`.")
    return client(host, _listed(host, address))


def _listed(host: ListedHost, address: str) -> str:
    if not (listed := host.prefix.address_of(address)):
        raise OutOfReachError("Its repository is not listed under `git` in my config.")
    return listed
