"""Where a repository's API is. It follows from the config alone, never from a response."""

from urllib.parse import quote, unquote, urlsplit

from diagnostics.errors import OutOfReachError
from diagnostics.model.git import HostKind
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.text.words import code

HOST_NAMES = {HostKind.GITHUB: "GitHub", HostKind.GITLAB: "GitLab", HostKind.GITEA: "Gitea"}
_API_PATHS = {HostKind.GITHUB: "/api/v3", HostKind.GITLAB: "/api/v4", HostKind.GITEA: "/api/v1"}


def api_root(host: ListedHost, address: str) -> str:
    """The API's address, with no slash at its end."""
    if host.api_url:
        return host.api_url.rstrip("/")
    listed, kind = urlsplit(host.prefix.url), host.prefix.kind
    name = (listed.hostname or "").removeprefix("www.")
    if kind is HostKind.GITHUB and (name == "github.com" or name.endswith(".ghe.com")):
        return f"https://api.{name}"
    # Gitea has no subgroups, so whatever comes before OWNER/NAME is the path that it is served under.
    sub_path = _segments(address)[:-2] if kind is HostKind.GITEA else []
    return "/".join([f"{listed.scheme}://{listed.netloc}", *sub_path]) + _API_PATHS[kind]


def repository_name(host: ListedHost, address: str) -> list[str]:
    """Its owner, any subgroups, and its own name."""
    segments, kind = _segments(address), host.prefix.kind
    if kind is HostKind.GITEA:
        segments = segments[-2:]
    else:
        sub_path = _segments(host.api_url.rstrip("/").removesuffix(_API_PATHS[kind]))
        if segments[: len(sub_path)] == sub_path:
            segments = segments[len(sub_path) :]
    if len(segments) < 2 or (len(segments) > 2 and kind is HostKind.GITHUB):
        raise OutOfReachError(
            f"{code(address)} is not the address of a repository on {HOST_NAMES[kind]}.",
            "Check `kind` and `api_url` under `git` in my config.",
        )
    return [unquote(segment) for segment in segments]


def repository_path(host: ListedHost, address: str) -> str:
    """Its route under the API's root, quoted."""
    name = "/".join(repository_name(host, address))
    return f"/projects/{quote(name, safe='')}" if host.prefix.kind is HostKind.GITLAB else f"/repos/{quote(name)}"


def _segments(address: str) -> list[str]:
    return [segment for segment in urlsplit(address).path.rstrip("/").removesuffix(".git").split("/") if segment]
