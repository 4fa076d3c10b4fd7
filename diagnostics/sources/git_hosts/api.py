"""What the bot asks of a Git host's API, about one repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from diagnostics.deadline import Deadline
from diagnostics.model.git import PullRequest


@dataclass(frozen=True)
class FileChange:
    """One file of a new commit."""

    path: str
    content: bytes | None
    """None deletes it."""
    blob_id: str = ""
    """What it holds in the parent commit. Empty for a new file."""
    executable: bool = False


@dataclass(frozen=True)
class WriteAccess:
    """What a host tells, without any write, of the right to push branches and open pull requests."""

    lacking: str = ""
    """What to do about a right that is certainly missing."""
    unknown: str = ""
    """The scope that the token must have, where the host does not tell whether it does."""


class HostApi(Protocol):
    """One repository on its host. Errors are those of `diagnostics.errors`, and hold no secret.

    A write that raises RefusedError or DeniedError was not made. After any other error, it may have been.
    """

    def pull_request_of(self, commit: str, deadline: Deadline) -> PullRequest | None:
        """The merged one that brought this commit."""

    def pull_request(self, number: int, deadline: Deadline) -> PullRequest: ...

    def pull_requests_from(self, branch: str, deadline: Deadline) -> list[PullRequest]:
        """Those from this branch of the repository itself, in any state, newest first."""

    def branch_head(self, branch: str, deadline: Deadline) -> str:
        """Empty where there is no such branch."""

    def create_branch(
        self, branch: str, parent: str, message: str, changes: Sequence[FileChange], deadline: Deadline
    ) -> str:
        """With one commit on top of `parent`, which it gives. Raises RefusedError if the branch exists."""

    def delete_branch(self, branch: str, deadline: Deadline) -> None:
        """One that is gone already is no error."""

    def open_pull_request(self, branch: str, base: str, title: str, text: str, deadline: Deadline) -> PullRequest:
        """Gives the open one from this branch, if there is one already."""

    def write_access(self, deadline: Deadline) -> WriteAccess:
        """Only reads. Raises unless the API is of the stated kind, accepts the token and shows the repository."""
