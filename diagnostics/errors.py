"""Faults that a person can act on."""


class ArgoWhyError(Exception):
    """An error that says what went wrong and what to do, in words that are safe to show."""

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause
        self.remedy = remedy


class InputError(ArgoWhyError):
    """A setting, file or question is wrong."""


class SourceError(ArgoWhyError):
    """Argo CD or Kubernetes gave no usable answer."""


class AbsentError(SourceError):
    """The thing asked for does not exist."""


class DeniedError(SourceError):
    """The credentials are good, but lack a permission."""


class LoginRejectedError(SourceError):
    """The credentials are wrong or have expired, so asking again will not help."""


class RefusedError(SourceError):
    """The server understood the request and answered with an error of its own."""

    def __init__(self, cause: str, remedy: str = "", *, message: str = "") -> None:
        super().__init__(cause, remedy)
        self.message = message
        """The server's own words, redacted but not cut short."""


class NoEditError(RefusedError):
    """No edit in Git can be made with certainty, or the one that was made failed its check."""


class TooSlowError(SourceError):
    """No answer came before the deadline."""


class OutOfReachError(SourceError):
    """The read was not tried, because of how the bot is set up."""
