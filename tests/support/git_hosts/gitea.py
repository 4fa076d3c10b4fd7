"""A repository on real Gitea, with the methods that the contract's tests use on a stand-in."""

import secrets
import subprocess
import tempfile

from diagnostics.model.git import GitPrefix
from diagnostics.sources.git.access.listed_hosts import ListedHost
from diagnostics.sources.git.access.tokens import StaticToken
from diagnostics.sources.git_hosts.clients import host_api
from tests.lab import clients, gitea
from tests.support.git_hosts.standin import FILES


class RealGitea:
    kind = "gitea"

    def __init__(self, name):
        self.address, self.route = gitea.create_repository(name), f"/repos/{gitea.ORGANIZATION}/{name}"
        self.token, self.reader_token = gitea.token(), gitea.token("reader")
        self.commenting_token = gitea.pipeline_token()
        self.admin, self._folder = gitea.api(), tempfile.TemporaryDirectory()
        self._numbers = {}
        self._git("init", "-q", "--bare")
        self._git("remote", "add", "origin", self.address.replace("://", f"://maintainer:{gitea.token('maintainer')}@"))
        self._git("fast-import", "--quiet", stdin=_imported(FILES) + _imported({"later.txt": (False, b"later\n")}))
        self.parent = self._git("rev-parse", "main~").decode().strip()
        self._git("push", "-q", "origin", "main")
        clients.wait("the push", lambda: not self.admin.get(self.route).json()["empty"])

    def stop(self):
        self.admin.close()
        self._folder.cleanup()

    def listed(self, token=None, pull_requests=True):
        prefix = GitPrefix(url=gitea.PREFIX, kind=self.kind, pull_requests=pull_requests)
        return ListedHost(prefix, None if token == "" else StaticToken(token or self.token))

    def api(self, token=None):
        return host_api(self.listed(token), self.address)

    def branches(self):
        rows = (row.split("\trefs/heads/") for row in self._git("ls-remote", "--heads", "origin").decode().splitlines())
        return {name: head for head, name in rows}

    def read_commit(self, commit):
        self._git("fetch", "-q", "origin")
        parents, _, message = self._git("log", "-1", "--format=%P%n%B", commit).decode().partition("\n")
        rows = [row.split(None, 3) for row in self._git("ls-tree", "-rz", commit).decode().split("\0") if row]
        files = {path: (mode == "100755", self._git("cat-file", "blob", blob)) for mode, _, blob, path in rows}
        return parents.split(), files, message.strip()

    def read_pull(self, number):
        found = self.admin.get(f"{self.route}/pulls/{number}").json()
        return found["title"], found["body"]

    def open_from_fork(self, branch):
        self.admin.post(f"{self.route}/forks", json={}).raise_for_status()
        body = {"head": f"maintainer:{branch}", "base": "main", "title": "From a fork"}
        return clients.wait("the fork", lambda: self.admin.post(f"{self.route}/pulls", json=body).json()["number"])

    def close(self, number):
        self.admin.patch(f"{self.route}/pulls/{number}", json={"state": "closed"}).raise_for_status()

    def merge(self, number):
        path = f"{self.route}/pulls/{number}/merge"
        clients.wait("the merge", lambda: self.admin.post(path, json={"Do": "merge"}).raise_for_status())
        return self.branches()["main"]

    def push(self, branch, *parents):
        known = self._git("for-each-ref", "--format=%(objectname)", f"refs/heads/{branch}").decode().strip()
        options = [word for parent in parents or [known or self.parent] for word in ("-p", parent)]
        author = ("-c", "user.name=Checkout Team", "-c", "user.email=checkout@example.com")
        made = self._git(*author, "commit-tree", "main^{tree}", *options, "-m", secrets.token_hex(4)).decode().strip()
        branch = branch or f"trial-{made}"
        self._git("update-ref", f"refs/heads/{branch}", made)
        self._git("push", "-qf", "origin", branch)
        if number := self._numbers.get(branch):
            path = f"{self.route}/pulls/{number}/commits"
            clients.wait("the push", lambda: made in self.admin.get(path).text)
        return made

    def open_from(self, branch):
        body = {"head": branch, "base": "main", "title": "A change"}
        opened = clients.wait("the branch", lambda: self.admin.post(f"{self.route}/pulls", json=body).json()["number"])
        return self._numbers.setdefault(branch, opened)

    def comment_as(self, author, number, text):
        with gitea.api(author) as host:
            host.post(f"{self.route}/issues/{number}/comments", json={"body": text}).raise_for_status()

    def read_comments(self, number):
        return [each["body"] for each in self.admin.get(f"{self.route}/issues/{number}/comments").json()]

    def read_statuses(self, commit):
        found = self.admin.get(f"{self.route}/commits/{commit}/status").json()["statuses"] or ()
        return {each["context"]: each["status"] for each in found}

    def _git(self, *arguments, stdin=b""):
        return subprocess.check_output(["git", "-C", self._folder.name, *arguments], input=stdin)


def _imported(files):
    """One commit on `main`, for `git fast-import`."""
    commit = b"commit refs/heads/main\ncommitter Checkout Team <checkout@example.com> 1700000000 +0000\ndata 3\nAdd\n"
    for path, (executable, content) in files.items():
        commit += b"M %d inline %s\ndata %d\n%s\n" % (755 if executable else 644, path.encode(), len(content), content)
    return commit
