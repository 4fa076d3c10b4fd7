"""Argo CD and Kubernetes behind a bad network: one deadline for a call, a retry for reads, and the proxy in errors."""

import os
import socket
import threading
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest

from diagnostics.deadline import Deadline
from diagnostics.errors import ArgoWhyError, SourceError, TooSlowError
from diagnostics.model.identity import ObjectRef
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.client import ArgoClient
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.kubernetes.client import Kubernetes
from tests.lab import boot, layout
from tests.lab.serving import Handler, serve
from tests.support.ports import free_port
from tests.support.relay import relay

WEB = ObjectRef(cluster="in-cluster", group="apps", kind="Deployment", namespace="shop", name="web")
BODY = b'{"kind": "it came whole"}'
HEADERS = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 1000\r\n\r\n"


@pytest.fixture
def server(bare_lab, stack, monkeypatch):
    """A TLS server with keep-alive, whose `answer` is given each request."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    state = SimpleNamespace(methods=[], answer=lambda request: request.reply(200, BODY))

    class Scripted(Handler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.body()
            state.methods.append(self.command)
            with suppress(OSError):
                state.answer(self)

        def do_PATCH(self):
            self.do_GET()

    started = serve(0, Scripted, tls=True)
    stack.callback(started.server_close)
    stack.callback(started.shutdown)
    state.url = f"https://127.0.0.1:{started.server_port}"
    return state


@pytest.fixture(params=["Argo CD", "Kubernetes"])
def connect(request, server, stack, tmp_path):
    """Makes a client of that server, with a `read` and a `write`."""

    def argo_cd():
        client = ArgoClient(ArgoConnection(url=server.url, token="token", ca_file=str(layout.CERT)))
        stack.callback(client.close)
        return SimpleNamespace(
            read=lambda deadline=None: client.get("/api/v1/x", {}, deadline or Deadline(30)).text("kind"),
            write=lambda: client.send("PATCH", "/api/v1/x", {}, {"a": 1}, Deadline(30), Redactor()),
        )

    def kubernetes():
        (tmp_path / "kubeconfig").write_text(boot.kubeconfig(server.url, "token"))
        cluster = Kubernetes(str(tmp_path / "kubeconfig"))
        stack.callback(cluster.connect().rest_client.pool_manager.clear)
        return SimpleNamespace(
            read=lambda deadline=None: cluster.get(WEB, deadline or Deadline(30)).text("kind"),
            write=lambda: cluster.patch(WEB, {"a": 1}, Deadline(30)),
        )

    return argo_cd if request.param == "Argo CD" else kubernetes


class Hastened(Deadline):
    """A long deadline, of which the server can use up nearly all in no time."""

    def nearly_pass(self):
        self._end = time.monotonic() + 0.3


@pytest.mark.parametrize(
    ("start", "drip"),
    [(HEADERS + b"{", b""), (b"HTTP/1.1 200 OK\r\nX-Slow: ", b"a"), (HEADERS + b"{", b" ")],
    ids=["stalled-body", "dripping-headers", "dripping-body"],
)
def test_what_follows_a_late_start_gets_only_the_time_that_is_left(server, connect, start, drip):
    client, deadline, given_up, outlasted = connect(), Hastened(30), threading.Event(), []

    def slowly(request):
        request.close_connection = True
        deadline.nearly_pass()
        request.wfile.write(start)
        for _ in range(100):
            if given_up.wait(0.1):
                return
            request.wfile.write(drip)
        outlasted.append(True)

    server.answer = slowly
    with pytest.raises(TooSlowError, match="did not answer within 30 s"):
        client.read(deadline)
    given_up.set()
    assert not outlasted
    server.answer = lambda request: request.reply(200, BODY)
    assert client.read() == "it came whole"


def test_a_name_lookup_that_hangs_ends_at_the_deadline(connect, monkeypatch):
    client, given_up, getaddrinfo = connect(), threading.Event(), socket.getaddrinfo
    answered = []

    def hanging(*args, **kwargs):
        answered.append(given_up.wait(10))
        return getaddrinfo(*args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", hanging)
    with pytest.raises(TooSlowError):
        client.read(Deadline(0.2))
    assert answered == []
    given_up.set()


def hang_up(request):
    request.close_connection = True


def test_a_read_is_repeated_though_every_idle_connection_was_dropped(server, connect):
    client, together, used = connect(), threading.Barrier(4), set()

    def once_all_are_here(request):
        used.add(request)
        together.wait(20)
        request.reply(200, BODY)

    server.answer = once_all_are_here
    readers = [threading.Thread(target=client.read) for _ in range(together.parties)]
    for reader in readers:
        reader.start()
    for reader in readers:
        reader.join()
    server.answer = lambda request: hang_up(request) if request in used else request.reply(200, BODY)
    assert client.read() == "it came whole"


def test_a_write_is_never_repeated_and_a_read_only_once(server, connect):
    client, server.answer = connect(), hang_up
    for call in (client.write, client.read):
        with pytest.raises(SourceError, match="Cannot reach"):
            call()
    assert server.methods == ["PATCH", "GET", "GET"]


@pytest.mark.parametrize("form", ["http://ann:s3cr3t@{}", "http://ann:s3/c#r3t@{}/", "ftp://ann:s3cr3t@{}"])
def test_an_error_names_the_proxy_without_its_credentials(connect, monkeypatch, form):
    address = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("HTTPS_PROXY", form.format(address))
    with pytest.raises(ArgoWhyError) as raised:
        connect().read()
    assert f"through the proxy `{address}`" in raised.value.cause
    assert "add `127.0.0.1` to NO_PROXY" in raised.value.remedy
    assert [word for word in ("ann:", "s3", "r3t") if word in str(raised.value)] == []


@pytest.mark.parametrize("exempt", ["127.0.0.1", ".svc, 127.0.0.1", "localhost,*"])
def test_no_proxy_goes_around_it(connect, monkeypatch, exempt):
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", exempt)
    assert connect().read() == "it came whole"


def test_a_call_goes_through_a_working_proxy(connect, stack, monkeypatch):
    tunnels = []

    class Tunnel(Handler):
        def do_CONNECT(self):
            tunnels.append(self.path)
            with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as server:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                relay(self.connection, server)

    proxy = serve(0, Tunnel, tls=False)
    stack.callback(proxy.server_close)
    stack.callback(proxy.shutdown)
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.server_port}")
    client = connect()
    assert (client.read(), client.read(), len(tunnels)) == ("it came whole", "it came whole", 1)


def test_closing_the_client_ends_a_stream_that_another_thread_reads(server, stack):
    """A reader that outlived its socket would take bytes from whichever socket got that descriptor next."""
    reading, test_is_over = threading.Event(), threading.Event()
    stack.callback(test_is_over.set)

    def one_event_and_silence(request):
        request.wfile.write(HEADERS + b"data: {}\n\n")
        test_is_over.wait()

    def follow():
        with suppress(SourceError):
            for _ in client.events("/api/v1/stream/applications", {}):
                reading.set()

    server.answer = one_event_and_silence
    client = ArgoClient(ArgoConnection(url=server.url, token="token", ca_file=str(layout.CERT)))
    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    assert reading.wait(30)
    # Lets it get back to its socket.
    time.sleep(0.2)
    client.close()
    follower.join(20)
    assert not follower.is_alive()
