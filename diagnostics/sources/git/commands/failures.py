"""The error for each way in which Git can fail, with its cause and its remedy."""

import re
from urllib.parse import urlsplit

from diagnostics.errors import DeniedError, SourceError, TooSlowError
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.common.proxies import bypass_advice, proxy_for, through
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.text.words import code, quoted_error

_DAMAGE = re.compile(
    r"not a git repository|bad config|is corrupt|packfile |inflate|unable to (?:read|unpack)|Could not read [\da-f]{40}"
    r"|Failed to traverse|bad tree object|bad object refs/|index file|pack index|unresolved delta|commit-graph"
    r"|\.lock': File exists|cannot lock ref|did not send all necessary objects|missing (?:tree|commit) object"
)
_NO_ROOM = re.compile(r"No space left on device|Disk quota exceeded|Read-only file system|Permission denied")
_NO_LOGIN = re.compile(r"could not read Username|Authentication failed")
_NO_REPOSITORY = re.compile(r"repository '[^']*' not found")
_NO_CONNECTION = re.compile(r"unable to access '[^']*': (.*)")
_LONGEST_LINE = 1000


class DamagedCloneError(SourceError):
    """A clone cannot be used as it is, and has to be fetched again."""

    def __init__(
        self,
        cause: str = "My clone of the repository is damaged.",
        remedy: str = "Ask again in a minute, for a new one.",
    ) -> None:
        super().__init__(cause, remedy)


class GitHostError(SourceError):
    """A whole host cannot be used. Its words name no repository."""


def http_status(stderr: str) -> int:
    found = re.search(r"(?:returned error:|RPC failed; HTTP) (\d{3})", _own_words(stderr))
    return int(found[1]) if found else 0


def unusable_cache(reason: str) -> SourceError:
    return SourceError(
        f"I cannot keep Git clones in my cache folder: {reason}.",
        "Set ARGO_WHY_GIT_CACHE to a folder that I may write to, with room for ARGO_WHY_GIT_CACHE_SIZE.",
    )


def clone_failure(stderr: str) -> SourceError | None:
    """For a fault of the clone or its disk."""
    own = _own_words(stderr)
    if "unable to access 'http" in own:
        return None
    if found := _NO_ROOM.search(own):
        return unusable_cache(found[0])
    return DamagedCloneError() if _DAMAGE.search(own) else None


def host_failure(stderr: str, host: ListedHost, address: str, redactor: Redactor) -> SourceError | None:
    """For a host that did not let Git in. None is an AbsentError: hosts deny that a private repository exists."""
    own, status, repository = _own_words(stderr), http_status(stderr), code(address)
    proxy = proxy_for(address)
    where = f"{code(urlsplit(address).netloc)}{through(proxy)}"
    bypass = bypass_advice(address) if proxy else ""
    give_a_token = "If it is private, set a `token_variable` for it under `git` in my config."
    if _NO_LOGIN.search(own) or status == 401:
        if host.credentials:
            return GitHostError(f"{where} did not accept my Git token.", "It may have expired: give me a new one.")
        return DeniedError(f"{where} wants a login for {repository}.", give_a_token)
    if status == 403:
        remedy = "Give my Git token read access to it." if host.credentials else give_a_token
        return DeniedError(f"{where} denied access to {repository} (HTTP 403).", remedy)
    if _NO_REPOSITORY.search(own) or status == 404:
        remedy = "Check its address, and that my Git token may read it." if host.credentials else give_a_token
        return DeniedError(f"{repository} does not exist, or I may not see it.", remedy)
    if status == 429:
        return GitHostError(f"{where} is limiting my requests (HTTP 429).", "Try again in a few minutes.")
    if status >= 500:
        return GitHostError(f"{where} is failing (HTTP {status}).", f"Try again when it is back. {bypass}".strip())
    if "is this a git repository?" in own or "invalid server response" in own:
        return SourceError(f"{repository} does not answer as a Git repository.", "Is a login page in front of it?")
    if "Operation too slow" in own:
        return TooSlowError(f"{where} stopped answering.", "Try again later.")
    if not (found := _NO_CONNECTION.search(own)):
        return None
    reason = code(redactor.text(found[1]))
    if "certificate" in found[1]:
        return GitHostError(
            f"The TLS certificate of {where} is not trusted: {reason}.",
            "Set its `ca_file` under `git` in my config to the CA that signed it.",
        )
    return GitHostError(
        f"Cannot reach {where}: {reason}.", f"Check that it is up, and that no firewall is in the way. {bypass}".strip()
    )


def other_failure(stderr: str, redactor: Redactor) -> SourceError:
    lines = redactor.text(stderr).splitlines()
    said = next((line for line in lines if line.startswith(("fatal:", "error:"))), "".join(lines[-1:]))
    return SourceError(f"Git failed: {quoted_error(said, 200)}." if said else "Git was killed, perhaps for its memory.")


def _own_words(stderr: str) -> str:
    """What the host says is passed on with `remote:` before it, and proves nothing about the clone."""
    lines = (line[:_LONGEST_LINE] for line in stderr.splitlines())
    return "\n".join(line for line in lines if not line.startswith(("remote:", "fatal: remote error:")))
