"""One repository on GitHub, GitHub Enterprise Cloud or GitHub Enterprise Server."""

import base64
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from diagnostics.deadline import Deadline
from diagnostics.errors import RefusedError
from diagnostics.model.doc import Doc
from diagnostics.sources.git_hosts.api import FileChange, WriteAccess
from diagnostics.sources.git_hosts.github_app import GitHubApp
from diagnostics.sources.git_hosts.repository import HostedRepository, Scopes
from diagnostics.sources.git_hosts.rest import Query, RestReply

_BOTH = "`Contents: write` and `Pull requests: write`"


class GitHubRepository(HostedRepository):
    """The requests of GitHub's API."""

    telltale = "node_id"
    scopes = Scopes(
        read="`Contents: read` on the repository (for a classic token, `repo`)",
        read_pull_requests="`Pull requests: read` on the repository (for a classic token, `repo`)",
        push="`Contents: write` on the repository (for a classic token, `repo`)",
        open_pull_requests="`Pull requests: write` on the repository (for a classic token, `repo`)",
    )

    def _containing(self, commit: str, deadline: Deadline) -> Iterable[Doc]:
        path, name = f"{self._path}/commits/{commit}/pulls", "/".join(self._name).lower()
        try:
            found = list(self._rest.pages(path, {"per_page": 100}, self._listing, deadline))
        except RefusedError as error:
            if "No commit found" in error.message:
                return []
            raise
        # A fork is also told of those into its upstream, whose numbers mean others here.
        return [each for each in found if each.text("base.repo.full_name").lower() == name]

    def _from(self, branch: str, deadline: Deadline) -> Iterable[Doc]:
        query: Query = {"head": f"{self._name[0]}:{branch}", "state": "all", "per_page": 100}
        return [
            each
            for each in self._rest.pages(self._pulls, query, self._listing, deadline)
            if each.text("head.ref") == branch and each.text("head.repo.id") == each.text("base.repo.id")
        ]

    def _head(self, branch: str, deadline: Deadline) -> str:
        ref = self._rest.get(f"{self._path}/git/ref/heads/{quote(branch)}", self._reading, deadline)
        return ref.body.text("object.sha")

    def _create(self, branch: str, parent: str, message: str, changes: Sequence[FileChange], deadline: Deadline) -> str:
        """Nothing shows in the repository until the last call, which makes the branch."""
        about_parent = self._rest.get(f"{self._path}/git/commits/{parent}", self._reading, deadline).body
        # Without a base, the new tree would hold nothing but these files.
        base_tree = self._commit_id(about_parent.text("tree.sha"))
        entries = [self._tree_entry(change, deadline) for change in changes]
        tree = self._stored("trees", {"base_tree": base_tree, "tree": entries}, deadline)
        commit = self._stored("commits", {"message": message, "tree": tree, "parents": [parent]}, deadline)
        ref = {"ref": f"refs/heads/{branch}", "sha": commit}
        self._rest.post(f"{self._path}/git/refs", ref, self._pushing, deadline)
        return commit

    def _tree_entry(self, change: FileChange, deadline: Deadline) -> dict[str, str | None]:
        blob = None
        if change.content is not None:
            content = base64.b64encode(change.content).decode()
            blob = self._stored("blobs", {"content": content, "encoding": "base64"}, deadline)
        return {"path": change.path, "mode": "100755" if change.executable else "100644", "type": "blob", "sha": blob}

    def _stored(self, kind: str, body: dict[str, object], deadline: Deadline) -> str:
        return self._commit_id(self._rest.post(f"{self._path}/git/{kind}", body, self._pushing, deadline).text("sha"))

    def _delete(self, branch: str, deadline: Deadline) -> None:
        self._rest.delete(f"{self._path}/git/refs/heads/{quote(branch)}", self._deleting, deadline)

    def _open(self, branch: str, base: str, title: str, text: str, deadline: Deadline) -> Doc:
        body = {"head": branch, "base": base, "title": title, "body": text}
        return self._rest.post(self._pulls, body, self._opening, deadline)

    def _write_access(self, about: RestReply, deadline: Deadline) -> WriteAccess:
        if isinstance(app := self._host.credentials, GitHubApp):
            held = app.permissions(self._address, deadline)
            if held.get("contents") == held.get("pull_requests") == "write":
                return WriteAccess()
            return WriteAccess(lacking=f"Give the App {_BOTH}, and accept them in its installation.")
        if not about.body.flag("permissions.push"):
            return WriteAccess(lacking="Give the token's user write access to the repository.")
        # Only a classic token's scopes can be read. `permissions` are those of its user.
        if (listed := about.headers.get("x-oauth-scopes")) is None:
            if (may_push := self._may_push(deadline)) is False:
                return WriteAccess(lacking=f"Give the token {_BOTH} on the repository.")
            return WriteAccess(unknown="`Pull requests: write`" if may_push else _BOTH)
        enough = {"repo"} if about.body.flag("private") else {"repo", "public_repo"}
        if enough.isdisjoint(scope.strip() for scope in listed.split(",")):
            return WriteAccess(lacking="Give the token the scope `repo`.")
        return WriteAccess()
