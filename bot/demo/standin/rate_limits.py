"""Slack's rate limits: a steady rate, with short bursts allowed."""

import math
import threading
import time
from collections.abc import Callable

from bot.demo.standin.workspace import RefusalError

# (calls a second, burst). Slack publishes each method's tier, but no burst size.
_TIER_1, _TIER_2, _TIER_3, _TIER_4 = (1 / 60, 10), (20 / 60, 20), (50 / 60, 50), (100 / 60, 100)
# Posts are limited for each channel, the others for the workspace.
_LIMITS = {
    "apps.connections.open": _TIER_1,
    "auth.test": _TIER_4,
    "chat.postMessage": (1.0, 6),
    "chat.getPermalink": _TIER_4,
    "chat.update": _TIER_3,
    "chat.postEphemeral": _TIER_4,
    "conversations.history": _TIER_3,
    "conversations.replies": _TIER_3,
    "conversations.info": _TIER_3,
    "conversations.list": _TIER_2,
    "usergroups.list": _TIER_2,
    "usergroups.users.list": _TIER_2,
    "users.list": _TIER_2,
    "users.lookupByEmail": _TIER_3,
}


class RateLimits:
    """A token bucket for each method, and for posts one for each channel."""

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
            tokens = min(burst, tokens + max(0.0, now - then) * rate)
            if tokens < 1:
                raise RefusalError("ratelimited", retry_after=math.ceil((1 - tokens) / rate))
            self._buckets[key] = tokens - 1, now
