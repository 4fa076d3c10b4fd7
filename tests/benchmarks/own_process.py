"""Servers that must not share an interpreter with what measures them."""

import multiprocessing
import threading
from contextlib import contextmanager

from tests.lab.clients import wait
from tests.lab.serving import serve

SHARED = multiprocessing.get_context("spawn")
"""Makes the values that both processes see."""


@contextmanager
def serving_apart(make_handler):
    """Serves with TLS in a process of its own, and gives the address."""
    port = SHARED.Value("q")
    process = SHARED.Process(target=_serve, args=(make_handler, port))
    process.start()
    try:
        yield f"127.0.0.1:{wait('a server', lambda: port.value)}"
    finally:
        process.kill()
        process.join()


def _serve(make_handler, port):
    port.value = serve(0, make_handler(), tls=True).server_port
    threading.Event().wait()
