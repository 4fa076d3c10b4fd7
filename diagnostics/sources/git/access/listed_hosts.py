"""The Git addresses that the bot may contact, each with its credentials."""

from dataclasses import dataclass
from typing import Protocol

from diagnostics.deadline import Deadline
from diagnostics.model.git import GitPrefix


class Credentials(Protocol):
    """A token for a Git host, which may change or have to be asked for."""

    @property
    def username(self) -> str:
        """What Git sends beside the token."""

    @property
    def secrets(self) -> tuple[str, ...]:
        """All that must be redacted, earlier tokens too."""

    def token(self, address: str, deadline: Deadline) -> str:
        """For this repository."""


@dataclass(frozen=True)
class ListedHost:
    """An entry of the config's `git` list."""

    prefix: GitPrefix
    credentials: Credentials | None = None
    api_url: str = ""
    """Where its API is, if not at its kind's usual place."""
    ca_file: str = ""

    @property
    def secrets(self) -> tuple[str, ...]:
        return self.credentials.secrets if self.credentials else ()
