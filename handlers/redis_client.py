"""Makes a Redis client."""

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from diagnostics.errors import InputError


def redis_client(url: str, timeout_seconds: float, *, as_text: bool) -> Redis:
    """Without a URL, of an embedded Redis of its own. No call is retried, since a write may have arrived."""
    if not url:
        from fakeredis import FakeRedis, FakeServer

        return FakeRedis(server=FakeServer(), decode_responses=as_text)
    try:
        return Redis.from_url(
            url,
            decode_responses=as_text,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=timeout_seconds,
            socket_connect_timeout=timeout_seconds,
        )
    except ValueError as error:
        raise InputError("REDIS_URL is not a Redis address.", "Write it as `redis://host:6379/0`.") from error
