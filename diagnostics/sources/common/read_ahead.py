"""Requests that are sent before any rule has asked for them."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar, cast

from diagnostics.errors import AbsentError, DeniedError
from diagnostics.model.snapshot import Read

T = TypeVar("T")
MOST_READS_AHEAD = 16


class ReadAhead:
    """The early responses of one answer.

    They stay raw until a rule asks: a pod's log and events can be redacted only once the pod has shown its secrets.
    One that no rule asks for leaves no trace in the snapshot.
    """

    def __init__(self) -> None:
        self._responses: dict[Read, Future[Any] | None] = {}

    def __contains__(self, read: Read) -> bool:
        return read in self._responses

    def start(self, read: Read, request: Callable[[], Any]) -> None:
        """`request` may give None, which leaves the read to be made as usual."""
        if read in self or len(self._responses) >= MOST_READS_AHEAD:
            return
        self._responses[read] = response = Future[Any]()

        def send() -> None:
            try:
                response.set_result(request())
            except (AbsentError, DeniedError) as error:
                response.set_exception(error)
            except Exception:
                # The read itself tries again, and reports what then goes wrong.
                response.set_result(None)

        # A daemon, since nobody may ever wait for it.
        threading.Thread(target=send, name="read-ahead", daemon=True).start()

    def rename(self, started: Read, asked: Read) -> None:
        """Both would get the same response."""
        self._responses[asked], self._responses[started] = self._responses[started], None

    def response(self, read: Read, request: Callable[[], T]) -> T:
        """The early one, or else that of `request`."""
        early = self._responses.get(read)
        found = early.result() if early else None
        return request() if found is None else cast(T, found)
