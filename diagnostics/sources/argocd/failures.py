"""The error messages for each way in which a call to Argo CD can fail."""

import json

import httpx

from diagnostics.deadline import Deadline
from diagnostics.errors import (
    AbsentError,
    DeniedError,
    InputError,
    LoginRejectedError,
    OutOfReachError,
    RefusedError,
    SourceError,
    TooSlowError,
)
from diagnostics.model.doc import Doc
from diagnostics.model.identity import DEFAULT_INSTANCE
from diagnostics.redaction.redactor import Redactor
from diagnostics.sources.argocd.connection import ArgoConnection
from diagnostics.sources.common.proxies import bypass_advice, through
from diagnostics.text.words import code, count


class ArgoFailures:
    """Turns a failed call to one Argo CD into an error that gives the cause and the remedy."""

    def __init__(self, connection: ArgoConnection) -> None:
        self._connection = connection
        self._who = "Argo CD" if connection.instance == DEFAULT_INSTANCE else f"Argo CD {code(connection.instance)}"
        self._through = through(connection.proxy)
        self._where = f"{self._who} at {code(Redactor().text(connection.url))}{self._through}"
        self._bypass = bypass_advice(connection.url) if self._through else ""
        self._server = connection.variable("SERVER")
        self._check_address = (
            f"Check that {self._server} is Argo CD's address; "
            f"behind a login proxy, set {connection.variable('HEADERS')}. {self._bypass}"
        ).strip()

    def too_slow(self, deadline: Deadline) -> SourceError:
        return TooSlowError(
            f"{self._who} did not answer{self._through} within {deadline}.",
            f"Try again; if it stays slow, look at `argocd-server`. {self._bypass}".strip(),
        )

    def unusable_proxy(self) -> InputError:
        return InputError(
            f"Cannot reach {self._where}: I cannot use the proxy's address.",
            f"Write HTTPS_PROXY or HTTP_PROXY as `http://host:port`, with any password URL-encoded. {self._bypass}",
        )

    def no_turn(self, deadline: Deadline) -> SourceError:
        most = count(self._connection.parallel_calls, "call")
        return TooSlowError(
            f"I make at most {most} to {self._who} at a time, and this one got no turn within {deadline}.",
            "Try again; if it keeps happening, look at `argocd-server`, or raise `answers.parallel_calls`.",
        )

    def not_json(self) -> SourceError:
        return SourceError(f"{self._where} answered with something that is not JSON.", self._check_address)

    def no_grpc_web(self, status: int | None) -> SourceError:
        """Without a status, Argo CD itself said that it lacks the call."""
        if status is None:
            return OutOfReachError(f"{self._who} has no dry run before version 3.2.")
        return OutOfReachError(f"The dry run needs gRPC-Web, and a proxy before {self._who} answered HTTP {status}.")

    def bad_response(self, response: httpx.Response, redactor: Redactor | None) -> SourceError:
        status = response.status_code
        if response.has_redirect_location:
            target = httpx.URL(response.headers["location"]).copy_with(query=None, fragment=None, userinfo=b"")
            return SourceError(f"{self._where} redirects to {code(target)} instead of answering.", self._check_address)
        try:
            body = Doc(json.loads(response.read()))
        except ValueError:
            body = Doc()
        if body["error"] and (message := body.text("message") or body.text("error.message")):
            return self.refusal(status, message, redactor)
        # A proxy's 403 or 404 says nothing about an app, so it must not pass for Argo CD's own.
        what = "a web page" if "html" in response.headers.get("content-type", "") else "an error"
        return SourceError(
            f"{self._where} answered with {what} (HTTP {status}) that is not from its API.",
            f"A proxy in front of it cannot reach it: look at `argocd-server`. {self._bypass}".strip()
            if status >= 502
            else self._check_address,
        )

    def refusal(self, status: int, message: str, redactor: Redactor | None) -> SourceError:
        # The app's redactor may be older than the token.
        whole = self._redacted(redactor.text(message) if redactor else message)
        said = code(whole, 300)
        if status == 401:
            problem = "has expired" if "expired" in message else f"was not accepted: {said}"
            return LoginRejectedError(f"The {self._who} token {problem}.", self._connection.renewal)
        if status == 403:
            return DeniedError(f"{self._who} refused: {said}.")
        if status == 404:
            return AbsentError(f"{self._who} answered {said}.")
        return RefusedError(f"{self._who} answered {said}.", message=whole)

    def unreachable(self, error: httpx.HTTPError) -> SourceError:
        reason = self._redacted(str(error)) or type(error).__name__
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            why = reason.partition("certificate verify failed: ")[2].partition(" (_ssl")[0]
            return SourceError(
                f"The TLS certificate of {self._where} is not trusted: {code(why or reason)}.",
                f"Set {self._connection.variable('CA_FILE')} to the CA that signed it, "
                "and use a host name that the certificate lists.",
            )
        if "WRONG_VERSION_NUMBER" in reason or "RECORD_LAYER_FAILURE" in reason:
            return SourceError(f"{self._where} does not speak TLS.", f"Begin {self._server} with `http://`.")
        return SourceError(
            f"Cannot reach {self._where}: {code(reason)}.",
            f"Check {self._server}, and that `argocd-server` is running. {self._bypass}".strip(),
        )

    def _redacted(self, text: str) -> str:
        return Redactor(*self._connection.secrets).text(text)
