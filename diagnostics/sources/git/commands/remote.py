"""The only Git commands that reach a host: each to one listed address, with its token, proxy and CA."""

import base64
import os
import ssl
from collections.abc import Sequence
from pathlib import Path

import httpx

from diagnostics.deadline import Deadline
from diagnostics.errors import SourceError
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.common.proxies import proxy_for
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.commands.failures import clone_failure, host_failure, http_status, other_failure
from diagnostics.sources.git.commands.program import GitFailedError, Guard, git_version, run_git
from diagnostics.text.words import code

SILENT_SECONDS = 120
"""A host that sends nothing for this long has hung."""
_MOST_REDIRECTS = 2


class UnservedError(SourceError):
    """The host let Git in, but did not send what it asked for."""

    def __init__(self, stderr: str, redactor: Redactor) -> None:
        super().__init__(other_failure(stderr, redactor).cause)
        self.is_gone = "not our ref" in stderr
        self.only_by_name = any(words in stderr for words in ("unadvertised object", "not valid", "does not exist"))
        """It may have the object, and yet serve only what a branch or tag leads to."""


class GitRemote:
    """One repository on its host."""

    def __init__(self, host: ListedHost, address: str) -> None:
        self.host = host
        self.address = address
        self._moved_to = ""

    def run(
        self,
        folder: Path | None,
        arguments: Sequence[str],
        deadline: Deadline,
        guard: Guard,
        *,
        stdin: bytes = b"",
        with_blobs: bool = True,
    ) -> bytes:
        """The arguments call it `origin`. Git itself follows no redirect, since it would follow any."""
        git_version()
        address, login = self._moved_to or self.address, self._login(deadline)
        self._moved_to = ""
        for _ in range(_MOST_REDIRECTS + 1):
            settings = self._settings(address, login, with_blobs=with_blobs)
            try:
                output = run_git(folder, arguments, deadline, stdin=stdin, settings=settings, guard=guard)
            except GitFailedError as error:
                if not 300 <= http_status(error.stderr) < 400:
                    raise self._failure(error.stderr, login) from None
                address = self._redirect_of(address, login, deadline)
            else:
                self._moved_to = address
                return output
        raise SourceError(f"{code(self.address)} redirects in a circle.", "Check its address.")

    def _login(self, deadline: Deadline) -> str:
        if not (credentials := self.host.credentials):
            return ""
        return base64.b64encode(f"{credentials.username}:{credentials.token(self.address, deadline)}".encode()).decode()

    def _settings(self, address: str, login: str, *, with_blobs: bool) -> dict[str, str]:
        ca_file = self.host.ca_file
        settings = {
            "remote.origin.url": address,
            # Only here is the clone a partial one, so no other command can try to fetch what it lacks.
            "remote.origin.promisor": "" if with_blobs else "true",
            "remote.origin.partialCloneFilter": "" if with_blobs else "blob:none",
            "fetch.unpackLimit": "1",
            "http.followRedirects": "false",
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(SILENT_SECONDS),
            "http.proxy": proxy_for(address),
            "http.extraHeader": login and f"Authorization: Basic {login}",
            "http.sslCAInfo": ca_file or os.environ.get("SSL_CERT_FILE", ""),
            "http.sslCAPath": "" if ca_file else os.environ.get("SSL_CERT_DIR", ""),
        }
        return {key: value for key, value in settings.items() if value}

    def _failure(self, stderr: str, login: str) -> SourceError:
        proxy_login = proxy_for(self.address).partition("://")[2].rpartition("@")[0]
        redactor = Redactor(*self.host.secrets, login, proxy_login)
        known = clone_failure(stderr) or host_failure(stderr, self.host, self.address, redactor)
        return known or UnservedError(stderr, redactor)

    def _redirect_of(self, address: str, login: str, deadline: Deadline) -> str:
        """GitLab redirects an address without `.git`, and most hosts that of a renamed repository."""
        try:
            with (
                httpx.Client(
                    verify=ssl.create_default_context(cafile=self.host.ca_file or None),
                    proxy=proxy_for(address) or None,
                    headers={"User-Agent": f"git/{git_version()}"}
                    | ({"Authorization": f"Basic {login}"} if login else {}),
                    timeout=min(deadline.remaining, 10),
                    trust_env=False,
                ) as client,
                client.stream("GET", f"{address}/info/refs?service=git-upload-pack") as response,
            ):
                target = str(response.next_request.url.copy_with(query=None)) if response.next_request else ""
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError):
            target = ""
        if target.endswith("/info/refs") and (moved := self.host.prefix.address_of(target.removesuffix("/info/refs"))):
            return moved
        raise SourceError(
            f"{code(self.address)} redirects to an address outside its `url` in my config, so I did not follow.",
            "If it has moved, give the app its new address, and list that under `git`.",
        )
