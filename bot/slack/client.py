"""Slack's Web API, with a policy for its rate limits."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.http_retry import HttpResponse, RetryHandler
from slack_sdk.http_retry.builtin_handlers import ConnectionErrorRetryHandler, RateLimitErrorRetryHandler

from diagnostics.errors import InputError
from diagnostics.words import code

SLACK_FAILURES = (SlackClientError, OSError)
_TIMEOUT_SECONDS = 10


class _WaitOutRateLimit(RateLimitErrorRetryHandler):
    def __init__(self, tries: int, longest_wait: int) -> None:
        super().__init__(max_retry_count=tries)
        self._longest_wait = longest_wait

    def _can_retry(self, *, response: HttpResponse | None = None, **_: Any) -> bool:
        if response is None or response.status_code != 429:
            return False
        waits = [str(values[0]) for name, values in response.headers.items() if name.lower() == "retry-after"]
        return all(wait.isdigit() and int(wait) <= self._longest_wait for wait in waits)


class SlackClient:
    def __init__(self, token: str, api_url: str) -> None:
        # Made once: without it, every call loads the system's certificates again.
        self._tls = ssl.create_default_context()
        self.prompt = self._web(token, api_url, _WaitOutRateLimit(tries=2, longest_wait=5))
        """For calls that have another way to reach the asker."""
        self.patient = self._web(token, api_url, _patience())
        """For the last way."""
        self.once = WebClient(token, base_url=api_url, timeout=_TIMEOUT_SECONDS, ssl=self._tls, retry_handlers=[])
        """For a post that must not be doubled: even a broken connection may have delivered it."""

    def responder(self, response_url: str) -> WebhookClient:
        handlers = [ConnectionErrorRetryHandler(), _patience()]
        return WebhookClient(response_url, timeout=_TIMEOUT_SECONDS, ssl=self._tls, retry_handlers=handlers)

    def _web(self, token: str, api_url: str, on_rate_limit: RetryHandler) -> WebClient:
        handlers = [ConnectionErrorRetryHandler(), on_rate_limit]
        return WebClient(token, base_url=api_url, timeout=_TIMEOUT_SECONDS, ssl=self._tls, retry_handlers=handlers)


def _patience() -> RetryHandler:
    return _WaitOutRateLimit(tries=8, longest_wait=120)


def error_code(error: Exception) -> str:
    """Slack's own word for a failure. The exception's text is not used: it quotes the whole exchange."""
    if not isinstance(error, SlackApiError):
        return type(error).__name__
    if getattr(error.response, "status_code", None) == 429:
        return "ratelimited"
    data = getattr(error.response, "data", None)
    return str(data.get("error", "unknown_error"))[:60] if isinstance(data, dict) else "not_a_slack_answer"


@contextmanager
def plain_words(setting: str) -> Iterator[None]:
    """For the start, where a failure is most likely a wrong setting."""
    try:
        yield
    except SlackClientError as error:
        raise InputError(f"Slack did not accept {setting}: {code(error_code(error))}.", "Copy it again.") from error
    except OSError as error:
        why = code(getattr(error, "reason", error))
        raise InputError(f"Cannot reach Slack: {why}.", "Check the network, and SLACK_API_URL if it is set.") from error
