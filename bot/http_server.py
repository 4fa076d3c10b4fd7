"""A production WSGI server (waitress) on a thread of its own."""

import socket
import threading
from typing import Any

from flask import Flask
from waitress import wasyncore
from waitress.server import create_server

from diagnostics.errors import InputError

LARGEST_BODY = 1024 * 1024


class HttpServer:
    def __init__(self, app: Flask, host: str, port: int, *, threads: int = 8) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family, backlog=1024)
        except (OSError, OverflowError) as error:
            why = getattr(error, "strerror", None) or error
            raise InputError(f"Cannot listen on `{host}:{port}`: {why}.", "Choose another address.") from error
        self.port: int = listener.getsockname()[1]
        self._connections: dict[int, Any] = {}
        self._server: Any = create_server(
            app,
            map=self._connections,
            sockets=[listener],
            threads=threads,
            max_request_body_size=LARGEST_BODY,
            connection_limit=500,
            asyncore_use_poll=True,
            ident="argo-why",
        )
        self._thread = threading.Thread(target=self._server.run, name="http", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._server.task_dispatcher.shutdown(cancel_pending=False)
        # Sockets may be closed only on the loop's own thread; with none left, the loop ends.
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._connections))
        self._thread.join(5)
