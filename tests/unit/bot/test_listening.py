"""Where the bot listens."""

import errno
import socket
from contextlib import closing

import httpx
import pytest
from flask import Flask

from bot.config.serve_settings import serve_settings
from bot.http.server import HttpServer


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def server(listen=""):
    routes = Flask(__name__)
    routes.add_url_rule("/", "ok", lambda: "ok")
    host, _ = serve_settings({"SLACK_BOT_TOKEN": "a", "SLACK_SIGNING_SECRET": "b", "ARGO_WHY_LISTEN": listen}).listen
    return closing(HttpServer(routes, host, 0))


def answers(host, started):
    try:
        return httpx.get(f"http://{host}:{started.port}/", trust_env=False, timeout=30).text == "ok"
    except httpx.ConnectError:
        return False


@pytest.mark.skipif(not has_ipv6_loopback(), reason="This machine has no IPv6.")
@pytest.mark.parametrize(
    ("listen", "ipv4", "ipv6"),
    [
        ("", True, True),
        (":3000", True, True),
        ("[::]:3000", True, True),
        ("0.0.0.0:3000", True, False),
        ("[::1]:3000", False, True),
    ],
)
def test_it_listens_on_ipv6_too_unless_an_address_is_named(listen, ipv4, ipv6):
    with server(listen) as started:
        assert (answers("127.0.0.1", started), answers("[::1]", started)) == (ipv4, ipv6)


def test_it_starts_on_a_host_without_ipv6(monkeypatch):
    create = socket.socket.__init__

    def without_ipv6(sock, family=-1, *args, **kwargs):
        if family == socket.AF_INET6:
            raise OSError(errno.EAFNOSUPPORT, "Address family not supported by protocol")
        create(sock, family, *args, **kwargs)

    monkeypatch.setattr(socket.socket, "__init__", without_ipv6)
    with server() as started:
        assert answers("127.0.0.1", started)


def test_closing_writes_to_no_freed_descriptor_if_the_loop_wakes_first(monkeypatch):
    with server() as started:
        trigger = started._server.trigger
        pull = trigger._physical_pull

        def pull_after_a_request_has():
            pull()
            started._thread.join(30)
            pull()

        monkeypatch.setattr(trigger, "_physical_pull", pull_after_a_request_has)
        started.close()
    assert not answers("127.0.0.1", started)
    assert trigger._closed
