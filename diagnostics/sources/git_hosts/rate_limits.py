"""Reads a Git host's rate limits, and keeps every thread from calling until one has lifted."""

import hashlib
import threading
import time
from email.utils import parsedate_to_datetime

import httpx
from cachetools import LRUCache

_UNSTATED = 60.0
"""What GitHub asks for, where a secondary limit names no time."""
_LONGEST = 3600.0


def seconds_to_wait(response: httpx.Response, message: str) -> float | None:
    """None unless a rate limit is why the host refused."""
    headers = response.headers
    used_up = "0" in (headers.get("x-ratelimit-remaining"), headers.get("ratelimit-remaining"))
    limited = used_up or "retry-after" in headers or "rate limit" in message.lower()
    if response.status_code != 429 and not (response.status_code == 403 and limited):
        return None
    # By the host's own clock, which ours may differ from.
    now = _moment(headers.get("date", "")) or time.time()
    after, reset = (
        headers.get("retry-after", ""),
        headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", ""),
    )
    if after.isdecimal():
        seconds = float(after)
    elif moment := _moment(after):
        seconds = moment - now
    else:
        seconds = float(reset) - now if used_up and reset.isdecimal() else _UNSTATED
    return min(max(seconds, 1.0), _LONGEST)


def _moment(date: str) -> float | None:
    try:
        return parsedate_to_datetime(date).timestamp()
    except (ValueError, OverflowError):
        return None


class RateLimitPauses:
    """When each token may call again. GitHub bans a client that goes on calling while it is limited."""

    def __init__(self) -> None:
        self._ends: LRUCache[bytes, float] = LRUCache(1024)
        self._lock = threading.Lock()

    def begin(self, api: str, token: str, seconds: float) -> None:
        with self._lock:
            self._ends[_key(api, token)] = time.monotonic() + seconds

    def remaining(self, api: str, token: str) -> float:
        with self._lock:
            return max(0.0, self._ends.get(_key(api, token), 0.0) - time.monotonic())


def _key(api: str, token: str) -> bytes:
    return hashlib.sha256(f"{api} {token}".encode()).digest()
