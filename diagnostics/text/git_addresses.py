"""Git addresses: whether one lies under a listed prefix, and whether two name the same repository."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

BRANCH_PREFIX = "argo-why/"
"""The bot writes to no other branch."""
LONGEST_ADDRESS = 1000
_HOST = r"[\w.-]+|\[[\da-f:.]+\]"
_PATH = r"(?P<path>[\w.~%+/-]*)"
_URL = re.compile(
    rf"(?P<scheme>https?|ssh)://(?:[^/\\?#\s]*@)?(?P<host>{_HOST})(?::(?P<port>\d{{1,5}}))?(?:/{_PATH})?",
    re.ASCII | re.IGNORECASE,
)
_SCP = re.compile(rf"(?:ssh://)?[\w.-]+@(?P<host>{_HOST}):{_PATH}", re.ASCII | re.IGNORECASE)
_HARMLESS_ESCAPE = re.compile(r"%(?:20|[89a-f][\da-f])", re.IGNORECASE)
"""A space or a letter beyond ASCII. A server might read any other as a dot or a slash."""
_PORTS = {"http": 80, "https": 443}


class _Address(NamedTuple):
    host: str
    port: int | None
    """None for SSH."""
    segments: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        """Argo CD, too, ignores case and a last `.git`."""
        return [name for name in "/".join(self.segments).lower().removesuffix(".git").split("/") if name]


def address_under(prefix: str, repository: str) -> str:
    """The repository's address, beginning as the prefix does. Empty if it lies elsewhere.

    A prefix matches by whole path segments, and an SSH address by its host and path alone.
    """
    listed, found = _parse(prefix), _parse(repository)
    if not (listed and found and found.segments) or found.host != listed.host or found.port not in (None, listed.port):
        return ""
    names_one_repository = prefix.lower().rstrip("/").endswith(".git")
    if found.names[: len(listed.names)] != listed.names or (names_one_repository and found.names != listed.names):
        return ""
    path = "/".join((*listed.segments, *found.segments[len(listed.segments) :]))
    if found.segments[-1].endswith(".git") and not path.lower().endswith(".git"):
        path += ".git"
    start = urlsplit(prefix.strip())
    return f"{start.scheme}://{start.netloc.rpartition('@')[2]}/{path}"


def repository_key(address: str) -> str:
    """The same for each spelling of an address with a given port. Empty for what is no Git address."""
    found = _parse(address)
    return "/".join([f"{found.host}:{found.port or 'ssh'}", *found.names]) if found else ""


def is_same_repository(one: str, other: str) -> bool:
    """An SSH address matches by its host and path alone. What is no Git address matches only its own spelling."""
    first, second = _parse(one), _parse(other)
    if not (first and second):
        return one.strip().rstrip("/") == other.strip().rstrip("/")
    same_port = first.port == second.port or None in (first.port, second.port)
    return same_port and (first.host, first.names) == (second.host, second.names)


def without_credentials(address: str) -> str:
    """A pipeline's address of its repository may hold a token. SSH keeps its user, which is part of the form."""
    return re.sub(r"(?i)(?<=://)(?:(?<!ssh://)[^/]*|[^/]*:[^/]*)@|[?#].*", "", address.strip())


def _parse(address: str) -> _Address | None:
    address = address.strip()
    found = len(address) <= LONGEST_ADDRESS and (_URL.fullmatch(address) or _SCP.fullmatch(address))
    if not found:
        return None
    path, parts = (found["path"] or "").strip("/"), found.groupdict()
    segments = tuple(path.split("/")) if path else ()
    if any(not segment.strip(".") or segment.startswith("..") for segment in segments):
        return None
    if "%" in _HARMLESS_ESCAPE.sub("", path):
        return None
    usual_port = _PORTS.get(parts.get("scheme", "ssh").lower())
    return _Address(found["host"].lower(), usual_port and int(parts["port"] or usual_port), segments)
