"""The error messages for each way in which a call to a Git host can fail."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import httpx

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, RefusedError, SourceError, TooSlowError
from diagnostics.model.doc import Doc
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.common.proxies import bypass_advice, proxy_for, through
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.addresses import HOST_NAMES
from diagnostics.text.words import clock, code, sentences, span

_CHECK_ENTRY = "Check `kind` and `api_url` under `git` in my config."


class HostRateLimitError(RefusedError):
    """The host did nothing, and will answer again later."""


class TokenRejectedError(DeniedError):
    """The host does not know the credentials, or they have expired."""


@dataclass(frozen=True)
class CallPurpose:
    """What a call is for, in the words of an error."""

    action: str
    """Such as "open a pull request"."""
    needs: str
    """The scope or permission that it takes."""


def message_of(body: Doc) -> str:
    """GitHub adds a list of `errors`. GitLab gives a text, a list, a text for each field, or an OAuth error."""
    parts = [body.get("message"), body.get("error_description") or body.get("error")]
    for error in body.each("errors"):
        parts.append(error.text() or error.text("message") or sentences(error.text("field"), error.text("code")))
    return ": ".join(dict.fromkeys(filter(None, map(_flat, parts))))


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} {_joined(text)}" for key, text in value.items())
    return _joined(value)


def _joined(value: object) -> str:
    return "; ".join(map(str, value)) if isinstance(value, list) else str(value or "")


class HostFailures:
    """Turns a failed call to one host into an error that gives the cause and the remedy."""

    def __init__(self, host: ListedHost, api: str) -> None:
        self._host = host
        self._who = HOST_NAMES[host.prefix.kind]
        proxy = through(proxy_for(api))
        self._where = f"{self._who} at {code(Redactor().text(api))}{proxy}"
        self._bypass = bypass_advice(api) if proxy else ""

    def too_slow(self, deadline: Deadline) -> SourceError:
        return TooSlowError(f"{self._where} did not answer within {deadline}.", self._bypass)

    def too_large(self, most: str) -> SourceError:
        return SourceError(f"{self._who} answered with more than {most}, which is all that I read.")

    def not_its_api(self, status: int = 200) -> SourceError:
        return SourceError(
            f"{self._where} answered with something (HTTP {status}) that is not from its API.",
            sentences(_CHECK_ENTRY, self._bypass),
        )

    def rate_limited(self, seconds: float) -> SourceError:
        now, wait = datetime.now(UTC), timedelta(seconds=seconds)
        return HostRateLimitError(
            f"I have reached {self._who}'s rate limit, which lifts in {span(wait)}, at {clock(now + wait, now)}.",
            "" if self._host.credentials else "A token has a higher one: set `token_variable` under `git`.",
        )

    def refusal(
        self, response: httpx.Response, message: str, purpose: CallPurpose, writes: bool, token: str
    ) -> SourceError:
        status, whole = response.status_code, self._redacted(message, token)
        said = code(whole, 200)
        if 300 <= status < 400:
            return SourceError(
                f"{self._where} answered with a redirect, which I do not follow.",
                f"If the repository has moved, give the app its new address. Otherwise: {_CHECK_ENTRY}",
            )
        if status >= 500 or status == 408:
            return SourceError(f"{self._where} failed with HTTP {status}{f': {said}' if whole else ''}.", self._bypass)
        if not whole:
            # A proxy's 403 or 404 says nothing about a repository, so it must not pass for the host's own.
            return self.not_its_api(status)
        no_token = "" if token else "Set `token_variable` for this host under `git` in my config."
        if status == 401:
            cause = f"{self._who} did not accept my token: {said}." if token else f"{self._who} wants a token."
            return TokenRejectedError(cause, no_token or "It may have expired: make a new one.")
        if "x-github-sso" in response.headers and status == 403:
            return DeniedError(
                "The organization uses single sign-on, and my GitHub token is not authorized for it.",
                "Choose `Configure SSO` beside the token in GitHub's settings.",
            )
        needs = no_token or f"My token needs {purpose.needs}."
        # All three answer 404 for what a token may not see, and GitHub also for what it may not write.
        if status == 403 or (status == 404 and writes):
            return DeniedError(f"{self._who} does not let me {purpose.action}: {said}.", needs)
        if status == 404:
            return AbsentError(
                f"I could not {purpose.action}: {self._who} does not have it, or hides it from me.", needs
            )
        return self.refused(message, purpose, token)

    def refused(self, message: str, purpose: CallPurpose, token: str) -> SourceError:
        whole = self._redacted(message, token)
        return RefusedError(f"{self._who} refused to {purpose.action}: {code(whole, 200)}.", message=whole)

    def unreachable(self, error: Exception, token: str) -> SourceError:
        reason = self._redacted(str(error), token) or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            return SourceError(
                f"The TLS certificate of {self._where} is not trusted.",
                "Set `ca_file` under `git` to the CA that signed it, and use a host name that the certificate lists.",
            )
        return SourceError(f"Cannot reach {self._where}: {code(reason)}.", self._bypass)

    def unusable_proxy(self) -> SourceError:
        return SourceError(
            f"Cannot reach {self._where}: I cannot use the proxy's address.",
            "Write HTTPS_PROXY or HTTP_PROXY as `http://host:port`, with any password URL-encoded.",
        )

    def unusable_ca_file(self) -> SourceError:
        return SourceError(
            f"The CA file {code(self._host.ca_file)} cannot be read, or holds no PEM certificate.",
            "Correct `ca_file` under `git` in my config.",
        )

    def _redacted(self, text: str, token: str) -> str:
        return Redactor(token, *self._host.secrets).text(text)
