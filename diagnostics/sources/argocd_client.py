"""HTTP to Argo CD. Every way in which that can fail is put into words here."""

import json
import ssl
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx
import ijson

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, InputError, RefusedError, SourceError, TooSlowError
from diagnostics.redaction.redactor import Redactor
from diagnostics.views.doc import Doc
from diagnostics.words import code

Query = Mapping[str, Any]
_CHECK_ADDRESS = "Check that ARGOCD_SERVER is Argo CD's address; behind a login proxy, set ARGOCD_HEADERS."
_LONGEST_SILENCE = 45
_STATUS_OF_GRPC_CODE = {5: 404, 7: 403, 16: 401}


@dataclass(frozen=True, kw_only=True)
class ArgoConnection:
    url: str
    token: str = field(repr=False)
    ca_file: str | None = None
    insecure: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    public_url: str = ""
    renewal: str = "Make a new one with `argocd account generate-token` and set ARGOCD_AUTH_TOKEN."

    @property
    def secrets(self) -> list[str]:
        return [self.token, *(value for value in self.headers.values() if len(value) >= 8)]


class ArgoClient:
    def __init__(self, connection: ArgoConnection) -> None:
        self.connection = connection
        self._where = f"Argo CD at {code(Redactor().text(connection.url))}"
        self._http = httpx.Client(
            base_url=connection.url,
            verify=_trust(connection),
            headers={"Authorization": f"Bearer {connection.token}", **connection.headers},
            limits=httpx.Limits(max_connections=64, max_keepalive_connections=32, keepalive_expiry=50),
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Query, deadline: Deadline, *, redactor: Redactor | None = None) -> Doc:
        body = b"".join(self._chunks(path, query, deadline, redactor))
        return self._parse(body)

    def send(self, method: str, path: str, query: Query, body: Any, deadline: Deadline, redactor: Redactor) -> Doc:
        """Never retried. Argo CD wants a JSON body even with DELETE."""
        return self._parse(b"".join(self._chunks(path, query, deadline, redactor, method, body)))

    def items(self, path: str, query: Query, deadline: Deadline) -> Iterator[Doc]:
        """One by one: Argo CD pages no list, and a large fleet's would not fit in memory."""
        chunks = self._chunks(path, query, deadline, None)
        try:
            found = ijson.items(ijson.from_iter(chunks), "items.item", use_float=True)
            yield from (Doc(item) for item in found if item is not None)
        except ijson.JSONError as error:
            raise self._not_json() from error

    def events(self, path: str, query: Query) -> Iterator[Doc]:
        """Without end. As server-sent events, for their sign of life every 15 s, which gives an empty Doc."""
        headers = {"Accept": "text/event-stream"}
        with (
            self._failures(Deadline(_LONGEST_SILENCE)),
            self._http.stream("GET", path, params=query, headers=headers, timeout=_LONGEST_SILENCE) as response,
        ):
            self._require_success(response, None)
            # Not iter_lines, which also breaks at the Unicode separators that JSON may hold.
            pending = b""
            for chunk in response.iter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    yield self._result(line[5:]) if line.startswith(b"data:") else Doc()

    def stream(self, path: str, query: Query, deadline: Deadline, *, longest: int) -> Iterator[Doc | None]:
        """The results of a streaming call, with None in place of any of more than `longest` bytes."""
        pending, overflowed = b"", False
        for chunk in self._chunks(path, query, deadline, None):
            *lines, pending = (pending + chunk).split(b"\n")
            for line in lines:
                yield None if overflowed else self._result(line)
                overflowed = False
            if len(pending) > longest:
                pending, overflowed = b"", True
        if pending.strip() and not overflowed:
            yield self._result(pending)

    def _result(self, line: bytes) -> Doc:
        item = self._parse(line)
        if error := item["error"]:
            status = error.number("http_code") or _STATUS_OF_GRPC_CODE.get(error.number("code"), 500)
            raise self._refusal(status, error.text("message"), None)
        return item["result"]

    def _chunks(
        self,
        path: str,
        query: Query,
        deadline: Deadline,
        redactor: Redactor | None,
        method: str = "GET",
        body: Any = None,
    ) -> Iterator[bytes]:
        with (
            self._failures(deadline),
            self._http.stream(method, path, params=query, json=body, timeout=deadline.remaining or 0.001) as response,
        ):
            self._require_success(response, redactor)
            for chunk in response.iter_bytes():
                # httpx times each wait by itself, so a slow drip would never end.
                if not deadline.remaining:
                    raise httpx.ReadTimeout("deadline")
                yield chunk

    def _require_success(self, response: httpx.Response, redactor: Redactor | None) -> None:
        if not response.is_success or "html" in response.headers.get("content-type", ""):
            raise self._bad_response(response, redactor)

    @contextmanager
    def _failures(self, deadline: Deadline) -> Iterator[None]:
        try:
            yield
        except httpx.TimeoutException as error:
            raise TooSlowError(
                f"Argo CD did not answer within {deadline}.", "Try again; if it stays slow, look at `argocd-server`."
            ) from error
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error

    def _parse(self, body: bytes) -> Doc:
        try:
            return Doc(json.loads(body))
        except ValueError as error:
            raise self._not_json() from error

    def _not_json(self) -> SourceError:
        return SourceError(f"{self._where} answered with something that is not JSON.", _CHECK_ADDRESS)

    def _bad_response(self, response: httpx.Response, redactor: Redactor | None) -> SourceError:
        status = response.status_code
        if response.is_redirect:
            target = httpx.URL(response.headers["location"]).copy_with(query=None, fragment=None, userinfo=b"")
            return SourceError(f"{self._where} redirects to {code(target)} instead of answering.", _CHECK_ADDRESS)
        try:
            body = Doc(json.loads(response.read()))
        except ValueError:
            body = Doc()
        if body["error"] and (message := body.text("message") or body.text("error.message")):
            return self._refusal(status, message, redactor)
        # A proxy's 403 or 404 says nothing about an app, so it must not pass for Argo CD's own.
        what = "a web page" if "html" in response.headers.get("content-type", "") else "an error"
        remedy = "A proxy in front of it cannot reach it: look at `argocd-server`." if status >= 502 else _CHECK_ADDRESS
        return SourceError(f"{self._where} answered with {what} (HTTP {status}) that is not from its API.", remedy)

    def _refusal(self, status: int, message: str, redactor: Redactor | None) -> SourceError:
        said = code((redactor or Redactor(*self.connection.secrets)).text(message), 300)
        if status == 401:
            problem = "has expired" if "expired" in message else f"was not accepted: {said}"
            return SourceError(f"The Argo CD token {problem}.", self.connection.renewal)
        if status == 403:
            return DeniedError(f"Argo CD refused: {said}.")
        if status == 404:
            return AbsentError(f"Argo CD answered {said}.")
        return RefusedError(f"Argo CD answered {said}.")

    def _unreachable(self, error: httpx.HTTPError) -> SourceError:
        reason = Redactor(*self.connection.secrets).text(str(error)) or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            why = reason.partition("certificate verify failed: ")[2].partition(" (_ssl")[0]
            return SourceError(
                f"The TLS certificate of {self._where} is not trusted: {code(why or reason)}.",
                "Set ARGOCD_CA_FILE to the CA that signed it, and use a host name that the certificate lists.",
            )
        if "WRONG_VERSION_NUMBER" in reason or "RECORD_LAYER_FAILURE" in reason:
            return SourceError(f"{self._where} does not speak TLS.", "Begin ARGOCD_SERVER with `http://`.")
        return SourceError(
            f"Cannot reach {self._where}: {code(reason)}.", "Check ARGOCD_SERVER, and that `argocd-server` is running."
        )


def _trust(connection: ArgoConnection) -> ssl.SSLContext | bool:
    if connection.insecure:
        return False
    try:
        return ssl.create_default_context(cafile=connection.ca_file)
    except OSError as error:
        why = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(
            f"Cannot use the CA file {code(connection.ca_file)}: {why}.", "Correct ARGOCD_CA_FILE."
        ) from error


def embedded(holder: Doc, field: str) -> Doc:
    """Argo CD sends objects as JSON inside JSON."""
    return Doc(json.loads(holder.text(field) or "null"))
