"""Slack's rate limits: a steady rate, with short bursts allowed."""

import math
import threading
import time
from collections.abc import Callable

from bot.demo.standin.workspace import RefusalError

# Method: (calls a second, burst). Posts are limited for each channel, the others for the workspace.
_LIMITS = {
    "chat.postMessage": (1.0, 6),
    "chat.update": (50 / 60, 50),
    "chat.postEphemeral": (100 / 60, 100),
    "conversations.history": (50 / 60, 50),
    "conversations.replies": (50 / 60, 50),
    "conversations.info": (50 / 60, 100),
    "conversations.list": (20 / 60, 20),
    "usergroups.users.list": (100 / 60, 100),
}


class RateLimits:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._buckets: dict[tuple[str, str], tuple[float, float]] = {}

    def take(self, method: str, channel: str) -> None:
        if method not in _LIMITS:
            return
        rate, burst = _LIMITS[method]
        key = method, channel if method == "chat.postMessage" else ""
        with self._lock:
            now = self._clock()
            tokens, then = self._buckets.get(key, (burst, now))
            tokens = min(burst, tokens + (now - then) * rate)
            if tokens < 1:
                raise RefusalError("ratelimited", retry_after=math.ceil((1 - tokens) / rate))
            self._buckets[key] = tokens - 1, now
