"""A GitHub App, which gets a short-lived token for each repository."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import quote

import jwt

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, InputError
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.addresses import api_root, repository_name
from diagnostics.sources.git_hosts.failures import CallPurpose, TokenRejectedError
from diagnostics.sources.git_hosts.rest import RestClient
from diagnostics.text.words import code

LIFETIME = 3600
"""Of every installation token. It is counted from the request, since our clock may differ from GitHub's."""
RENEWED_BEFORE = 600
_TO_COMMENT = {"contents": "read", "pull_requests": "write", "statuses": "write"}
_SIGNING_IN = CallPurpose("get a token for the App", "the App to be installed on the repository, and not suspended")


@dataclass(frozen=True)
class _Grant:
    token: str = field(repr=False)
    permissions: Mapping[str, str]
    ends: float


def check_private_key(pem: str) -> None:
    """Raises InputError unless it can sign."""
    _signed("", 0, pem)


class GitHubApp:
    """`Credentials` whose tokens reach one repository each, with only the permissions that the bot uses."""

    username = "x-access-token"

    def __init__(
        self,
        host: ListedHost,
        app_id: str,
        private_key: Callable[[], str],
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._host = host
        self._app_id = app_id
        self._private_key = private_key
        self._clock = clock
        self._usual = dict.fromkeys(("contents", "pull_requests"), "write" if host.prefix.pull_requests else "read")
        self._grants: dict[tuple[str, ...], _Grant] = {}
        self._issued: tuple[_Grant, ...] = ()
        self._locks: dict[str, threading.Lock] = {}
        self._recording = threading.Lock()

    @property
    def secrets(self) -> tuple[str, ...]:
        return tuple(grant.token for grant in self._issued)

    def token(self, address: str, deadline: Deadline) -> str:
        return self._grant(address, self._usual, deadline).token

    def commenting_token(self, address: str, deadline: Deadline) -> str:
        """One that may comment and set a status, and may not push."""
        return self._grant(address, _TO_COMMENT, deadline).token

    def permissions(self, address: str, deadline: Deadline) -> Mapping[str, str]:
        """Those of the repository's token, such as `contents: write`."""
        return self._grant(address, self._usual, deadline).permissions

    def forget(self, token: str) -> None:
        """For one that was revoked, or lacks a permission that the App may have been given since."""
        with self._recording:
            self._grants = {name: grant for name, grant in self._grants.items() if grant.token != token}

    def _grant(self, address: str, levels: Mapping[str, str], deadline: Deadline) -> _Grant:
        name = "/".join(repository_name(self._host, address)).lower()
        rest = RestClient(replace(self._host, credentials=self), api_root(self._host, address), self._proof)
        lock = self._locks.setdefault(name, threading.Lock())
        if not lock.acquire(timeout=deadline.remaining):
            raise rest.failures.too_slow(deadline)
        key = (name, *levels)
        try:
            if (grant := self._grants.get(key)) and grant.ends - self._clock() > RENEWED_BEFORE:
                return grant
            grant = self._requested(rest, name, levels, deadline)
            with self._recording:
                self._grants[key] = grant
                self._issued = (*(each for each in self._issued if each.ends > self._clock()), grant)
            return grant
        finally:
            lock.release()

    def _requested(self, rest: RestClient, name: str, levels: Mapping[str, str], deadline: Deadline) -> _Grant:
        began = self._clock()
        try:
            installation = rest.get(f"/repos/{quote(name)}/installation", _SIGNING_IN, deadline).body
        except AbsentError as error:
            raise DeniedError(
                f"My GitHub App is not installed on {code(name)}.", "Add the repository in the App's installation."
            ) from error
        except TokenRejectedError as error:
            raise TokenRejectedError(error.cause, "Check `app_id`, its private key, and my machine's clock.") from error
        # Asking for more than the installation has would fail, even for a read.
        held = installation.mapping("permissions")
        wanted = {each: level if held[each] == "write" else "read" for each, level in levels.items() if each in held}
        body = {"repositories": [name.partition("/")[2]], "permissions": {"metadata": "read", **wanted}}
        path = f"/app/installations/{quote(installation.text('id'), safe='')}/access_tokens"
        issued = rest.post(path, body, _SIGNING_IN, deadline)
        token = issued.text("token")
        if not (token and token.isascii() and token.isprintable()):
            raise rest.failures.not_its_api()
        return _Grant(token, issued.mapping("permissions"), began + LIFETIME)

    def _proof(self, deadline: Deadline) -> str:
        """The same one for a minute, since loading a key is slow."""
        return _signed(self._app_id, int(self._clock()) // 60 * 60, self._private_key())


@lru_cache(maxsize=8)
def _signed(app_id: str, minute: int, pem: str) -> str:
    """GitHub allows ten minutes at most, and advises a start in the past for clocks that differ."""
    claims = {"iss": app_id, "iat": minute - 60, "exp": minute + 300}
    try:
        return jwt.encode(claims, pem, algorithm="RS256")
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise InputError(
            "The GitHub App's key is not an RSA private key in PEM format.",
            "Use the whole `.pem` file from the App's settings, with its line breaks.",
        ) from None
