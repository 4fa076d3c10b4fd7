"""One project on GitLab, whose merge requests are our pull requests."""

import base64
import re
from collections.abc import Iterable, Sequence
from typing import Literal
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import AbsentError, DeniedError, RefusedError
from diagnostics.model.doc import Doc
from diagnostics.model.git import PullRequest
from diagnostics.sources.git_hosts.api import FileChange, WriteAccess
from diagnostics.sources.git_hosts.repository import HostedRepository, Scopes
from diagnostics.sources.git_hosts.rest import Query, RestReply

_READ = "the scope `read_api`, and at least the role Reporter in the project"
_WRITE = "the scope `api`, and at least the role Developer in the project"
_DEVELOPER = 30
_STATES: dict[str, Literal["merged", "closed"]] = {"merged": "merged", "closed": "closed"}
"""One that is `locked` is being merged, and so is still open."""


class GitLabRepository(HostedRepository):
    """The requests of GitLab's API."""

    telltale = "path_with_namespace"
    scopes = Scopes(read=_READ, read_pull_requests=_READ, push=_WRITE, open_pull_requests=_WRITE)

    @property
    def _pulls(self) -> str:
        return f"{self._path}/merge_requests"

    def _pull_request(self, found: Doc) -> PullRequest:
        # A fast-forward makes no merge commit.
        merged_as = found.text("merge_commit_sha") or found.text("squash_commit_sha") or found.text("sha")
        return self._numbered(found.number("iid"), _STATES.get(found.text("state"), "open"), merged_as)

    def _containing(self, commit: str, deadline: Deadline) -> Iterable[Doc]:
        path = f"{self._path}/repository/commits/{commit}/merge_requests"
        return self._rest.pages(path, {"per_page": 100}, self._listing, deadline)

    def _from(self, branch: str, deadline: Deadline) -> Iterable[Doc]:
        query: Query = {"source_branch": branch, "state": "all", "per_page": 100}
        return [
            each
            for each in self._rest.pages(self._pulls, query, self._listing, deadline)
            if each.text("source_branch") == branch and each.text("source_project_id") == each.text("target_project_id")
        ]

    def _head(self, branch: str, deadline: Deadline) -> str:
        return self._rest.get(self._branch(branch), self._reading, deadline).body.text("commit.id")

    def _create(self, branch: str, parent: str, message: str, changes: Sequence[FileChange], deadline: Deadline) -> str:
        """With `start_sha` and without `force`, GitLab refuses a branch that exists."""
        actions = [action for change in changes for action in _actions(change)]
        body = {"branch": branch, "start_sha": parent, "commit_message": message, "actions": actions}
        return self._rest.post(f"{self._path}/repository/commits", body, self._pushing, deadline).text("id")

    def _delete(self, branch: str, deadline: Deadline) -> None:
        self._rest.delete(self._branch(branch), self._deleting, deadline)

    def _open(self, branch: str, base: str, title: str, text: str, deadline: Deadline) -> Doc:
        body = {
            "source_branch": branch,
            "target_branch": base,
            "title": title,
            "description": without_quick_actions(text),
            "remove_source_branch": True,
        }
        return self._rest.post(self._pulls, body, self._opening, deadline)

    def _branch(self, branch: str) -> str:
        return f"{self._path}/repository/branches/{quote(branch, safe='')}"

    def _write_access(self, about: RestReply, deadline: Deadline) -> WriteAccess:
        if about.body.text("merge_requests_access_level") == "disabled":
            return WriteAccess(lacking="Turn on merge requests in the project's settings.")
        role = max(about.body.number(f"permissions.{by}_access.access_level") for by in ("project", "group"))
        # No role is given for one that comes through a shared group.
        if 0 < role < _DEVELOPER:
            return WriteAccess(lacking="Give the token at least the role Developer in the project.")
        try:
            scopes = self._rest.get("/personal_access_tokens/self", self._reading, deadline).body.texts("scopes")
        except (AbsentError, DeniedError, RefusedError):
            return WriteAccess(unknown=_WRITE)
        if "api" not in scopes:
            return WriteAccess(lacking="Make a token with the scope `api`.")
        return WriteAccess(unknown="" if role else "at least the role Developer in the project")


def _actions(change: FileChange) -> list[dict[str, object]]:
    if change.content is None:
        return [{"action": "delete", "file_path": change.path}]
    written: dict[str, object] = {
        "action": "update" if change.blob_id else "create",
        "file_path": change.path,
        "content": base64.b64encode(change.content).decode(),
        "encoding": "base64",
    }
    mode: dict[str, object] = {"action": "chmod", "file_path": change.path, "execute_filemode": True}
    return [written, mode] if change.executable else [written]


def without_quick_actions(text: str) -> str:
    """GitLab runs a line that begins with a slash, such as `/merge`, as a command. Indented, it is only text."""
    return re.sub(r"(?m)^/", " /", text.replace("\r", ""))
