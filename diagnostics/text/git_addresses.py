"""Whether a repository lies under a listed address."""

import re
from urllib.parse import urlsplit

_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?|ssh)://(?:[^/]*@)?(?P<host>[\w.-]+)(?::(?P<port>\d+))?/|[\w.-]+@(?P<scp_host>[\w.-]+):/?)"
    r"(?P<path>[\w.~%+/-]+)",
    re.ASCII | re.IGNORECASE,
)
_PORTS = {"http": 80, "https": 443}


def address_under(prefix: str, repository: str) -> str:
    """The repository's address with the prefix's own scheme, host and port. Empty if it lies elsewhere.

    A prefix matches by whole path segments, and an SSH address by its host and path alone.
    """
    listed, found = urlsplit(prefix), _ADDRESS.fullmatch(repository.strip())
    if not found or (found["host"] or found["scp_host"]).lower() != listed.hostname:
        return ""
    scheme = (found["scheme"] or "ssh").lower()
    if scheme != "ssh" and int(found["port"] or _PORTS[scheme]) != (listed.port or _PORTS[listed.scheme]):
        return ""
    path, wanted = found["path"].strip("/"), _segments(listed.path)
    if {"", ".", ".."} & set(path.split("/")) or re.search("%(?!20)", path):
        return ""
    return f"{listed.scheme}://{listed.netloc}/{path}" if _segments(path)[: len(wanted)] == wanted else ""


def _segments(path: str) -> list[str]:
    return [segment for segment in path.lower().rstrip("/").removesuffix(".git").split("/") if segment]
