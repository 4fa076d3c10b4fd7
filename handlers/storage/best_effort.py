"""A best-effort key-value store in Redis, for what may be lost."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from redis import Redis, RedisError, WatchError

from handlers.storage.redis_client import redis_client

T = TypeVar("T")
PREFIX = "argo-why:"
_TIMEOUT_SECONDS = 0.3
_BACKOFF_SECONDS = 3.0
_MOST_REWRITES = 5
log = logging.getLogger(__name__)


class BestEffortStore:
    """Keys and values that expire. While Redis is down, every call returns at once, as if nothing were stored."""

    def __init__(self, redis: Redis, *, is_embedded: bool = False) -> None:
        self.is_embedded = is_embedded
        self._redis = redis
        self._retry_at: float | None = None

    @classmethod
    def at(cls, url: str) -> "BestEffortStore":
        """The store at this Redis URL. Without a URL, an embedded one."""
        return cls(redis_client(url, _TIMEOUT_SECONDS, as_text=False), is_embedded=not url)

    @classmethod
    def embedded(cls) -> "BestEffortStore":
        return cls.at("")

    @property
    def down(self) -> bool:
        return self._retry_at is not None

    def get(self, key: str) -> bytes | None:
        return self._attempt(lambda: cast(bytes | None, self._redis.get(PREFIX + key)), None)

    def put(self, key: str, value: bytes, seconds: float) -> None:
        self._attempt(lambda: self._redis.set(PREFIX + key, value, px=_milliseconds(seconds)), None)

    def rewrite(self, key: str, change: Callable[[bytes | None], bytes | None], seconds: float) -> None:
        """Updates a value atomically.

        `change` runs at least once, and again if the value was written meanwhile. Its None keeps the value.
        """
        has_run = False

        def compare_and_set(pipe: Any) -> None:
            nonlocal has_run
            # redis-py's `transaction` retries for ever, and each try may call Slack.
            for _ in range(_MOST_REWRITES):
                with suppress(WatchError), pipe:
                    pipe.watch(PREFIX + key)
                    old = pipe.get(PREFIX + key)
                    has_run = True
                    if (new := change(old)) is not None:
                        pipe.multi()
                        pipe.set(PREFIX + key, new, px=_milliseconds(seconds)).execute()
                    return

        self._attempt(lambda: compare_and_set(self._redis.pipeline()), None)
        if not has_run:
            change(None)

    def claim(self, key: str, seconds: float) -> bool:
        """Takes a lock that expires. False only when it is known that someone else was first."""
        return self._attempt(lambda: bool(self._redis.set(PREFIX + key, 1, nx=True, px=_milliseconds(seconds))), True)

    def release(self, key: str) -> None:
        self._attempt(lambda: self._redis.delete(PREFIX + key), None)

    def _attempt(self, call: Callable[[], T], default: T) -> T:
        if self._retry_at is not None and time.monotonic() < self._retry_at:
            return default
        try:
            result = call()
        except RedisError as error:
            if not self.down:
                log.warning("Redis is not working (%s). Answers go on, uncached. Check REDIS_URL.", error)
            self._retry_at = time.monotonic() + _BACKOFF_SECONDS
            return default
        if self.down:
            log.info("Redis is back.")
            self._retry_at = None
        return result


def _milliseconds(seconds: float) -> int:
    return max(1, round(1000 * seconds))
