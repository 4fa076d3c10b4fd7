"""Makes a Redis client."""

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from diagnostics.errors import InputError


def redis_client(url: str, timeout_seconds: float, *, as_text: bool) -> Redis:
    """Without a URL, of an embedded Redis of its own. No call is retried, since a write may have arrived."""
    if not url:
        from fakeredis import FakeRedis, FakeServer

        return FakeRedis(server=FakeServer(), decode_responses=as_text)
    try:
        client = Redis.from_url(
            url,
            decode_responses=as_text,
            retry=Retry(NoBackoff(), 0),
            socket_timeout=timeout_seconds,
            socket_connect_timeout=timeout_seconds,
        )
        # This opens no socket. Without it, a misspelt option would break each call instead of the start.
        client.connection_pool.make_connection()
    except (ValueError, TypeError, RedisError) as error:
        raise InputError(
            "REDIS_URL is not a Redis address.", "Write it as `redis://host:6379/0`, and check any option after a `?`."
        ) from error
    return client
