"""A production WSGI server (waitress) on a thread of its own."""

import logging
import socket
import threading
from typing import Any, cast

from flask import Flask
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.server import create_server
from waitress.task import ErrorTask

from diagnostics.errors import InputError
from diagnostics.text.words import code
from handlers import metrics

LARGEST_BODY = 1024 * 1024
_WEBHOOKS = {"/webhooks/alertmanager": "alertmanager", "/webhooks/argocd": "argocd"}
log = logging.getLogger(__name__)


class HttpServer:
    """Serves a Flask app from its construction until `close`."""

    def __init__(self, app: Flask, host: str, port: int, *, threads: int = 8) -> None:
        """An empty host, or `::`, is every address: IPv4, and IPv6 where the machine has it."""
        try:
            listener = _listen(host, port)
        except (OSError, OverflowError) as error:
            why = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot listen on `{host}:{port}`: {why}.", "Choose another address.") from error
        bound = listener.getsockname()[0]
        self.port: int = listener.getsockname()[1]
        self.address = f"[{bound}]:{self.port}" if ":" in bound else f"{bound}:{self.port}"
        self._connections: dict[int, Any] = {}
        self._server: Any = create_server(
            app,
            map=self._connections,
            sockets=[listener],
            threads=threads,
            max_request_body_size=LARGEST_BODY + 1,  # The smallest that it refuses.
            connection_limit=500,
            asyncore_use_poll=True,
            ident="argo-why",
        )
        cast(Any, self._server).channel_class = _Channel
        self._thread = threading.Thread(target=self._server.run, name="http", daemon=True)
        self._thread.start()

    def close(self) -> None:
        if not self._thread.is_alive():
            return
        self._server.task_dispatcher.shutdown(cancel_pending=False)
        self._server.trigger.pull_trigger(self._end_the_loop)
        self._thread.join(5)
        # Not sooner: a late write to its pipe would land in whatever file has been given that descriptor since.
        if not (self._thread.is_alive() or self._server.task_dispatcher.threads):
            self._server.trigger.close()

    def _end_the_loop(self) -> None:
        """Sockets may be closed only on the loop's own thread. With none left, it ends."""
        self._server.trigger.del_channel()
        # The server's own `close` would close the trigger too.
        wasyncore.dispatcher.close(self._server)
        wasyncore.close_all(self._connections)


def _listen(host: str, port: int) -> socket.socket:
    if host not in ("", "::"):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=1024)
    if socket.has_dualstack_ipv6():
        return socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True, backlog=1024)
    return socket.create_server(("0.0.0.0", port), backlog=1024)


class _Refusal(ErrorTask):
    """Waitress's own answer to a request that never reaches a route, and so no route's log or metric."""

    def execute(self) -> None:
        request: Any = self.request
        if request.error.code == 413:
            if source := _WEBHOOKS.get(request.path):
                metrics.WEBHOOKS.labels(source, 413).inc()
            advice = " Its alerts are lost. Set or lower `max_alerts` in Alertmanager." * (source == "alertmanager")
            log.warning("A request to %s was refused (413): its body is over 1 MiB.%s", code(request.path, 80), advice)
        super().execute()


class _Channel(HTTPChannel):
    error_task_class = _Refusal
