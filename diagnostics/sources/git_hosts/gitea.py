"""One repository on Gitea or Forgejo."""

import base64
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, islice
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import RefusedError, SourceError
from diagnostics.model.doc import Doc
from diagnostics.sources.git_hosts.api import FileChange, WriteAccess
from diagnostics.sources.git_hosts.repository import HostedRepository, Scopes
from diagnostics.sources.git_hosts.rest import RestReply
from diagnostics.text.words import code

MOST_CLOSED = 100
"""Gitea cannot list pull requests by branch, so only this many of those that were closed last are searched."""
_READ = "the scope `read:repository`, and its user access to the repository"
_WRITE = "the scope `write:repository`, and its user write access to the repository"


class GiteaRepository(HostedRepository):
    """The requests of Gitea's API."""

    telltale = "mirror"
    scopes = Scopes(read=_READ, read_pull_requests=_READ, push=_WRITE, open_pull_requests=_WRITE)

    def _containing(self, commit: str, deadline: Deadline) -> Iterable[Doc]:
        """Gitea knows only the commit that a merge ended in."""
        return [self._rest.get(f"{self._path}/commits/{commit}/pull", self._listing, deadline).body]

    def _from(self, branch: str, deadline: Deadline) -> Iterable[Doc]:
        still_open = self._rest.pages(self._pulls, {"state": "open", "limit": 50}, self._listing, deadline)
        query: dict[str, str | int] = {"state": "closed", "sort": "recentupdate", "limit": 50}
        closed = islice(self._rest.pages(self._pulls, query, self._listing, deadline), MOST_CLOSED)
        # `head.ref` changes once the branch is deleted, and `head.label` does not.
        return [
            each
            for each in chain(still_open, closed)
            if each.text("head.label") == branch and each.text("head.repo_id") == each.text("base.repo_id")
        ]

    def _head(self, branch: str, deadline: Deadline) -> str:
        return self._rest.get(f"{self._path}/branches/{quote(branch)}", self._reading, deadline).body.text("commit.id")

    def _create(self, branch: str, parent: str, message: str, changes: Sequence[FileChange], deadline: Deadline) -> str:
        """Gitea commits only on top of a branch, so a short-lived one holds the parent still."""
        files, start = [_file(change) for change in changes], _start_of(branch)
        self._remove_start(branch, deadline)
        try:
            at_parent = {"new_branch_name": start, "old_ref_name": parent}
            self._rest.post(f"{self._path}/branches", at_parent, self._pushing, deadline)
            body = {"branch": start, "new_branch": branch, "message": message, "files": files}
            commit = self._rest.post(f"{self._path}/contents", body, self._pushing, deadline)["commit"]
        finally:
            with suppress(SourceError):
                self._delete(start, deadline)
        if [each.text("sha") for each in commit.each("parents")] != [parent]:
            self._delete(branch, deadline)
            raise RefusedError(f"The branch {code(start)} moved while I committed on top of it.", "Try again.")
        return commit.text("sha")

    def _delete(self, branch: str, deadline: Deadline) -> None:
        self._rest.delete(f"{self._path}/branches/{quote(branch)}", self._deleting, deadline)

    def _open(self, branch: str, base: str, title: str, text: str, deadline: Deadline) -> Doc:
        with suppress(SourceError):
            self._remove_start(branch, deadline)
        body = {"head": branch, "base": base, "title": title, "body": text}
        return self._rest.post(self._pulls, body, self._opening, deadline)

    def _remove_start(self, branch: str, deadline: Deadline) -> None:
        """A bot that was killed may have left it."""
        if self.branch_head(_start_of(branch), deadline):
            self.delete_branch(_start_of(branch), deadline)

    def _write_access(self, about: RestReply, deadline: Deadline) -> WriteAccess:
        if about.body.flag("mirror"):
            return WriteAccess(lacking="It is a mirror: give the app the address of the original.")
        if not about.body.flag("has_pull_requests"):
            return WriteAccess(lacking="Turn on pull requests in the repository's settings.")
        if not about.body.flag("permissions.push"):
            return WriteAccess(lacking="Give the token's user write access to the repository.")
        if (may_push := self._may_push(deadline)) is None:
            return WriteAccess(unknown="the scope `write:repository`")
        return WriteAccess(lacking="" if may_push else "Make a token with the scope `write:repository`.")


def _start_of(branch: str) -> str:
    return f"{branch}.start"


def _file(change: FileChange) -> dict[str, str]:
    if change.content is None:
        return {"operation": "delete", "path": change.path, "sha": change.blob_id}
    content = base64.b64encode(change.content).decode()
    if change.blob_id:
        return {"operation": "update", "path": change.path, "sha": change.blob_id, "content": content}
    if change.executable:
        raise RefusedError(f"Gitea's API cannot create an executable file, which {code(change.path)} has to be.")
    return {"operation": "create", "path": change.path, "content": content}
