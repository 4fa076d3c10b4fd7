"""A proxy in front of the lab's Argo CD or Kubernetes, which counts requests and can misbehave."""

import socket
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import httpx

from tests.lab.clients import UNCOMPRESSED, client
from tests.lab.serving import Handler, serve

_PASSED_BACK = ("Content-Type", "grpc-status", "grpc-message")
DRY_RUN = "/application.ApplicationService/ServerSideDiff"


def is_write(method, path):
    """A server-side diff stores nothing, and is a POST only because all of gRPC is."""
    return method != "GET" and path != DRY_RUN


class Exchange(NamedTuple):
    """A request that was passed on and answered. The times are `time.monotonic`'s."""

    path: str
    start: float
    end: float


class Proxy:
    def __init__(self, upstream, *, keep_alive=False):
        self.paths = []
        self.exchanges = []
        self.connect_delay = 0
        """Seconds to add to each new connection."""
        self._connections = set()
        self.stall = None
        """Requests whose path holds this text wait until `release`."""
        self.delay = {}
        """Seconds to add to each request whose path holds this text. An empty text is in every path."""
        self.page = None
        """(status, body, headers) to answer with instead."""
        self.pages = {}
        """The same, for single paths."""
        self.writes = []
        """The method and route of each write that was passed on."""
        self.before = self.after = lambda method, path: True
        """Called around each request. False drops it, or its answer."""
        self._released = threading.Event()
        self._upstream = client(upstream)
        self._upstream.headers.update(UNCOMPRESSED)
        proxy = self

        class Forward(Handler):
            protocol_version = "HTTP/1.1" if keep_alive else "HTTP/1.0"
            disable_nagle_algorithm = keep_alive

            def handle(self):
                proxy._connections.add(self.connection)
                time.sleep(proxy.connect_delay)
                with suppress(OSError):
                    super().handle()
                proxy._connections.discard(self.connection)

            def do_GET(self):
                with suppress(OSError, RuntimeError, httpx.HTTPError):
                    proxy._handle(self)

            def do_POST(self):
                self.do_GET()

            def do_PATCH(self):
                self.do_GET()

            def do_DELETE(self):
                self.do_GET()

        self._server = serve(0, Forward, tls=True)
        self.address = f"127.0.0.1:{self._server.server_port}"

    def _handle(self, request):
        start = time.monotonic()
        self.paths.append(request.path)
        time.sleep(sum(seconds for text, seconds in self.delay.items() if text in request.path))
        if self.stall is not None and self.stall in request.path:
            self._released.wait(30)
        if page := self.pages.get(request.path, self.page):
            return request.reply(*page)
        method, body = request.command, request.body()
        if not self.before(method, request.path):
            return None
        if is_write(method, request.path):
            self.writes.append((method, request.path.partition("?")[0]))
        headers = {name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers}
        answer = self._upstream.request(method, request.path, content=body, headers=headers)
        if not self.after(method, request.path):
            return None
        self.exchanges.append(Exchange(request.path, start, time.monotonic()))
        kept = {name: answer.headers[name] for name in _PASSED_BACK if name in answer.headers}
        return request.reply(answer.status_code, answer.content, kept)

    def count(self, text):
        return sum(text in path for path in self.paths)

    def opened(self, app):
        """How often this Application was asked for, with or without its namespace."""
        return sum(path.partition("?")[0].endswith(f"/applications/{app}") for path in self.paths)

    def drop_connections(self):
        """As when they have been idle for too long."""
        for connection in list(self._connections):
            with suppress(OSError):
                socket.socket.shutdown(connection, socket.SHUT_RDWR)

    def release(self):
        self._released.set()

    def close(self):
        self.release()
        self._server.shutdown()
        self._server.server_close()
        self._upstream.close()


class StreamingProxy:
    """Passes an answer on while it arrives, but only in blocks of `buffer` bytes until it has ended."""

    def __init__(self, upstream, *, buffer=0):
        self._upstream = forward = client(upstream)

        class Forward(Handler):
            def do_GET(self):
                headers = {name: self.headers[name] for name in ("Authorization", "Accept") if name in self.headers}
                with (
                    suppress(OSError, httpx.HTTPError),
                    forward.stream("GET", self.path, headers=headers, timeout=10) as answer,
                ):
                    self.send_response(answer.status_code)
                    self.send_header("Content-Type", answer.headers["Content-Type"])
                    self.end_headers()
                    for block in answer.iter_bytes(buffer or None):
                        self.wfile.write(block)

        self._server = serve(0, Forward, tls=True)
        self.address = f"127.0.0.1:{self._server.server_port}"

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self._upstream.close()


def act_at(proxy, moment, act):
    """`moment` is (when, the number of writes passed on by then). The request or its answer is dropped."""
    when, writes = moment
    acted = threading.Event()

    def hook(side):
        def call(method, path):
            matches = {
                "reading": side == "before" and method == "GET",
                "sending": side == "before" and is_write(method, path),
                "sent": side == "after" and is_write(method, path),
                "watching": side == "before" and "refresh=normal" in path,
            }
            if acted.is_set() or not matches[when] or len(proxy.writes) != writes:
                return True
            acted.set()
            return act()

        return call

    proxy.before, proxy.after = hook("before"), hook("after")
    return acted
