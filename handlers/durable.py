"""Redis, for what must not be lost. Unlike the cache, it never hides a failure."""

from collections.abc import Iterator
from contextlib import contextmanager

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from diagnostics.errors import ArgoWhyError

_TIMEOUT_SECONDS = 2.0


class StorageError(ArgoWhyError):
    """Redis gave no answer, or what it holds cannot be read."""


def connect(url: str) -> Redis:
    """Without a URL, an embedded one. No call is retried, since a write may have arrived."""
    if not url:
        from fakeredis import FakeRedis, FakeServer

        return FakeRedis(server=FakeServer(), decode_responses=True)
    timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": _TIMEOUT_SECONDS}
    return Redis.from_url(url, decode_responses=True, retry=Retry(NoBackoff(), 0), **timeouts)


@contextmanager
def storage(consequence: str = "") -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise StorageError(f"Redis is not working{consequence}.", "Tell whoever runs me.") from error
