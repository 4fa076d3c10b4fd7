"""Runs a watcher for as long as this replica leads."""

from collections.abc import Callable

from handlers.watch.leadership import Leadership
from handlers.watch.watcher import Watcher


class Lead:
    def __init__(self, leadership: Leadership, new_watcher: Callable[[], Watcher]) -> None:
        self._leadership = leadership
        self._new_watcher = new_watcher
        self._watcher: Watcher | None = None

    def round(self) -> None:
        if not self._leadership.held:
            return self.stop()
        self._watcher = self._watcher or self._new_watcher()
        return self._watcher.round()

    def stop(self) -> None:
        if self._watcher:
            self._watcher.close()
        self._watcher = None
