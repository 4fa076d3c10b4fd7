"""What an answer knows of Git: the listed addresses, a commit, a pull request, and the line that sets a field."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from diagnostics.model.base import Model
from diagnostics.text.git_addresses import address_under

MOST_DEPLOYS = 10
"""In `history`."""


class HostKind(StrEnum):
    """Whose API a Git host has."""

    GITHUB = "github"
    GITLAB = "gitlab"
    GITEA = "gitea"
    PLAIN = "plain"
    """Any other, which is only read."""


class GitPrefix(Model):
    """An entry of the config's `git` list, without its credentials."""

    url: str
    kind: HostKind = HostKind.PLAIN
    pull_requests: bool = False

    def address_of(self, repository: str) -> str:
        """Where the bot reaches a repository that an Application names. Empty unless this entry covers it."""
        return address_under(self.url, repository)


class PullRequest(Model):
    """A pull request, or GitLab's merge request."""

    number: int
    link: str
    state: Literal["open", "merged", "closed"]
    merge_commit: str = ""


class GitCommit(Model):
    """A commit, redacted."""

    repository: str
    revision: str
    subject: str
    author: str
    email: str = ""
    """Only to find the author in Slack. It is never shown."""
    date: datetime | None = None
    link: str = ""
    pull_request: PullRequest | None = None
    merge: str = ""
    """The merge commit that brought it to the deployed branch, if one did."""


class RangeGap(StrEnum):
    """Why the commits between two revisions cannot be listed."""

    BACKWARDS = "backwards"
    GONE = "gone"
    SHALLOW = "shallow"
    UNRELATED = "unrelated"
    TOO_OLD = "too-old"


class AppCommits(Model):
    """The commits between two states of an app that changed its files."""

    commits: tuple[GitCommit, ...] = ()
    """The newest, first."""
    total: int = 0
    gap: RangeGap | None = None
    unlisted: tuple[int, ...] = ()
    """The sources that moved too, in repositories that are not listed."""
    is_first: bool = False
    """No earlier state is known, so it has only the last such commit."""


class FieldOrigin(Model):
    """Where a field gets its value."""

    repository: str = ""
    revision: str = ""
    file: str = ""
    """Empty for a setting of an Application that no listed repository declares."""
    line: int = 0
    """From 1."""
    key: str = ""
    """As the file has it, such as `image.tag`."""
    link: str = ""
    present: bool = True
    """False where the key is not there, and this is where it was or belongs."""
    confirmed: bool = False
    """A render has shown that the field comes from here."""
    outside: str = ""
    """In place of a file: a sentence on where the value comes from, and that it is not in Git."""
