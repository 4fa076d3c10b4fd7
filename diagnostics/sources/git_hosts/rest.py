"""Calls one Git host's REST API: bounded in time and size, with paging and rate limits, and to no other host."""

import base64
import json
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import httpx

from diagnostics.deadline import Deadline
from diagnostics.model.doc import Doc
from diagnostics.model.git import HostKind
from diagnostics.sources.argocd.transport import REPEATABLE, ArgoTransport, Until
from diagnostics.sources.common.proxies import proxy_for
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.failures import CallPurpose, HostFailures, message_of
from diagnostics.sources.git_hosts.rate_limits import RateLimitPauses, seconds_to_wait

MOST_PAGES = 20
MOST_MEGABYTES = 16
_MOST_TRIES = 3
_GITHUB_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_pauses = RateLimitPauses()

Query = Mapping[str, str | int]


@dataclass(frozen=True)
class RestReply:
    """A successful answer. Nothing in it is redacted."""

    body: Doc
    headers: httpx.Headers
    more: bool
    """Whether it is a page that another follows."""


class RestClient:
    """The API at `root`. A path is given already quoted."""

    def __init__(
        self,
        host: ListedHost,
        root: str,
        token: Callable[[Deadline], str],
        on_denied: Callable[[str], None] = lambda token: None,
    ) -> None:
        self.failures = HostFailures(host, root)
        self._host = host
        self._root = root
        self._token = token
        self._on_denied = on_denied

    def get(self, path: str, purpose: CallPurpose, deadline: Deadline, query: Query | None = None) -> RestReply:
        return self._call("GET", path, purpose, deadline, query, None)

    def post(self, path: str, body: Mapping[str, Any], purpose: CallPurpose, deadline: Deadline) -> Doc:
        return self._call("POST", path, purpose, deadline, None, body).body

    def patch(self, path: str, body: Mapping[str, Any], purpose: CallPurpose, deadline: Deadline) -> None:
        self._call("PATCH", path, purpose, deadline, None, body)

    def put(self, path: str, body: Mapping[str, Any], purpose: CallPurpose, deadline: Deadline) -> None:
        self._call("PUT", path, purpose, deadline, None, body)

    def delete(self, path: str, purpose: CallPurpose, deadline: Deadline) -> None:
        self._call("DELETE", path, purpose, deadline, None, None)

    def pages(self, path: str, query: Query, purpose: CallPurpose, deadline: Deadline) -> Iterator[Doc]:
        """The items of each page, as they are needed. Pages are asked for by number, so no link is ever followed."""
        for page in range(1, MOST_PAGES + 1):
            reply = self.get(path, purpose, deadline, {**query, "page": page})
            if not isinstance(reply.body.value, list):
                raise self.failures.not_its_api()
            yield from reply.body.each()
            if not reply.more:
                return
        raise self.failures.too_large(f"{MOST_PAGES} pages")

    def git_status(self, url: str, username: str, deadline: Deadline) -> int:
        """The HTTP status of a read from the listed host's Git server, which takes the token as a password."""
        login = base64.b64encode(f"{username}:{self._token(deadline)}".encode()).decode()
        request = httpx.Request("GET", url, headers={"Authorization": f"Basic {login}", "User-Agent": "git/argo-why"})
        with self._response(request, login, deadline) as response:
            return response.status_code

    def _call(
        self, method: str, path: str, purpose: CallPurpose, deadline: Deadline, query: Query | None, body: object
    ) -> RestReply:
        """A write is sent again only after a rate limit, which proves that it was not made."""
        token = self._token(deadline)
        for _ in range(_MOST_TRIES):
            if pause := _pauses.remaining(self._root, token):
                if pause + 1 > deadline.remaining:
                    break
                time.sleep(pause)
            response, content = self._exchange(self._request(method, path, query, body, token), token, deadline)
            found = _parsed(content)
            if response.is_success:
                if found.value is None and method != "DELETE":
                    raise self.failures.not_its_api(response.status_code)
                more = "next" in response.links or bool(response.headers.get("x-next-page"))
                return RestReply(found, response.headers, more)
            message = message_of(found)
            if (seconds := seconds_to_wait(response, message)) is None:
                if response.status_code in (401, 403):
                    self._on_denied(token)
                raise self.failures.refusal(response, message, purpose, method != "GET", token)
            _pauses.begin(self._root, token, seconds)
        raise self.failures.rate_limited(_pauses.remaining(self._root, token))

    def _request(self, method: str, path: str, query: Query | None, body: object, token: str) -> httpx.Request:
        headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "argo-why"}
        if self._host.prefix.kind is HostKind.GITHUB:
            headers |= _GITHUB_HEADERS
        if token:
            headers["Authorization"] = f"Bearer {token}"
        if body is not None:
            headers["Content-Type"] = "application/json"
        content = None if body is None else json.dumps(body).encode()
        return httpx.Request(method, self._root + path, params=query, headers=headers, content=content)

    def _exchange(self, request: httpx.Request, token: str, deadline: Deadline) -> tuple[httpx.Response, bytes]:
        content = bytearray()
        with self._response(request, token, deadline) as response:
            for chunk in response.iter_raw():
                content += chunk
                if len(content) > MOST_MEGABYTES * 2**20:
                    raise self.failures.too_large(f"{MOST_MEGABYTES} MB")
        return response, bytes(content)

    @contextmanager
    def _response(self, request: httpx.Request, token: str, deadline: Deadline) -> Iterator[httpx.Response]:
        if not deadline.remaining:
            raise self.failures.too_slow(deadline)
        request.extensions |= {"timeout": httpx.Timeout(Until(deadline)).as_dict(), REPEATABLE: request.method == "GET"}
        try:
            with closing(self._transport(str(request.url)).handle_request(request)) as response:
                yield response
        except httpx.TimeoutException as error:
            raise self.failures.too_slow(deadline) from error
        except httpx.HTTPError as error:
            # Not chained: the library's own text may quote a header.
            raise self.failures.unreachable(error, token) from None

    def _transport(self, url: str) -> ArgoTransport:
        try:
            return _shared_transport(self._host.ca_file, proxy_for(url))
        except OSError as error:
            raise self.failures.unusable_ca_file() from error
        except (ValueError, ImportError, httpx.InvalidURL):
            raise self.failures.unusable_proxy() from None


@lru_cache(maxsize=32)
def _shared_transport(ca_file: str, proxy: str) -> ArgoTransport:
    """Used without an httpx client, so that no cookie is kept and no redirect is followed."""
    trust = ssl.create_default_context(cafile=ca_file or None)
    return ArgoTransport(verify=trust, limits=httpx.Limits(max_connections=32), proxy=proxy)


def _parsed(content: bytes) -> Doc:
    try:
        return Doc(json.loads(content))
    except (ValueError, RecursionError):
        return Doc()
