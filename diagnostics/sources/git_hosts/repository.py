"""What the clients of all hosts share: the guard on branches, and the steps that make a write safe to repeat."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, RefusedError
from diagnostics.model.doc import Doc
from diagnostics.model.git import PullRequest
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git_hosts.addresses import api_root, repository_name, repository_path
from diagnostics.sources.git_hosts.api import FileChange, WriteAccess
from diagnostics.sources.git_hosts.failures import CallPurpose, HostRateLimitError
from diagnostics.sources.git_hosts.github_app import GitHubApp
from diagnostics.sources.git_hosts.rest import RestClient, RestReply
from diagnostics.text.git_addresses import BRANCH_PREFIX
from diagnostics.text.words import code, is_commit
from diagnostics.views.commit import pull_request_link

_NO_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]|\.\.|@\{|//|(?:^|/)\.|\.lock(?:/|$)|^/|[./]$|^$")
"""What `git check-ref-format` refuses."""


@dataclass(frozen=True)
class Scopes:
    """What a token needs for each kind of call, in the host's own words."""

    read: str
    read_pull_requests: str
    push: str
    open_pull_requests: str


class HostedRepository(ABC):
    """A `HostApi`. A subclass gives the requests of its kind of host."""

    scopes: ClassVar[Scopes]
    telltale: ClassVar[str]
    """A field that only this kind of host gives for a repository."""

    def __init__(self, host: ListedHost, address: str) -> None:
        self._host = host
        self._address = address
        self._name = repository_name(host, address)
        self._path = repository_path(host, address)
        self._rest = RestClient(host, api_root(host, address), self._token, self._denied)
        self._reading = CallPurpose("read the repository", self.scopes.read)
        self._listing = CallPurpose("read the pull request", self.scopes.read_pull_requests)
        self._pushing = CallPurpose("push a branch", self.scopes.push)
        self._deleting = CallPurpose("delete a branch", self.scopes.push)
        self._opening = CallPurpose("open a pull request", self.scopes.open_pull_requests)

    def pull_request_of(self, commit: str, deadline: Deadline) -> PullRequest | None:
        _require_commit(commit)
        try:
            found = sorted(self._containing(commit, deadline), key=lambda each: each.text("merged_at"))
        except AbsentError:
            self._about(deadline)
            return None
        # A commit is also in each later pull request that promotes its branch to another.
        merged = [each for each in map(self._pull_request, found) if each.state == "merged"]
        return next((each for each in merged if each.merge_commit == commit), next(iter(merged), None))

    def pull_request(self, number: int, deadline: Deadline) -> PullRequest:
        return self._pull_request(self._rest.get(f"{self._pulls}/{number:d}", self._listing, deadline).body)

    def pull_requests_from(self, branch: str, deadline: Deadline) -> list[PullRequest]:
        if _NO_REF.search(branch):
            return []
        found = {each.number: each for each in map(self._pull_request, self._from(branch, deadline))}
        return [found[number] for number in sorted(found, reverse=True)]

    def branch_head(self, branch: str, deadline: Deadline) -> str:
        if _NO_REF.search(branch):
            return ""
        try:
            return self._commit_id(self._head(branch, deadline))
        except AbsentError:
            # A repository that is hidden from the token gives the same answer, and proves nothing of its branches.
            self._about(deadline)
            return ""

    def create_branch(
        self, branch: str, parent: str, message: str, changes: Sequence[FileChange], deadline: Deadline
    ) -> str:
        self._require_own(branch)
        _require_commit(parent)
        _require_paths([change.path for change in changes])
        if self.branch_head(branch, deadline):
            raise RefusedError(f"The branch {code(branch)} already exists.")
        return self._commit_id(self._create(branch, parent, message, changes, deadline))

    def delete_branch(self, branch: str, deadline: Deadline) -> None:
        self._require_own(branch)
        try:
            self._delete(branch, deadline)
        except (RefusedError, DeniedError):
            if self.branch_head(branch, deadline):
                raise

    def open_pull_request(self, branch: str, base: str, title: str, text: str, deadline: Deadline) -> PullRequest:
        self._require_own(branch)
        if _NO_REF.search(base):
            raise RefusedError(f"{code(base)} is not the name of a branch.")
        if found := self._open_from(branch, deadline):
            return found
        try:
            return self._pull_request(self._open(branch, base, " ".join(title.split())[:255], text, deadline))
        except RefusedError as error:
            # Each host refuses a second one, in words of its own.
            if not isinstance(error, HostRateLimitError) and (found := self._open_from(branch, deadline)):
                return found
            raise

    def write_access(self, deadline: Deadline) -> WriteAccess:
        about = self._about(deadline)
        if about.body.flag("archived"):
            return WriteAccess(lacking="Unarchive the repository.")
        return self._write_access(about, deadline) if self._host.prefix.pull_requests else WriteAccess()

    def _token(self, deadline: Deadline) -> str:
        return self._host.credentials.token(self._address, deadline) if self._host.credentials else ""

    def _denied(self, token: str) -> None:
        if isinstance(self._host.credentials, GitHubApp):
            self._host.credentials.forget(token)

    def _about(self, deadline: Deadline) -> RestReply:
        reply = self._rest.get(self._path, self._reading, deadline)
        if reply.body.get(self.telltale) is None:
            raise self._rest.failures.not_its_api()
        return reply

    def _may_push(self, deadline: Deadline) -> bool | None:
        """Asks as `git push` does before it sends anything, which tests the token's scope too. None for no answer."""
        username = self._host.credentials.username if self._host.credentials else ""
        status = self._rest.git_status(f"{self._address}/info/refs?service=git-receive-pack", username, deadline)
        return {200: True, 401: False, 403: False}.get(status)

    def _open_from(self, branch: str, deadline: Deadline) -> PullRequest | None:
        return next((each for each in self.pull_requests_from(branch, deadline) if each.state == "open"), None)

    def _require_own(self, branch: str) -> None:
        if not self._host.prefix.pull_requests:
            raise DeniedError("I do not write to this repository.", "Set `pull_requests` under `git` in my config.")
        if not branch.startswith(BRANCH_PREFIX) or _NO_REF.search(branch):
            raise RefusedError(f"I write only to branches under `{BRANCH_PREFIX}`, and {code(branch)} is not one.")

    def _commit_id(self, text: str) -> str:
        if not is_commit(text):
            raise self._rest.failures.not_its_api()
        return text

    def _numbered(self, number: int, state: Literal["open", "merged", "closed"], merge_commit: str) -> PullRequest:
        if number <= 0:
            raise self._rest.failures.not_its_api()
        return PullRequest(
            number=number,
            link=pull_request_link(self._address, number, self._host.prefix.kind),
            state=state,
            merge_commit=merge_commit if state == "merged" and is_commit(merge_commit) else "",
        )

    @property
    def _pulls(self) -> str:
        return f"{self._path}/pulls"

    def _pull_request(self, found: Doc) -> PullRequest:
        """GitHub and Gitea describe one alike."""
        unmerged: Literal["open", "closed"] = "open" if found.text("state") == "open" else "closed"
        state: Literal["open", "merged", "closed"] = "merged" if found.time("merged_at") else unmerged
        return self._numbered(found.number("number"), state, found.text("merge_commit_sha"))

    @abstractmethod
    def _containing(self, commit: str, deadline: Deadline) -> Iterable[Doc]:
        """The pull requests into this repository that have the commit."""

    @abstractmethod
    def _from(self, branch: str, deadline: Deadline) -> Iterable[Doc]:
        """The pull requests from this branch, and not from a fork's branch of the same name."""

    @abstractmethod
    def _head(self, branch: str, deadline: Deadline) -> str: ...

    @abstractmethod
    def _create(
        self, branch: str, parent: str, message: str, changes: Sequence[FileChange], deadline: Deadline
    ) -> str: ...

    @abstractmethod
    def _delete(self, branch: str, deadline: Deadline) -> None: ...

    @abstractmethod
    def _open(self, branch: str, base: str, title: str, text: str, deadline: Deadline) -> Doc: ...

    @abstractmethod
    def _write_access(self, about: RestReply, deadline: Deadline) -> WriteAccess: ...


def _require_commit(commit: str) -> None:
    if not is_commit(commit):
        raise RefusedError(f"{code(commit)} is not a whole commit id.")


def _require_paths(paths: Sequence[str]) -> None:
    if not paths or len(set(paths)) < len(paths):
        raise RefusedError("A commit must change at least one file, and each file once.")
    for path in paths:
        # A host would tidy such a path, and so write to another file.
        if {"", ".", "..", ".git"} & set(path.lower().split("/")) or path != path.strip() or not path.isprintable():
            raise RefusedError(f"I cannot write to the path {code(ascii(path)[1:-1])}.")
