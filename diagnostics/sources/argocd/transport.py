"""An httpx transport that keeps to one deadline for a whole call, and repeats a read whose connection was closed."""

import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Self

import httpcore
import httpx

from diagnostics.deadline import Deadline
from diagnostics.sources.common.socket_waits import connected_by, time_left

REPEATABLE = "argo_why_repeatable"
"""The extension that marks a request as safe to send twice."""
_CLOSED = (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError)
_MOST_NEW_CONNECTIONS = 2


class Until(float):
    """An httpx timeout that carries a deadline. httpx passes it to each wait, which then takes only the time left."""

    deadline: Deadline

    def __new__(cls, deadline: Deadline) -> Self:
        timeout = super().__new__(cls, deadline.remaining)
        timeout.deadline = deadline
        return timeout


class ArgoTransport(httpx.HTTPTransport):
    """The httpx transport for calls to Argo CD."""

    def __init__(self, *, verify: ssl.SSLContext | bool, limits: httpx.Limits, proxy: str) -> None:
        super().__init__(verify=verify, limits=limits, proxy=proxy or None)
        # httpcore takes a backend, but httpx has no parameter for it.
        self._pool._network_backend = _Backend()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        """A load balancer may have dropped every idle connection, so only tries on new ones are limited."""
        steps: list[str] = []
        request.extensions["trace"] = lambda step, _: steps.append(step)
        while True:
            try:
                return super().handle_request(request)
            except _CLOSED:
                new_connections = steps.count("connection.connect_tcp.started")
                if not request.extensions.get(REPEATABLE) or new_connections >= _MOST_NEW_CONNECTIONS:
                    raise


class _Backend(httpcore.SyncBackend):
    def connect_tcp(self, host: str, port: int, timeout: float | None = None, *args: Any, **kwargs: Any) -> "_Stream":
        connect: Callable[[], httpcore.NetworkStream] = partial(
            super().connect_tcp, host, port, timeout, *args, **kwargs
        )
        try:
            return _Stream(connected_by(timeout.deadline, connect) if isinstance(timeout, Until) else connect())
        except TimeoutError as error:
            raise httpcore.ConnectTimeout(error) from error


class _Stream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream
        self._in_use = threading.RLock()

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        with self._in_use:
            return self._stream.read(max_bytes, self._left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        with self._in_use:
            self._stream.write(buffer, self._left(timeout))

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> "_Stream":
        return _Stream(self._stream.start_tls(ssl_context, server_hostname, self._left(timeout)))

    def close(self) -> None:
        """Wakes a thread that waits on it, and waits for that: OpenSSL would go on using the freed descriptor."""
        with suppress(OSError):
            socket.socket.shutdown(self._stream.get_extra_info("socket"), socket.SHUT_RDWR)
        with self._in_use:
            self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def _left(self, timeout: float | None) -> float | None:
        try:
            return time_left(timeout.deadline) if isinstance(timeout, Until) else timeout
        except TimeoutError as error:
            self.close()
            raise httpcore.TimeoutException(error) from error
