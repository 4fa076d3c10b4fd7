"""The HTTP client for Argo CD's API."""

import json
import time
from collections import deque
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

import httpx
import ijson

from diagnostics.deadline import Deadline
from diagnostics.model.doc import Doc
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd import grpc_web
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.argocd.failures import ArgoFailures
from diagnostics.sources.argocd.metrics import CALL_SECONDS, WAITING, counted
from diagnostics.sources.argocd.transport import REPEATABLE, ArgoTransport, Until
from diagnostics.sources.common.call_slots import CallSlots

Query = Mapping[str, Any]
_LONGEST_SILENCE = 45
_PIECE = 16 * 1024
_TIMED_CALLS = 32
_STATUS_OF_GRPC_CODE = {5: 404, 7: 403, 16: 401}


class ArgoClient:
    """An HTTP client for one Argo CD, with a cap on concurrent calls."""

    def __init__(self, connection: ArgoConnection) -> None:
        self.connection = connection
        self._waits: deque[float] = deque(maxlen=_TIMED_CALLS)
        self._failures = ArgoFailures(connection)
        self._slots = slots = CallSlots(connection.parallel_calls)
        WAITING.labels(connection.instance).set_function(lambda: slots.waiting)
        limits = httpx.Limits(max_keepalive_connections=connection.parallel_calls + 1, keepalive_expiry=50)
        try:
            transport = ArgoTransport(verify=connection.trust(), limits=limits, proxy=connection.proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            # Without its cause, which may quote the proxy's password.
            raise self._failures.unusable_proxy() from None
        self._http = httpx.Client(base_url=connection.url, headers=connection.headers, transport=transport)

    @property
    def round_trip_seconds(self) -> float:
        """The shortest wait for a response of late, which is the network's part of every call."""
        return min(self._waits.copy(), default=0.0)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, query: Query, deadline: Deadline, *, redactor: Redactor | None = None) -> Doc:
        body = b"".join(self._chunks(path, query, deadline, redactor))
        return self._parse(body)

    def send(self, method: str, path: str, query: Query, body: Any, deadline: Deadline, redactor: Redactor) -> Doc:
        """Never retried. Argo CD wants a JSON body even with DELETE."""
        return self._parse(b"".join(self._chunks(path, query, deadline, redactor, method, body)))

    def call(self, method: str, message: bytes, deadline: Deadline, redactor: Redactor) -> None:
        """A read over gRPC-Web, of which only the error matters."""
        instance = self.connection.instance
        with counted(instance), self._slots.held(deadline.remaining) as has_turn:
            if not has_turn:
                raise self._failures.no_turn(deadline)
            request = self._http.build_request(
                "POST",
                method,
                content=grpc_web.framed(message),
                headers={"Content-Type": grpc_web.CONTENT_TYPE},
                timeout=Until(deadline),
                extensions={REPEATABLE: True},
            )
            with CALL_SECONDS.labels(instance).time(), self._sent(request, deadline) as response:
                status = grpc_web.status_of(response.headers, response.read())
                if status is None and response.is_server_error:
                    raise self._failures.bad_response(response, redactor)
        if status is None or status[0] == grpc_web.UNIMPLEMENTED:
            raise self._failures.no_grpc_web(response.status_code if status is None else None)
        if status[0]:
            raise self._failures.refusal(_STATUS_OF_GRPC_CODE.get(status[0], 500), status[1], redactor)

    def items(self, path: str, query: Query, deadline: Deadline) -> Iterator[Doc]:
        """The items of a list, one by one: Argo CD paginates no list, and a large fleet's would not fit in memory."""
        try:
            with closing(self._chunks(path, query, deadline, None)) as chunks:
                # One compressed chunk can hold dozens of apps, and building them all at once takes twice as long.
                pieces = (chunk[start : start + _PIECE] for chunk in chunks for start in range(0, len(chunk), _PIECE))
                found = ijson.items(ijson.from_iter(pieces), "items.item", use_float=True)
                yield from (Doc(item) for item in found if item is not None)
        except ijson.JSONError as error:
            raise self._failures.not_json() from error

    def events(self, path: str, query: Query) -> Iterator[Doc]:
        """An endless stream. It uses server-sent events for their heartbeat every 15 s, which gives an empty Doc."""
        request = self._http.build_request(
            "GET", path, params=query, headers={"Accept": "text/event-stream"}, timeout=_LONGEST_SILENCE
        )
        request.extensions[REPEATABLE] = True
        # It takes no slot, since it would never give it back.
        with counted(self.connection.instance), self._response(request, Deadline(_LONGEST_SILENCE), None) as response:
            # Not iter_lines, which also breaks at the Unicode separators that JSON may hold.
            pending = b""
            for chunk in response.iter_bytes():
                *lines, pending = (pending + chunk).split(b"\n")
                for line in lines:
                    yield self._result(line[5:]) if line.startswith(b"data:") else Doc()

    def stream(self, path: str, query: Query, deadline: Deadline, *, longest: int) -> Iterator[Doc | None]:
        """The results of a streaming call, with None in place of any of more than `longest` bytes."""
        pending, overflowed = b"", False
        with closing(self._chunks(path, query, deadline, None)) as chunks:
            for chunk in chunks:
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
            raise self._failures.refusal(status, error.text("message"), None)
        return item["result"]

    def _chunks(
        self,
        path: str,
        query: Query,
        deadline: Deadline,
        redactor: Redactor | None,
        write_method: str = "",
        body: Any = None,
    ) -> Generator[bytes, None, None]:
        instance = self.connection.instance
        with counted(instance), self._slots.held(deadline.remaining) as has_turn:
            if not has_turn:
                raise self._failures.no_turn(deadline)
            request = self._http.build_request(
                write_method or "GET",
                path,
                params=query,
                json=body,
                timeout=Until(deadline),
                extensions={REPEATABLE: not write_method},
            )
            with CALL_SECONDS.labels(instance).time(), self._response(request, deadline, redactor) as response:
                yield from response.iter_bytes()

    @contextmanager
    def _response(
        self, request: httpx.Request, deadline: Deadline, redactor: Redactor | None
    ) -> Iterator[httpx.Response]:
        with self._sent(request, deadline) as response:
            if not response.is_success or "html" in response.headers.get("content-type", ""):
                raise self._failures.bad_response(response, redactor)
            yield response

    @contextmanager
    def _sent(self, request: httpx.Request, deadline: Deadline) -> Iterator[httpx.Response]:
        request.headers.setdefault("Authorization", f"Bearer {self.connection.current_token}")
        sent = time.monotonic()
        try:
            with closing(self._http.send(request, stream=True)) as response:
                self._waits.append(time.monotonic() - sent)
                yield response
        except httpx.TimeoutException as error:
            raise self._failures.too_slow(deadline) from error
        except httpx.HTTPError as error:
            raise self._failures.unreachable(error) from error

    def _parse(self, body: bytes) -> Doc:
        try:
            return Doc(json.loads(body))
        except ValueError as error:
            raise self._failures.not_json() from error


def embedded(holder: Doc, field: str) -> Doc:
    """Argo CD sends objects as JSON inside JSON."""
    return Doc(json.loads(holder.text(field) or "null"))
