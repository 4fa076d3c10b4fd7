"""What the bot asks of a Git host's API, about one repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from diagnostics.deadline import Deadline
from diagnostics.model.git import PullRequest

BRANCH_PREFIX = "argo-why/"
"""The bot writes to no other branch."""


@dataclass(frozen=True)
class FileChange:
    """One file of a new commit."""

    path: str
    content: bytes | None
    """None deletes it."""
    blob_id: str = ""
    """What it holds in the parent commit. Empty for a new file."""
    executable: bool = False


class HostApi(Protocol):
    """One repository on its host. Errors are those of `diagnostics.errors`, and hold no secret."""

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

    def delete_branch(self, branch: str, deadline: Deadline) -> None: ...

    def open_pull_request(self, branch: str, base: str, title: str, text: str, deadline: Deadline) -> PullRequest:
        """Gives the open one from this branch, if there is one already."""
